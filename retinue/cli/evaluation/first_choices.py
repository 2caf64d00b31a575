"""Measure how often the supervisor routes a request to the right sub-agent."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage
from rich.console import Console
from rich.progress import track
from rich.table import Table

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.app_loader import load_graph, print_model
from retinue.cli.output import print_stdout
from retinue.nodes.spec.errors import InputError, one_line
from retinue.nodes.text.plain_json import dumps

NONE = "(none)"


@dataclass
class Case:
    """A labelled request. `accept` lists the correct sub-agents, and is empty if none should be called."""

    line: int
    text: str
    accept: list[str]
    chosen: str | None = None

    @property
    def is_correct(self) -> bool:
        return self.chosen in self.accept if self.accept else self.chosen is None

    @property
    def expected(self) -> str:
        """The case's row in the confusion matrix: the chosen sub-agent if correct, or else the first accepted one."""
        return (self.chosen if self.is_correct else next(iter(self.accept), None)) or NONE


def score_first_choices(
    path: Path, records: Mapping[int, Any], app: str, options: dict[str, Any], as_json: bool
) -> float:
    """Print the report, and return the accuracy."""
    with redirect_stdout(sys.stderr):
        graph = load_graph(app, None, **options).copy({"checkpointer": None})
        agents = [name for name, _ in graph.get_subgraphs()]
        cases = _parse_cases(path, records, agents)
        print_model(app, graph)
        for case in track(cases, "Asking", console=Console(stderr=True)):
            case.chosen = first_choice(graph, case.text, agents)
    misses = [case for case in cases if not case.is_correct]
    right = len(cases) - len(misses)
    confusion: dict[str, Counter[str]] = {}
    for case in cases:
        confusion.setdefault(case.expected, Counter())[case.chosen or NONE] += 1
    if as_json:
        score = {"accuracy": right / len(cases), "right": right, "total": len(cases)}
        print_stdout(dumps(score | {"confusion": confusion, "misses": [asdict(case) for case in misses]}))
        return right / len(cases)
    print_stdout(f"Accuracy: {right / len(cases):.3f} ({right} of {len(cases)})\n")
    _print_confusion_matrix(confusion, [*agents, NONE])
    print_stdout("\nMisses:" if misses else "\nNo misses.")
    for case in misses:
        wanted = " or ".join(case.accept) or NONE
        print_stdout(f"  line {case.line}: {one_line(case.text, 100)}  →  {case.chosen or NONE}, not {wanted}")
    return right / len(cases)


def first_choice(graph: ThreadGraph, text: str, agents: Collection[str]) -> str | None:
    """The first sub-agent that the supervisor picks for `text`, or `None`. Calls to plain tools are ignored.

    The run stops before the `tools` node, so nothing is really called.
    """
    last = graph.invoke({"messages": [{"role": "user", "content": text}]}, interrupt_before=["tools"])["messages"][-1]
    calls = last.tool_calls if isinstance(last, AIMessage) else []
    return next((call["name"] for call in calls if call["name"] in agents), None)


def _parse_cases(path: Path, records: Mapping[int, Any], agents: list[str]) -> list[Case]:
    cases = []
    for number, record in records.items():
        try:
            cases.append(_parse_case(number, record, agents))
        except ValueError as error:
            raise InputError(f'{path}, line {number}: {error}. Write {{"text": "…", "accept": ["name"]}}.') from None
    return cases


def _parse_case(number: int, record: Any, agents: list[str]) -> Case:
    fields = {name.strip().lower(): value for name, value in record.items()} if isinstance(record, dict) else {}
    text, accept = fields.get("text"), fields.get("accept")
    if not isinstance(text, str) or not text.strip():
        raise ValueError("it has no text")
    if isinstance(accept, str):
        accept = accept.replace(",", " ").split()
    if not isinstance(accept, list):
        raise ValueError("it has no accept list (an empty one means that no sub-agent should be called)")
    known = {name.lower(): name for name in agents} | {name: name for name in agents}
    names = [known.get(str(name).strip()) or known.get(str(name).strip().lower()) for name in accept]
    if None in names:
        raise ValueError(f"{one_line(accept[names.index(None)], 64)!r} is none of the sub-agents {', '.join(agents)}")
    return Case(number, text, [name for name in names if name])


def _print_confusion_matrix(confusion: dict[str, Counter[str]], names: list[str]) -> None:
    table = Table("right ↓  chosen →", *names, box=None)
    for expected in (name for name in names if name in confusion):
        table.add_row(expected, *(str(confusion[expected][name] or "·") for name in names))
    Console(width=sum(len(name) + 2 for name in names) + max(map(len, names)) + 20).print(table)
