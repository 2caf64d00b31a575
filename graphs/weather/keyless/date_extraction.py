"""Find calendar dates and counts of days in a message. dateutil reads a date once its words are marked off."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from dateutil.parser import parse, parserinfo

_ENGLISH = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_CHINESE = "一二三四五六七八九"
_COUNT = rf"\d{{1,4}}|a couple of|an?|{'|'.join(_ENGLISH)}|[a-z]+(?:teen|ty)"
_NUMERAL = rf"(?:\d{{1,4}}|[{_CHINESE}两十]{{1,3}})"
_MONTH = rf"(?:{'|'.join(name for names in parserinfo.MONTHS for name in names)})\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:°%]| ?(?:[ap]m|degrees)\b)"
_FLAGS = re.IGNORECASE | re.ASCII

COUNTED = re.compile(
    rf"\bin ({_COUNT}) (day|week)s?\b|\b({_COUNT}) (day|week)s? (from (?:now|today)|later|ago)\b"
    rf"|(?<![周期拜])({_NUMERAL}) ?个?(天|周|星期)[以之]?([后前])|过({_NUMERAL})(天)",
    _FLAGS,
)
DATED = re.compile(
    rf"\b(?:{_MONTH} (?:the )?{_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? \d{{4}}\b)?"
    r"|(?<![\d/.-])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?(?:/\d{4})?|\d\d?\.\d\d?\.\d{4})(?![\d/°])"
    r"|\bthe \d\d?(?:st|nd|rd|th)\b(?! (?:of )?" + _MONTH + ")"
    rf"|(?:\d{{4}} ?年 ?)?{_NUMERAL} ?月 ?{_NUMERAL} ?[日号]?|{_NUMERAL} ?号(?![线楼馆门店])|\d\d?日",
    _FLAGS,
)
# What differs between the readings with these two defaults was not said.
_DEFAULTS = datetime(2024, 1, 1), datetime(2028, 3, 1)


def days_in(text: str) -> Iterator[tuple[int, int, str]]:
    """Each with its start and end in the text, and in the form of `Wishes.days`."""
    for match in COUNTED.finditer(text):
        count, unit, *rest = (group.lower() for group in match.groups() if group)
        days = _number(count) * (1 if unit in ("day", "天") else 7)
        yield *match.span(), "other" if rest in (["ago"], ["前"]) else f"+{days}"
    for match in DATED.finditer(text):
        yield from ((*match.span(), each) for each in _dates(match[0]) or ["other"])


def _dates(words: str) -> list[str]:
    """Both readings of 3/4, since only one can be among the forecast's days."""
    if not words.isascii():
        *larger, day = (_number(each) for each in re.findall(_NUMERAL, words))
        words = "/".join(map(str, [*larger, day])) if larger else f"{day}th"
        orders = [False]
    else:
        orders = [False] if re.match(r"\d{4}", words) else [False, True]
    found = []
    for day_first in orders:
        with suppress(ValueError, OverflowError):
            one, other = (
                str(parse(words, default=default, dayfirst=day_first, fuzzy=True).date()).split("-")
                for default in _DEFAULTS
            )
            found.append("-".join(part if part == same else "*" for part, same in zip(one, other, strict=True)))
    # dateutil takes a number that can be no day for a year, and leaves the day at its default.
    return [each for each in dict.fromkeys(found) if each.startswith("*") or re.search(r"\d{4}", words)]


def _number(word: str) -> int:
    if word.isdecimal():
        return int(word)
    if word.endswith(("teen", "ty")):  # Beyond any forecast.
        return 99
    if word.isascii():
        return _ENGLISH.index(word) + 1 if word in _ENGLISH else 2 if "couple" in word else 1
    tens, ten, ones = word.replace("两", "二").rpartition("十")
    return (_CHINESE.find(tens[:1]) + 1) * 10 * bool(ten) + (_CHINESE.find(ones[-1]) + 1 if ones else 0)
