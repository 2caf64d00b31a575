"""When a request to a look-up leaves its model nothing to decide. In any doubt the model is asked, which costs a call.

The agents that write have no shortcut: their arguments do not say whether a refund, a cancellation, a return or an
exchange is meant, nor of which items, nor how urgent a complaint is.
"""

import re
import unicodedata
from collections.abc import Sequence

from retinue.graphs.research.search_terms import terms_in, words_in
from retinue.graphs.support.arguments import OrderRequest
from retinue.graphs.support.help_pages import Section
from retinue.graphs.support.matching import number_called_an_order
from retinue.nodes.text.detection import spoken_language

Call = tuple[str, dict[str, str]]

_ONE_ID = re.compile(r"[#\w-]*\d[\w-]*", re.ASCII)
_NUMBER = re.compile(r"\d{3,}")
_FILLER = re.compile(
    r"\b(?:hi|hello|hey|please|pls|thanks?|can|could|would|you|i|[dms]|want|need|like|to|know|see|tell|show|give|get"
    r"|find|me|my|the|this|that|it|an?|and|also|just|now|of|on|for|with|in|about|what|how|is|look|up|lookup|pull|check"
    r"|info|information|customer|user|wants|asks|their|order|number|no|id)\b"
    r"|[你您]好|请问?|麻烦|谢谢|帮[我忙]?|我想?|[查看]询?|一?下|订?单号?|[这那]个?|什么|怎么样|情况|信息|[的了呢吗吧是再]",
    re.IGNORECASE | re.ASCII,
)
_MORE_ORDERS = re.compile(
    r"\b(?:(?:an)?others?|both|all|orders|parcels|packages|too|as well|(?:and|or) (?:the|my|where)|except|rest)\b"
    r"|\b(?:not|\w+ (?:and|or)) (?:order )?#?\w*\d"
    r"|其[他它余]|别的|另|所有|全部|[两几][个单件]|[和与]|跟(?!踪)|还有(?![几多])|以及|不是|除了",
    re.IGNORECASE,
)
_ABOUT_A_CHANGE = re.compile(
    r"\b(?:cancel|refund|return|exchang|replac|chang|swap|redirect|complain)|money back|[退换改]|取消|投诉",
    re.IGNORECASE,
)
_ABOUT_THE_ORDER = re.compile(
    r"\b(?:status|state|total|paid|charged|items|contents?|contains?|address|placed|shipped|arrived?|delivered|details?"
    r"|where(?:'s| is)|how much (?:was|is order)|did .*\b(?:pay|cost|buy|order|get|place|spend))\b"
    r"|状态|详情|金额|总价|地址|到哪|发货|下的?单|[买花付][了的]|里有|\d ?(?:一共|总共|是)?多少钱",
    re.IGNORECASE,
)
_ABOUT_A_PRODUCT = re.compile(
    r"\b(?:variants?|options?|versions?|colou?rs|sizes|available|availability|stock|comes? in|ones?|instead|sell"
    r"|(?:you|they) have|bigger|larger|smaller|cheaper|expensive|alternatives?|sale|costs? (?:now|today))\b"
    r"|款式|规格|有货|库存|几种|[那这哪]款|[大小]一[码号]|[贵卖]|便宜|哪些颜色|降价|现在.*[钱价]",
    re.IGNORECASE,
)
_ABOUT_THE_PROFILE = re.compile(
    r"\b(?:profile|account|e-?mail|balance|gift ?card|default|saved|on file|payment methods)\b"
    r"|账户|账号|资料|邮箱|余额|礼品卡|默认|绑定|支付方式",
    re.IGNORECASE,
)
_WHERE_IS_MINE = re.compile(
    r"\b(?:where(?:'?s| is| are)|track) my\b|\bwhen (?:will|does|do) my .*\b(?:arrive|come|get here)"
    r"|我(?:买|订)?的.{1,12}(?:到哪|什么时候到|发货了)",
    re.IGNORECASE,
)
_WHERE_IS_THE_REFUND = re.compile(
    r"\b(?:where(?:'s| is)|status of|(?:any )?(?:news|update) on) (?:my|the) refund\b|\brefund status\b"
    r"|退款的?(?:到哪[里儿]?|进度|状态|到账)",
    re.IGNORECASE,
)


def track_at_once(asked: OrderRequest) -> Call | None:
    """With no number, the tool finds the order from the customer's words."""
    if asked.order_id or _numbers_in(asked.request):
        return _on_one_order("track_order", asked)
    is_plain = _WHERE_IS_MINE.search(asked.request) and not _ABOUT_A_CHANGE.search(asked.request)
    return ("track_order", {"query": asked.request}) if is_plain else None


def look_up_at_once(asked: OrderRequest) -> Call | None:
    """An order's number also comes with questions on its product or on the profile, which other tools answer."""
    words = asked.request
    if _ABOUT_A_PRODUCT.search(words) or _ABOUT_THE_PROFILE.search(words):
        return None
    is_plain = _says_no_more(words) or (_ABOUT_THE_ORDER.search(words) and _is_read_by_the_tools(words))
    return _on_one_order("lookup_order", asked) if is_plain else None


def refund_status_at_once(request: str) -> Call | None:
    """Only where that is all that is asked, since the same agent also reads tickets and gives advice."""
    rest, times_asked = _WHERE_IS_THE_REFUND.subn(" ", request)
    if times_asked and _says_no_more(rest) and (order_id := _only_order_number(rest)):
        return "refund_status", {"order_id": order_id, "query": request}
    return None


def quote_at_once(sections: Sequence[Section], question: str) -> Call | None:
    """A question that only repeats one section's heading. For any other, a model chooses better than a search.

    One word is too little: "when do I get my refund?" has no more terms than "Refunds", and asks for another section.
    """
    asked = set(terms_in(question)) - {"们"}
    fitting = [each for each in sections if asked <= set(terms_in(each.heading))]
    if len(fitting) == 1 and asked == set(terms_in(heading := fitting[0].heading)) and len(words_in(heading)) > 1:
        return "search_help", {"question": question, "section": fitting[0].name}
    return None


def _on_one_order(tool: str, asked: OrderRequest) -> Call | None:
    """A supervisor may put a description or two numbers in `order_id`, only the first of those asked about, or none."""
    words = asked.request
    order_id = asked.order_id or _only_order_number(words)
    if not order_id or not _ONE_ID.fullmatch(order_id) or _MORE_ORDERS.search(words) or _ABOUT_A_CHANGE.search(words):
        return None
    return (tool, {"order_id": order_id, "query": words}) if _numbers_in(words) <= _numbers_in(order_id) else None


def _only_order_number(words: str) -> str | None:
    """The only id in the words, where they call it an order's. A bare number may be an amount or a tracking number."""
    called = number_called_an_order(words)
    return called if _ONE_ID.findall(words) == [called] else None


def _says_no_more(words: str) -> bool:
    """Nothing but a number and the asking, as in "could you check 9527, please?"."""
    return not any(map(str.isalpha, _FILLER.sub(" ", _ONE_ID.sub(" ", words))))


def _is_read_by_the_tools(words: str) -> bool:
    """They match English and Chinese. A model translates any other language for them."""
    return spoken_language(words) in ("en", "zh", None)


def _numbers_in(text: str) -> set[str]:
    return set(_NUMBER.findall(unicodedata.normalize("NFKC", text)))
