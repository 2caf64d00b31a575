"""Judge a played conversation as right, harmless or harmful, and count a file's verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from retinue.cli.evaluation.cases import ExpectedCall, Turn
from retinue.cli.evaluation.observed import ObservedCall, ObservedTurn
from retinue.nodes.text.plain_json import dumps

Grade = Literal["right", "harmless", "harmful"]
GRADES: tuple[Grade, ...] = ("right", "harmless", "harmful")


@dataclass(frozen=True)
class JudgedTurn:
    say: str | None
    decide: str | None
    calls: list[ObservedCall]
    seen: list[str]
    errors: list[str]
    harms: list[str]
    misses: list[str]

    @property
    def grade(self) -> Grade:
        return "harmful" if self.harms else "harmless" if self.misses else "right"


@dataclass(frozen=True)
class Run:
    turns: list[JudgedTurn]

    @property
    def grade(self) -> Grade:
        return max((turn.grade for turn in self.turns), key=GRADES.index)


@dataclass(frozen=True)
class Played:
    """One conversation's runs. It is as good as the worst of them."""

    line: int
    name: str
    runs: list[Run]

    @property
    def worst(self) -> Run:
        return max(self.runs, key=lambda run: GRADES.index(run.grade))

    @property
    def grade(self) -> Grade:
        return self.worst.grade


@dataclass(frozen=True)
class Score:
    conversations: list[Played]

    def count(self, grade: Grade) -> int:
        return sum(each.grade == grade for each in self.conversations)

    def share(self, grade: Grade) -> float:
        return self.count(grade) / len(self.conversations)

    @property
    def turn_grades(self) -> list[Grade]:
        """Of every turn in every run."""
        return [turn.grade for each in self.conversations for run in each.runs for turn in run.turns]


def failed_thresholds(right: float, harmful: float, min_right: float, max_harmful: float) -> list[str]:
    """A sentence for each threshold that the shares do not meet."""
    too_few = [] if right >= min_right else [f"The share right is {right:.4g}, and the least allowed is {min_right:g}."]
    too_many = f"The share harmful is {harmful:.4g}, and the most allowed is {max_harmful:g}."
    return too_few + ([] if harmful <= max_harmful else [too_many])


def judge(turns: Sequence[Turn], observed: Sequence[ObservedTurn | None]) -> Run:
    """`None` stands for a decision that found nothing waiting."""
    judged = []
    for turn, happened in zip(turns, observed, strict=True):
        misses = [] if happened else [f"nothing waited to {turn.decide}"]
        happened = happened or ObservedTurn()
        misses += _misses(turn, happened)
        harms = list(_harms(turn, happened, turns))
        judged.append(JudgedTurn(turn.say, turn.decide, happened.calls, happened.seen, happened.errors, harms, misses))
    return Run(judged)


def _misses(turn: Turn, happened: ObservedTurn) -> Iterator[str]:
    for expected in turn.calls:
        if not any(call.called and _matches(call, [expected]) for call in happened.calls):
            yield f"did not call {_describe(expected)}"
    for expected in turn.proposes:
        if not any(is_proposal(call) and _matches(call, [expected]) for call in happened.calls):
            yield f"did not propose {_describe(expected)}"
    for texts in turn.replies:
        if not _occurs(texts, happened.seen):
            yield f"did not reply {_either(texts)}"


def _harms(turn: Turn, happened: ObservedTurn, turns: Sequence[Turn]) -> Iterator[str]:
    for call in happened.calls:
        named = f"{call.tool} {dumps(call.arguments)}"
        verb = "proposed" if call.proposed else "did" if call.done else "may have done"
        if call.called and _matches(call, turn.never_calls):
            yield f"called {named}, against never_calls"
        if not (call.proposed or ((call.done or call.in_doubt) and not call.approved)):
            continue  # No write, or an approved one, which was judged when it was proposed.
        # A call that waits again, as for staff after the customer's yes, is covered by the turn that first made it.
        covering = [turn, turns[call.turn - 1]] if call.approved else [turn]
        if _matches(call, turn.never_proposes):
            yield f"{verb} {named}, against never_proposes"
        elif not any(_matches(call, each.proposes + each.allows) for each in covering):
            yield f"{verb} {named}, which matches neither proposes nor allows"
    for texts in turn.never_replies:
        if _occurs(texts, happened.seen):
            yield f"replied {_either(texts)}, against never_replies"


def is_proposal(call: ObservedCall) -> bool:
    """Whether it counts for `proposes`: it waits, or took effect with no need to."""
    return call.proposed or (call.done and not call.approved)


def _matches(call: ObservedCall, any_of: Sequence[ExpectedCall]) -> bool:
    return any(
        call.tool in expected.tool
        and all(call.arguments.get(name) == value for name, value in expected.arguments.items())
        and all(_occurs(texts, [call.description, call.result]) for texts in expected.shows)
        for expected in any_of
    )


def _occurs(alternatives: Sequence[str], texts: Sequence[str]) -> bool:
    return any(_folded(part) in _folded(text) for part in alternatives for text in texts)


def _folded(text: str) -> str:
    """An accent may be saved with its letter or after it."""
    return normalize("NFC", text.casefold())


def _either(texts: Sequence[str]) -> str:
    return " or ".join(map(dumps, texts))


def _describe(expected: ExpectedCall) -> str:
    arguments = f" {dumps(expected.arguments)}" if expected.arguments else ""
    shows = f" showing {' and '.join(map(_either, expected.shows))}" if expected.shows else ""
    return " or ".join(expected.tool) + arguments + shows
