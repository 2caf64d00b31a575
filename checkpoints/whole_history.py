"""Reduce the input of a client that sends its whole history with every message to what the thread lacks.

`add_messages` would put each message that has left the window, and each copy of a reply, after the latest turn.
"""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage, SystemMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from retinue.nodes.chat.replies import with_text
from retinue.nodes.history.heard import fingerprint


def news_in(given: list[BaseMessage], state: Mapping[str, Any]) -> list[BaseMessage]:
    """The new messages, the edits and the removals."""
    turn, ids = state.get("turn"), {message.id for message in given}
    if not turn or ids <= {None} or REMOVE_ALL_MESSAGES in ids:
        return given
    held: dict[str | None, BaseMessage] = {message.id: message for message in state["messages"]}
    *before, last = given
    new_from = _first_new(before, held) if isinstance(last, HumanMessage) else 0
    news: list[BaseMessage] = []
    for index, message in enumerate(given):
        if isinstance(message, RemoveMessage):
            news += [message] if message.id in held or not turn["window_moved"] else []
        elif message.id in held and message is not last:
            news += _edit(held[message.id], message, state.get("heard", {}))
        elif index >= new_from or (index == 0 and isinstance(message, SystemMessage)):
            news.append(message)
    return news


def _first_new(given: list[BaseMessage], held: dict[str | None, BaseMessage]) -> int:
    """All up to the last message that the thread holds is history. So is a client's own copy of the answer to that."""
    shared = [
        index
        for index, message in enumerate(given)
        if message.id in held and not isinstance(message, RemoveMessage | SystemMessage)
    ]
    if not shared:
        return 0
    start, order = shared[-1] + 1, list(held)
    removed = {message.id for message in given if isinstance(message, RemoveMessage)}
    later = order[order.index(given[start - 1].id) + 1 :]
    if any(isinstance(held[each], AIMessage) and each not in removed for each in later):
        while start < len(given) and not isinstance(given[start], HumanMessage | SystemMessage):
            start += 1
    return start


def _edit(held: BaseMessage, given: BaseMessage, heard: Mapping[str, str]) -> list[BaseMessage]:
    """A client's copy may lack what a guard did, or a model's calls and reasoning. That is no edit."""
    if isinstance(held, AIMessage) and isinstance(given, AIMessage) and given.tool_calls in ([], held.tool_calls):
        return [] if given.text == held.text else [with_text(held, str(given.text))]
    is_copy = given.content == held.content or heard.get(fingerprint(held)) == fingerprint(given)
    return [] if is_copy and given.type == held.type else [given]
