"""LangChain's `wrap_tool_call`, around each call that has passed the gate.

A look-up runs as often as the wrappers ask. An action or a sub-agent runs once, whatever they ask, and how it ended
stands. Arguments that they change pass the guards again, and so does the text that they return.
"""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from functools import wraps
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import ToolException

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions, consent
from retinue.nodes.calls.arguments import RefusedError, guarded_request, validated
from retinue.nodes.calls.attempts import Attempt, failure_of, outcome_of
from retinue.nodes.calls.outcomes import call_request, fault, finish_call, reworded_call, with_text
from retinue.nodes.calls.tool_scope import ToolScope
from retinue.nodes.context import RunContext
from retinue.nodes.interop.middleware import Work, through
from retinue.nodes.runtime.exchange import Raised
from retinue.nodes.runtime.runners import DeadlineError
from retinue.nodes.spec.tool_output import read_output
from retinue.nodes.spec.tool_views import view_of
from retinue.nodes.state import Call, Job, Outcome, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps, loads_or_none

Context = RunContext[Agent]
Delegate = Callable[[Context, Job, Any], Awaitable[dict[str, Any]]]


class _NotDoneError(Exception):
    """The call needs an approval after all. The wrappers run anew once it has one."""


async def wrapped_look_up(
    context: Context, call: Call, scope: ToolScope, run: Callable[[Call, float], Awaitable[Attempt]], seconds: float
) -> Outcome:
    """All its attempts share `seconds`."""
    attempts: list[Attempt] = []

    async def work(request: Any) -> Any:
        spent = sum(each.outcome["seconds"] for each in attempts)
        try:
            attempts.append(ended := await run(await _as_requested(context, call, request), seconds - spent))
        except RefusedError as refusal:
            attempts.append(ended := Attempt(fault(str(refusal))))
        if isinstance(ended.error, DeadlineError):
            raise ended.error
        return Raised(ended.error) if ended.has_raised and ended.error else _message(call, ended.outcome)

    returned = await _through(context, call, scope, work)
    error = returned.error if isinstance(returned, Raised) else None
    outcome = next((each.outcome for each in attempts if error and each.error is error), None)
    outcome = outcome or _outcome(context, call, returned, [each.outcome for each in attempts])
    return outcome | {"seconds": sum(each.outcome["seconds"] for each in attempts)}


async def wrapped_once(context: Context, call: Call, run: Callable[[Call], Awaitable[Call]]) -> Call:
    """`run` takes the call to its end, so that is on record before any wrapper sees it."""
    ran: list[tuple[Any, Call]] = []

    async def work(request: Any) -> Any:
        try:
            if not ran:
                ran.append((deepcopy(request.tool_call), await run(await _as_requested(context, call, request))))
            elif request.tool_call != ran[0][0]:
                raise RefusedError(f"{call['name']} did not run again: middleware may run it only once.")
        except RefusedError as refusal:
            return _message(call, fault(str(refusal)))
        if ran[0][1]["stage"] != "done":
            raise _NotDoneError
        return _message(call, ran[0][1]["outcome"])

    try:
        returned = await _through(context, call, ToolScope(context, call), work)
    except _NotDoneError:
        return ran[0][1]
    if not ran:
        return await finish_call(context, call, _outcome(context, call, returned, []), is_evidence=True)
    done = ran[0][1]
    outcome = _outcome(context, call, returned, [done["outcome"]])
    has_answered = all(each["kind"] in ("value", "result") for each in (outcome, done["outcome"]))
    if not has_answered or outcome["content"] == done["outcome"]["content"]:
        return done
    return await reworded_call(context, done, outcome["content"])


def wrapped_delegate(delegate: Delegate) -> Any:
    """To its caller's middleware, a sub-agent is a tool."""

    @wraps(delegate)
    async def wrapped(context: Context, job: Job, subgraph: Any) -> dict[str, Any]:
        update: dict[str, Any] = {}

        async def run(call: Call) -> Call:
            update.update(await delegate(context, job | {"call": call}, subgraph))
            done: Call = update["calls"][call["id"]]
            return done

        done = await wrapped_once(context, job["call"], run)
        return update | {"calls": {done["id"]: done}}

    return wrapped


async def _through(context: Context, call: Call, scope: ToolScope, work: Work) -> Any:
    from langchain.agents.middleware import ToolCallRequest

    request = ToolCallRequest(
        tool_call={"type": "tool_call", "id": call["id"], "name": call["name"], "args": deepcopy(call["arguments"])},
        tool=view_of(context.agent.offered(context.turn)[call["name"]]),
        state=scope.runtime.state,
        runtime=scope.runtime,
    )
    try:
        return await through(context, context.agent.extensions.tool_wrappers, request, work)
    except DeadlineError as error:
        return Raised(error)


async def _as_requested(context: Context, call: Call, request: Any) -> Call:
    """The call with the arguments that the wrappers gave it, if the guards allow those without asking anyone."""
    name, callee = call["name"], context.agent.offered(context.turn)[call["name"]]
    try:
        if request.tool_call["name"] != name or request.tool is not view_of(callee):
            raise RefusedError(f"{name} did not run: middleware cannot change which tool is called.")
        if request.tool_call["args"] == call["arguments"]:
            return call
        given = loads_or_none(dumps(request.tool_call["args"]))
        handed = {field: value for field, value in given.items() if field in callee.signature.handed}
        changed = await guarded_request(
            context, validated(context, call | {"arguments": given}, new_progress(), handed)
        )
        if changed["arguments"] != call["arguments"]:
            await _judge_again(context, changed)
        return changed
    except RefusedError as refusal:
        context.record_limit("middleware", str(refusal), call=call["key"])
        raise


async def _judge_again(context: Context, call: Call) -> None:
    name, action = call["name"], actions.declaration(context, call)
    fixed = RefusedError(f"{name} did not run: middleware cannot change a call that has a preview or needs a yes.")
    if consent.was_given(call) or (action and action.preview):
        raise fixed
    ruling = await context.guards.before_call(call_request(context, call), call["key"], new_progress())
    if ruling.decision != "allow":
        reason = phrases.NOT_ACCEPTED.say(context.turn["language"]) if ruling.decision == "retry" else ruling.reason
        raise RefusedError(phrases.DENIED.say(context.turn["language"], name=name, reason=reason))
    if ruling.asks or ruling.reviews:
        raise fixed
    context.record_limit("middleware", f"Changed the call to {name} {dumps(call['arguments'])}", call=call["key"])


def _message(call: Call, outcome: Outcome) -> ToolMessage:
    return ToolMessage(
        outcome["content"],
        artifact=loads_or_none(outcome.get("artifact", "null")),
        name=call["name"],
        tool_call_id=call["id"],
        status="success" if outcome["kind"] in ("value", "result") else "error",
    )


def _outcome(context: Context, call: Call, returned: Any, given: list[Outcome]) -> Outcome:
    """What the wrappers returned. `given` are the outcomes that they were shown, which say more than their text."""
    try:
        if isinstance(returned, Raised):
            raise returned.error
        if returned is None:
            raise TypeError("wrap_tool_call returned None. Return what its handler gave, or a ToolMessage.")
        outcome = outcome_of(context, call, read_output(returned, call["id"]))
    except Exception as error:
        same = (each for each in given if isinstance(error, ToolException) and each["content"] == str(error))
        return next(same, None) or failure_of(context, call, error)
    if not (answers := [each for each in given if each["kind"] in ("value", "result")]):
        return outcome
    base = next((each for each in answers if each["content"] == outcome["content"]), answers[-1]).copy()
    base.pop("artifact", None)
    merged = with_text(base, outcome["content"])
    return merged | {"artifact": outcome["artifact"]} if "artifact" in outcome else merged
