"""The `tools` node: the one way to reach a tool or a sub-agent, at every level.

It runs when a model has asked for calls, and again whenever those that it sent have come back. Each time it sends
what can run now. Once every call is done, it closes the round.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.types import Command, Send

from retinue.nodes import gate
from retinue.nodes.calls import handover
from retinue.nodes.calls.outcomes import new_call, result_in, tool_message
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.guards.loops import is_stuck
from retinue.nodes.run_tool import run_call
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Job, Progress, Review, State
from retinue.nodes.text.plain_json import digest, dumps, loads_or_none

Closing = Callable[[RunContext, State, Sequence[Call], dict[str, Any]], Command[str]]


async def dispatch(context: RunContext, state: State, close: Closing) -> Command[str]:
    """`close` gets the finished calls and the update that records them, and decides where the agent goes next."""
    asked = cast(AIMessage, state["messages"][-1])
    progress = state["progress"].copy()
    found: list[str] = []
    calls = list(state["calls"].values()) or _opened(context, asked)
    for index in _in_working_order(context, calls):
        if calls[index]["stage"] in ("new", "edited"):
            callee = context.agent.callees.get(calls[index]["name"])
            if callee and not context.agent.by_code and handover.waits(callee.signature, calls):
                continue
            handed = handover.handed_to(callee.signature, state["messages"], calls) if callee else {}
            calls[index] = await gate.admit(context, calls[index], progress, state["evidence"], found, handed)
    if _is_lone_look_up(context, calls):
        calls = [await run_call(context, calls[0], context.agent.seconds_left(progress))]
    outcomes = [call["outcome"] for call in calls if call["stage"] == "done"]
    found = merge_evidence(found, *(outcome["evidence"] for outcome in outcomes))
    evidence = merge_evidence(state["evidence"], found)
    if context.agent.declared:
        progress["found"] = merge_evidence(progress["found"], found)
    update: dict[str, Any] = {"progress": progress}
    if evidence != state["evidence"]:
        update["evidence"] = evidence
    if len(outcomes) < len(calls):
        update["calls"] = {call["id"]: call for call in calls}
        return Command(update=update, goto=_sends(context, state, calls, evidence))

    _count_round(progress, calls)
    update |= {"calls": None, "messages": [*_as_edited(asked, calls), *map(tool_message, calls)]}
    return close(context, state, calls, update)


def relayed(calls: Sequence[Call]) -> list[Result] | None:
    """The round's results, where every call is final and every result can stand as it is."""
    results = [result_in(call["outcome"]) for call in calls if call["final"] and call["outcome"]["kind"] == "result"]
    whole = [result for result in results if result and result.message.strip() and not result.truncated]
    return whole if len(whole) == len(calls) else None


def _opened(context: RunContext, asked: AIMessage) -> list[Call]:
    calls = [new_call(context.turn["id"], context.inside, asked, each) for each in asked.tool_calls]
    for call in calls:
        data = {"tool": call["name"], "subagent": call["name"] in context.agent.children}
        context.record(
            "call", f"{call['name']} {dumps(call['arguments'])}", key=call["key"], call=call["key"], data=data
        )
    return gate.refuse_round(context, calls) if len(calls) > context.agent.limits.max_calls_per_round else calls


def _is_lone_look_up(context: RunContext, calls: list[Call]) -> bool:
    """Such a call runs here. A step of its own would protect no sibling's result, and no action's key."""
    tool = context.agent.callees.get(calls[0]["name"])
    return len(calls) == 1 and calls[0]["stage"] == "ready" and isinstance(tool, Tool) and not tool.action


def _in_working_order(context: RunContext, calls: list[Call]) -> list[int]:
    """Call order, except that a call which takes another's result comes after it."""
    takers = [name for name in context.agent.working_order if context.agent.callees[name].signature.handed]
    return sorted(range(len(calls)), key=lambda i: takers.index(calls[i]["name"]) if calls[i]["name"] in takers else -1)


def _sends(context: RunContext, state: State, calls: list[Call], evidence: list[str]) -> list[Send]:
    sends = []
    if awaiting := [call for call in calls if call["stage"] == "awaiting"]:
        sends.append(Send("approval", Review(turn=context.turn, calls=awaiting)))
    busy: set[str] = set()
    for call in calls:
        if call["stage"] == "done" or call["name"] in busy:
            continue
        child = context.agent.children.get(call["name"])
        if child and child.declared and child.declared.remembers:
            busy.add(call["name"])
        if call["stage"] != "ready":
            continue
        job = Job(turn=context.turn, call=call, seconds_left=context.agent.seconds_left(state["progress"]))
        if child:
            job |= {
                "memory": child.own(state["memory"]),
                "evidence": merge_evidence(evidence, [context.agent.instructed_figures]),
            }
        elif context.agent.declared:
            job["arguments"] = dict(context.caller.arguments)
        sends.append(Send(call["name"] if child else "run_tool", job))
    return sends


def _count_round(progress: Progress, calls: list[Call]) -> None:
    seen = list({digest(call["name"], call["arguments"], call["outcome"]["content"]): None for call in calls})
    progress["rounds"] += 1
    progress["seconds"] += max(call["outcome"]["seconds"] for call in calls)
    progress["seen"] = [*progress["seen"], *seen]
    progress["unreadable"] = {}
    progress["stuck"] |= is_stuck(progress["seen"], seen)
    progress["incomplete"] |= any(_was_cut(call["outcome"]["content"]) for call in calls)


def _was_cut(content: str) -> bool:
    return content.endswith('"truncated":true}') and loads_or_none(content) is not None


def _as_edited(asked: AIMessage, calls: list[Call]) -> list[AnyMessage]:
    """The history shows the call that ran, not the one that an approver changed."""
    if not any(call.get("edited") for call in calls):
        return []
    edited = [
        each | {"args": call["arguments"]} if call.get("edited") else each
        for each, call in zip(asked.tool_calls, calls, strict=True)
    ]
    return [asked.model_copy(update={"tool_calls": edited})]
