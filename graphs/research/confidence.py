"""Confidence, from how many sources support a claim and whether they disagree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import get_args

from retinue.graphs.research.claims import Claim, Confidence, Evidence, Place
from retinue.graphs.research.market_facts import regions_of
from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.words import YEAR, key, terms
from retinue.nodes.grounding.figures import ONE, Figure, read_figures

RATED = 60
"""The most statements to pass to `rated`, which compares every pair of them."""
SAME_STATEMENT = 0.6
LARGE = 10_000 * ONE
_CURRENCIES = {
    "USD": r"\$|usd|dollar|美元|美金",
    "EUR": r"€|eur|欧元",
    "GBP": r"£|gbp|pound|英镑",
    "JPY": r"jpy|yen|日元",
    "HKD": r"港[元币]",
    "CNY": r"[¥￥元]|rmb|cny|yuan|人民币",
}
_YEAR_AFTER = re.compile(rf"\s*(?:\w+\s+){{0,2}}?(?:in|by|for|\()\s*({YEAR.pattern})")
_FALLING = re.compile(r"(?:declin|fell|fall|down|shr[ai]nk|contract|下[降滑跌]|萎缩|减少)[^\d,，]*$|(?<!\d)[-−]$", re.I)


@dataclass(frozen=True)
class Reading:
    unit: str
    year: str
    value: int
    step: int

    def is_comparable(self, other: "Reading") -> bool:
        return self.unit == other.unit and self.year == other.year

    def is_near(self, other: "Reading") -> bool:
        """Equal, once the finer one is rounded as the coarser one is."""
        return abs(self.value - other.value) * 2 <= max(self.step, other.step)


def rated(found: Sequence[Evidence], measure: str = "") -> list[Claim]:
    """One claim for each distinct statement. `measure` is `size` or `growth`, where all state that of one market."""
    # A copy of a sentence in another file is no second source.
    originals: dict[str, Evidence] = {}
    for each in found:
        originals.setdefault(key(each.quote), each)
    facts = {each: (_readings(each.quote, measure), regions_of(each), _wording(each)) for each in originals.values()}
    claims: dict[tuple[str, str, str], Claim] = {}
    for each in found:
        own = originals[key(each.quote)]
        verdicts = [
            (other.passage, _agrees(facts[own], facts[other], same_subject=bool(measure)))
            for other in facts
            if other.passage.file != own.passage.file and (measure or other.about == own.about)
        ]
        confirming, disputing = (
            list({at.file: Place(file=at.file, page=at.page) for at, agrees in verdicts if agrees is side}.values())
            for side in (True, False)
        )
        disputing = [place for place in disputing if place.file not in {each.file for each in confirming}]
        claim = Claim(
            text=each.text or each.quote,
            file=each.passage.file,
            page=each.passage.page,
            quote=each.quote,
            about=each.about,
            under=each.under,
            confidence="low" if disputing else "high" if confirming else "medium",
            confirmed_by=confirming,
            disputed_by=disputing,
        )
        claims.setdefault((key(claim.quote), key(claim.text), claim.about + claim.under), claim)
    return list(claims.values())


def overall(claims: Sequence[Claim]) -> Confidence:
    """The middle claim's, but never high beside a dispute."""
    levels: tuple[Confidence, ...] = get_args(Confidence)
    middle = levels[median_low(levels.index(claim.confidence) for claim in claims)] if claims else "low"
    return "medium" if middle == "high" and any(claim.disputed_by for claim in claims) else middle


_Facts = tuple[list[Reading], set[int], set[str]]


def _agrees(one: _Facts, other: _Facts, *, same_subject: bool) -> bool | None:
    """`None` where they speak of different things."""
    (readings, regions, words), (their_readings, their_regions, their_words) = one, other
    if regions and their_regions and not regions & their_regions:
        return None
    if not same_subject:
        models = [{word for word in each if re.search(r"\d", word)} for each in (words, their_words)]
        if models[0] != models[1] or len(words & their_words) < SAME_STATEMENT * max(len(words), len(their_words), 1):
            return None
        if not readings and not their_readings:
            return True if ("not" in words) == ("not" in their_words) else None
    pairs = [(mine, theirs) for mine in readings for theirs in their_readings if mine.is_comparable(theirs)]
    matched = {(mine.unit, mine.year) for mine, theirs in pairs if mine.is_near(theirs)}
    return matched == {(mine.unit, mine.year) for mine, _ in pairs} if pairs else None


def _wording(found: Evidence) -> set[str]:
    is_negated = re.search(r"\b(?:no|not|never)\b|n't|[不没未无]", found.quote, re.IGNORECASE)
    return {*terms(found.quote), *(["not"] if is_negated else [])}


def _readings(text: str, measure: str) -> list[Reading]:
    readings = []
    end = 0
    for figure in read_figures(text):
        start = max(text.find(figure.spelled, end), 0)
        end = start + len(figure.spelled)
        if (unit := _unit(figure, text[:start], text[end:])) and measure in ("", "growth" if "%" in unit else "size"):
            sign = -1 if "%" in unit and _FALLING.search(text[:start]) else 1
            readings.append(Reading(unit, _year(text, start, end, unit), sign * figure.value, figure.step))
    return readings


def _unit(figure: Figure, before: str, after: str) -> str:
    if figure.kind == "percent":
        clause = re.split(r"[,，;；%]", before)[-1] + re.split(r"[,，;；%]", after)[0]
        return "% a year" if cue("compound").search(clause) else "%"
    if figure.kind == "money":
        return next((code for code, signs in _CURRENCIES.items() if re.search(signs, figure.spelled, re.I)), "money")
    return "count" if figure.kind in ("number", "measure") and figure.value >= LARGE else ""


def _year(text: str, start: int, end: int, unit: str) -> str:
    years = YEAR.findall(text)
    if unit == "% a year":  # A period is known by its last year.
        return max(years, default="")
    if following := _YEAR_AFTER.match(text, end):
        return following[1]
    return str(next(iter([*reversed(YEAR.findall(text[:start])), *years]), ""))
