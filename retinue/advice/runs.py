"""The calls of sub-agents that a transcript holds, with what each did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from retinue.nodes.runtime.records import Event
from retinue.nodes.text.plain_json import loads_or_none

FEWEST_RUNS = 3
EVENTS_READ = ("call", "model", "result")


class Made(NamedTuple):
    """A call."""

    tool: str
    arguments: dict[str, Any]
    round: int
    """How many times its caller's model had been asked."""


@dataclass
class Run:
    """One call of a sub-agent."""

    path: str
    arguments: dict[str, Any]
    calls: list[Made] = field(default_factory=list)
    model_calls: list[Event] = field(default_factory=list)
    is_finished: bool = False


def runs_in(events: Sequence[Event]) -> Iterator[Run]:
    """Those that reached an answer with their model. A cache hit, a refused call or an outage shows nothing."""
    runs: dict[str, Run] = {}
    for event in events:
        if event.type == "call":
            tool, caller = event.data["tool"], runs.get(event.call.rpartition("/")[0])
            given = loads_or_none(event.message.removeprefix(f"{tool} "))
            arguments = given if isinstance(given, dict) else {}
            if caller:
                caller.calls.append(Made(tool, arguments, len(caller.model_calls)))
            if event.data.get("subagent"):
                runs[event.call] = Run(f"{caller.path}/{tool}" if caller else tool, arguments)
        elif event.call in runs and event.type == "model":
            runs[event.call].model_calls.append(event)
        elif event.call in runs and event.type == "result":
            runs[event.call].is_finished = True
    return (run for run in runs.values() if run.is_finished and run.model_calls)
