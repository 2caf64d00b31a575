"""Keep a message that a provider's content filter rejected from failing every later request.

The message stays in the history. Its key is kept in `progress["filtered"]`, and a model is sent a note in its place.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from retinue.nodes.chat.errors import FilteredReplyError, FilteredRequestError
from retinue.nodes.chat.replies import Reply
from retinue.nodes.state import Progress
from retinue.nodes.text.plain_json import digest

WITHHELD = "(Withheld: the provider's content filter rejected this part of the conversation.)"
_LASTING = ("rejected", "flagged")

Send = Callable[[Sequence[AnyMessage]], Awaitable[Reply]]


async def send_screened(
    send: Send, messages: Sequence[AnyMessage], progress: Progress, note: Callable[[str], None], *, is_repair: bool
) -> Reply:
    """Send the messages, less those that are known to be rejected. On a rejection, find out which to add to those.

    A provider does not say which message it was. In mid-turn it is the last round, as all before it has passed. At a
    turn's start it may also be the last turn, whose end no model has read, or an older one if the model has changed.
    """
    known = progress.get("filtered", [])

    async def attempt(keys: list[str]) -> Reply:
        try:
            return await send(withheld(messages, keys))
        except (FilteredRequestError, FilteredReplyError) as error:
            note(str(error))
            return Reply(AIMessage(""), {}, "rejected" if isinstance(error, FilteredRequestError) else "refused")

    reply = await attempt(known)
    if reply.ending not in _LASTING or is_repair:  # What is new in a repair is the draft, which is not kept.
        return reply
    mid_turn = isinstance(messages[-1], ToolMessage)
    start = _last(AIMessage if mid_turn else HumanMessage, messages)
    earlier, newest = messages[:start], messages[start:]
    last_turn = earlier[_last(HumanMessage, earlier) :]
    # A model's own refusal stands, unless leaving out the turn that it refused before has not helped.
    in_doubt = reply.ending == "rejected" or any(_key(message) in known for message in last_turn)
    suspects = [last_turn, earlier] if in_doubt and not mid_turn else []
    tried = known
    for suspect in suspects:
        if set(keys := _with_keys(known, suspect)) != set(tried):
            reply, tried = await attempt(keys), keys
            if reply.ending not in _LASTING:
                note("Earlier messages were withheld from the model, since its provider rejects them.")
                progress["filtered"] = keys
                return reply
    progress["filtered"] = _with_keys(known, newest)
    return reply


def withheld(messages: Sequence[AnyMessage], keys: Collection[str]) -> Sequence[AnyMessage]:
    return [_note_for(message) if _key(message) in keys else message for message in messages] if keys else messages


def still_filtered(progress: Progress | None, messages: Sequence[AnyMessage]) -> list[str]:
    """The keys that the next turn needs: those whose messages are still in its window."""
    keys = progress.get("filtered") if progress else None
    return [key for key in map(_key, messages) if key in keys] if keys else []


def _note_for(message: AnyMessage) -> AnyMessage:
    """Calls keep their names and results their status, so the model still knows what was done."""
    if isinstance(message, AIMessage):
        calls = [call | {"args": {}} for call in message.tool_calls]
        return AIMessage(WITHHELD, id=message.id, tool_calls=calls)
    status = f" Its status was: {message.status}." if isinstance(message, ToolMessage) else ""
    return message.model_copy(update={"content": WITHHELD + status})


def _with_keys(keys: list[str], messages: Sequence[AnyMessage]) -> list[str]:
    return list(dict.fromkeys([*keys, *(_key(each) for each in messages if not isinstance(each, SystemMessage))]))


def _key(message: AnyMessage) -> str:
    """With the text, so that a message which the user edits is sent again."""
    return digest(message.id, str(message.text))


def _last(kind: type, messages: Sequence[AnyMessage]) -> int:
    return next((index for index in reversed(range(len(messages))) if isinstance(messages[index], kind)), 0)
