"""The vocabulary around figures, in English and Chinese: numerals, units, and what a field's name says it holds."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["id", "money", "cents", "count", "percent", "unknown"]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May)|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
MAGNITUDES = {
    "万亿": 10**12, "千万": 10**7, "百万": 10**6, "亿": 10**8, "万": 10**4, "千": 1000,
    "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12,
    "k": 1000, "m": 10**6, "bn": 10**9, "b": 10**9,
}  # fmt: skip
CURRENCY_SIGN = "[$€£¥₹₩₽₺₪₫฿₱₴₦]"
CURRENCY_CODE = "(?:usd|eur|gbp|cny|rmb|jpy|chf|inr|aud|nzd|hkd|sgd|sek|nok|dkk|pln|czk|brl|mxn|krw|(?-i:CAD))"
CURRENCY = (
    rf"(?:(?:dollars?|bucks|quid|euros?|yuan|yen|francs|rupees|pesos|kr|zł|{CURRENCY_CODE})(?![a-z])"
    rf"|{CURRENCY_SIGN}(?! ?[-−]?\d)|[美欧日港]元|美[金刀]|港币|英镑|人民币|[元円]|块钱?)"
)
UNIT = (
    "(?:(?:[kmgt]b|[kmgt]?hz|mah|mp|[mck]m|[mk]?g|m?l|oz|lbs?|ft|inch(?:es)?|k?wh?|v|p|x|h|hrs?|m?s|mins?|st|nd|rd|th"
    r"|(?<=\dh \d\d)m|(?<=\dh \d)m"
    "|pcs?|(?:business |working )?days?|(?:second|sec|minute|hour|night|week|month|year|item|piece|unit|order"
    "|liter|cup|bar|point|mile|seat|guest|passenger)s?|[kmg]bps|tage?n?|stunden?|minuten|nächte)"
    "(?![a-z0-9_])|个?小时|个?工作日|个月|[件个天台次张份箱本人年周晚位秒]|分钟|积分|公斤|千克|千米)"
)
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
"""The length of each unit of time that has a fixed one."""
_UNITS = {
    "seconds": "s|secs?|seconds?|秒",
    "minutes": "m|mins?|minutes?|minuten|分钟",
    "hours": "h|hrs?|hours?|stunden?|个?小时",
    "days": "(?:business |working )?days?|nights?|tage?n?|nächte|[天晚]|个?工作日|天数",
    "weeks": "weeks?|周",
    "months": "months?|个月",
    "years": "years?|年",
    "points": "points?|miles?|credits|积分",
}
TIME_UNITS = (*SECONDS, "months", "years")
NEXT_DAY = re.compile(
    r"(?:next|following|previous) (?:day|morning)|day (?:after|before)|tomorrow|yesterday|overnight"
    r"|(?:\d:\d\d|[ap]m) ?\(?\+1\b|[次翌明昨后前][日天]|第二天|前一天|\b(?:morgen|gestern|folgetag|nächsten tag)\b",
    re.IGNORECASE,
)

_ENGLISH_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_ENGLISH_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGITS = (
    {word: value for value, word in enumerate(_ENGLISH_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_ENGLISH_TENS.split(), 2)}
    | {sign: value for value, sign in enumerate("零一二三四五六七八九")}
    | {"两": 2}
)
_POWERS = {
    "十": 10,
    "百": 100,
    "hundred": 100,
    "千": 1000,
    "thousand": 1000,
    "万": 10**4,
    "million": 10**6,
    "亿": 10**8,
}
_WORD = "(?:" + "|".join(word for word in _DIGITS if word.isascii()) + ")"
NUMERAL = (
    "(?<![零一二两三四五六七八九十百千万亿几数])[一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]{0,15}"
    rf"|\b{_WORD}(?:(?:[ -]|(?<=hundred) and )(?:{_WORD}|hundred|thousand|million)){{0,8}}\b"
)

_ID_NAMES = re.compile(
    r"(?:\b(?:u?u?id|number|no|code|zip|zipcode|postcode|postal|phone|tel|mobile|sku|ref|reference|pin|address|four"
    r"|order|invoice|ticket|account|card|tracking|street|confirmation|pnr|locator)s?(?: \d+)?|号码?|邮编|电话|地址)$"
)
_COUNT_NAMES = re.compile(
    r"(?:\b(?:count|quantity|qty|items|units|pieces|orders|rows|pages|stock|seats|guests|passengers|bags|baggages|age"
    r"|floor|year|weight|distance|duration|seconds|minutes|mins|hours|days|nights|weeks|months|years|points|miles)"
    r"|数量|件数|天数|分钟|小时|积分)$|\b(?:[kmgt]b|kwh|kg|km|mbps)\b"
)
_PERCENT_NAMES = re.compile(r"\b(?:percent|percentage|pct|per cent|apr|apy)\b|百分比")
_PRICE_NAMES = re.compile(r"\b(?:price|fare|cost|fee)s?\b")
_SURE_MONEY_NAMES = re.compile(r"(?:price|fare|cost|fee|amount|balance|revenue|paid|due|subtotal)s?$|[额价费款]$|^$")
_SHARE_NAMES = re.compile(r"discount|tax|tip|interest|deposit|rate|commission|margin|change|growth|share")
_MONEY_NAMES = re.compile(
    r"\b(?:amount|price|(?:sub)?total|fee|cost|balance|refund|charge|payment|paid|credit|tax|tip|discount|revenue"
    r"|fare|budget|deposit|usd|eur|gbp|cny|rmb|dollar|yuan)s?\b|[额价费款]"
)


def numeral_value(numeral: str) -> int:
    """Return the value of a number in words, such as `三百五` or `forty-two`."""
    signs = [sign for sign in re.findall(r"[a-z]+|\S", numeral.lower()) if sign in _DIGITS or sign in _POWERS]
    total = group = digits = 0
    for sign in signs:
        if sign in _DIGITS:
            digits += _DIGITS[sign]
        elif sign in ("十", "百", "千", "hundred"):
            group, digits = group + (digits or 1) * _POWERS[sign], 0
        else:
            power = _POWERS[sign]
            total = (total + group + digits) * power if total < power else total + (group + digits) * power
            group = digits = 0
    if len(signs) > 2 and not numeral.isascii() and signs[-2] in _POWERS:
        # Speech drops the last power: 三百五 is 350, where 三百零五 is 305.
        digits *= _POWERS[signs[-2]] // 10
    return total + group + digits


@lru_cache(maxsize=1024)
def words_of(key: str) -> str:
    """Return a key in snake case or camel case as lower-case words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[_\W]+", " ", key[:80]).strip().lower()


@lru_cache(maxsize=1024)
def role_of(key: str) -> Role:
    """Return what a JSON key says about its value."""
    words = words_of(key)
    if _PERCENT_NAMES.search(words):
        return "percent"
    if re.search(r"\bcents?\b", words):
        return "cents"
    head = re.split(r"\bper\b", words)[0].strip()  # In `price_per_gb` the unit is not that of the value.
    if (_COUNT_NAMES.search(head) and not _PRICE_NAMES.search(head)) or words.startswith(("number of", "num ")):
        return "count"
    is_money = _MONEY_NAMES.search(words)
    # `amount_per_order` and `refund_to_card` end in a thing that has an id, yet hold money.
    if _ID_NAMES.search(words) and not (is_money and re.search(r"\b(?:per|to|of|for|on)\b(?!.* ids?$)", words)):
        return "id"
    return "money" if is_money and not re.search(r"\brate\b", words) else "unknown"


@lru_cache(maxsize=1024)
def unit_of(word: str) -> str:
    """Return the one name of a unit of time or of loyalty points. Other units are not told apart, and give ""."""
    return next((unit for unit, words in _UNITS.items() if re.fullmatch(words, word.strip(" -").lower())), "")


@lru_cache(maxsize=1024)
def is_surely_money(label: str) -> bool:
    """A `price` is. A `total` or a `refund_window` only seems so, and may be a quantity."""
    return bool(_SURE_MONEY_NAMES.search(label))


@lru_cache(maxsize=1024)
def may_be_percent(label: str) -> bool:
    """A `discount` of 15 may be $15 or 15%."""
    return bool(_SHARE_NAMES.search(label))
