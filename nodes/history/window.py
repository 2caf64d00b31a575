"""Keep a history within a bound, in whole turns."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from retinue.nodes.guards.truncation import shrink_value
from retinue.nodes.history.tokens import tokens_in
from retinue.nodes.spec.result import read_result

RESULT_CHARS_AFTER_OVERFLOW = 1_000


def split_turns(messages: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    """Each user message starts a turn, even one that got no reply, so that it can be dropped on its own."""
    turns: list[list[AnyMessage]] = []
    for message in messages:
        if not turns or isinstance(message, HumanMessage):
            turns.append([])
        turns[-1].append(message)
    return turns


def window(messages: list[AnyMessage], limit: int | None, *, turns_kept: int = 2) -> list[AnyMessage]:
    """Past the limit, drop the oldest turns until half of it is left.

    The start of the request then stays the same for many turns, so a provider's prompt cache keeps hitting. The last
    turns, a turn with an open question and the standing system messages always stay.
    """
    if limit is None or (size := tokens_in(messages)) <= limit:
        return messages
    turns = split_turns(messages)
    asking = _open_questions(turns)
    standing = _standing(messages, limit // 4)
    kept: list[AnyMessage] = []
    for index, turn in enumerate(turns):
        if size <= limit // 2 or index >= len(turns) - turns_kept or index in asking:
            kept += turn
        else:
            left = [message for message in turn if id(message) in standing]
            size -= tokens_in(turn) - tokens_in(left)
            kept += left
    return kept


def this_turn_shortened(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """What is sent after a request was too long: the system messages, and this turn with its results cut."""
    *earlier, current = split_turns(messages)
    standing = [message for turn in earlier for message in turn if isinstance(message, SystemMessage)]
    return [
        message.model_copy(update={"content": shrink_value(message.text, RESULT_CHARS_AFTER_OVERFLOW)})
        if isinstance(message, ToolMessage)
        else message
        for message in [*standing, *current]
    ]


def _standing(messages: list[AnyMessage], room: int) -> set[int]:
    """The system message that opens the thread, and the latest others that fit: a client may send one every turn."""
    opening = [message for message in messages[:1] if isinstance(message, SystemMessage)]
    texts = {str(message.text) for message in opening}
    standing = set(map(id, opening))
    for message in reversed(messages):
        if isinstance(message, SystemMessage) and message.text not in texts and (size := tokens_in([message])) <= room:
            texts.add(str(message.text))
            standing.add(id(message))
            room -= size
    return standing


def _open_questions(turns: list[list[AnyMessage]]) -> set[int]:
    """The turns in which a sub-agent asked a question, and has not been called since."""
    asked_in: dict[str | None, int] = {}
    for index, turn in enumerate(turns):
        for message in turn:
            if isinstance(message, AIMessage):
                for call in message.tool_calls:
                    asked_in.pop(call["name"], None)
            elif isinstance(message, ToolMessage):
                result = read_result(message.text)
                if result and result.status == "needs_more_input":
                    asked_in[message.name] = index
    return set(asked_in.values())
