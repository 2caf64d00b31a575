"""The record that keeps an action from happening twice.

Before an action runs, the transcript gets an `action` event and the thread a note of doubt, named after the tool and
its arguments. A result that is certain removes the note. So a start with no result shows a crash, and a note that
is still there tells a later, identical call that this one may have taken effect.
"""

from retinue.nodes import phrases
from retinue.nodes.calls import fault, recorded_outcome, result_key
from retinue.nodes.guards import cache
from retinue.nodes.language import Language
from retinue.nodes.plain_json import digest
from retinue.nodes.state import Call, Outcome
from retinue.nodes.step import Step

UNKNOWN = {"outcome": "unknown"}


def new_key(step: Step, call: Call) -> str:
    return digest(step.thread, call["key"])


def unknown_outcome(name: str, language: Language) -> Outcome:
    return fault(phrases.OUTCOME_UNKNOWN.say(language, name=name), UNKNOWN, halt=True)


async def key_in_doubt(step: Step, call: Call) -> str | None:
    """The key of an identical call whose outcome is unknown, or was until earlier in this turn."""
    doubt = await step.stored(step.records.note, step.thread, _doubt(call))
    return doubt["key"] if doubt and doubt["settled_in"] in (None, step.turn["id"]) else None


async def earlier_outcome(step: Step, call: Call, *, keyed: bool) -> Outcome | None:
    """How this very call ended before a crash. `None` means that it is safe to run."""
    if not await step.stored(step.records.event, step.thread, _start_key(call)):
        return None
    if finished := await step.stored(step.records.event, step.thread, result_key(call["key"])):
        return recorded_outcome(finished)
    return None if keyed else unknown_outcome(call["name"], step.turn["language"])


async def begin(step: Step, call: Call) -> None:
    key = call["idempotency_key"]
    step.record("action", f"{call['name']} starts", key=_start_key(call), call=call["key"], data={"tool": call["name"]})
    step.notes[_doubt(call)] = {"key": key, "settled_in": None}
    await step.flush()
    await empty_cache(step)


def end(step: Step, call: Call, *, certain: bool) -> None:
    key = call["idempotency_key"]
    if certain and key == new_key(step, call):
        step.notes[_doubt(call)] = None
    else:
        step.notes[_doubt(call)] = {"key": key, "settled_in": step.turn["id"] if certain else None}


async def empty_cache(step: Step) -> None:
    await step.stored(cache.empty, step.records, step.caller)


def _doubt(call: Call) -> str:
    return f"doubt {digest(call['name'], call['arguments'])}"


def _start_key(call: Call) -> str:
    return digest("action", call["key"])
