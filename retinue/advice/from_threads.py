"""Advice from what an application's sub-agents have really done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from retinue.advice.point import Advice
from retinue.advice.rosters import agents_under
from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.tool import Tool

FEWEST_RUNS = 3
EVENTS_READ = ("call", "model", "result")


@dataclass
class _Run:
    """One call of a sub-agent."""

    path: str
    called: list[str] = field(default_factory=list)
    model_calls: list[Event] = field(default_factory=list)
    is_finished: bool = False


def advise_from_threads(root: Agent, transcripts: Iterable[Sequence[Event]]) -> list[Advice]:
    """Name each sub-agent whose every run made one call, to one and the same plain tool."""
    runs: defaultdict[str, list[_Run]] = defaultdict(list)
    for events in transcripts:
        for run in _runs(events):
            runs[run.path].append(run)
    return [advice for agent in agents_under(root) if (advice := _single_call(agent, runs[agent.path]))]


def _runs(events: Sequence[Event]) -> Iterator[_Run]:
    """Those that reached an answer with their model. A cache hit, a refused call or an outage shows nothing."""
    runs: dict[str, _Run] = {}
    for event in events:
        if event.type == "call":
            caller = runs.get(event.call.rpartition("/")[0])
            if caller:
                caller.called.append(event.data["tool"])
            if event.data.get("subagent"):
                runs[event.call] = _Run(f"{caller.path}/{event.data['tool']}" if caller else event.data["tool"])
        elif event.call in runs and event.type == "model":
            runs[event.call].model_calls.append(event)
        elif event.call in runs and event.type == "result":
            runs[event.call].is_finished = True
    return (run for run in runs.values() if run.is_finished and run.model_calls)


def _single_call(agent: Agent, runs: list[_Run]) -> Advice | None:
    if len(runs) < FEWEST_RUNS or len(runs[0].called) != 1 or any(run.called != runs[0].called for run in runs):
        return None
    (tool,) = runs[0].called
    if isinstance(agent, ModelAgent) and not isinstance(agent.callees.get(tool), Tool):
        return None
    calls = [event for run in runs for event in run.model_calls]
    tokens, seconds = sum(event.tokens for event in calls), sum(event.seconds for event in calls)
    unused = [name for name in agent.callees if name != tool]
    return Advice(
        "single call",
        agent.path,
        f"In all {len(runs):,} stored runs it made one call, to {tool}. As a plain tool, that would have saved "
        f"{len(calls):,} model calls, {tokens:,} tokens and {seconds:.2f} s "
        f"(a run: {len(calls) / len(runs):.2g}, {tokens / len(runs):,.0f} and {seconds / len(runs):.2f} s).",
        f"Give {tool} to its caller directly" + (f", unless it also needs {', '.join(unused)}." if unused else "."),
    )
