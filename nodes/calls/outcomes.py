"""The start and the end of every call, whatever is called and however it ends."""

import json
import logging
import time
from collections.abc import Iterable
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import consent
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import arguments_given, merge_evidence
from retinue.nodes.guards.base import Author, CallRequest
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.guards.truncation import shrink
from retinue.nodes.runtime.records import Event
from retinue.nodes.runtime.stream_events import writer_of
from retinue.nodes.spec.plan import ANSWER
from retinue.nodes.spec.recall_tool import RECALL
from retinue.nodes.spec.result import UNKNOWN, Result, read_result
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest, dumps, encodable, jsonable, loads_or_none

logger = logging.getLogger("retinue.calls")

ARTIFACT_CHARS = 32_000
"""The longest artifact, as JSON, that stays on its `ToolMessage`. Every checkpoint in the window stores it again."""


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
    where, is_approved = (context.user, context.thread), consent.was_given(call) or call.get("edited", False)
    return CallRequest(
        agent.name, name, call["arguments"], *where, is_action, name in agent.children, is_approved, call.get("preview")
    )


def can_act(agent: Agent, call: Call) -> bool:
    """Whether it is an action or a sub-agent that has one. A name that is gone may have been either."""
    callee = agent.callees.get(call["name"])
    if callee is None:
        return call["name"] != RECALL.signature.name
    return bool(callee.action if isinstance(callee, Tool) else callee.acting) or "description" in call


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


def relayed_result(call: Call) -> Result | None:
    """What would be passed on, of a call that is `final`. A `return_direct` tool's plain text is its message."""
    outcome = call["outcome"]
    if outcome["kind"] == "value" and call.get("direct") and not was_truncated(outcome):
        return Result.success(outcome["content"])
    return result_in(outcome) if call["final"] and outcome["kind"] == "result" else None


async def finish_call(
    context: RunContext[Agent],
    call: Call,
    outcome: Outcome,
    *,
    is_evidence: bool = False,
    tokens: int = 0,
    events: Iterable[str] = (),
) -> Call:
    """End a call that ran: its outcome passes the guards and is recorded.

    Args:
        is_evidence: For a plain tool, whose figures support later answers. A sub-agent's own words support nothing.
        events: What the tool wrote to the stream, as JSON.
    """
    request = call_request(context, call)
    whole, shown = await _guarded(context, request, call["key"], outcome)
    if is_evidence:
        asked = arguments_given(call["arguments"], has_acted=request.is_action and whole["kind"] == "value")
        shown = shown | {"evidence": merge_evidence([asked, figures_only(shown["content"])])}
    facts = _notice(context, call, shown) if request.is_action else {}
    if written := [*events]:
        facts["events"] = [*map(loads_or_none, written)]
    if "artifact" in whole:
        facts["artifact"] = loads_or_none(whole["artifact"])
        origin = {"agent": context.agent.name, "tool": call["name"], "call": call["key"]}
        writer_of(context.config)({"event": "artifact", **origin, "artifact": loads_or_none(whole["artifact"])})
    _record_result(context, call, whole, tokens, facts)
    return call | {"stage": "done", "outcome": shown}


async def reworded_call(context: RunContext[Agent], done: Call, text: str) -> Call:
    """A finished call with the application's own words for its result, as the guards leave them."""
    _, shown = await _guarded(context, call_request(context, done), done["key"], with_text(done["outcome"], text))
    context.record_limit("middleware", f"Changed the result of {done['name']} to: {shown['content']}", call=done["key"])
    if done["name"] not in context.agent.children:
        shown = shown | {"evidence": [figures_only(shown["content"])]}
    return done | {"outcome": shown}


async def _guarded(
    context: RunContext[Agent], request: CallRequest, key: str, outcome: Outcome
) -> tuple[Outcome, Outcome]:
    """The outcome for the transcript, and the one for the model and the state, which may be shorter."""
    author: Author = "tool" if outcome["kind"] in ("value", "result") else "retinue"
    ruling = await context.guards.after_call(request, key, outcome["content"], result_in(outcome), author)
    if ruling.decision != "allow":
        whole = _withheld(context, request, outcome, ruling)
        return whole, whole | {"evidence": merge_evidence(whole["evidence"], ruling.evidence)}
    whole, shown = with_text(outcome, ruling.uncut or ruling.text).copy(), with_text(outcome, ruling.text).copy()
    if ruling.evidence:
        shown["evidence"] = merge_evidence(shown["evidence"], ruling.evidence)
    if whole["content"] != outcome["content"]:  # No guard reads an artifact, which may hold what one has taken out.
        whole.pop("artifact", None)
    if not 0 < len(whole.get("artifact", "")) <= ARTIFACT_CHARS:
        shown.pop("artifact", None)
    return whole, shown


def refuse_call(context: RunContext[Agent], call: Call, outcome: Outcome, *, is_repairable: bool = False) -> Call:
    """End a call that never started. The outcome is the engine's own words, so no guard reads it.

    `is_repairable` is for a fault in how the model wrote the call, which the user need not hear of if it calls again.
    """
    language, name = context.turn["language"], call["name"]
    if call.get("in_doubt"):  # It did start once.
        outcome = fault(phrases.OUTCOME_UNKNOWN.say(language, name=name), UNKNOWN, halt=True)
    notice: dict[str, Any] = {}
    if can_act(context.agent, call) and (name in context.agent.callees or "description" in call):
        not_accepted = phrases.NOT_RUN.say(language, name=name, reason=phrases.NOT_ACCEPTED.say(language))
        notice = {"notice": not_accepted, "repairable": True} if is_repairable else _notice(context, call, outcome)
    _record_result(context, call, outcome, 0, notice)
    return call | {"stage": "done", "outcome": shortened(outcome, context.agent.limits.max_result_chars)}


def result_key(call_key: str) -> str:
    return digest("result", call_key)


def recorded_outcome(event: Event) -> Outcome:
    outcome = Outcome(kind=event.data["kind"], content=event.message, evidence=[], seconds=0)
    if "notice" in event.data:
        outcome["notice"] = event.data["notice"]
    return outcome | {"is_text": event.data["is_text"]} if "is_text" in event.data else outcome


def tool_message(call: Call) -> ToolMessage:
    outcome = call["outcome"]
    return ToolMessage(
        outcome["content"] if outcome["content"].strip() else '""',  # Some providers refuse a blank message.
        artifact=json.loads(outcome["artifact"], parse_int=_storable_integer) if "artifact" in outcome else None,
        id=digest("message", call["key"]),
        name=call["name"],
        tool_call_id=call["id"],
        status="success" if outcome["kind"] in ("value", "result") else "error",
    )


def _storable_integer(digits: str) -> int | str:
    """The checkpoint's serializer refuses a larger one."""
    return int(digits) if len(digits) <= 20 and int(digits).bit_length() <= 63 else digits


def with_text(outcome: Outcome, text: str) -> Outcome:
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


def _notice(context: RunContext[Agent], call: Call, outcome: Outcome) -> dict[str, Any]:
    """What the reply must say about an action that ended like this. See `history/notices.py`."""
    result = result_in(outcome)
    if outcome["kind"] == "value" or (result and result.status != "failed"):
        return {}
    bare = phrases.NOT_DONE.say(context.turn["language"], name=call["name"])
    return {"notice": outcome.get("notice") or (result and result.message) or bare}


def _record_result(
    context: RunContext[Agent], call: Call, outcome: Outcome, tokens: int, facts: dict[str, Any]
) -> None:
    name, caller, result = call["name"], context.agent.name, result_in(outcome)
    status = result.status if result else "success" if outcome["kind"] == "value" else "failed"
    seconds = time.perf_counter() - context.started
    data: dict[str, Any] = {"tool": name, "status": status, "kind": outcome["kind"], **facts}
    if "is_text" in outcome:  # After a crash, an action's output is read back from this record.
        data["is_text"] = outcome["is_text"]
    agent = name if name in context.agent.children else caller
    key = call["key"]
    context.record("result", outcome["content"], key=result_key(key), agent=agent, call=key, seconds=seconds, data=data)
    logged = {"caller": caller, "tool": name, "outcome": status, "seconds": seconds, "tokens": tokens}
    logged |= {"user_id": context.user, "thread_id": context.thread}
    logger.info("%s called %s: %s in %.3f s, %d tokens", caller, name, status, seconds, tokens, extra=logged)
