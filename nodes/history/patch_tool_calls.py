"""Answer the calls that a crash, a cancellation or a new message left open. Providers reject a history with any."""

from dataclasses import dataclass, field

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions
from retinue.nodes.calls.arguments import request_message
from retinue.nodes.calls.outcomes import (
    fault,
    new_call,
    recorded_outcome,
    refuse_call,
    result_in,
    result_key,
    tool_message,
)
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.history.memory import remember
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.result import CANCELLED, UNKNOWN
from retinue.nodes.state import Call, Outcome, State
from retinue.nodes.text import phrases


@dataclass
class Patched:
    """The history with every call answered, and what those answers add to memory and evidence."""

    messages: list[AnyMessage] = field(default_factory=list)
    memory: dict[str, list[AnyMessage]] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)


async def patch_tool_calls(context: RunContext[Agent], state: State) -> Patched:
    patched = Patched()
    messages = state["messages"]
    answered = {message.tool_call_id for message in messages if isinstance(message, ToolMessage)}
    asked = {call["id"] for message in messages if isinstance(message, AIMessage) for call in message.tool_calls}
    for message in messages:
        if isinstance(message, ToolMessage) and message.tool_call_id not in asked and state.get("turn"):
            continue  # A caller has removed its call.
        if isinstance(message, HumanMessage) and patched.messages and isinstance(patched.messages[-1], ToolMessage):
            # Some providers refuse a user's message straight after a tool's.
            patched.messages.append(AIMessage(phrases.INTERRUPTED.say((state.get("turn") or context.turn)["language"])))
        patched.messages.append(message)
        if isinstance(message, AIMessage) and any(call["id"] not in answered for call in message.tool_calls):
            await _close(context, state, message, answered, patched)
    return patched


async def _close(
    context: RunContext[Agent], state: State, message: AIMessage, answered: set[str], patched: Patched
) -> None:
    """LangGraph drops the results of a step that did not finish, but the transcript knows what really happened."""
    new_turn = context.turn
    context.turn = state.get("turn") or new_turn
    events = await context.use_store(context.records.events, context.thread, context.turn["id"])
    results = {event.key: event for event in events if event.type == "result"}
    asked = [each for each in message.tool_calls if each["id"] not in answered]
    _close_inner_calls(context, events)
    closed = []
    for each in asked:
        call = state["calls"].get(each["id"] or "") or new_call(context.turn["id"], "", message, each)
        if call["stage"] != "done":
            admitted = call["stage"] != "new"
            found = results.get(result_key(call["key"]))
            call = refuse_call(context, call, recorded_outcome(found) if found else _cancelled(context, call, events))
            child = context.agent.children.get(call["name"])
            if admitted and child and child.spec.memory:
                remembered = (state["memory"] | patched.memory).get(child.path, [])
                patched.memory[child.path] = remember(
                    child, [*remembered, request_message(child.spec, call)], call["outcome"]
                )
        closed.append(call)
    context.record_limit("repair", f"Closed the unfinished calls to {', '.join(call['name'] for call in closed)}.")
    patched.messages += map(tool_message, closed)
    from_tools = {event.call for event in events if event.type == "call" and not event.data["subagent"]}
    patched.evidence += [
        figures_only(event.message[: context.agent.limits.max_result_chars])
        for event in results.values()
        if event.call in from_tools and event.data["kind"] in ("value", "result")
    ]
    context.turn = new_turn


def _close_inner_calls(context: RunContext[Agent], events: list[Event]) -> None:
    """Give the unfinished calls inside sub-agents a result in the transcript. No model will read them."""
    language = context.turn["language"]
    finished, started = ({event.call for event in events if event.type == kind} for kind in ("result", "action"))
    for asked in reversed(events):
        if asked.type == "call" and "/" in asked.call and asked.call not in finished:
            name = asked.data["tool"]
            cancelled = fault(phrases.CANCELLED.say(language, name=name), CANCELLED)
            outcome = actions.unknown_outcome(name, language) if asked.call in started else cancelled
            context.record(
                "result",
                outcome["content"],
                key=result_key(asked.call),
                agent=name if asked.data["subagent"] else asked.agent,
                call=asked.call,
                data={"tool": name, "status": "failed", "kind": outcome["kind"]},
            )


def _cancelled(context: RunContext[Agent], call: Call, events: list[Event]) -> Outcome:
    language = context.turn["language"]
    inside = [event for event in events if f"{event.call}/".startswith(f"{call['key']}/")]
    results = {event.call: recorded_outcome(event) for event in inside if event.type == "result"}
    lines = [phrases.CANCELLED.say(language, name=call["name"])]
    unknown = False
    for started in (event for event in inside if event.type == "action"):
        name = started.data["tool"]
        outcome = results.get(started.call) or actions.unknown_outcome(name, language)
        result = result_in(outcome)
        unknown |= bool(result and result.data == UNKNOWN)
        lines.append(phrases.HAD_RUN.say(language, name=name, result=result.message if result else outcome["content"]))
    if len(lines) == 1:
        lines.append(phrases.NOTHING_CHANGED.say(language))
    return fault(" ".join(lines), UNKNOWN if unknown else CANCELLED)
