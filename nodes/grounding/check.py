"""Find the figures in a reply, or in an action's arguments, that no evidence supports."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from retinue.nodes.grounding.arithmetic import Arithmetic, Claim, follows_from
from retinue.nodes.grounding.figures import CENT, ONE, SMALL_COUNT, Figure, read_figures
from retinue.nodes.grounding.index import Evidence, any_between, compact, source_of
from retinue.nodes.grounding.vocabulary import Role, role_of

_NUMERIC = ("money", "measure", "number")
_SEARCHED = 200
_UNCROWDED = 6
_STEPS = 3
"""How often results may build on results: line totals, their sum, the balance after it."""

_ABOUT = re.compile(r"(?:\b(?:about|around|roughly|approx\w*\.?|close to|near)|[~≈约]|大概|接近)[\s*为是]*$", re.I)
_OVER = re.compile(r"(?:\b(?:over|above|more than|at least)|[>≥]|超过|至少)[\s*]*$", re.I)
_UNDER = re.compile(r"(?:\b(?:under|below|less than|nearly|almost|up to)|[<≤近]|不到)[\s*]*$", re.I)
_INEXACT = re.compile(
    r"about|around|rough|approx|near|almost|just|from|between|start|\d ?(?:[-–—]|to|and) ?$|[~≈约近]", re.I
)
_RANGE_AFTER = re.compile(r" ?(?:[-–—~到至]|to) ?\$?\d|左右|多|起")
_BALANCE = re.compile(r"balance|remain|leav|left|short|cover|card (?:will|would|now|has|from)|[余剩]", re.I)
_WORKED_OUT = re.compile(
    r"total|sum|diff|refund|charg|\bpay|\bowe|\bnet\b|\bdue|sav(?:e|ing)|more|less|extra|addition|cheaper|back|spen[dt]"
    r"|combined|together|both|comes? to|increase|decrease|higher|lower|receive|[=+]|[共总合差退补付省多少]",
    re.I,
)
_LABEL = re.compile(r"(?:address|addr|line|address_line|step|option|x)[-_]?\d|q[1-4]")
_FIELD_NAME = re.compile(r"[a-z_]{3,}\d[a-z_]*")
_EXAMPLE = re.compile(r"(?:e\.g\.|example|like|such as|format|例如|比如)[^\n\d]{0,12}$", re.I)
_PLACEHOLDER = re.compile(r"[a-z_]*(?:0{4,}|12345(?:6|67|678|6789|67890)?)|[a-z._]+@example\.com")


def ungrounded(text: str, evidence: Iterable[str]) -> list[str]:
    """Return the figures of `text` that `evidence` does not support, as spelled, in order and without repeats.

    Other spellings, rounding, simple sums and differences, list numbering and small counts are allowed.

    >>> ungrounded("Order 9527 cost $1,234.50, less a $20 coupon.", ['{"order_id": 9527, "total": 1234.5}'])
    ['$20']
    """
    return _unsupported(list(read_figures(text)), evidence, exact=False)


def ungrounded_arguments(arguments: Mapping[str, Any], evidence: Iterable[str]) -> list[str]:
    """Return the identifiers and amounts among an action's argument values that `evidence` does not support.

    Nothing is rounded beyond the cent, and a value under a key that names money or an id is checked however small.
    """
    return _unsupported(list(_argument_figures(arguments)), evidence, exact=True)


def figures_only(text: str) -> str:
    """Return a short form of an evidence string which gives both checks the same answers; "" if it has no figures."""
    return compact(source_of(text))


def _argument_figures(arguments: Mapping[str, Any]) -> Iterator[Figure]:
    pending: list[tuple[Role, Any]] = [("unknown", arguments)]
    while pending:
        role, value = pending.pop()
        if isinstance(value, Mapping):
            for key, item in reversed(list(value.items())):
                own = role_of(str(key))
                # In {"amount": {"value": 5}} it is the outer key that says what the number is.
                inherits = own == "unknown" and (role in ("money", "cents") or key == "value")
                pending.append((role if inherits else own, item))
        elif isinstance(value, list | tuple | set | frozenset):
            pending.extend((role, item) for item in reversed(list(value)))
        elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            # Decimal spells an int of any length, and a float with no exponent.
            number = Decimal(repr(value) if isinstance(value, float) else value)
            if number.is_finite():
                digits = f"{number:f}"
                yield from read_figures(digits.removesuffix(".0") if role == "id" else digits, role)
            else:
                yield Figure(str(value), "id", names=(str(value),))
        elif value is not None and not isinstance(value, bool):
            # An action's date is often worked out from "tomorrow", which no evidence spells.
            checked = (f for f in read_figures(str(value), role) if role == "id" or f.kind not in ("date", "time"))
            yield from (f._replace(kind="id") if f.kind == "ending" and role == "id" else f for f in checked)


def _unsupported(figures: list[Figure], texts: Iterable[str], *, exact: bool) -> list[str]:
    if all(_is_free(figure, exact) for figure in figures):
        return []
    evidence = Evidence(texts)
    missing = {figure for figure in figures if not (_is_free(figure, exact) or _is_stated(figure, evidence, exact))}
    for _ in range(_STEPS):
        missing -= set(_worked_out_in_place(figures, missing))
        worked_out = set(_worked_out(figures, missing, evidence, exact)) if missing else set()
        if not worked_out:
            break
        missing -= worked_out
    return list(dict.fromkeys(figure.spelled for figure in figures if figure in missing))


def _is_free(figure: Figure, exact: bool) -> bool:
    if figure.kind in ("number", "measure"):
        return figure.value <= SMALL_COUNT and figure.value % ONE == 0
    if figure.kind == "id" and not exact:
        name = figure.names[0]
        is_rank = len(name) <= 2 and name.isdigit() and int(name) * ONE <= SMALL_COUNT and figure.spelled[0] == "#"
        is_label = _LABEL.fullmatch(name) or (figure.after == '":' and _FIELD_NAME.fullmatch(name))
        is_example = _PLACEHOLDER.fullmatch(name) and _EXAMPLE.search(figure.before)
        return bool(is_rank or is_label or is_example)
    return figure.kind == "numbering"


def _is_stated(figure: Figure, evidence: Evidence, exact: bool) -> bool:
    """Return whether the evidence holds the figure itself, in any spelling or before rounding."""
    if figure.kind == "id":
        name = figure.names[0].replace("-", "")
        if "*" in name and not exact:
            return any(fnmatchcase(email, name) for email in evidence.emails[:100])
        return name in evidence.names or (not exact and _is_reworded_id(name, figure, evidence))
    if figure.kind == "ending":
        return figure.names[0] in evidence.endings or figure.names[0] in evidence.names
    if figure.kind in ("date", "time"):
        return any(name in evidence.names or _is_dated_apart(name, evidence) for name in figure.names) or (
            _is_fraction(figure, evidence)
        )
    low, high = _range(figure, exact)
    if figure.kind == "percent":
        return any_between(evidence.percents, low, high)
    if figure.kind == "money":
        is_fraction = figure.value < ONE and figure.spelled[0] == "0"
        return (
            _is_rounded_amount(figure, evidence, low, high)
            or (is_fraction and any_between(evidence.fractions, low, high))
            or (not exact and figure.value == 0)
            or (bool(figure.names) and any(figure.value * 100 in source.numbers for source in evidence.sources))
        )
    return (
        any_between(evidence.quantities, low, high)
        or any_between(evidence.fractions, low, high)
        or figure.value in evidence.date_parts
        or (figure.value % ONE == 0 and str(figure.value // ONE) in evidence.names)
        or (not exact and figure.value in evidence.lengths)
    )


def _is_reworded_id(name: str, figure: Figure, evidence: Evidence) -> bool:
    """Return whether it is the tail of an id (`gift card_123`), or a JSON key built on one (`"W123_items":`)."""
    if figure.after == '":' and "_" in name:
        return all(part in evidence.names or not re.search(r"\d\d", part) for part in name.split("_"))
    return name in evidence.tails


def _is_rounded_amount(figure: Figure, evidence: Evidence, low: int, high: int) -> bool:
    """Among many close prices most whole numbers round one of them, so there it takes a word that says so."""
    amounts, value = evidence.amounts, figure.value
    if not any_between(amounts, low, high):
        return False
    if any_between(amounts, value - CENT // 2, value + CENT // 2) or high - low > 2 * ONE:
        return True
    if _INEXACT.search(figure.before[-24:]) or _RANGE_AFTER.match(figure.after):
        return True
    first, last = bisect_left(amounts, value - 50 * figure.step), bisect_right(amounts, value + 50 * figure.step)
    # An amount that two strings give is the one under discussion.
    start = bisect_left(amounts, value - figure.step // 2)
    close = [amount for amount in amounts[start : start + 20] if amount <= value + figure.step // 2]
    return last - first <= _UNCROWDED or len(set(close)) < len(close)


def _is_dated_apart(name: str, evidence: Evidence) -> bool:
    """Return whether a full date joins a day given with no year to a year given elsewhere."""
    if name.count("-") != 2:
        return False
    year, month, day = map(int, name.split("-"))
    has_year = year * ONE in evidence.date_parts or str(year) in evidence.names
    return has_year and f"{month}月{day}日" in evidence.yearless


def _is_fraction(figure: Figure, evidence: Evidence) -> bool:
    """Return whether what looks like a short date, such as 3/5, is two supported counts."""
    parts = figure.spelled.split("/")
    return len(parts) == 2 and all(
        len(part) <= 2 and (int(part) * ONE <= SMALL_COUNT or part in evidence.names) for part in parts
    )


def _range(figure: Figure, exact: bool) -> tuple[int, int]:
    """Return the least and the greatest value that the figure is an honest spelling of."""
    value, step = figure.value, figure.step
    if exact:
        slack = min(step, CENT) // 2
        return value - slack, value + slack
    lead = figure.before[-20:]
    over, under = _OVER.search(lead), _UNDER.search(lead)
    is_vague = _ABOUT.search(lead) or figure.after.startswith(("左右", "上下", " or so"))
    # Trailing zeros may be digits or rounding. They are rounding where the words or the size say so.
    if value and step >= ONE and (over or under or is_vague or value >= 10_000 * ONE):
        while value % (step * 10) == 0 and step * 10 <= value:
            step *= 10
    half = min(step // 2, max(value // 10, ONE // 2))
    return value - (2 * half if under else half), value + (2 * half if over else half)


def _worked_out_in_place(figures: list[Figure], missing: set[Figure]) -> Iterator[Figure]:
    """Yield the missing figures that follow from the supported ones just before them."""
    recent: deque[Figure] = deque(maxlen=3)
    for figure in figures:
        if figure.kind not in _NUMERIC:
            continue
        if figure in missing:
            is_amount = _is_amount(figure)
            neighbours = [f.value for f in recent if _is_amount(f) == is_amount]
            counts = [f.value // ONE for f in recent if not _is_amount(f) and f.value % ONE == 0]
            if not follows_from(figure.value, neighbours, counts if figure.kind == "money" else []):
                continue
            yield figure
        recent.append(figure)


def _worked_out(figures: list[Figure], missing: set[Figure], evidence: Evidence, exact: bool) -> Iterator[Figure]:
    """Yield the missing figures that arithmetic on supported ones gives."""
    supported = [figure for figure in figures if figure not in missing]
    named = {figure.names[0].replace("-", "") for figure in supported if figure.kind == "id"}
    counts = {f.value // ONE for f in supported if f.kind in ("number", "measure") and _is_free(f, exact)} - {0, 1}
    for money in (True, False):
        alike = [f for f in figures if f.kind in _NUMERIC and _is_amount(f) == money and not _is_free(f, exact)]
        arithmetic = Arithmetic(evidence, [f.value for f in alike if f not in missing], named, counts, money)
        for figure in [f for f in alike if f in missing][:_SEARCHED]:
            if arithmetic.reaches(figure.value, *_range(figure, exact), "balance" if exact else _claim(figure)):
                yield figure


def _claim(figure: Figure) -> Claim:
    words = figure.before.rstrip().rpartition("\n")[2] + figure.after.partition("\n")[0]
    return "balance" if _BALANCE.search(words) else "result" if _WORKED_OUT.search(words) else "none"


def _is_amount(figure: Figure) -> bool:
    # A bare 9529 could be an order, so it is held to the operands of money, which leave out small counts.
    return figure.kind == "money" or (figure.kind == "number" and (figure.step < ONE or figure.value >= 1000 * ONE))
