"""Decide whether a figure needs evidence, and whether the evidence states it, in any spelling or before rounding."""

import re
from bisect import bisect_left, bisect_right
from fnmatch import fnmatchcase

from retinue.nodes.grounding.figures import CENT, ONE, SMALL_COUNT, Figure
from retinue.nodes.grounding.index import Evidence, phone_forms
from retinue.nodes.grounding.vocabulary import SECONDS, TIME_UNITS

_UNCROWDED = 6

_ABOUT = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*\.?|close to|near|etwa|rund|ca\.)|[~≈约]|大概|接近)[\s*为是]*$", re.I
)
_OVER = re.compile(r"(?:\b(?:over|above|more than|at least)|[>≥]|超过|至少)[\s*]*$", re.I)
_UNDER = re.compile(r"(?:\b(?:under|below|less than|nearly|almost|up to)|[<≤近]|不到)[\s*]*$", re.I)
_INEXACT = re.compile(
    r"about|around|rough|approx|near|almost|just|from|between|start|\d ?(?:[-–—]|to|and) ?$|[~≈约近]", re.I
)
_RANGE_AFTER = re.compile(r" ?(?:[-–—~到至]|to) ?\$?\d|左右|多|起")
_LABEL = re.compile(r"(?:address|addr|line|address_line|step|option|leg|x)[-_]?\d|q[1-4]|[2-5]g|2fa|\d{1,2}h\d\dm?")
_FIELD_NAME = re.compile(r"[a-z_]{3,}\d[a-z_]*")
_EXAMPLE = re.compile(r"(?:e\.g\.|example|format|for instance|z\. ?B\.|例如|比如|格式)[^\n\d.]{0,24}$", re.I)
_LIKE = re.compile(r"(?:like|such as)[^\n\d]{0,12}$", re.I)
_PLACEHOLDER = re.compile(r".*(?:0000|123|abc|xyz|xxx).*|[a-z._]+@example\.com")
_ADVICE = re.compile(
    r"(?:\b(?:wait|hold|press|leave|keep|allow|give it|off|unplug\w*|warte\w*)\b|等|按住|长按)[^\n.$]{0,44}$", re.I
)
_SOME_OF = re.compile(r"[\s*]*(?:\w+ )?(?:of |available|options|variants|results|match|in stock)|[个种款条]", re.I)


def is_free(figure: Figure, exact: bool) -> bool:
    """Return whether it claims nothing that evidence could settle. `exact` is for an action's arguments."""
    if figure.kind in ("number", "measure"):
        is_advice = figure.unit in ("seconds", "minutes") and figure.value <= 60 * ONE and not exact
        return is_small(figure.value) or bool(is_advice and _ADVICE.search(figure.before))
    if figure.kind == "id" and not exact:
        name = figure.names[0]
        is_rank = len(name) <= 2 and name.isdigit() and int(name) * ONE <= SMALL_COUNT and figure.spelled[0] == "#"
        is_label = _LABEL.fullmatch(name) or (figure.after == '":' and _FIELD_NAME.fullmatch(name))
        is_example = _PLACEHOLDER.fullmatch(name[:80]) and (
            _EXAMPLE.search(figure.before) or _LIKE.search(figure.before)
        )
        return bool(is_rank or is_label or is_example)
    if figure.kind in ("date", "time"):
        return bool(_EXAMPLE.search(figure.before[-16:]))
    return figure.kind == "numbering"


def is_small(value: int) -> bool:
    return value <= SMALL_COUNT and value % ONE == 0


def is_stated(figure: Figure, evidence: Evidence, exact: bool) -> bool:
    if figure.kind == "id":
        return _is_known_id(figure, evidence, exact)
    if figure.kind == "ending":
        return evidence.has_name(figure.names[0]) or bool(evidence.meant_by(figure.names[0]))
    if figure.kind in ("date", "time"):
        is_known = any(evidence.has_name(name) or _is_dated_apart(name, evidence) for name in figure.names)
        return is_known or _is_fraction(figure, evidence)
    if figure.other is not None and is_stated(figure._replace(value=figure.other, other=None), evidence, True):
        return True
    low, high = honest_range(figure, exact)
    if figure.kind == "percent":
        return evidence.has_value(low, high, "percent") or (not exact and figure.value in (0, 100 * ONE))
    if figure.kind == "money":
        return _is_known_amount(figure, evidence, exact)
    if figure.unit in TIME_UNITS:
        seconds = SECONDS.get(figure.unit)
        return evidence.has_value(low, high, figure.unit, "quantity") or bool(
            seconds and evidence.has_value(low * seconds, high * seconds, "span") and figure.value >= 2 * figure.step
        )
    kinds = ("quantity", "points") if figure.kind == "measure" else ("money", "measure", "fraction")
    return (
        evidence.has_value(low, high, *kinds)
        or evidence.has_value(figure.value, figure.value, "date part", "length")
        or evidence.has_name(figure.spelled)
        or (figure.value % ONE == 0 and _is_id_part(figure, evidence))
        or (not exact and _counts_some_of_a_list(figure, evidence))
    )


def honest_range(figure: Figure, exact: bool) -> tuple[int, int]:
    """Return the least and the greatest value that the figure is an honest spelling of."""
    value, step = figure.value, figure.step
    if exact:
        slack = min(step, CENT) // 2
        return value - slack, value + slack
    lead = figure.before[-20:]
    over, under = _OVER.search(lead) or figure.after.startswith("+ "), _UNDER.search(lead)
    is_vague = _ABOUT.search(lead) or figure.after.startswith(("左右", "上下", " or so"))
    # Trailing zeros may be digits or rounding. They are rounding where the words or the size say so.
    if value and step >= ONE and (over or under or is_vague or value >= 10_000 * ONE):
        while value % (step * 10) == 0 and step * 10 <= value:
            step *= 10
    half = min(step // 2, max(value // 10, ONE // 2))
    return value - (2 * half if under else half), value + (2 * half if over else half)


def _is_known_id(figure: Figure, evidence: Evidence, exact: bool) -> bool:
    name = figure.names[0].replace("-", "")
    if evidence.has_name(name) or any(map(evidence.has_name, phone_forms(figure.names[0]))):
        return True
    if name.count(".") == 1 and name.replace(".", "").isdigit():  # A tool's version 2.14 was read as a number.
        value = round(float(name) * 10**6) * 1000
        return evidence.has_value(value, value, "money")
    if exact:
        return False
    if "*" in name:
        emails = evidence.ids_where(lambda each: "@" in each)[:100]
        return any(fnmatchcase(email, re.sub(r"\*+", "*", name)) for email in emails)
    if figure.after == '":' and "_" in name:  # A JSON key that is built on an id, such as `"W123_items":`.
        return all(evidence.has_name(part) or not re.search(r"\d\d", part) for part in name.split("_"))
    return bool(evidence.ids_where(lambda each: each.partition("_")[2] == name))  # As in `gift card_123`.


def _is_known_amount(figure: Figure, evidence: Evidence, exact: bool) -> bool:
    low, high = honest_range(figure, exact)
    value, has_no_sign = figure.value, figure.spelled[0].isdigit() and figure.spelled[-1].isdigit()
    return (
        (evidence.has_value(low, high, "money") and _may_be_rounded(figure, evidence, high - low))
        or (not exact and value == 0)
        or (has_no_sign and evidence.has_value(low, high, "points"))
        or (has_no_sign and value % ONE != 0 and evidence.has_value(low, high, "measure", "fraction"))
        or (has_no_sign and "." in figure.spelled and evidence.has_name(figure.spelled))
        or (bool(figure.names) and evidence.has_value(value * 100, value * 100, "quantity"))  # A number of cents.
    )


def _may_be_rounded(figure: Figure, evidence: Evidence, width: int) -> bool:
    """Among many close prices most whole numbers round one of them, so there it takes a word that says so."""
    value = figure.value
    if evidence.has_value(value - CENT // 2, value + CENT // 2, "money") or width > 2 * ONE:
        return True
    if _INEXACT.search(figure.before[-24:]) or _RANGE_AFTER.match(figure.after):
        return True
    amounts = evidence.values("money")
    first, last = bisect_left(amounts, value - 50 * figure.step), bisect_right(amounts, value + 50 * figure.step)
    # An amount that two strings give is the one under discussion.
    start = bisect_left(amounts, value - figure.step // 2)
    close = [amount for amount in amounts[start : start + 20] if amount <= value + figure.step // 2]
    return last - first <= _UNCROWDED or len(set(close)) < len(close)


def _is_id_part(figure: Figure, evidence: Evidence) -> bool:
    """A bare number may be an id or its end, as in "Visa 7447". One with a unit is only if a tool quoted it."""
    digits = str(figure.value // ONE)
    if figure.kind == "measure":
        return len(digits) > 4 and evidence.has_name(digits)
    return evidence.has_name(digits) or (len(digits) > 3 and bool(evidence.meant_by(digits)))


def _counts_some_of_a_list(figure: Figure, evidence: Evidence) -> bool:
    """Code cannot tell which of a list's items are "available", but there cannot be more of them than it has."""
    is_tally = figure.value % ONE == 0 and _SOME_OF.match(figure.after)
    return bool(is_tally and evidence.has_value(figure.value, 1000 * ONE, "length"))


def _is_dated_apart(name: str, evidence: Evidence) -> bool:
    """Return whether a full date joins a day given with no year to a year given elsewhere."""
    if name.count("-") != 2:
        return False
    year, month, day = map(int, name.split("-"))
    has_year = evidence.has_value(year * ONE, year * ONE, "date part") or evidence.has_name(str(year))
    return has_year and any(fact.name == f"{month}月{day}日" for fact in evidence.facts("date"))


def _is_fraction(figure: Figure, evidence: Evidence) -> bool:
    """Return whether what looks like a short date, such as 3/5, is two supported counts."""
    parts = figure.spelled.split("/")
    return len(parts) == 2 and all(
        len(part) <= 2 and (int(part) * ONE <= SMALL_COUNT or evidence.has_name(part)) for part in parts
    )
