"""Dates and times of day: the spellings that are read, and the one spelling in which they are compared."""

import re

from retinue.nodes.grounding.vocabulary import MONTH, MONTHS, numeral_value

_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?:19|2[01])\d\d"
_NTH = r"(?:st|nd|rd|th)?"
_HAN = r"[一二两三四五六七八九十]{1,3}"
_END = r"(?![\d_%]|[.,:]\d|-\d{3}|(?!T\d)[a-z])"
_MERIDIEM = r"(?: ?[ap](?:m|\.m\.)(?![a-z]))"
_PERIOD = r"(?:凌晨|早上|上午|中午|下午|傍晚|晚上)"

DATE = (
    rf"{_YEAR}(?P<mark>[-/.]){_MONTH_NUMBER}(?P=mark){_DAY}(?:T(?=\d)|(?![\da-z_]|-\d{{3}}))"
    rf"|{_DAY}(?P<stroke>[-/.]){_DAY}(?P=stroke){_YEAR}{_END}"
    rf"|{_YEAR}[-/](?:1[0-2]|0[1-9])(?![-/]){_END}"
    rf"|(?:{_YEAR} ?年 ?)?(?:{_MONTH_NUMBER}|{_HAN}) ?月 ?(?:(?:{_DAY}|{_HAN}) ?[日号])"
    rf"|{_YEAR} ?年 ?{_MONTH_NUMBER} ?月"
    rf"|{_DAY}{_NTH}(?: of |[ -]){MONTH}(?! {_DAY}\b)(?:(?:,? |-){_YEAR}{_END})?"
    rf"|\b{MONTH}\.? (?:{_DAY}{_NTH}(?:,? {_YEAR})?|{_YEAR}){_END}"
)
SHORT_DATE = rf"(?<!/){_DAY}/{_DAY}(?!/){_END}"
TIME = (
    r"(?:2[0-4]|[01]?\d)(?:[.:][0-5]\d)? Uhr\b|"
    rf"(?:{_PERIOD} ?)?(?:2[0-4]|[01]?\d):[0-5]\d(?::[0-5]\d(?:\.\d{{1,9}})?(?:Z|\+\d\d:?\d\d|-\d\d:00(?!:))?)?(?!\d)"
    rf"{_MERIDIEM}?|{_MONTH_NUMBER}{_MERIDIEM}"
    rf"|(?:{_PERIOD} ?(?:2[0-4]|[01]?\d|{_HAN})|2[0-4]|1[3-9])点(?:半|[0-5]?\d分)?"
)


def _numbers(spelled: str) -> list[int]:
    return [int(part) if part.isdigit() else numeral_value(part) for part in re.findall(rf"\d+|{_HAN}", spelled)]


def date_readings(spelled: str) -> tuple[str, ...]:
    """Return each date that the spelling can mean, as `2026-06-10`, `2026-06` or, with no year, `6月10日`."""
    numbers = _numbers(spelled)
    year = next((number for number in numbers if number > 1000), None)
    rest = [number for number in numbers if number != year]
    if name := re.search(MONTH, spelled, re.IGNORECASE):
        rest.insert(0, MONTHS.index(name[0][:3].lower()) + 1)
    if len(rest) == 1:
        return (f"{year}-{rest[0]:02}",)
    orders = [(rest[0], rest[1])]
    if not name and "月" not in spelled and numbers[0] != year:
        orders.append((rest[1], rest[0]))
    possible = dict.fromkeys((month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31)
    return tuple(f"{year}-{month:02}-{day:02}" if year else f"{month}月{day}日" for month, day in possible)


def time_readings(spelled: str) -> tuple[str, ...]:
    """Return each time that the spelling can mean, as `14:30` or `14:30:15`."""
    clock = re.sub(r"(?<=:\d\d)(?:\.\d|[-+]).*?(?=[ a-z]|$)", "", spelled.lower())
    hour, minute, second = [*_numbers(clock), 30 if "半" in clock else 0, 0][:3]
    if hour > 24:
        return ()
    if re.search(r"p\.?m|下午|傍晚|晚上", clock):
        hours = [hour % 12 + 12]
    elif re.search(r"a\.?m|凌晨|早上|上午", clock):
        hours = [hour % 12]
    else:
        hours = [hour, hour + 12] if hour < 12 and not clock.startswith("0") and clock.count(":") < 2 else [hour]
    return tuple(f"{hour:02}:{minute:02}" + (f":{second:02}" if second else "") for hour in hours)
