"""Staff's part in a thread: who has taken it over, and messages that came while it was in mid-turn.

Such a message joins the thread at the next turn.
"""

from functools import partial

from langchain_core.messages import AIMessage, AnyMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext

_NOTE = "untold reviews"
HOLDER = "taken over by"
"""The thread's note of who has taken it over."""


async def holder_of(context: RunContext[Agent]) -> str | None:
    """Only staff write this note, so it is read without a commit of the run's own writes."""
    if not context.keeps_thread:
        return None
    holder: str | None = await context.runner.blocking(partial(context.records.note, context.thread, HOLDER))
    return holder


def staff_message(message_id: str, text: str) -> AIMessage:
    return AIMessage(text, id=message_id, response_metadata={"written_by": "retinue"})


async def keep_for_next_turn(context: RunContext[Agent], message: AIMessage) -> None:
    context.notes[_NOTE] = await _kept(context) | {message.id: message.text}


async def untold(context: RunContext[Agent], messages: list[AnyMessage]) -> list[AnyMessage]:
    """Each is kept until a checkpoint has it, so a crash in the turn that takes it in does not lose it."""
    if not context.agent.may_need_staff or not (kept := await _kept(context)):
        return []
    held = {message.id for message in messages}
    missing = {message_id: text for message_id, text in kept.items() if message_id not in held}
    context.notes[_NOTE] = missing or None
    return [staff_message(*each) for each in missing.items()]


async def _kept(context: RunContext[Agent]) -> dict[str, str]:
    return await context.use_store(context.records.note, context.thread, _NOTE) or {}
