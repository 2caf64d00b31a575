"""The start and the end of every call, whatever is called and however it ends."""

import logging
import time
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.guards.base import Author, CallRequest
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.guards.truncation import shrink
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.plan import ANSWER
from retinue.nodes.spec.result import UNKNOWN, Result, read_result
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest, dumps, encodable, jsonable, loads_or_none

logger = logging.getLogger("retinue.calls")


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


def call_request(context: RunContext[Agent], call: Call) -> CallRequest:
    """The call as guards see it."""
    agent, name = context.agent, call["name"]
    is_action = isinstance(tool := agent.callees.get(name), Tool) and tool.action is not None
    where = (context.user, context.thread)
    return CallRequest(
        agent.name, name, call["arguments"], *where, is_action, name in agent.children, call.get("edited", False)
    )


def answer(result: Result) -> Outcome:
    return Outcome(kind="result", content=result.to_json(), evidence=[], seconds=0)


def fault(message: str, data: Any = None, *, halt: bool = False) -> Outcome:
    return answer(Result.failed(message, data)) | {"kind": "halt" if halt else "fault"}


def returned(value: Any) -> Outcome:
    """The outcome of a plain tool that returned `value`."""
    if isinstance(value, Result):
        return answer(value)
    is_text = isinstance(value, str)
    content = encodable(value) if is_text else dumps(jsonable(value))
    return Outcome(kind="value", content=content, evidence=[], seconds=0, is_text=is_text)


def result_in(outcome: Outcome) -> Result | None:
    return None if outcome["kind"] == "value" else read_result(outcome["content"])


def shortened(outcome: Outcome, limit: int) -> Outcome:
    content = outcome["content"]
    return outcome if len(content) <= limit else outcome | {"content": shrink(content, result_in(outcome), limit)}


def was_truncated(outcome: Outcome) -> bool:
    return outcome["content"].endswith('"truncated":true}') and loads_or_none(outcome["content"]) is not None


async def finish_call(
    context: RunContext[Agent], call: Call, outcome: Outcome, *, is_evidence: bool = False, tokens: int = 0
) -> Call:
    """End a call that ran: its outcome passes the guards and is recorded.

    `is_evidence` is for a plain tool, whose figures support later answers. A sub-agent's own words support nothing.
    """
    request = call_request(context, call)
    author: Author = "tool" if outcome["kind"] in ("value", "result") else "retinue"
    ruling = await context.guards.after_call(request, call["key"], outcome["content"], result_in(outcome), author)
    if ruling.decision == "allow":
        whole, shown = _with_text(outcome, ruling.uncut or ruling.text), _with_text(outcome, ruling.text)
    else:
        whole = shown = _withheld(context, request, outcome, ruling)
    if is_evidence:
        shown = shown | {"evidence": [figures_only(shown["content"])]}
    _record_result(context, call, whole, tokens)
    return call | {"stage": "done", "outcome": shown}


def refuse_call(context: RunContext[Agent], call: Call, outcome: Outcome) -> Call:
    """End a call that never started. The outcome is the engine's own words, so no guard reads it."""
    _record_result(context, call, outcome, tokens=0)
    return call | {"stage": "done", "outcome": shortened(outcome, context.agent.limits.max_result_chars)}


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


def _with_text(outcome: Outcome, text: str) -> Outcome:
    """The outcome with a guard's text. Whatever that says, a failure or a question stays one."""
    if text == outcome["content"]:
        return outcome
    before = result_in(outcome)
    if before and read_result(text):
        return outcome | {"content": text}
    if before and before.status != "success":
        data = UNKNOWN if before.data == UNKNOWN else None
        return outcome | {"content": Result(before.status, data, text).to_json()}
    is_text = outcome.get("is_text", False) or loads_or_none(text) is None
    return outcome | {"kind": "value", "content": text, "is_text": is_text}


def _withheld(context: RunContext[Agent], request: CallRequest, outcome: Outcome, ruling: Ruling) -> Outcome:
    """A bare failure would invite the model to repeat an action that has happened."""
    language, child, before = context.turn["language"], context.agent.children.get(request.tool), result_in(outcome)
    message = phrases.RESULT_WITHHELD.say(language, name=request.tool, reason=ruling.reason)
    if request.is_action or (child and child.spec.acting):
        message += phrases.CHANGES_STAND.say(language)
    in_doubt = request.is_action or (before and before.data == UNKNOWN)
    failure = fault(message, UNKNOWN if in_doubt else None, halt=outcome["kind"] == "halt")
    return failure | {"seconds": outcome["seconds"]}


def _record_result(context: RunContext[Agent], call: Call, outcome: Outcome, tokens: int) -> None:
    name, caller, result = call["name"], context.agent.name, result_in(outcome)
    status = result.status if result else "success" if outcome["kind"] == "value" else "failed"
    seconds = time.perf_counter() - context.started
    data: dict[str, Any] = {"tool": name, "status": status, "kind": outcome["kind"]}
    if "is_text" in outcome:  # After a crash, an action's output is read back from this record.
        data["is_text"] = outcome["is_text"]
    agent = name if name in context.agent.children else caller
    key = call["key"]
    context.record("result", outcome["content"], key=result_key(key), agent=agent, call=key, seconds=seconds, data=data)
    facts = {"caller": caller, "tool": name, "outcome": status, "seconds": seconds, "tokens": tokens}
    facts |= {"user_id": context.user, "thread_id": context.thread}
    logger.info("%s called %s: %s in %.3f s, %d tokens", caller, name, status, seconds, tokens, extra=facts)
