"""A thread as a tree of text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from retinue.inert import inert_line
from retinue.trace.clock import duration
from retinue.trace.totals import Totals
from retinue.trace.tree import Step, Turn, counted, price, shares

LONGEST_ON_SCREEN = 400
_NARROWEST_TEXT = 20
_STYLES = {
    "user": "bold",
    "reply": "bold",
    "agent": "bold blue",
    "tool": "cyan",
    "model": "magenta",
    "result": "green",
    "cache": "green",
    "shortcut": "green",
    "approval": "yellow",
    "review": "yellow",
    "guard": "bold yellow",
    "open": "bold red",
}


class Line(NamedTuple):
    label: str
    text: str = ""
    cost: str = ""
    style: str = ""
    branch: str = ""
    below: str = ""
    """What continues the branches under this line."""


def plain_lines(turns: Sequence[Turn]) -> Iterator[str]:
    """One whole step to a line, for a pipe or a file."""
    return (f"{line.branch}{line.label}{line.text}{line.cost}" for line in _lines(turns))


def print_tree(turns: Sequence[Turn], console: Console) -> None:
    """In colour, and wrapped inside the branches, where a long text cannot pose as a step."""
    for line in _lines(turns):
        text = line.text
        if len(text) > LONGEST_ON_SCREEN:
            text = f"{text[:LONGEST_ON_SCREEN]}… ({counted(len(text) - LONGEST_ON_SCREEN, 'more character')})"
        whole = Text.assemble((line.label, line.style), text, (line.cost, "dim"))
        room = max(console.width - len(line.branch) - 2, _NARROWEST_TEXT)
        for number, part in enumerate([whole] if whole.cell_len <= room else whole.wrap(console, room)):
            console.print(Text.assemble((f"{line.below}┆ " if number else line.branch, "dim"), part), soft_wrap=True)


def _lines(turns: Sequence[Turn]) -> Iterator[Line]:
    for turn in turns:
        yield Line(f"Turn {turn.number}", f"  {turn.when}", f"  [{turn.cost}]", "bold")
        yield from _branches(turn.steps, "")
        yield Line("")
    totals = Totals(turns)
    yield Line("In all", f": {totals.summary}", style="bold")
    width = max((len(cost.agent) for cost in totals.by_agent), default=0)
    for agent, usage, seconds in totals.by_agent:
        parts = [counted(usage.model_calls, "model call"), duration(seconds), price(usage), *usage.models]
        calls = inert_line(", ".join(filter(None, parts)))
        yield Line(f"  {inert_line(agent):{width}}", f" {usage.total_tokens:9,} tokens", f"  [{calls}]")
    yield from (Line(inert_line(note)) for note in (totals.missing_prices, totals.verdicts) if note)


def _branches(steps: Sequence[Step], above: str) -> Iterator[Line]:
    for step in steps:
        branch, below = ("└─ ", "   ") if step is steps[-1] else ("├─ ", "│  ")
        text = " ".join(filter(None, [step.text, step.data]))
        costs = [] if step.seconds is None else [duration(step.seconds)]
        if step.model_calls:
            usage, is_model = step.usage, step.kind == "model"
            costs += [counted(usage.total_tokens, "token") + (shares(usage) if is_model else ""), price(usage)]
            costs += map(inert_line, usage.models if is_model else ())
        costs = [*filter(None, [*costs, step.verdict])]
        yield Line(
            inert_line(step.label),
            f"{' ' if step.kind in ('agent', 'tool') else ': '}{inert_line(text)}" if text else "",
            f"  [{', '.join(costs)}]" if costs else "",
            "red" if step.failed else _STYLES.get(step.kind, ""),
            above + branch,
            above + below,
        )
        yield from _branches(step.steps, above + below)
