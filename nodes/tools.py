"""The `tools` node: the one way to reach a tool or a sub-agent, at every level.

It runs when a model has asked for calls, and again whenever the calls that it sent off have come back. Each time, it
passes the new ones through the gate and sends off those that can run. Once every call is done, it ends the round.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, cast

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.types import Command, Send

from retinue.nodes import gate
from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.calls import handover
from retinue.nodes.calls.outcomes import can_act, new_call, relayed_result, tool_message, was_truncated
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.history.evidence import working_beside
from retinue.nodes.run_tool import run_call
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import ApprovalJob, Call, Job, Progress, State
from retinue.nodes.text.plain_json import dumps

Update = dict[str, Any]
"""What a node writes to the state."""

AgentKind = TypeVar("AgentKind", bound=Agent)
AfterRound = Callable[[RunContext[AgentKind], State, Sequence[Call], Update], Awaitable[Command[str]]]


async def dispatch(context: RunContext[AgentKind], state: State, after_round: AfterRound[AgentKind]) -> Command[str]:
    """`after_round` gets the finished calls and the update that records them, and picks the agent's next node."""
    asked = cast(AIMessage, state["messages"][-1])
    progress = state["progress"].copy()
    calls = list(state["calls"].values()) or _open_round(context, asked, progress)
    shown = [] if state["calls"] else await working_beside(context, asked, progress)
    # A call may take a sibling's result as an argument (`result_of`). It then waits until that sibling is done.
    for index in handover.sources_first(context.agent, calls):
        call = calls[index]
        if call["stage"] in ("new", "approved", "edited") and not handover.must_wait(context.agent, call, calls):
            handed = handover.handed_to(context.agent, call, state["messages"], calls)
            calls[index] = await gate.admit(context, call, progress, handed, calls[:index])
    if _is_lone_look_up(context.agent, calls):
        calls = [await run_call(context, calls[0], context.agent.seconds_left(progress))]

    outcomes = [call["outcome"] for call in calls if call["stage"] == "done"]
    update: Update = {"progress": progress}
    given = [*progress.get("prompted", []), *shown]
    found = merge_evidence(given, *map(gate.evidence_in, calls), *(outcome["evidence"] for outcome in outcomes))
    context.evidence = merge_evidence(state["evidence"], found)
    if context.evidence != state["evidence"]:
        update["evidence"] = context.evidence
    if context.inside:
        progress["found"] = merge_evidence(progress["found"], found)
    if len(outcomes) < len(calls):
        update["calls"] = {call["id"]: call for call in calls}
        return Command(update=update, goto=_sends(context, state, calls))

    progress["rounds"] += 1
    progress["seconds"] += max(outcome["seconds"] for outcome in outcomes)
    progress["incomplete"] |= any(map(was_truncated, outcomes))
    progress["unreadable"] = {}
    if any(can_act(context.agent, call) for call in calls):
        progress["has_acted"] = True
    update |= {"calls": None, "messages": [*_as_edited(asked, calls), *map(tool_message, calls)]}
    return await after_round(context, state, calls, update)


def relayable(calls: Sequence[Call]) -> list[Result] | None:
    """The round's results, if every call is `final` and every result has a whole message that can be passed on."""
    results = [relayed_result(call) for call in calls]
    whole = [result for result in results if result and result.message.strip() and not result.truncated]
    return whole if len(whole) == len(calls) else None


def _open_round(context: RunContext[Agent], asked: AIMessage, progress: Progress) -> list[Call]:
    calls = [new_call(context.turn["id"], context.inside, asked, each) for each in asked.tool_calls]
    for call in calls:
        name, key = call["name"], call["key"]
        data = {"tool": name, "subagent": name in context.agent.children}
        context.record("call", f"{name} {dumps(call['arguments'])}", key=key, call=key, data=data)
    return gate.within_round_size(context, calls)


def _is_lone_look_up(agent: Agent, calls: list[Call]) -> bool:
    """Such a call runs in this node, which saves two checkpoints.

    A node of its own keeps a crash from losing a sibling's result or an action's key, and this call has neither.
    """
    tool = agent.callees.get(calls[0]["name"])
    return len(calls) == 1 and calls[0]["stage"] == "ready" and isinstance(tool, Tool) and not tool.action


def _sends(context: RunContext[Agent], state: State, calls: list[Call]) -> list[Send]:
    """One `Send` for all that await approval, and one for each call that is ready. LangGraph runs them in parallel."""
    sends, evidence = [], merge_evidence(context.evidence, [context.agent.instructed_figures])
    if awaiting := [call for call in calls if call["stage"] == "awaiting"]:
        sends.append(Send("approval", ApprovalJob(turn=context.turn, calls=awaiting, evidence=evidence)))
    busy: set[str] = set()  # Calls to a sub-agent with memory run one after another, so each sees the one before.
    for call in calls:
        if call["stage"] == "done" or call["name"] in busy:
            continue
        child = context.agent.children.get(call["name"])
        if child and child.spec.remembers:
            busy.add(call["name"])
        if call["stage"] != "ready":
            continue
        seconds_left = context.agent.seconds_left(state["progress"])
        job = Job(turn=context.turn, call=call, seconds_left=seconds_left, evidence=evidence)
        if child and child.spec.takes_attachments:
            job["attachments"] = state.get("attachments", [])
        job["arguments"] = dict(context.caller.arguments)
        if child:
            job["memory"] = child.own_memory(state["memory"])
        if call["final"] and len(calls) == 1 and isinstance(context.agent, ModelAgent):
            job["is_relayed"] = True
            if context.listener:
                context.listener.windows[context.inside] = state["messages"]
        sends.append(Send(call["name"] if child else "run_tool", job))
    return sends


def _as_edited(asked: AIMessage, calls: list[Call]) -> list[AnyMessage]:
    """Where an approver changed a call, the model's message is rewritten to show the one that ran."""
    if not any(call.get("edited") for call in calls):
        return []
    edited = [
        each | {"args": call["arguments"]} if call.get("edited") else each
        for each, call in zip(asked.tool_calls, calls, strict=True)
    ]
    return [asked.model_copy(update={"tool_calls": edited})]
