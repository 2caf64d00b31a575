"""Carry out a decision on a review: run its call as `run_tool` would, and tell the user.

In the transcript this is a turn of its own, whose id is the review's. Every step can run again after a crash.
"""

from typing import Any, cast

from langchain_core.runnables import RunnableConfig

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import consent
from retinue.nodes.calls.outcomes import fault, recorded_outcome, refuse_call, result_in, result_key
from retinue.nodes.calls.stored_scope import restored_scope
from retinue.nodes.context import RunContext
from retinue.nodes.gate import previewed
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.history.notices import in_place_of_reply
from retinue.nodes.history.staff_messages import keep_for_next_turn, staff_message
from retinue.nodes.run_tool import run_call
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY
from retinue.nodes.runtime.records import Records
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.runtime.runners import SyncRunner
from retinue.nodes.runtime.stream_events import without_stream
from retinue.nodes.spec.result import REJECTED, Result
from retinue.nodes.state import Call, Outcome, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest, dumps, loads_or_none


async def carry_out(graph: ThreadGraph, review: Review) -> Result:
    """The caller holds the thread's lock."""
    assert review.decision
    root = graph.builder.agent
    agent = root.at(review.origin["agent"])
    context = _context(graph, agent or root, review)
    key, decision = _call_key(review), review.decision
    call = _decided_call(review, decision)

    facts = {"decision": decision["type"], "review": review.id, "by": decision["by"], "reason": decision["message"]}
    verb = {"approve": "approved", "reject": "rejected", "edit": "edited"}[decision["type"]]
    context.record("review", f"{verb} by {decision['by']}. {decision['message']}".strip(), data=facts)
    asked = {"tool": review.tool, "subagent": False}
    context.record("call", f"{review.tool} {dumps(call['arguments'])}", key=key, call=key, data=asked)
    await context.flush()
    if finished := context.records.event(review.thread_id, result_key(key)):
        outcome = recorded_outcome(finished)
    else:
        outcome = (await _settled(context, call, decision, is_gone=agent is None))["outcome"]
    await context.flush()

    result = result_in(outcome) or _plain_result(outcome)
    await _tell_user(graph, _context(graph, root, review), _words(context, call, review.arguments, result))
    return result


async def refusal_of(graph: ThreadGraph, review: Review, decision: dict[str, Any]) -> Result | None:
    """What the action's preview would answer in its place. Nothing is stored."""
    if (agent := graph.builder.agent.at(review.origin["agent"])) is None:
        return None
    _, outcome = await previewed(_context(graph, agent, review), _decided_call(review, decision), new_progress())
    return outcome and (result_in(outcome) or _plain_result(outcome))


def has_failed(records: Records, review: Review) -> bool:
    """Its call has ended, and was no success."""
    ended = records.event(review.thread_id, result_key(_call_key(review)))
    return ended is not None and ended.data["status"] != "success"


def _call_key(review: Review) -> str:
    return digest("reviewed", review.id)


def _decided_call(review: Review, decision: dict[str, Any]) -> Call:
    key = _call_key(review)
    call = cast(Call, review.origin["call"]) | {"id": key, "key": key, "review": review.id}
    call = call | {"reviewed": review.description, "stage": "ready", "idempotency_key": digest(review.thread_id, key)}
    if decision["type"] == "edit":
        call = call | {"arguments": decision["edited_action"]["args"], "stage": "edited", "edited": True}
    return call


def _context(graph: ThreadGraph, agent: Agent, review: Review) -> RunContext[Agent]:
    configured = {"thread_id": review.thread_id, "user_id": review.user_id, "checkpoint_ns": f"review:{review.id}"}
    configured |= restored_scope(agent, review.origin.get("scope", {}), graph.store)
    config = without_stream({"configurable": configured | {CHECKPOINTER_KEY: graph.checkpointer}})
    state = {"turn": review.origin["turn"] | {"id": review.id}, "arguments": review.origin["arguments"]}
    return RunContext(agent, SyncRunner(), config, state)


async def _settled(context: RunContext[Agent], call: Call, decision: dict[str, Any], *, is_gone: bool) -> Call:
    language, name = context.turn["language"], call["name"]
    if decision["type"] == "reject":
        why = phrases.BECAUSE.say(language, reason=decision["message"]) if decision["message"] else ""
        return refuse_call(context, call, fault(phrases.REJECTED.say(language) + why, REJECTED))
    if is_gone:
        return refuse_call(context, call, fault(phrases.APPLICATION_CHANGED.say(language, name=name)))
    call = await run_call(context, call, context.agent.limits.subagent_timeout_seconds)
    if call["stage"] == "awaiting":  # The user approved other words, and is not here to be asked.
        return refuse_call(context, call, fault(phrases.ASK_AGAIN.say(language, request=consent.summary_of(call))))
    return call


def _plain_result(outcome: Outcome) -> Result:
    if outcome["kind"] != "value":
        return Result.failed(outcome["content"])
    is_text = outcome.get("is_text")
    return Result.success(outcome["content"]) if is_text else Result.success(data=loads_or_none(outcome["content"]))


def _changes(asked: dict[str, Any], given: dict[str, Any]) -> str:
    """For a customer, who should not have to read JSON. Where staff only left something out, it is all that is left."""
    changed = {name: value for name, value in given.items() if value != asked.get(name)} or given
    shown = {name: value if isinstance(value, str) else dumps(value) for name, value in changed.items()}
    return "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in shown.items()) or "{}"


def _words(context: RunContext[Agent], call: Call, asked: dict[str, Any], result: Result) -> str:
    language = context.turn["language"]
    heading = phrases.STAFF_DECIDED.say(language, request=consent.reminder_of(call))
    ending = result.message or phrases.FINISHED.say(language)
    if call["stage"] == "edited":
        ending = f"{phrases.STAFF_EDITED.say(language, arguments=_changes(asked, call['arguments']))}\n{ending}"
    doubt = context.records.event(context.thread, result_key(call["key"]))
    notice = doubt.data.get("notice") if doubt and result.status == "failed" else None
    return f"{heading}\n\n{notice or ending}"


async def _tell_user(graph: ThreadGraph, context: RunContext[Agent], text: str) -> None:
    ruling = await context.guards.on_answer(text, "retinue", [], new_progress())
    text = ruling.text if ruling.decision == "allow" else await in_place_of_reply(context, ruling)
    message = staff_message(digest("outcome", context.turn["id"]), text)
    context.record("reply", text, key=message.id or "", data={"checked": True})
    thread: RunnableConfig = {"configurable": {"thread_id": context.thread, "user_id": context.user}}
    state = graph.get_state(thread)
    if state.tasks:  # An update would cancel the approval that waits, or the turn that was cut short.
        await keep_for_next_turn(context, message)
    else:
        evidence = merge_evidence(state.values.get("evidence", []), [figures_only(text)])
        graph.update_state(thread, {"messages": [message], "evidence": evidence}, as_node="tools")
    await context.flush()
