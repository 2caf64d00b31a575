"""Which column holds what, by its name in English or Chinese."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from retinue.graphs.platforms.platform import Platform
from retinue.graphs.report import problems
from retinue.graphs.report.problems import DataError
from retinue.nodes.text.phrases import Phrase

ROLES = {
    "quantity": Phrase("quantity", "数量"),
    "price": Phrase("unit price", "单价"),
    "amount": Phrase("amount", "金额"),
    "date": Phrase("date", "日期"),
    "order": Phrase("order number", "订单号"),
    "product": Phrase("product", "商品"),
    "customer": Phrase("customer", "客户"),
    "region": Phrase("region", "地区"),
}
PER_ORDER = {"order_amount": "amount", "order_discount": "discount", "order_refund": "refund"}
"""Choices for a figure that belongs to the order, though it stands on each of its rows."""
CHOICES = (
    *ROLES,
    "status",
    "paid_at",
    "cancelled_at",
    "currency",
    "discount",
    "discount_percent",
    "refund",
    *PER_ORDER,
)
LABELS = ("order", "product", "customer", "region")

_NUMBERED = "(id|no|nr|num|number|code|ref)"
_ITEM = "(商品|产品|货品|物品|物料|货物)"
# Patterns for a whole name, the likeliest first. Two columns that fit the same pattern are ambiguous.
_NAMES = {
    "quantity": [
        "(sales?|order(ed)?|item)?(quantity|quantities|qty|units)(sold|ordered)?|(销售|购买|商品|产品|订购|成交)?(数量|件数)|销售?量",
        "count|pieces|pcs|volume|(numberof|noof)(units|items)|itemssold|.*(quantity|qty|数量).*",
    ],
    "price": [
        "(unit|item|sales?|selling)?price(each|perunit|peritem)?|(销售|商品|产品|成交)?(单价|价格)|售价|成交价|销售价",
        "rate|.*(price|单价|售价|价格).*",
    ],
    "amount": [
        "(line|total|sales?|net|order)?(amount|revenue|sales|total|value)|(total|line|extended)price|subtotal|turnover"
        "|(销售|成交|订单|实付|实收|合计|总)?金额|销售额|销售收入|营业额|总价|小计"
    ],
    "date": [
        "(invoice|order|sales?|transaction|purchase)?(date|datetime)|(订单|销售|交易|下单|发票|开票|成交|单据|购买)?日期(时间)?",
        "(invoice|order|sales?|transaction|purchase)(time|timestamp)|timestamp|(created|ordered|sold)(at|on)"
        "|(订单|销售|交易|下单|发票|开票|成交|创建|购买)时间",
        ".*(?<!up)date|date.*|.*日期",
        "day|time|.*时间",
    ],
    "order": [
        f"order{_NUMBERED}|订单(编?号|id|号码)",
        f"invoice{_NUMBERED}?|发票(编?号|号码)?",
        f"order|(transaction|receipt|sales?|bill){_NUMBERED}|订单|(销售|交易)?单号|单据编?号|流水号|交易号",
    ],
    "product": [
        f"(product|item)(name|title)?|{_ITEM}(名称?)?|品名",
        f"(product|item)?desc(ription)?|{_ITEM}?描述|名称",
        f"(stock|product|item){_NUMBERED}|sku|({_ITEM}|库存)(编[号码]|代码|id)|货号",
    ],
    "customer": [
        f"(customer|client|buyer|member|user){_NUMBERED}|(客户|顾客|会员|用户|买家)(编?号|编码|代码|id)",
        "(customer|client|buyer)(name)?|(客户|顾客|会员|买家)(名称?|姓名)?",
    ],
    "region": [
        "(sales)?region|(销售)?(地区|区域)|大区",
        "country(region)?|国家(或?地区)?",
        "territory|area|market|province|省份?",
        "city|城市",
        "store|branch|location|门店",
    ],
}
_NOT_OF_THE_SALE = re.compile(
    "cost|purchaseprice|buy(?!er)|stockq|instock|onhand|return|refund|discount|birth|成本|进货|采购|库存数|退|折扣"
)
_UNIT = re.compile(r"\(.*?\)|\[.*?\]|【.*?】|(?<=\w)(/|[ _]in)?[ _/](usd|eur|gbp|cny|rmb|jpy|元|件|个)$")


def roles_in(header: Sequence[str], chosen: Mapping[str, str], platform: Platform | None) -> dict[str, list[int]]:
    """The positions that could hold each role. A choice that names no column here is left to the other files."""
    found = chosen_in(header, chosen)
    is_amount_chosen = "amount" in found
    if platform:
        found = {role: [at] for role, at in platform.positions_in(header).items() if role in ROLES} | found
    names = {at: plain(cell) for at, cell in enumerate(header) if not _NOT_OF_THE_SALE.search(plain(cell))}
    for rank in range(1 if platform else max(map(len, _NAMES.values()))):
        for role, patterns in _NAMES.items():
            if role not in found and rank < len(patterns):
                taken = {at for each in found.values() for at in each}
                fitting = [at for at, name in names.items() if at not in taken and re.fullmatch(patterns[rank], name)]
                # A platform's table settles the money, and a name only adds a date or a label that it lacks.
                is_allowed = not platform or (role in ("date", *LABELS) and len(fitting) == 1)
                found |= {role: fitting} if fitting and is_allowed else {}
    if {"quantity", "price"} <= found.keys() and not is_amount_chosen:
        found.pop("amount", None)
    elif "amount" in found:
        found.pop("price", None)
    return found


def chosen_in(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    return {PER_ORDER.get(role, role): at for role, name in chosen.items() if (at := _named(header, name))}


def without(header: Sequence[str], names: Sequence[str]) -> list[str]:
    """The header with these columns' names blanked."""
    gone = {at for name in names for at in _named(header, name)}
    return ["" if at in gone else cell for at, cell in enumerate(header)]


def lacking(found: Mapping[str, list[int]]) -> str | None:
    """The role without which there is no revenue."""
    if "amount" in found and "price" not in found:
        return None
    return next((role for role in ("quantity", "price") if role not in found), None)


def one_each(file: str, header: Sequence[str], found: Mapping[str, list[int]]) -> dict[str, int]:
    for role, positions in found.items():
        if len(positions) > 1:
            names = [header[at].strip() for at in positions]
            twins = len({name.casefold() for name in names}) < len(names)
            raise DataError(
                problems.TWO_COLUMNS,
                file=file,
                role=ROLES[role],
                key=role,
                names=" / ".join(f'{at + 1} "{name}"' for at, name in zip(positions, names, strict=True)),
                choice=positions[0] + 1 if twins else f'"{names[0]}"',
            )
    return {role: found[role][0] for role in ROLES if role in found}


def is_named(header: Sequence[str], name: str) -> bool:
    return bool(_named(header, name))


def _named(header: Sequence[str], name: str) -> list[int]:
    spelled = [at for at, cell in enumerate(header) if cell.strip().casefold() == name.strip().casefold()]
    return spelled or ([int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(header) else [])


def plain(name: str) -> str:
    """Without case, spaces, punctuation or a unit: "Unit price (£)" gives "unitprice"."""
    name = unicodedata.normalize("NFKC", name[:80]).casefold().strip()
    return re.sub(r"[\W_]", "", _UNIT.sub("", name).replace("#", "no"))
