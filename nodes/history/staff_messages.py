"""The outcome of a review that was decided while the thread was in mid-turn. It joins the thread at the next turn."""

from langchain_core.messages import AIMessage, AnyMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext

_NOTE = "untold reviews"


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
