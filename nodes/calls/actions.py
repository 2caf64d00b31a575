"""The record that keeps an action from happening twice.

Before an action runs, the transcript gets an `action` event and the thread a note of doubt, named after the tool and
its arguments. A result that is certain removes the note. So a start with no result shows a crash, and a note that
is still there tells a later, identical call that this one may have taken effect.
"""

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import cache
from retinue.nodes.calls.outcomes import fault, recorded_outcome, result_key
from retinue.nodes.context import RunContext
from retinue.nodes.spec.result import UNKNOWN
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest


def new_key(context: RunContext[Agent], call: Call) -> str:
    return digest(context.thread, call["key"])


def unknown_outcome(name: str, language: Language) -> Outcome:
    return fault(phrases.OUTCOME_UNKNOWN.say(language, name=name), UNKNOWN, halt=True)


async def key_in_doubt(context: RunContext[Agent], call: Call) -> str | None:
    """The key of an identical call whose outcome is unknown, or was until earlier in this turn."""
    doubt = await context.use_store(context.records.note, context.thread, _doubt_note(call))
    return doubt["key"] if doubt and doubt["settled_in"] in (None, context.turn["id"]) else None


async def earlier_outcome(context: RunContext[Agent], call: Call, *, keyed: bool) -> Outcome | None:
    """How this very call ended before a crash. `None` means that it is safe to run."""
    if await context.use_store(context.records.note, context.thread, _pause_note(call)):
        context.notes[_pause_note(call)] = None
        return None
    if not await context.use_store(context.records.event, context.thread, _start_key(call)):
        return None
    if finished := await context.use_store(context.records.event, context.thread, result_key(call["key"])):
        return recorded_outcome(finished)
    return None if keyed else unknown_outcome(call["name"], context.turn["language"])


async def begin(context: RunContext[Agent], call: Call) -> None:
    key = call["idempotency_key"]
    context.record(
        "action", f"{call['name']} starts", key=_start_key(call), call=call["key"], data={"tool": call["name"]}
    )
    context.notes[_doubt_note(call)] = {"key": key, "settled_in": None}
    await context.flush()
    await cache.empty(context)


def end(context: RunContext[Agent], call: Call, *, certain: bool) -> None:
    key = call["idempotency_key"]
    if certain and key == new_key(context, call):
        context.notes[_doubt_note(call)] = None
    else:
        context.notes[_doubt_note(call)] = {"key": key, "settled_in": context.turn["id"] if certain else None}


def pause(context: RunContext[Agent], call: Call) -> None:
    """An action that stopped in its own `interrupt` has a start and no result. This note tells it from a crash."""
    context.notes[_pause_note(call)] = True


def _pause_note(call: Call) -> str:
    return digest("paused", call["key"])


def _doubt_note(call: Call) -> str:
    return f"doubt {digest(call['name'], call['arguments'])}"


def _start_key(call: Call) -> str:
    return digest("action", call["key"])
