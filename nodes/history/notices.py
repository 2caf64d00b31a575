"""What code tells the user about the turn's actions, whatever a model or a guard has made of the reply."""

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.text import phrases


async def in_place_of_reply(context: RunContext[Agent], ruling: Ruling) -> str:
    """What the user reads where a guard stopped the reply. A bare refusal would invite them to repeat an action."""
    language = context.turn["language"]
    # The reason for a repair was written for the model.
    why = phrases.UNCONFIRMED.say(language) if ruling.repair_failed or not ruling.reason else ruling.reason
    await context.flush()
    started = await context.use_store(context.records.events, context.thread, context.turn["id"], ("action",))
    names = ", ".join(dict.fromkeys(event.data["tool"] for event in started))
    return f"{why}\n\n{phrases.ACTIONS_RAN.say(language, names=names)}" if names else why
