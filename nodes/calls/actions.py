"""The record that keeps an action from happening twice.

Before an action runs, the transcript gets an `action` event and the thread a note of doubt, named after the tool and
its arguments. A result that is certain removes the note. So a start with no result shows a crash, and a note that
is still there tells a later, identical call that this one may have taken effect.

An action that returned leaves a note of its last run. A repeat in that turn gets the same result, and a replay of an
earlier turn the same key.
"""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import cache
from retinue.nodes.calls.attempts import Attempt
from retinue.nodes.calls.outcomes import fault, recorded_outcome, result_key
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.hung_calls import NotStartedError
from retinue.nodes.spec.decorators import Action
from retinue.nodes.spec.result import UNKNOWN
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest

Context = RunContext[Agent]

_WITHDRAWN = "withdrawn"


def declaration(context: Context, call: Call) -> Action | None:
    return tool.action if isinstance(tool := context.agent.callees.get(call["name"]), Tool) else None


def identity(context: Context, call: Call) -> str:
    """Equal for calls that do the same thing, anywhere in the tree.

    A tool that takes a `Caller` may act on its sub-agent's typed arguments too.
    """
    tool = context.agent.offered(context.turn)[call["name"]]
    reads_them = isinstance(tool, Tool) and tool.takes_caller
    own = {"request", *tool.signature.parameters}
    inherited = {name: value for name, value in context.caller.arguments.items() if reads_them and name not in own}
    return digest(call["name"], tool.signature.description, call["arguments"], inherited)


def exclusive(context: Context, call: Call) -> AbstractAsyncContextManager[None]:
    """Identical calls in parallel sub-agents take turns, so that each sees what the one before did."""
    return context.runner.slot((context.thread, context.turn["id"], identity(context, call)), 1, context.commit)


def twin_among(context: Context, call: Call, others: Sequence[Call]) -> Call | None:
    if call["stage"] != "new" or _is_repeatable(context, call):
        return None
    return next(
        (each for each in others if (each["name"], each["arguments"]) == (call["name"], call["arguments"])), None
    )


def unknown_outcome(name: str, language: Language) -> Outcome:
    return fault(phrases.OUTCOME_UNKNOWN.say(language, name=name), UNKNOWN, halt=True)


async def earlier_outcome(context: Context, call: Call) -> Outcome | None:
    """How this very call ended before a crash, or how an identical one ended earlier in this turn."""
    ran = call["key"] if await _has_event(context, _start_key(call)) else None
    if not _is_repeatable(context, call) and not (ran and await _has_event(context, result_key(ran))):
        last = await _note(context, _last_run_note(context, call))
        ran = last["call"] if last and last["turn"] == context.turn["id"] else None
    finished = await context.use_store(context.records.event, context.thread, result_key(ran)) if ran else None
    return recorded_outcome(finished) if finished else None


async def state_of(context: Context, call: Call) -> Literal["not started", "paused", "cut short"]:
    """Of a call that has no result. It is `paused` if it stopped in an `interrupt` of its own."""
    if pause := await _note(context, _pause_note(call)):
        return "not started" if pause == _WITHDRAWN else "paused"
    return "cut short" if await _has_event(context, _start_key(call)) else "not started"


async def key_and_warning(context: Context, call: Call) -> tuple[str, str]:
    """The call's idempotency key. If it may have run already and takes no key, also what an approver must be told."""
    tool, turn = context.agent.callees[call["name"]], context.turn
    if key := await _key_in_doubt(context, call):
        warning = phrases.MAY_REPEAT
    elif (last := await _note(context, _last_run_note(context, call))) and _is_replay(context, last):
        key, warning = last["key"], phrases.RAN_BEFORE
    if not key:
        return _new_key(context, call), ""
    return key, "" if isinstance(tool, Tool) and tool.keyed else warning.say(turn["language"])


async def has_new_doubt(context: Context, call: Call) -> bool:
    """Whether an identical call has ended with an unknown outcome since this one passed the gate."""
    return await _key_in_doubt(context, call) not in (None, call["idempotency_key"])


async def begin(context: Context, call: Call) -> None:
    context.record(
        "action", f"{call['name']} starts", key=_start_key(call), call=call["key"], data={"tool": call["name"]}
    )
    context.notes[_pause_note(call)] = None
    context.notes[_doubt_note(call)] = {"key": call["idempotency_key"], "settled_in": None}
    await context.flush()
    await cache.empty(context)


def end(context: Context, call: Call, ended: Attempt) -> None:
    key, turn = call["idempotency_key"], context.turn
    if ended.is_certain and key == _new_key(context, call):
        context.notes[_doubt_note(call)] = None
    elif not isinstance(ended.error, NotStartedError):  # A repeat that never started settles nothing about the first.
        context.notes[_doubt_note(call)] = {"key": key, "settled_in": turn["id"] if ended.is_certain else None}
    if ended.error is None:
        last_run = {"key": key, "call": call["key"], "turn": turn["id"], "number": turn.get("number")}
        context.notes[_last_run_note(context, call)] = last_run


def pause(context: Context, call: Call) -> None:
    """An action that stopped in its own `interrupt` has a start and no result. This note tells it from a crash."""
    context.notes[_pause_note(call)] = True


async def withdraw(context: Context, call: Call) -> None:
    """The action found that it was no longer what had been approved, and did nothing."""
    context.notes[_pause_note(call)] = _WITHDRAWN
    if call["idempotency_key"] == _new_key(context, call):
        context.notes[_doubt_note(call)] = None
    await context.flush()


def _is_repeatable(context: Context, call: Call) -> bool:
    return bool((action := declaration(context, call)) and action.repeatable)


def _is_replay(context: Context, last_run: dict[str, Any]) -> bool:
    """It ran in a turn that is not before this one, so the thread has gone back to an earlier checkpoint."""
    then, now = last_run["number"], context.turn.get("number")
    return bool(then and now and then >= now and last_run["turn"] != context.turn["id"])


async def _key_in_doubt(context: Context, call: Call) -> str | None:
    """The key of an identical call whose outcome is unknown, or was until earlier in this turn."""
    doubt = await _note(context, _doubt_note(call))
    return doubt["key"] if doubt and doubt["settled_in"] in (None, context.turn["id"]) else None


async def _note(context: Context, name: str) -> Any:
    return await context.use_store(context.records.note, context.thread, name)


async def _has_event(context: Context, key: str) -> bool:
    return await context.use_store(context.records.event, context.thread, key) is not None


def _new_key(context: Context, call: Call) -> str:
    return digest(context.thread, call["key"])


def _pause_note(call: Call) -> str:
    return digest("paused", call["key"])


def _doubt_note(call: Call) -> str:
    return f"doubt {digest(call['name'], call['arguments'])}"


def _last_run_note(context: Context, call: Call) -> str:
    return f"ran {identity(context, call)}"


def _start_key(call: Call) -> str:
    return digest("action", call["key"])
