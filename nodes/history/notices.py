"""What code tells the user about the turn's actions, whatever a model or a guard has made of the reply."""

from collections.abc import Iterator, Sequence

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.runtime.records import Event
from retinue.nodes.state import Progress
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language

_READ = ("call", "approval", "action", "result")


async def in_place_of_reply(context: RunContext[Agent], ruling: Ruling) -> str:
    """What the user reads where a guard stopped the reply. A bare refusal would invite them to repeat an action."""
    language = context.turn["language"]
    # The reason for a repair was written for the model.
    why = phrases.UNCONFIRMED.say(language) if ruling.repair_failed or not ruling.reason else ruling.reason
    await context.flush()
    started = await context.use_store(context.records.events, context.thread, context.turn["id"], ("action",))
    names = ", ".join(dict.fromkeys(event.data["tool"] for event in started))
    return f"{why}\n\n{phrases.ACTIONS_RAN.say(language, names=names)}" if names else why


async def with_notices(context: RunContext[Agent], reply: str, progress: Progress) -> str:
    """The reply, followed by what it does not yet say about the actions that did not succeed."""
    if not progress.get("has_acted"):
        return reply
    await context.flush()
    events = await context.use_store(context.records.events, context.thread, context.turn["id"], _READ)
    for name, notice in _notices(events, context.turn["language"]):
        if notice not in reply:
            ruling = await context.guards.on_answer(notice, "retinue", [], progress)
            bare = phrases.NOT_DONE.say(context.turn["language"], name=name)
            text = ruling.text if ruling.decision == "allow" else bare
            reply = reply if text in reply else f"{reply}\n\n{text}"
    return reply


def _notices(events: Sequence[Event], language: Language) -> Iterator[tuple[str, str]]:
    """Each with its tool's name. A failure goes unsaid where the model made it good."""
    asked = {event.call: event for event in events if event.type == "call"}
    results = {event.call: event for event in events if event.type == "result"}
    for place, event in enumerate(events):
        if event.call not in asked:
            continue
        call = asked[event.call]
        name = call.data["tool"]
        if event.type == "approval" and event.call not in results:  # Its sub-agent is gone.
            started = any(each.type == "action" and each.call == event.call for each in events)
            yield name, (phrases.OUTCOME_UNKNOWN if started else phrases.APPLICATION_CHANGED).say(language, name=name)
        elif event.type == "result" and "notice" in event.data:
            again = [each for each in events[place:] if each.type == "call" and each.data["tool"] == name]
            same = [results[each.call] for each in again if each.message == call.message and each.call in results]
            if not (again if event.data.get("repairable") else any(e.data["status"] == "success" for e in same)):
                yield name, event.data["notice"]
