"""Find the figures in a reply, or in an action's arguments, that no evidence supports."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from retinue.nodes.grounding import attribution
from retinue.nodes.grounding.arguments import read_arguments
from retinue.nodes.grounding.arithmetic import Arithmetic
from retinue.nodes.grounding.codes import is_presented, read_capitals
from retinue.nodes.grounding.figures import CENT, NUMERIC, Figure, plain_text, read_figures
from retinue.nodes.grounding.index import SAID, WORKED_OUT, Evidence, source_of
from retinue.nodes.grounding.layout import by_statement
from retinue.nodes.grounding.records import Fact, Record, facts_of, short_form
from retinue.nodes.grounding.spans import Calendar, days_between
from retinue.nodes.grounding.stated import is_free, is_stated
from retinue.nodes.grounding.working import Working, workings

_SEARCHED = 400
"""How many searches for working that is not shown one text may cost."""
_PASSES = 3
"""A total may stand before its parts, so the figures are gone through more than once."""
_KEPT = 60


def ungrounded(text: str, evidence: Iterable[str]) -> list[str]:
    """Return the figures of `text` that `evidence` does not support, as spelled, in order and without repeats.

    Other spellings, rounding, right arithmetic, list numbering and small counts are allowed.

    >>> ungrounded("Order 9527 cost $1,234.50, less a $20 coupon.", ['{"order_id": 9527, "total": 1234.5}'])
    ['$20']
    """
    return spellings(check_text(text, evidence).unsupported)


def ungrounded_arguments(arguments: Mapping[str, Any], evidence: Iterable[str]) -> list[str]:
    """Return the identifiers and amounts among an action's argument values that `evidence` does not support.

    Nothing is rounded beyond the cent, and a value under a key that names money or an id is checked however small.
    """
    return spellings(check_arguments(arguments, evidence).unsupported)


def figures_only(text: str) -> str:
    """Return a short form of an evidence string which gives both checks the same answers; "" if it has no figures."""
    return source_of(text).text


def spellings(figures: Iterable[Figure]) -> list[str]:
    return list(dict.fromkeys(figure.spelled for figure in figures))


def check_text(text: str, evidence: Iterable[str]) -> "Check":
    plain = plain_text(text)
    codes = [each for each in read_capitals(plain) if each.kind == "id"]
    return Check(plain, sorted([*read_figures(text), *codes], key=lambda each: each.start), evidence, exact=False)


def check_arguments(arguments: Mapping[str, Any], evidence: Iterable[str], vouched: Collection[str] = ()) -> "Check":
    """An action's date is often worked out from "tomorrow", which no evidence spells, so dates are left out.

    The arguments that are named in `vouched` support themselves.
    """
    plain, figures = read_arguments(arguments)
    if trusted := {name: value for name, value in arguments.items() if name in vouched}:
        known = [fact for figure in read_arguments(trusted)[1] for fact in facts_of(figure, WORKED_OUT)]
        evidence = [*evidence, *(short_form(Record([fact])) for fact in known)]
    return Check(plain, [each for each in figures if each.kind not in ("date", "time")], evidence, exact=True)


class Check:
    """The figures of one text, weighed against the evidence. `exact` is for an action's arguments."""

    def __init__(self, plain: str, figures: Sequence[Figure], texts: Iterable[str], *, exact: bool) -> None:
        self._plain, self._figures, self._texts, self._exact = plain, figures, texts, exact
        self._statements = by_statement(plain, figures)
        self._workings = [
            each
            for statement in self._statements
            if len(statement) > 2
            for each in (*workings(plain, statement), *days_between(plain, statement))
        ]
        right = {each.result for each in self._workings if each.is_right}
        self.miscalculated = {each.result for each in self._workings if not each.is_right} - right
        """The results of working that is shown and is wrong, whatever the evidence holds."""
        self.misplaced: set[Figure] = set()
        """Amounts that the evidence has under another id."""
        self._worked_out: dict[Figure, bool] = {}
        """Whether each is exact."""
        self._searches = 0
        self._needy = [figure for figure in figures if not is_free(figure, exact)]
        self._missing = {figure for figure in self._needy if not self._is_stated(figure)} | self.miscalculated
        self._find_misplaced()
        for _ in range(_PASSES):
            if not (self._missing and self._work_out()):
                break
        self.misplaced &= self._missing
        self.unsupported = [figure for figure in figures if figure in self._missing]

    def as_evidence(self) -> str:
        """Return what the text adds to the evidence: the figures that it worked out, and the amounts that it is about.

        A rounded figure is left out, since an action could then pay it.
        """
        facts: list[Fact] = []
        for figure, is_exact in self._worked_out.items():
            if is_exact:
                facts += facts_of(figure._replace(other=None), WORKED_OUT)
        amounts = [figure for figure in self._needy if figure.kind == "money"]
        # Among few amounts, all are operands anyway.
        for figure in amounts if amounts and self._evidence.is_crowded else ():
            is_known = figure not in self._missing and figure not in self._worked_out
            if is_known and self._evidence.has_value(figure.value, figure.value, "money"):
                facts.append(Fact("money", figure.value, SAID))
        return short_form(Record(list(dict.fromkeys(facts))[:_KEPT]))

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._texts)

    def _is_stated(self, figure: Figure) -> bool:
        if figure.kind == "id" and figure.spelled.isupper() and figure.spelled.isalpha():
            # Only where references look like this is it likelier to be one than an abbreviation.
            is_reference = len(figure.spelled) in self._evidence.code_lengths
            if not (is_reference and (self._exact or is_presented(figure) or len(figure.spelled) > 5)):
                return True
        return is_stated(figure, self._evidence, self._exact)

    def _find_misplaced(self) -> None:
        has_ids = any(figure.kind in ("id", "ending", "number") for figure in self._needy)
        if not has_ids or not any(figure.kind == "money" for figure in self._needy):
            return
        evidence = self._evidence
        named = attribution.ids_meant(self._figures[: 5 * _SEARCHED], evidence)
        if self._exact:
            claims = [attribution.Claim(named, [each for each in self._needy if each.kind == "money"], "listing")]
            doubted = [f for f in attribution.strays(claims[0], named, evidence) if not self._was_said(f)]
        else:
            claims = list(attribution.claims(self._plain, self._statements[:_SEARCHED], evidence))
            doubted = [figure for claim in claims for figure in attribution.strays(claim, named, evidence)]
        self._exchanged = set(attribution.exchanged(claims, evidence))
        self.misplaced = {*doubted, *self._exchanged}
        self._missing |= self.misplaced

    def _was_said(self, figure: Figure) -> bool:
        said = (amount for source in self._evidence.sources for amount in source.amounts if amount.label == SAID)
        return any(amount.value == figure.value for amount in said)

    def _work_out(self) -> bool:
        """Go through the missing figures in order, and return whether any followed from the others."""
        before = len(self._missing)
        shown_for: dict[Figure, list[Working]] = {}
        for working in self._workings:
            if working.is_right:
                shown_for.setdefault(working.result, []).append(working)
                if not self._missing.intersection(working.operands):
                    self._accept_constants(working)
        arithmetic: Arithmetic | None = None
        known: dict[tuple[str, int, tuple[str, ...]], bool] = {_identity(f): e for f, e in self._worked_out.items()}
        for figure in [each for each in self._figures if each in self._missing and each not in self.miscalculated]:
            right = [each for each in shown_for.get(figure, []) if not self._missing.intersection(each.operands)]
            if right:
                is_exact: bool | None = right[0].is_exact
            elif figure in self.misplaced and figure in self._exchanged:
                is_exact = None
            elif _identity(figure) in known:
                is_exact = known[_identity(figure)]
            elif figure.kind in ("id", "ending") or self._searches >= _SEARCHED:
                is_exact = None
            else:
                self._searches += 1
                arithmetic = arithmetic or Arithmetic(self._plain, self._evidence, self._shown(), exact=self._exact)
                is_exact = self._follows(figure, arithmetic)
            if is_exact is not None:
                self._missing.discard(figure)
                self._worked_out[figure] = known[_identity(figure)] = is_exact
                arithmetic = None  # It is an operand from here on.
        return len(self._missing) < before

    def _accept_constants(self, working: Working) -> None:
        self._missing.difference_update(working.constants)

    def _follows(self, figure: Figure, arithmetic: Arithmetic) -> bool | None:
        """Return whether it follows exactly or only once rounded, and `None` if it does not follow."""
        if figure.kind in ("date", "time") or figure.unit:
            shown = self._shown()
            named = [name for each in shown if each.kind == "id" for name in self._evidence.meant_by(each.names[0])]
            if Calendar(self._plain, self._evidence, shown, named).reaches(figure):
                return True
        if figure.kind not in NUMERIC:
            return None
        result = arithmetic.result_near(figure, only_nearby=figure in self.misplaced and not self._exact)
        return None if result is None else abs(result - figure.value) < CENT

    def _shown(self) -> list[Figure]:
        return [figure for figure in self._figures if figure not in self._missing]


def _identity(figure: Figure) -> tuple[str, int, tuple[str, ...]]:
    """Equal for two mentions of one figure."""
    return figure.kind + figure.unit, figure.value, () if figure.kind in NUMERIC else figure.names
