"""The start and the end of every call, whatever is called and however it ends."""

import logging
import time
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.guards.truncation import shrink_result, shrink_value
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.plan import ANSWER
from retinue.nodes.spec.result import Result, read_result
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text.plain_json import digest, dumps, encodable, jsonable

logger = logging.getLogger("retinue.calls")

CONDENSABLE_CHARS = 100_000
STEP_OUTPUT_CHARS = 5_000_000


def new_call(turn_id: str, inside: str, message: AIMessage, asked: ToolCall) -> Call:
    own = digest(turn_id, inside, message.id, asked["id"])
    call = Call(
        id=asked["id"] or own,
        key=f"{inside}/{own}" if inside else own,
        name=asked["name"],
        arguments=asked["args"],
        final=False,
        stage="new",
    )
    return call | {"answer": message.additional_kwargs[ANSWER]} if ANSWER in message.additional_kwargs else call


def answer(result: Result) -> Outcome:
    return Outcome(kind="result", content=result.to_json(), evidence=[], seconds=0)


def fault(message: str, data: Any = None, *, halt: bool = False) -> Outcome:
    return answer(Result.failed(message, data)) | {"kind": "halt" if halt else "fault"}


def returned(value: Any) -> Outcome:
    """What a plain tool gave."""
    if isinstance(value, Result):
        return answer(value)
    is_text = isinstance(value, str)
    content = encodable(value) if is_text else dumps(jsonable(value))
    return Outcome(kind="value", content=content, evidence=[], seconds=0, is_text=is_text)


def result_in(outcome: Outcome) -> Result | None:
    return None if outcome["kind"] == "value" else read_result(outcome["content"])


def bounded(outcome: Outcome, limit: int) -> Outcome:
    if len(outcome["content"]) <= limit:
        return outcome
    result = result_in(outcome)
    return outcome | {
        "content": shrink_result(result, limit).to_json() if result else shrink_value(outcome["content"], limit)
    }


def settle(context: RunContext, call: Call, outcome: Outcome, *, from_tool: bool = False, tokens: int = 0) -> Call:
    """Record the whole outcome, and return the call with as much of it as a model may be shown."""
    child = context.agent.children.get(call["name"])
    limit = (child or context.agent).limits.max_result_chars
    if outcome["kind"] == "result" and not child and context.agent.declared and context.agent.declared.condense:
        limit = max(limit, CONDENSABLE_CHARS)
    if context.agent.plan and not child:  # It goes to code, and to no model.
        limit = STEP_OUTPUT_CHARS
    shown = bounded(outcome, limit)
    if from_tool:
        shown = shown | {"evidence": [figures_only(shown["content"])]}
    if shown["content"] != outcome["content"]:
        context.record_guard("truncation", f"Cut from {len(outcome['content']):,} characters.", call=call["key"])
    result = result_in(outcome)
    status = result.status if result else "success" if outcome["kind"] == "value" else "failed"
    seconds = time.perf_counter() - context.started
    data: dict[str, Any] = {"tool": call["name"], "status": status, "kind": outcome["kind"]}
    if context.agent.plan and "is_text" in outcome:  # After a crash, an action's output is read back from this record.
        data["is_text"] = outcome["is_text"]
    context.record(
        "result",
        outcome["content"],
        key=result_key(call["key"]),
        agent=(child or context.agent).name,
        call=call["key"],
        seconds=seconds,
        data=data,
    )
    facts = {
        "caller": context.agent.name,
        "tool": call["name"],
        "outcome": status,
        "seconds": seconds,
        "tokens": tokens,
        "user_id": context.user,
        "thread_id": context.thread,
    }
    logger.info(
        "%s called %s: %s in %.3f s, %d tokens", context.agent.name, call["name"], status, seconds, tokens, extra=facts
    )
    return call | {"stage": "done", "outcome": shown}


def result_key(call_key: str) -> str:
    return digest("result", call_key)


def recorded_outcome(event: Event) -> Outcome:
    outcome = Outcome(kind=event.data["kind"], content=event.message, evidence=[], seconds=0)
    return outcome | {"is_text": event.data["is_text"]} if "is_text" in event.data else outcome


def tool_message(call: Call) -> ToolMessage:
    outcome = call["outcome"]
    return ToolMessage(
        outcome["content"] if outcome["content"].strip() else '""',  # Some providers refuse a blank message.
        id=digest("message", call["key"]),
        name=call["name"],
        tool_call_id=call["id"],
        status="success" if outcome["kind"] in ("value", "result") else "error",
    )
