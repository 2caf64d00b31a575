"""Read the figures out of prose, Markdown or JSON."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from retinue.nodes.grounding.dates import DATE, SHORT_DATE, TIME, date_readings, time_readings
from retinue.nodes.grounding.locales import local_value
from retinue.nodes.grounding.vocabulary import (
    CURRENCY,
    CURRENCY_CODE,
    CURRENCY_SIGN,
    MAGNITUDES,
    NUMERAL,
    UNIT,
    Role,
    numeral_value,
    role_of,
    unit_of,
    words_of,
)

ONE = 10**9
"""Values are whole billionths, so that sums are exact and a float's noise is gone."""
CENT = ONE // 100
SMALL_COUNT = 12 * ONE
_TOO_LARGE = 10**18 * ONE

Kind = Literal["money", "measure", "number", "percent", "id", "ending", "date", "time", "numbering"]
NUMERIC = ("money", "measure", "number", "percent")


class Figure(NamedTuple):
    """One figure, as spelled and as understood."""

    spelled: str
    kind: Kind
    value: int = 0
    """Without its sign, because prose says "a refund of" where a tool says minus."""
    step: int = ONE
    """The value of the last digit written."""
    names: tuple[str, ...] = ()
    """The readings of an identifier, date or time. For a number, its digits, where they could be an identifier."""
    before: str = ""
    after: str = ""
    """With `before`, the few words around it, which say whether it is rounded or worked out."""
    start: int = 0
    """Where it stands in the `plain_text`."""
    end: int = 0
    unit: str = ""
    """Of a measure. See `unit_of`."""
    other: int | None = None
    """Its value in another locale: `1.234` may be 1234, and the `12` and `50` of `12,50` may be 12.5."""


_NUMBER = (
    r"(?:[1-9]\d{0,2}(?:,\d{3}){1,5}(?!\d)|\d{1,18}(?!\d)|(?<![\w.])(?=\.\d))"
    r"(?:\.\d++(?:e[-+]?\d\d?)?|e[-+]\d\d)?+"
)
_NAMED = rf"(?= ?(?:{CURRENCY}|%|{UNIT}))"
# Only shapes that English does not have. `12,50` and `1 234` could be two numbers, so they need a currency or a unit.
_LOCAL_NUMBER = (
    r"(?<!\d[.,])(?=\d++[.,'’ ]\d)(?:[1-9]\d{0,2}(?:(?:[. ]\d{3}){1,5},\d{1,2}|(?:\.\d{3}){1,5},\d{1,6}"
    rf"|(?:\.\d{{3}}){{2,5}}|(?: \d{{3}}){{1,5}}(?= ?(?:{CURRENCY}))|(?:['’]\d{{3}}){{1,5}}(?:\.\d{{1,6}})?"
    r"|(?:,\d\d){1,4},\d{3}(?:\.\d{1,6})?(?(symbol)|(?=\s?(?:inr|rupees))))"
    rf"|(?:0,\d{{1,6}}|\d{{1,12}},(?:\d{{1,2}}|\d{{4}}))(?(symbol)|{_NAMED}))(?![.,]?\d)"
)
_PHONE = (
    r"(?<![\w+])(?:\+(?=(?:[ ().-]{0,2}\d){9})\d{1,15}+(?:[ .-]?\(\d{1,4}\) ?\d{1,8}+)?(?:[ .-]\d{2,12}+){0,5}"
    r"|(?:1[ -])?\(\d{3}\) ?\d{3}[ .-]\d{4}|\d{3} \d{3}[ -]\d{4}|1[3-9]\d \d{4} \d{4}|0\d{2,4}[ /]\d{6,8})(?![.,]?\d)"
)
_SYMBOL = rf"(?:{CURRENCY_SIGN}|\b{CURRENCY_CODE}) ?[-−+]?"
_MAGNITUDE = r" ?(?:万亿|千万|百万|[亿万]|千(?![克米瓦])|(?:thousand|million|billion|trillion)\b)|(?:k|bn|(?-i:M))\b"
_FIGURE = re.compile(
    # Each branch that can scan far starts only where a word starts, which keeps the search linear.
    r"(?P<email>(?<![\w.+*-])[\w.+*-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){0,5}\.[a-z]{2,24}(?![a-z]))"
    rf"|(?P<idiom>\b24/7\b)|(?P<phone>{_PHONE})|(?P<version>\bv\d{{1,6}}(?:\.\d{{1,8}}){{1,5}}(?![\w-]))"
    rf"|(?P<date>{DATE})|(?P<time>{TIME})|(?P<short_date>{SHORT_DATE})"
    r"|(?P<code>#[a-z0-9]++(?:[-_]++[a-z0-9]++)*+"
    r"|(?!\d{1,3}(?:\.\d{3}){2,5}(?![.]?\d))\d++(?:(?:-\d++){2,8}+|(?:\.\d++){2,8}+)(?![-\w]))"
    rf"|(?P<numeric>(?P<symbol>{_SYMBOL})?(?P<of_hundred>百分之)?"
    rf"(?:(?P<digits>(?P<local>{_LOCAL_NUMBER})|{_NUMBER})"
    rf"|(?P<numeral>{NUMERAL})(?:(?(of_hundred))|(?= ?(?:{CURRENCY}|{UNIT}|percent))))"
    rf"(?P<magnitude>{_MAGNITUDE}|(?(symbol)[mb]\b|(?!)))?"
    rf"(?:(?P<percent> ?(?:%|per ?cent\b))|(?P<cents> ?cents?\b|¢)| ?(?P<currency>{CURRENCY})"
    r"(?:(?<=[块元])(?P<dimes>[1-9一二三四五六七八九])(?:[毛角]|(?![^\s,.，。!！?？])))?"
    rf"|(?P<unit>(?=[a-z]){UNIT}|in\b)|(?(symbol)|(?![a-z0-9]|_[a-z0-9]"
    rf"|-(?!to-)[a-z]{{1,8}}-?\d|(?:-\d{{3,12}}){{1,3}}-[a-z]))))"
    r"|(?P<word>[a-z0-9]++(?:[-_]++[a-z0-9]++)*+)",
    re.IGNORECASE | re.ASCII,
)
_ANY_FIGURE = re.compile(
    r"[\d@一二两三四五六七八九十]|(?:dollar|buck|euro|yuan|percent|teen|ty\b|ty-|hundred|thousand|million)",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"[0-9]")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt])|([\"_$#*./-]))?")
_STRING_OR_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,')
_NUMBER_LIST = re.compile(r"\[[-\d., ]++\]")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"} | str.maketrans(
    "￥￡\u2010\u2011\u00a0\u202f\u3000", "¥£--   "
)
_WIDE_COMMA = re.compile(r"(?<=[０-９])，(?=[０-９]{3})")

_KEY = re.compile(r"""(?:["']([^"'\n]{1,48})["'] ?:|\b(\w+_\w+) ?[:=]|\b(\w+)=|\b([a-z]+s):)[\s\["'+-]*$""")
_SIBLING = re.compile(r"""["']?(?:,\s*|、| and | or )["'-]?""")
_ID_CUE = re.compile(
    r"(?:\b(?:order|item|invoice|ticket|account|tracking|no\.|suite|apt|room)|订单"
    r"|(?:\b(?:ids?|number|code|zip|postcode|phone|sku)|号码?|邮编|电话|手机)(?: is|是|为)?)[\s:*`\"'(]*$",
    re.IGNORECASE,
)
_MONEY_CUE = re.compile(
    r"(?:\b(?:price|fee|balance|cost)(?: is|:)|(?:[金余]额|[价费]|价格)[:是为])[ *]*$", re.IGNORECASE
)
_ENDING_CUE = re.compile(
    r"(?:(?:\bend(?:ing|s)(?: in| with)?|\blast[ _](?:four|4)(?: digits)?(?: are| is)?"
    r"|尾号[是为]?|[后末][四4]位[是为]?)"
    r"[\s:*`\"'(.…•]*|(?:\*{3}|•{2}|\bx{4})[ -]?|\.{3}|…)$",
    re.IGNORECASE,
)
_UNIT_AFTER = re.compile(rf"(?:(?: to | ?[-–~到至] ?)\d{{1,4}})?\+?[ -]?(?:more |full )?({UNIT})", re.IGNORECASE)
_STREET = re.compile(r" (?:[A-Z][a-z]+ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Drive|Lane|Blvd|Boulevard|Way)\b")
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])\d{1,12},\d{1,2}(?![.,]?\w)")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_LINE_START = re.compile(r"(?:^|\n|\")[ \t>*#(-]*$")
_AFTER_NUMBERING = re.compile(r"[.)]\**\s|、")


def read_figures(text: str, role: Role = "unknown", unit: str = "") -> Iterator[Figure]:
    """Yield the figures of a text in order. `role` and `unit` are what the key that holds the text says about it."""
    if not _ANY_FIGURE.search(text):
        return
    source = _unpacked(text)
    plain = _narrowed(source)
    joined = {match.start(): match for match in _DECIMAL_COMMA.finditer(plain)} if "," in plain else {}
    end = numbered = 0
    held, held_unit, pair = role, unit, None
    for match in _FIGURE.finditer(plain):
        form, token = match.lastgroup, match[0]
        if form == "idiom" or (form in ("word", "code") and not _DIGIT.search(token)):
            continue
        start = match.start()
        spelled, before = source[start : match.end()], plain[max(0, start - 56) : start]
        if not (end and _SIBLING.fullmatch(plain, end, start)):
            key = _KEY.search(before) if ":" in before[-12:] or "=" in before[-4:] else None
            held, held_unit = meaning_of(key[key.lastindex or 0]) if key else (role, unit)
        end = match.end()
        for figure in _figures_in(match, spelled, before, held):
            if _is_numbering(figure, match, numbered):
                numbered = figure.value
                figure = figure._replace(kind="numbering")
            pair = joined.get(start, pair)
            if pair and end <= pair.end() and not match["local"]:
                figure = figure._replace(other=round(Decimal(pair[0].replace(",", ".")) * ONE))
            own_unit = figure.unit or (held_unit if figure.kind == "measure" and token == match["digits"] else "")
            yield figure._replace(start=start, end=end, unit=own_unit)


def plain_text(text: str) -> str:
    """Return the text as figures are found in it: with no escapes, and with digits and signs of ordinary width."""
    return _narrowed(_unpacked(text))


def meaning_of(key: str) -> tuple[Role, str]:
    """Return the role of a key's value, and its unit."""
    role = role_of(key)
    return role, unit_of(words_of(key).rpartition(" ")[2]) if role == "count" else ""


def _figures_in(match: re.Match[str], spelled: str, before: str, role: Role) -> Iterator[Figure]:
    form, token = match.lastgroup, match[0]
    if form == "numeric":
        if figure := _number(match, spelled, before, role):
            yield figure
    elif form in ("date", "short_date", "time") and (
        readings := time_readings(token) if form == "time" else date_readings(token)
    ):
        yield Figure(spelled.rstrip("T"), "time" if form == "time" else "date", names=readings, before=before)
    elif form == "short_date":
        for part in spelled.replace("／", "/").split("/"):
            yield Figure(part, "number", int(part) * ONE)
    elif form == "phone":
        groups = "-".join(re.findall(r"\d+", token.replace("(0)", " ")))
        yield Figure(
            spelled, "id", names=("+" * (token[0] == "+" or token[:2] in ("1 ", "1-")) + groups,), before=before
        )
    elif form == "version":
        yield Figure(spelled, "id", names=(token[1:],), before=before)
    elif token.isascii():
        yield _identifier(spelled, token, before)._replace(after=match.string[match.end() : match.end() + 2])


def _narrowed(text: str) -> str:
    return text if text.isascii() else _WIDE_COMMA.sub(",", text).translate(_NARROW)


def _unpacked(text: str) -> str:
    """Part the numbers of compact JSON lists, which would read as thousands, and undo JSON and Markdown escapes."""
    if text.lstrip()[:1] in ("[", "{") and re.search(r"\d,\d", text) and _is_json(text):
        text = _STRING_OR_COMMA.sub(lambda match: match[1] or ", ", text)
    text = _NUMBER_LIST.sub(lambda match: match[0].replace(",", ", "), text)
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else match[3] or "\n", text)


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return False
    return True


def _is_numbering(figure: Figure, match: re.Match[str], previous: int) -> bool:
    return bool(
        figure.kind == "number"
        and figure.names
        and (figure.value <= SMALL_COUNT or figure.value == previous + ONE)
        and _AFTER_NUMBERING.match(match.string, match.end())
        and _LINE_START.search(figure.before)
    )


def _identifier(spelled: str, token: str, before: str) -> Figure:
    name = token.lower().lstrip("#")
    if "@" in name:
        # Markdown's bold marks touch the address as a mask's stars do.
        bare = name.lstrip("*_") if name.lstrip("*_")[0] != "@" else name
        return Figure(spelled[len(spelled) - len(bare) :], "id", names=(bare,), before=before)
    if masked := re.fullmatch(r"(?:x{4,}-?)+(\d{3,})", name):
        return Figure(spelled, "ending", names=(masked[1],))
    is_ending = name.isdigit() and len(name) > 2 and _ENDING_CUE.search(before[-32:])
    return Figure(spelled, "ending" if is_ending else "id", names=(name,), before=before)


def _number(match: re.Match[str], spelled: str, before: str, role: Role) -> Figure | None:
    digits = match["digits"]
    if digits is None and match[0] == "一块":  # It also means "together".
        return None
    written, other = _readings(match)
    scale = ONE * MAGNITUDES[match["magnitude"].strip().lower()] if match["magnitude"] else ONE
    places = -int(written.as_tuple().exponent)
    is_bare = match[0] == digits
    if match["cents"] or (role == "cents" and is_bare):
        scale = CENT
    value, step = round(written * scale), max(1, scale // 10 ** min(max(places, 0), 30))
    if match["dimes"]:
        dimes = match["dimes"]
        value, step = value + (int(dimes) if dimes.isdigit() else numeral_value(dimes)) * ONE // 10, ONE // 10
    if value >= _TOO_LARGE:
        return Figure(spelled, "id", names=(f"{written:f}".partition(".")[0],))

    kind: Kind = "number"
    unit = ""
    is_whole = is_bare and digits.isdigit()
    if match["percent"] or match["of_hundred"] or (role == "percent" and is_bare):
        kind = "percent"
    elif match["symbol"] or match["currency"] or scale == CENT:
        kind = "money"
    elif word := match["unit"] or match["magnitude"] == "K" or _unit_after(match, is_whole, before):
        kind, unit = "measure", unit_of(str(word))
    elif role == "count" and not (is_whole and before.endswith('"') and len(digits) > 4):
        kind = "measure"
    elif role == "money" or (is_bare and places == 2) or _MONEY_CUE.search(before[-14:]):
        kind = "money"
    elif is_whole and (role == "id" or _looks_like_id(digits, before) or _STREET.match(match.string, match.end())):
        return _identifier(spelled, digits, before)
    after = match.string[match.end() : match.end() + 24]
    is_named = is_whole and (kind != "money" or scale == CENT)
    second = None if other is None else round(other * scale)
    return Figure(spelled, kind, value, step, (digits,) if is_named else (), before, after, unit=unit, other=second)


def _readings(match: re.Match[str]) -> tuple[Decimal, Decimal | None]:
    """Return the likelier value of a number, and the other one where locales differ about it."""
    digits = match["digits"]
    if digits is None:
        return Decimal(numeral_value(match["numeral"])), None
    if match["local"]:
        # In "option 2 150 €" the space may part two numbers.
        last = digits.rpartition(" ")[2].replace(",", ".") if re.fullmatch(r"\d+ [1-9][\d,]+", digits) else None
        return local_value(digits) or Decimal(0), Decimal(last) if last else None
    written = Decimal(digits.replace(",", ""))
    currency = (match["symbol"] or match["currency"] or "").strip().lower()
    if _DOTTED_THOUSANDS.fullmatch(digits) and not (match["percent"] or match["magnitude"]):
        if currency.startswith(("€", "eur", "kr", "zł")):
            return (written * 1000).to_integral_value(), written
        return written, None if currency else written * 1000
    return written, None


def _unit_after(match: re.Match[str], is_whole: bool, before: str) -> str:
    found = _UNIT_AFTER.match(match.string, match.end())
    # In "order 9527 items" the noun belongs to the sentence, not to the number.
    return "" if not found or (is_whole and len(match[0]) > 3 and _ID_CUE.search(before[-20:])) else found[1]


def _looks_like_id(digits: str, before: str) -> bool:
    if len(digits) > 1 and digits[0] == "0":
        return True
    if len(digits) > 7:
        # A tool that writes a bare JSON number under some other key means a quantity.
        return not before.rstrip().endswith('":')
    return len(digits) > 2 and bool(
        _ID_CUE.search(before[-20:]) or _ENDING_CUE.search(before[-32:]) or (len(digits) > 4 and before.endswith('"'))
    )
