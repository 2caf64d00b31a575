"""The record that keeps an action from happening twice.

Before an action runs, the transcript gets an `action` event and the thread a note of doubt, named after the tool and
its arguments. A result that is certain removes the note. So a start with no result shows a crash, and a note that
is still there tells a later, identical call that this one may have taken effect.
"""

from retinue.nodes.calls import cache
from retinue.nodes.calls.outcomes import fault, recorded_outcome, result_key
from retinue.nodes.context import RunContext
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest

UNKNOWN = {"outcome": "unknown"}


def new_key(context: RunContext, call: Call) -> str:
    return digest(context.thread, call["key"])


def unknown_outcome(name: str, language: Language) -> Outcome:
    return fault(phrases.OUTCOME_UNKNOWN.say(language, name=name), UNKNOWN, halt=True)


async def key_in_doubt(context: RunContext, call: Call) -> str | None:
    """The key of an identical call whose outcome is unknown, or was until earlier in this turn."""
    doubt = await context.stored(context.records.note, context.thread, _doubt(call))
    return doubt["key"] if doubt and doubt["settled_in"] in (None, context.turn["id"]) else None


async def earlier_outcome(context: RunContext, call: Call, *, keyed: bool) -> Outcome | None:
    """How this very call ended before a crash. `None` means that it is safe to run."""
    if not await context.stored(context.records.event, context.thread, _start_key(call)):
        return None
    if finished := await context.stored(context.records.event, context.thread, result_key(call["key"])):
        return recorded_outcome(finished)
    return None if keyed else unknown_outcome(call["name"], context.turn["language"])


async def begin(context: RunContext, call: Call) -> None:
    key = call["idempotency_key"]
    context.record(
        "action", f"{call['name']} starts", key=_start_key(call), call=call["key"], data={"tool": call["name"]}
    )
    context.notes[_doubt(call)] = {"key": key, "settled_in": None}
    await context.flush()
    await empty_cache(context)


def end(context: RunContext, call: Call, *, certain: bool) -> None:
    key = call["idempotency_key"]
    if certain and key == new_key(context, call):
        context.notes[_doubt(call)] = None
    else:
        context.notes[_doubt(call)] = {"key": key, "settled_in": context.turn["id"] if certain else None}


async def empty_cache(context: RunContext) -> None:
    await context.stored(cache.empty, context.records, context.caller)


def _doubt(call: Call) -> str:
    return f"doubt {digest(call['name'], call['arguments'])}"


def _start_key(call: Call) -> str:
    return digest("action", call["key"])
