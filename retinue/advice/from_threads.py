"""Advice from what an application's sub-agents have really done."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from retinue.advice.point import Advice
from retinue.advice.rosters import agents_under
from retinue.advice.runs import FEWEST_RUNS, Run, runs_in
from retinue.advice.shortcuts import shortcut_advice
from retinue.nodes.agents.agent import Agent, ModelAgent, ModelSubAgent
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.tool import Tool


def advise_from_threads(root: Agent, transcripts: Iterable[Sequence[Event]]) -> list[Advice]:
    """Name each sub-agent whose model could have been spared, by a plain tool or by a shortcut."""
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    for events in transcripts:
        for run in runs_in(events):
            runs[run.path].append(run)
    return [advice for agent in agents_under(root) if (advice := _advice_on(agent, runs[agent.path]))]


def _advice_on(agent: Agent, runs: list[Run]) -> Advice | None:
    if not isinstance(agent, ModelSubAgent):
        return _single_call(agent, runs)
    if agent.spec.shortcut:  # Its model gets only the runs that code could not settle.
        return None
    single, shortcut = _single_call(agent, runs), shortcut_advice(agent, runs)
    if single and shortcut:
        return replace(single, fix=f"{single.fix} Or keep it, and spare its first model call. {shortcut.fix}")
    return single or shortcut


def _single_call(agent: Agent, runs: list[Run]) -> Advice | None:
    called = {tuple(call.tool for call in run.calls) for run in runs}
    if len(runs) < FEWEST_RUNS or len(called) != 1 or len(runs[0].calls) != 1:
        return None
    tool = runs[0].calls[0].tool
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
