"""Which market or company a text speaks of."""

import re
from functools import lru_cache

from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.words import Span, key, noun_phrases
from retinue.nodes.text.language import HAN

LETTERED = re.compile(
    r"(?i:\b(?:company|brand|vendor|firm)\s+)(?P<after>[A-Z]|(?<=[yd]\s)[b-hj-z])(?![A-Za-z\d-])"
    r"|(?<![A-Za-z\d])(?P<before>[A-Za-z甲乙丙丁])\s?(?:公司|品牌|企业|厂商)"
)
"""A name that is one letter: "Company A", "A 公司" and "A公司" are the same."""

_GAP = re.compile(
    rf"\s*(?:(?:products?|devices?|services?|产品|设备|服务|整体|总体|这个|这一|的(?=市场[规空前趋增现])|{cue('regions').pattern})\s*)*",
    re.IGNORECASE,
)
_NO_MARKET = re.compile(
    r"\s*(?:shares?|leaders?|position|cap)\b|份额|占有率|地位|协会|联盟|研究院|\s*(?-i:Research|Association)"
)
_FOR = re.compile(
    r"\b(?:market\s+(?:size\s+)?(?:for|of)|(?P<weak>(?:sales|spending|revenues?|size)\s+(?:of|on|from)))\s+$", re.I
)


def markets_in(text: str, *, or_turnover: bool = False) -> list[Span]:
    """As in "the tea market" and "the market for tea". With `or_turnover`, also in "tea sales"."""
    following = cue("market", "turnover") if or_turnover else cue("market")
    found: list[Span] = []
    before = None
    for phrase in noun_phrases(text):
        if cue("tier").fullmatch(phrase.text):
            continue
        gap = _GAP.match(text, phrase.end)
        word = following.match(text, gap.end()) if gap else None
        leading = _FOR.search(text[: phrase.start])
        if (word and not _NO_MARKET.match(text, word.end())) or (leading and (or_turnover or not leading["weak"])):
            is_joined = before and before.text.islower() and text[before.end : phrase.start] in (" and ", " & ")
            start = before.start if before and is_joined else phrase.start
            found.append(Span(text[start : phrase.end], start, phrase.end))
        before = phrase
    return found


def is_one_of(name: Span, market: str) -> bool:
    return key(name.text) == market_key(market)


@lru_cache(maxsize=64)
def market_key(market: str) -> str:
    """The same for "the global tea market" and "tea"."""
    return key(next((each.text for each in markets_in(market) or noun_phrases(market)), market))


def bare_name(company: str) -> str:
    """Without "Ltd" or "公司". A lettered name gives its letter."""
    if lettered := LETTERED.fullmatch(company.strip()):
        return (lettered["after"] or lettered["before"]).upper()
    return re.sub(rf",?\s*(?:{cue('legal form').pattern})$", "", company.strip(), flags=re.IGNORECASE) or company


def names_company(text: str, company: str) -> bool:
    name = bare_name(company)
    if len(name) == 1:
        return any(bare_name(match[0]) == name.upper() for match in LETTERED.finditer(text))
    spelled = r"[\s-]*".join(map(re.escape, re.findall(rf"{HAN.pattern}|[^\s\u3400-\u9fff-]+", name)))
    matches = re.finditer(rf"(?!(?<=[a-z\d])[a-z\d]){spelled}(?!(?<=[a-z\d])[a-z\d])", text, re.IGNORECASE)
    # "Target" is not "the target", but a name may be typed in lower case.
    return any(match[0] == name or not match[0].islower() for match in matches if match[0])
