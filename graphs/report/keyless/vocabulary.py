"""The words in which people ask about sales, in English and Chinese. The patterns expect lower case."""

import re
from functools import cache
from importlib.resources import files

from retinue.graphs.report.findings import Role, Topic
from retinue.graphs.report.names import words_in
from retinue.nodes.text.language import HAN

TOPICS: dict[Topic, str] = {
    "cancellations": r"\b(cancel\w*|return(s|ed)?|refund\w*|credit notes?|sent back)\b|取消|退货|退款|退单|退回|退",
    "outliers": r"\b(outliers?|unusual\w*|anomal\w*|odd|strange|suspicious|abnormal|stands? out"
    r"|(big|large|biggest|largest) (single )?orders?)\b|异常|反常|可疑|大单|大额|最大的?(一笔)?订单",
    "regions": r"\b(regions?|regional|countr(y|ies)|markets?|areas?|territor\w+|cit(y|ies)|provinces?|stores|where)\b"
    r"|地区|区域|国家|市场|城市|省份?|门店|大区|哪里|哪儿",
    "products": r"\b(products?|items?|goods|skus?|(best|top|worst)[- ]?sell\w+|what (sold|sells)|what(?= did .* buy))\b"
    r"|商品|产品|单品|货品|东西|爆款|畅销|热销|滞销|什么(?=最?好?卖)|买了什么",
    "customers": r"\b(customers?|clients?|buyers?|who)\b|客户|顾客|买家|会员|谁",
    "change": r"\b(chang\w+|compar\w+|gr[oe]w\w*|increas\w+|decreas\w+|declin\w+|drop\w*|f[ae]ll\w*|r[io]se|versus|vs"
    r"|up or down|(go|gone|went|sales|revenue|we) (up|down)|(?<!other )(?<!rather )than|(week|month) (on|over))\b"
    r"|环比|同比|变化|增长|增加|下降|下滑|减少|上升|涨|跌|相比|对比|比较|比(?![例])",
    "trend": r"\b(trends?|over time|peak|when)\b|趋势|走势|什么时候",
    "totals": r"\b(revenue|sales?|s[eo]l[ld]\w*|total|turnover|income|earn\w*|orders?|average|mean|units?"
    r"|quantity|volume|pieces|money|rows|takings|make|made|prices?)\b"
    r"|单价|价格|销售额|销售量?|销量|营业额|营收|收入|业绩|总额|订单[数量]?|客单价|平均|数量|卖|件|生意",
}
REPORT = (
    r"\b(reports?|analy[sz]\w+|summar\w+|overview|review|recap|brief\w*|write-?up|managers?|management|boss"
    r"|suggest\w*|recommend\w*|advice|actions?|should we do)\b"
    r"|[周月日年季简汇]报告?|报告|报表|分析|总结|汇总|概况|概览|建议|怎么办|老板|领导|经理|管理层"
)
DOCUMENT = r"\breports?\b|报|建议|suggest|recommend"
LOWEST = (
    r"\b(worst|least|lowest|bottom|fewest|weakest|slowest|smallest|poorest)\b|最差|最少|最低|最小|最不好|垫底|滞销|倒数"
)
UNITS = r"\b(units|quantity|volume|pieces)\b|销量|销售量|数量|件数"
ORDERS = r"\b(most|fewest|least|by|number of) orders\b|most often|订单[数量]*最[多少]|下单最[多少]"
COUNT = (
    r"(?:\b(?:top|bottom|best|worst|first) |前|倒数|最\w{1,2}的) ?(\d{1,3})(?!\d)"
    r"|\b(\d{1,2}) (?=best|worst|top|big|larg|most|least)"
)
HOW_MANY = (
    r"\b(?:how many|number of) (?:\w+ )?(?:customers|clients|buyers|items)|(?:多少|几)[个位名]?(?:客户|顾客)|客户数量?"
)
FOLLOWS_ON = (
    r"^(and|what about|how about|same|now|only|just)\b|instead|\b(its|of (it|that|them|those))\b"
    r"|^那|呢\W*$|^只看|其中|它|改成|换成|改为"
)
ASKS_FOR_FIGURES = r"\bhow (much|many)\b|\bhow .* (do|doing)\W*$|多少|情况|表现"
EXCLUDES = (
    r"\b(outside|except|exclud\w+|without|apart from|other than|besides|not in|non)\b|除了?|以外|之外|不含|不包括|不算"
)
CUES: dict[Role, str] = {
    "customer": r"(customer|client|buyer|客户|顾客)( id| no\.?| number|编号)? ?#?",
    "order": r"(order|invoice|订单|发票)( id| no\.?| number|号)? ?#?",
    "product": r"(product|item|sku|商品|产品) ?#?",
    "region": r"(region|store|area|地区|区域) ?",
}
NOT_IN_SALES = (
    r"\b(profits?|profitable|margins?|forecast\w*|predict\w*|inventory|next (week|month|year))\b"
    r"|利润|毛利|成本|预测|库存|(?<!一)下个?[周月]"
)
_NUMBER_WORDS = ["one|一", "two|二|两", "three|三", "four|四", "five|五", "six|六", "seven|七", "eight|八", "nine|九"]
_NUMBER_WORDS += ["ten|十", "eleven|十一", "twelve|十二"]


def with_digits(text: str) -> str:
    for number, words in reversed(list(enumerate(_NUMBER_WORDS, 1))):
        english, chinese = words.split("|", 1)
        text = re.sub(rf"\b{english}\b(?<!\bone)", str(number), text)
        before_a_unit = rf"(?<![上这本下每哪周期])(?:{chinese})(?=月|季度)" + (
            rf"|(?:{chinese})(?=[天周]|个月)" * (number > 1)
        )
        text = re.sub(
            rf"(?<=[前的])(?:{chinese})(?=[个名款种位大]|\W|$)|(?<=前)(?:{chinese})|{before_a_unit}", str(number), text
        )
    return text


def unknown_words(text: str) -> list[str]:
    for pattern in (*TOPICS.values(), REPORT, LOWEST, UNITS, EXCLUDES):
        text = re.sub(pattern, " ", text)
    english, chinese = _stop_words()
    words = [word for word in words_in(text) if word not in english]
    # Common characters are taken only from the ends, since a name may have one inside.
    trimmed = (re.sub(rf"^(?:{chinese})++|(?:{chinese})++$", "", word) if HAN.match(word) else word for word in words)
    return [part for word in trimmed for part in re.split("[和与跟的]", word) if part]


@cache
def _stop_words() -> tuple[set[str], str]:
    words = files(__package__).joinpath("stop_words.txt").read_text(encoding="utf-8").split()
    return set(words), "|".join(sorted(filter(HAN.match, words), key=len, reverse=True))
