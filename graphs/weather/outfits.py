"""What to wear at a felt temperature, in each style."""

from bisect import bisect_right

from retinue.graphs.weather.wishes import Style
from retinue.nodes.text.phrases import Phrase

BANDS_CELSIUS = (0, 8, 15, 21, 27)
"""The bounds between the six outfits of a style, which run from the coldest weather to the hottest."""

_OUTFITS: dict[Style | None, tuple[Phrase, ...]] = {
    None: (
        Phrase(
            "a long down coat over a thick sweater and thermals, with a hat, gloves and lined boots",
            "长款羽绒服，内搭厚毛衣和保暖内衣，戴帽子手套，穿加绒靴",
        ),
        Phrase("a winter coat over a sweater, warm trousers and a scarf", "羽绒服或厚大衣，内搭毛衣，配厚长裤和围巾"),
        Phrase("a jacket or trench coat over a light sweater, and trousers", "夹克或风衣，内搭薄毛衣，配长裤"),
        Phrase("a long-sleeved top and trousers, with a light jacket to hand", "长袖上衣配长裤，备一件薄外套"),
        Phrase("a T-shirt or a thin shirt, and light trousers or a skirt", "短袖或薄衬衫，配薄长裤或裙子"),
        Phrase("a loose, pale T-shirt, shorts or a light skirt, and sandals", "浅色宽松短袖，配短裤或薄裙，穿凉鞋"),
    ),
    "casual": (
        Phrase(
            "a down parka over a fleece hoodie and thermals, lined jeans, a beanie and snow boots",
            "厚羽绒服，内搭加绒卫衣和保暖内衣，配加绒牛仔裤、毛线帽和雪地靴",
        ),
        Phrase("a puffer jacket over a hoodie, corduroys and high-tops", "短款羽绒服内搭卫衣，配灯芯绒裤和高帮鞋"),
        Phrase("a denim or bomber jacket over a hoodie, jeans and trainers", "牛仔外套内搭卫衣，配牛仔裤和休闲鞋"),
        Phrase("a sweatshirt or a cardigan over a T-shirt, jeans and trainers", "薄卫衣或开衫配T恤、牛仔裤和休闲鞋"),
        Phrase("a cotton T-shirt, loose trousers and canvas shoes", "纯棉T恤，配宽松休闲裤和帆布鞋"),
        Phrase("a vest or a loose T-shirt, linen shorts and sandals", "背心或宽松T恤，配亚麻短裤和凉鞋"),
    ),
    "smart casual": (
        Phrase(
            "a tailored down coat over a cashmere roll-neck and thermals, wool trousers and lined boots",
            "修身羽绒大衣，内搭高领羊绒衫和保暖内衣，配毛呢裤和加绒短靴",
        ),
        Phrase("a wool coat over a roll-neck, dark trousers and ankle boots", "毛呢大衣内搭高领毛衣，配深色长裤和短靴"),
        Phrase("a soft blazer over a fine knit, chinos and suede shoes", "休闲西装内搭针织衫，配卡其裤和绒面皮鞋"),
        Phrase("an Oxford shirt with a cardigan, chinos and loafers", "牛津纺衬衫加针织开衫，配卡其裤和乐福鞋"),
        Phrase("a polo shirt and chinos, or a shirt dress, with loafers", "Polo衫配卡其裤，或衬衫裙，穿乐福鞋"),
        Phrase("a linen shirt and thin trousers, or a linen dress", "亚麻衬衫配轻薄长裤，或亚麻连衣裙"),
    ),
    "business": (
        Phrase(
            "a long down overcoat over a heavy wool suit, with thermals under the shirt, gloves and leather boots",
            "长款羽绒大衣，内穿厚羊毛西装，衬衫里加保暖内衣，配皮手套和皮靴",
        ),
        Phrase(
            "a wool overcoat over a suit, shirt and fine knit, with a scarf and leather shoes",
            "羊毛大衣，内穿西装、衬衫和羊绒衫，配围巾和皮鞋",
        ),
        Phrase("a trench coat over a suit and shirt, with leather shoes", "风衣内穿西装和衬衫，配西裤和皮鞋"),
        Phrase("a blazer, a long-sleeved shirt, suit trousers and leather shoes", "西装外套配长袖衬衫、西裤和皮鞋"),
        Phrase(
            "a thin shirt and light suit trousers or a skirt, with a blazer for meetings",
            "薄衬衫配轻薄西裤或半身裙，开会时加一件薄西装",
        ),
        Phrase(
            "a breathable short-sleeved shirt, thin suit trousers or a skirt, and loafers",
            "透气的短袖衬衫，配薄西裤或半身裙，穿轻便皮鞋",
        ),
    ),
    "formal": (
        Phrase(
            "a long, lined overcoat over a three-piece wool suit or a velvet dress, with thermals and leather gloves",
            "加厚长大衣，内穿三件套羊毛西装或丝绒礼服，加保暖内衣和皮手套",
        ),
        Phrase(
            "a cashmere overcoat over a dark suit and tie or a long-sleeved dress, with dress shoes",
            "羊绒大衣，内穿深色西装配领带或长袖礼服，穿正装皮鞋",
        ),
        Phrase(
            "a light overcoat over a dark suit and tie or a long-sleeved dress, with dress shoes",
            "薄大衣，内穿深色西装配领带或长袖礼服，穿正装皮鞋",
        ),
        Phrase(
            "a dark suit and tie, or a dress and a shawl, with dress shoes", "深色西装配领带，或礼服加披肩，穿正装皮鞋"
        ),
        Phrase(
            "a lightweight suit and tie, or a silk dress, with dress shoes", "轻薄西装配领带，或真丝礼服，穿正装皮鞋"
        ),
        Phrase("an unlined linen suit and a thin shirt, or a sleeveless dress", "无里衬的亚麻西装配薄衬衫，或无袖礼服"),
    ),
    "sport": (
        Phrase(
            "a thermal base layer, a fleece and a windproof jacket, lined tights, a hat and gloves",
            "保暖速干内衣加抓绒衣和防风外套，配加绒运动裤、帽子和手套",
        ),
        Phrase(
            "a long-sleeved base layer, a padded running jacket, tights and thin gloves",
            "长袖速干衣加薄棉运动外套，配运动长裤和薄手套",
        ),
        Phrase("a quick-dry top, a track jacket, joggers and running shoes", "长袖速干衣加运动外套，配运动长裤和跑鞋"),
        Phrase("a long-sleeved quick-dry top, thin joggers and running shoes", "薄款长袖速干衣，配薄运动裤和跑鞋"),
        Phrase("a quick-dry T-shirt, shorts and running shoes", "速干短袖，配运动短裤和跑鞋"),
        Phrase("a mesh vest, running shorts and a cap; take water", "透气运动背心，配运动短裤和遮阳帽，记得补水"),
    ),
    "outdoor": (
        Phrase(
            "a merino base layer, a down jacket and a hard shell, insulated trousers, gloves and winter boots",
            "羊毛内衣、羽绒内胆加硬壳冲锋衣，配加绒冲锋裤、手套和保暖登山靴",
        ),
        Phrase(
            "a base layer, a thick fleece and a shell, lined trousers, a hat and hiking boots",
            "保暖内衣、厚抓绒加冲锋衣，配加绒软壳裤、帽子和登山鞋",
        ),
        Phrase("a thin fleece under a shell, hiking trousers and boots", "薄抓绒加冲锋衣，配软壳裤和登山鞋"),
        Phrase("a quick-dry top, a softshell, hiking trousers and trail shoes", "速干衣加软壳外套，配徒步裤和徒步鞋"),
        Phrase("a quick-dry shirt, thin hiking trousers and trail shoes", "速干衬衫，配薄款徒步裤和徒步鞋"),
        Phrase(
            "a sun shirt, thin quick-dry trousers and a wide hat; take water", "防晒衣配速干薄裤和宽檐帽，带足饮用水"
        ),
    ),
}
_WARMER_STILL = Phrase(", plus a down vest and heat packs", "，再加一件羽绒马甲和暖宝宝")
_LIGHTER_STILL = Phrase(", all in the thinnest fabric that you have", "，面料越轻薄越好")


def outfit(felt_celsius: float, style: Style | None, warmth: int) -> Phrase:
    """Each step of `warmth` dresses for the next colder band."""
    band = bisect_right(BANDS_CELSIUS, felt_celsius) - warmth
    nearest = min(max(band, 0), len(BANDS_CELSIUS))
    clothes = _OUTFITS[style][nearest]
    if band == nearest:
        return clothes
    more = _WARMER_STILL if band < 0 else _LIGHTER_STILL
    return Phrase(clothes.en + more.en, clothes.zh + more.zh)
