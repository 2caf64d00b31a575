"""Recognise a message that a client sends again under its id, so that its turn never runs twice.

Each id that a client gives has a note on the thread, about its latest use. The note outlasts the window.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from langchain_core.messages import LC_AUTO_PREFIX, AIMessage, AnyMessage, HumanMessage, RemoveMessage
from langgraph.constants import START
from typing_extensions import TypedDict

from retinue.checkpoints.inputs import messages_in
from retinue.nodes.history.heard import unheard
from retinue.nodes.history.turn_start import user_event_key
from retinue.nodes.runtime.records import Records
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest


class MessageNote(TypedDict):
    content: str
    """A digest of what was sent."""
    stored_id: str | None
    """The message's id in the window. It differs from the client's where an earlier message has that."""
    event: str
    """The key of its `user` event."""


class Resend(NamedTuple):
    output: dict[str, Any] | None
    """What its turn returned, ending with the reply. `None` if the turn has yet to finish."""


def identified_message(input: Any) -> HumanMessage | None:
    """The user's message that ends the input, if the client gave it an id. LangChain makes one up for any other."""
    last = next(reversed(messages_in(input)), None)
    return last if isinstance(last, HumanMessage) and last.id and not last.id.startswith(LC_AUTO_PREFIX) else None


def message_notes(sent: Any, stored: Any, state: Mapping[str, Any]) -> dict[str, MessageNote]:
    """`sent` is the input as the client gave it, and `stored` as LangGraph gets it."""
    if not (message := identified_message(sent)):
        return {}
    kept = messages_in(stored)[-1]
    note = MessageNote(content=_content(sent), stored_id=kept.id, event=user_event_key(kept, state.get("turn")))
    return {_note_name(message): note}


def find_resend(input: Any, state: Mapping[str, Any], records: Records, thread: str) -> Resend | None:
    """`None` for a new message. So is one that has a note, but was lost in a crash before it was stored."""
    if not (message := identified_message(input)):
        return None
    note: MessageNote | None = records.note(thread, _note_name(message))
    if note is None:
        return _in_window(message.id, state) if _was_heard(input, state) else None
    if note["content"] != _content(input):
        return None
    return _in_window(note["stored_id"], state) or _in_transcript(note, state, records, thread)


def was_sent(message: HumanMessage, records: Records, thread: str) -> bool:
    """Whether the thread has been given this id with these words."""
    note: MessageNote | None = records.note(thread, _note_name(message))
    return note is not None and note["content"] == _content({"messages": [message]})


def _was_heard(input: Any, state: Mapping[str, Any]) -> bool:
    """For an id with no note: one that LangGraph gave, or whose note ended with a process that kept it in memory."""
    held: list[AnyMessage] = state.get("messages", [])
    waiting = {message.id for message in unheard(held, state.get("turn"))}
    sent_id = messages_in(input)[-1].id
    heard = [message for message in held if message.id == sent_id and message.id not in waiting]
    return bool(heard) and _content({"messages": heard}) == _content(input)


def _in_window(message_id: str | None, state: Mapping[str, Any]) -> Resend | None:
    messages = [*state.get("messages", []), *messages_in(state.get(START))]
    ids = [message.id for message in messages]
    if message_id not in ids:
        return None
    for index in range(ids.index(message_id), len(state.get("messages", []))):
        if isinstance(reply := messages[index], AIMessage) and not reply.tool_calls:
            # The state holds a typed answer for its last turn only.
            typed = ("result", "structured_response") if reply is state["messages"][-1] else ()
            result = {key: state[key] for key in typed if key in state}
            return Resend({"messages": messages[: index + 1], **result})
    return Resend(None)


def _in_transcript(note: MessageNote, state: Mapping[str, Any], records: Records, thread: str) -> Resend | None:
    if not (said := records.event(thread, note["event"])):
        return None
    language: Language = state["turn"]["language"] if state.get("turn") else "en"
    replies = records.events(thread, said.turn, ("reply",))
    reply = replies[-1].message if replies else phrases.INTERRUPTED.say(language)
    words = phrases.MESSAGE_WITHHELD.say(language) if said.data.get("withheld") else said.message
    return Resend({"messages": [HumanMessage(words, id=note["stored_id"]), AIMessage(reply, id=digest(said.key))]})


def _note_name(message: HumanMessage) -> str:
    return f"message {digest(message.id)}"


def _content(input: Mapping[str, Any]) -> str:
    """History before the message is left out, as it may have grown. A removal or a pipeline's `input` counts."""
    messages = messages_in(input)
    removed = [message.id for message in messages if isinstance(message, RemoveMessage)]
    return digest(messages[-1].content, removed, input.get("input"))
