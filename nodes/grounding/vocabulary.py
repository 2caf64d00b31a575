"""The vocabulary around figures, in English and Chinese: numerals, units, and what a field's name says it holds."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["id", "money", "cents", "count", "unknown"]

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
CURRENCY = "(?:(?:dollars?|bucks|euros?|yuan|usd|eur|gbp|cny|rmb|jpy)(?![a-z])|[美欧日港]元|人民币|元|块钱?)"
UNIT = (
    "(?:(?:[kmgt]b|[kmgt]?hz|mah|mp|[mck]m|[mk]?g|m?l|oz|lbs?|ft|inch(?:es)?|k?wh?|v|p|x|h|hrs?|m?s|mins?|st|nd|rd|th"
    "|pcs?|(?:business |working )?days?|(?:second|minute|hour|week|month|year|item|piece|unit|order|liter|cup|bar)s?)"
    "(?![a-z0-9_])|[件个天台次张份箱本人年周]|小时|分钟|公斤|千克|千米)"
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
    r"|order|invoice|ticket|account|card|tracking)s?(?: \d+)?|号码?|邮编|电话|地址)$"
)
_COUNT_NAMES = re.compile(r"(?:\b(?:count|quantity|qty|items|units|pieces|orders|days|rows|pages|stock)|数量|件数)$")
_MONEY_NAMES = re.compile(
    r"\b(?:amount|price|(?:sub)?total|fee|cost|balance|refund|charge|payment|paid|credit|tax|tip|discount|revenue"
    r"|budget|deposit|usd|eur|gbp|cny|rmb|dollar|yuan)s?\b|[额价费款]"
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
def role_of(key: str) -> Role:
    """Return what a JSON key, in snake case or camel case, says about its value."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[_\W]+", " ", key).strip().lower()
    if re.search(r"\bcents?\b", words) and not words.endswith("per cent"):
        return "cents"
    if _COUNT_NAMES.search(words) or words.startswith(("number of", "num ")):
        return "count"
    is_money = _MONEY_NAMES.search(words)
    # `amount_per_order` and `refund_to_card` end in a thing that has an id, yet hold money.
    if _ID_NAMES.search(words) and not (is_money and re.search(r"\b(?:per|to|of|for|on)\b(?!.* ids?$)", words)):
        return "id"
    return "money" if is_money and not re.search(r"\b(?:percent|percentage|pct|rate)\b", words) else "unknown"
