"""Dates and times that follow from supported ones: "the next day", "14 nights", "a layover of 45 minutes"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property
from itertools import combinations, product

from retinue.nodes.grounding.figures import ONE, Figure
from retinue.nodes.grounding.index import Evidence
from retinue.nodes.grounding.layout import words_around
from retinue.nodes.grounding.stated import honest_range
from retinue.nodes.grounding.vocabulary import NEXT_DAY, SECONDS
from retinue.nodes.grounding.working import Working

_DAY = SECONDS["days"]
_FEW = 8
_MOST = 40

_UNTIL = re.compile(r"[\s*]*(?:to|until|till|through|and|bis(?: zum)?|[-–−→~到至和])[\s*]*", re.IGNORECASE)
_SPAN_IS = re.compile(
    r"[\s*,，]*(?:(?:which |that |there |it )?(?:is|are|makes)|that's|=|sind|是|相差|相隔)[\s*]*", re.I
)
_SPAN_BESIDE = re.compile(r"[\s*,，]*(?:[(:]|for|一?共计?)?[\s*]*", re.IGNORECASE)
_SPAN_FROM = re.compile(r" ?\w+\**,? \(?(?:from|between|vom) ", re.IGNORECASE)
_INCLUSIVE = re.compile(r"inclu|through|period|cycle|[含共]", re.IGNORECASE)
_DATE_CUE = re.compile(
    r"\b(?:today|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|今天|[周期][一二三四五六日天]", re.I
)
_HOURS_BEFORE = re.compile(r"(\d+) ?(?:h|hrs?|hours?|个?小时|stunden?),? ?(?:and |und )?$", re.IGNORECASE)


def days_between(plain: str, statement: Sequence[Figure]) -> Iterator[Working]:
    """Yield the working of "June 10 to June 24 is 14 nights" and of "14 nights, from June 10 to June 24"."""
    for index in range(len(statement) - 1):
        first, second = statement[index : index + 2]
        if not (first.kind == second.kind == "date" and _UNTIL.fullmatch(plain, first.end, second.start)):
            continue
        if not (gaps := {abs((b - a).days) for a, b in _date_pairs(first.names, second.names)}):
            continue
        for span in [*statement[max(index - 1, 0) : index], *statement[index + 2 : index + 3]]:
            link = plain[second.end : span.start] if span.start > first.start else plain[span.end : first.start]
            is_equation = span.start > first.start and bool(_SPAN_IS.fullmatch(link))
            is_linked = (_SPAN_BESIDE if span.start > first.start else _SPAN_FROM).fullmatch(link)
            if span.unit != "days" or re.match(r" ?(?:business|working|个?工作)", span.after):
                continue
            if is_equation or is_linked:
                counts_nights = re.match(r"[ -]?(?:night|nächte|晚)", span.after, re.IGNORECASE)
                has_both_ends = not counts_nights and (not is_equation or _INCLUSIVE.search(words_around(plain, span)))
                is_right = any(span.value // ONE - gap in ((0, 1) if has_both_ends else (0,)) for gap in gaps)
                if is_right or is_equation or counts_nights:
                    yield Working(span, [first, second], is_right, is_right)


class Calendar:
    """What follows from the dates and times of one text. `shown` are its supported figures, and `named` its ids."""

    def __init__(self, plain: str, evidence: Evidence, shown: Sequence[Figure], named: Iterable[str]) -> None:
        self._plain, self._evidence, self._shown = plain, evidence, shown
        self._beside = [fact for name in list(named)[:_MOST] for fact in evidence.beside(name)]

    def reaches(self, figure: Figure) -> bool:
        if figure.kind == "date":
            return self._is_shifted_date(figure)
        if figure.kind == "time":
            times = [_seconds(name) for name in self._near(figure, "time")]
            spans = [span for span in self._shown_spans(figure) if span < _DAY]
            moved = {(time + sign * span) % _DAY for time in times for span in spans for sign in (1, -1)}
            return any(_seconds(name) in moved for name in figure.names)
        if figure.unit == "years":  # An age.
            years = {int(name[:4]) for name in self._dates(figure) if "-" in name}
            return any(abs(a - b) - figure.value // ONE in (0, 1) for a, b in combinations(years, 2))
        return figure.unit in SECONDS and self._is_span(figure)

    def _is_shifted_date(self, figure: Figure) -> bool:
        words, anchors = words_around(self._plain, figure), self._dates(figure)
        shifts = {span // _DAY for span in self._shown_spans(figure) if span % _DAY == 0}
        stated = {span // ONE // _DAY for span in self._evidence.values("span") if span % (_DAY * ONE) == 0}
        if 1 in stated or NEXT_DAY.search(words) or re.search(r"\d:\d\d|\d ?[AP]M", words):
            shifts.add(1)
            anchors = [*anchors, *self._known["date"][:_MOST]] if NEXT_DAY.search(words) else anchors
        if len(self._known["date"]) <= _FEW:
            shifts |= stated
        if _DATE_CUE.search(words) and not re.search(r"today|tonight|今天", words, re.IGNORECASE):
            shifts |= set(range(1, 8)) if self._falls_on_its_weekday(figure, anchors, words) else set()
        return any(abs((b - a).days) in shifts for a, b in _date_pairs(anchors, figure.names))

    def _falls_on_its_weekday(self, figure: Figure, anchors: Sequence[str], words: str) -> bool:
        """A date that stands for "next Friday" is right if it is one."""
        names = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
        days = {index for index, name in enumerate(names) if f"{name}day" in words.lower()}
        days |= {"一二三四五六日".index(sign) for sign in re.findall("[周期]([一二三四五六日])", words)}
        return any(day.weekday() in days for _, day in _date_pairs([a for a in anchors if "-" in a], figure.names))

    def _is_span(self, figure: Figure) -> bool:
        low, high = (bound * SECONDS[figure.unit] // ONE for bound in honest_range(figure, exact=False))
        if figure.unit == "minutes" and (hours := _HOURS_BEFORE.search(figure.before)):
            low, high = low + 3600 * int(hours[1][-4:]), high + 3600 * int(hours[1][-4:])
        elif figure.unit != "minutes" and figure.step == ONE:  # 25 hours and 50 minutes ago is "25 hours ago" too.
            high = max(high, (figure.value // ONE + 1) * SECONDS[figure.unit] - 1)
        return any(low <= span <= high for span in self._spans(figure))

    def _spans(self, figure: Figure) -> Iterator[int]:
        if figure.unit in ("days", "weeks"):
            dates = self._dates(figure)
            yield from (abs((b - a).days) * _DAY for a, b in _date_pairs(dates, dates))
        else:
            times = {_seconds(name) for name in self._near(figure, "time")}
            times |= {_seconds(fact.name) for fact in self._beside[: 20 * _MOST] if fact.kind == "time"}
            if len(times) < 2 or len(self._known["time"]) <= _FEW:
                times |= set(map(_seconds, self._known["time"][:_MOST]))
            yield from ((a - b) % _DAY for a, b in product(sorted(times)[: 2 * _MOST], repeat=2))
            yield from (abs(a - b) for a, b in combinations(self._moments, 2))
        yield from (span // ONE for span in self._evidence.values("span"))
        spans = self._shown_spans(figure)
        yield from (abs(a + sign * b) for a, b in combinations(spans, 2) for sign in (1, -1))

    @cached_property
    def _moments(self) -> list[int]:
        """Each date that has a time right after it, in seconds."""
        pairs = (
            pair for source in self._evidence.sources for pair in zip(source.facts, source.facts[1:], strict=False)
        )
        stamps = dict.fromkeys((a.name, b.name) for a, b in pairs if (a.kind, b.kind) == ("date", "time"))
        return [
            day.toordinal() * _DAY + _seconds(time)
            for name, time in _both_ends(list(stamps))
            if "-" in name and (day := _date(name, 0))
        ]

    @cached_property
    def _known(self) -> dict[str, list[str]]:
        return {kind: [fact.name for fact in self._evidence.facts(kind)] for kind in ("date", "time")}

    def _near(self, figure: Figure, kind: str) -> list[str]:
        alike = sorted((f for f in self._shown if f.kind == kind), key=lambda f: abs(f.start - figure.start))
        return [name for each in alike[:_FEW] for name in each.names]

    def _dates(self, figure: Figure) -> list[str]:
        """Those that the text shows, and the oldest known one, which is where instructions give today's date."""
        near, known = self._near(figure, "date"), self._known["date"]
        if len(near) > 1 and len(known) > _FEW:
            return list(dict.fromkeys([*near, *known[:1], *known[-1:]]))
        beside = [fact.name for fact in self._beside if fact.kind == "date"]
        return list(dict.fromkeys([*near, *beside[:_FEW], *known[:_FEW], *known[-2:]]))

    def _shown_spans(self, figure: Figure) -> list[int]:
        near = (f for f in self._shown if f.unit in SECONDS and abs(f.start - figure.start) < 300)
        return [each.value * SECONDS[each.unit] // ONE for each in near][:_FEW]


def _both_ends(items: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return items if len(items) <= 2 * _FEW else [*items[: 2 * _FEW], items[-1]]


def _seconds(time: str) -> int:
    hour, minute, second = [*map(int, time.split(":")), 0][:3]
    return (hour * 3600 + minute * 60 + second) % _DAY


def _date(name: str, year: int) -> date | None:
    parts = [int(part) for part in re.findall(r"\d+", name)]
    with suppress(ValueError, TypeError):
        return date(year, *parts) if name.endswith("日") else date(*parts)
    return None


def _date_pairs(these: Sequence[str], those: Sequence[str]) -> Iterator[tuple[date, date]]:
    """A date with no year takes the one that brings it closest to the other."""
    for one, other in product(these, those):
        year = next((int(name[:4]) for name in (one, other) if "-" in name), 2001)
        first, second = _date(one, year), _date(other, year)
        if first and second and not ("-" in one and "-" in other) and abs(second - first) > timedelta(183):
            later = 1 if second < first else -1
            first, second = (
                (first, _date(other, year + later)) if "-" not in other else (_date(one, year - later), second)
            )
        if first and second:
            yield first, second
