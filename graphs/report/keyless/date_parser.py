"""Parse the dates and periods in a message, relative to the last day that the files cover."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from retinue.graphs.report import periods
from retinue.graphs.report.periods import Period, Span
from retinue.graphs.report.problems import DataError
from retinue.nodes.text.phrases import Phrase

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we|be|have)\b)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\da-z])"
_UNTIL = r"(?: ?(?:-|–|~|to|and|到|至) ?(?P<until>\d\d?)(?:st|nd|rd|th|日|号)?(?![\d月]))?"
_WEEKDAYS = ["mon|一", "tues|二", "wednes|三", "thurs|四", "fri|五", "satur|六", "sun|日|天"]
_SPELLINGS = [
    rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?",
    rf"(?:{_YEAR} ?年 ?)?(?P<month>\d\d?) ?月份?(?: ?(?P<day>\d\d?) ?(?:[日号]|(?=[-~到至])){_UNTIL})?",
    rf"\b{_DAY}{_UNTIL} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH}(?: {_DAY}{_UNTIL})?(?:,? {_YEAR})?",
    rf"(?:{_YEAR} ?年? ?)?(?:\bq|第? ?(?=\d ?季度))(?P<quarter>[1-4])(?: ?季度|\b)",
    rf"(?:\b(?:in|for|of|year) |(?=\d{{4}} ?年)){_YEAR}(?: ?年)?",
    r"(?:\bthe (?=\d\d?(?:st|nd|rd|th))|(?=\d\d? ?[日号]))(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th| ?[日号])",
]
_UNITS: dict[Period, str] = {
    "month": r"months?\b|个?月",
    "week": r"weeks?\b|周|个?星期|个?礼拜",
    "day": r"days?\b|天|日",
}
_PERIODS: dict[Period, str] = {
    "month": r"\bmonth(?:ly|'s)?\b|月报|月度|[本这当上][一个]*月|一个月",
    "week": r"\bweek(?:ly|'s)?\b|周报|[本这上一][一个]*(?:周|星期|礼拜)",
    "day": r"\bdaily\b|\b(?:today|yesterday)(?:'s)?|\b(?:last|latest) day\b|日报|今[天日]|昨[天日]|最[后近]一天",
}
_NO_SUCH_DAY = Phrase(
    '"{text}" is no date. Write it as in 2025-03-31.', "“{text}”不是有效的日期。请写成 2025-03-31 的形式。"
)
_WHICH_ORDER = Phrase(
    'The day and month in "{text}" could be read either way. Write it as in 2025-03-31.',
    "“{text}”分不清月和日。请写成 2025-03-31 的形式。",
)


def parse_dates(text: str, last: date, *, for_report: bool, compares: bool) -> tuple[dict[str, Any], str]:
    """Return the date fields of a `Question`, and the text with the dates taken out. `last` stands for today."""
    fields: dict[str, Any] = {}
    spans: list[Span] = []

    def take(pattern: str, read: Callable[[re.Match[str]], object]) -> None:
        nonlocal text
        for match in re.finditer(pattern, text):
            try:
                read(match)
            except DataError:
                raise
            except (ValueError, OverflowError):
                raise DataError(_NO_SUCH_DAY, text=match[0].strip()) from None
        text = re.sub(pattern, " § ", text)

    take(r"(?<![\d/-])(\d\d?)/(\d\d?)(?:/(\d{4}))?(?![\d/])", lambda match: spans.append(_slashed(match, last)))
    for spelling in _SPELLINGS:
        take(spelling, lambda match: spans.append(_span(match.groupdict(), last)))
    for number, names in enumerate(_WEEKDAYS):
        day = last - timedelta((last.weekday() - number) % 7)
        if re.search(pattern := rf"\b(?:{names})day\b|(?:(?<![本这上每])周|星期)(?:{names})(?![共个])", text):
            text, spans = re.sub(pattern, " § ", text), spans or [Span(day, day)]
    for unit, words in _UNITS.items():
        take(rf"(?:\b(?:last|past|latest) |最?近|过去|最后)(\d{{1,3}}) ?(?:{words})", _recent(unit, last, spans))
        if not for_report:
            daily = "daily" if unit == "day" else f"{unit}ly"
            each = rf"(?:\b(?:by|per|each|every|which|what|best|worst|busiest) |[按每哪各逐]一?)(?:{words})"
            if re.search(pattern := rf"{each}|\b{daily}(?= (?:trend|breakdown))", text):
                fields["trend_by"], text = unit, re.sub(pattern, " ", text)
    if re.search(r"\bthis year\b|今年", text) and not spans:
        spans.append(Span(date(last.year, 1, 1), last))
    if re.search(r"\blast year\b|去年|同比", text) and not spans:
        spans.append(Span(date(last.year - 1, 1, 1), date(last.year - 1, 12, 31)))
    if spans:
        return fields | _from_spans(spans, text, compares), text
    return fields | _period(text, last, compares), text


def _from_spans(spans: list[Span], text: str, compares: bool) -> dict[str, Any]:
    first, last = min(each.first for each in spans), max(each.last for each in spans)
    if len(spans) > 1:
        by_month = compares and all(each.first.day == 1 and each.first != each.last for each in spans)
        by: dict[str, Any] = {"trend_by": "month" if by_month else "day"} if compares else {}
        return by | {"first_day": first, "last_day": last}
    if re.search(r"\bsince +§|§ +(?:以来|起)", text):
        return {"first_day": first}
    if re.search(r"\bafter +§|§ +[之以]后", text):
        return {"first_day": last + timedelta(1)}
    if re.search(r"\bbefore +§|§ +[之以]前", text):
        return {"last_day": first - timedelta(1)}
    return {"last_day": last} | ({} if re.search(r"(?:\b(?:until|up to)|截[至止]) +§", text) else {"first_day": first})


def _period(text: str, last: date, compares: bool) -> dict[str, Any]:
    wanted = re.sub(
        r"(?:instead of|rather than|not) (?:an? |the )?\w+|(?:不要|不是)\w{2}|\w{2}(?=改成|换成|改为)", " ", text
    )
    found = [(match.start(), unit) for unit, words in _PERIODS.items() if (match := re.search(words, wanted))]
    if not found:
        return {}
    period = min(found)[1]
    # A report is written after its week, so "last week" is the latest. A month that is still running is not last month.
    is_running = (last + timedelta(1)).day != 1
    is_earlier = re.search(r"\bprevious (?:week|month)|(?:week|month) before|上上", wanted) or (
        period == "month" and is_running and re.search(r"\blast month|上个?月", wanted)
    )
    return {"period": period, "periods_back": int(bool(is_earlier) and not compares)}


def _recent(unit: Period, last: date, spans: list[Span]) -> Callable[[re.Match[str]], None]:
    def read(match: re.Match[str]) -> None:
        first = last + timedelta(1)
        for _ in range(max(1, int(match[1]))):
            first = periods.latest(unit, first - timedelta(1)).first
        spans.append(Span(first, last))

    return read


def _slashed(match: re.Match[str], last: date) -> Span:
    month, day = sorted(map(int, match.group(1, 2)))
    if month != day <= 12:
        raise DataError(_WHICH_ORDER, text=match[0])
    return _span({"year": match[3], "month": str(month), "day": str(day)}, last)


def _span(parts: dict[str, str | None], last: date) -> Span:
    """The days of a matched date, month, quarter or year. Without a year, the most recent such month is meant."""
    named, quarter, day = parts.get("month"), parts.get("quarter"), parts.get("day")
    if named:
        month = int(named) if named.isdigit() else _MONTHS.index(named[:3]) + 1
    else:
        month = int(quarter) * 3 - 2 if quarter else last.month if day else 1
    year = int(parts.get("year") or last.year - (month > last.month))
    if day:
        return Span(date(year, month, int(day)), date(year, month, int(parts.get("until") or day)))
    months = 1 if named else 3 if quarter else 12
    return Span(date(year, month, 1), periods.whole("month", date(year, month + months - 1, 1)).last)
