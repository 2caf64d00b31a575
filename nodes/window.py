"""Keep a history within a bound, in whole turns."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from retinue.nodes.language import estimate_tokens
from retinue.nodes.plain_json import dumps
from retinue.nodes.result import read_result

TOKENS_PER_MESSAGE = 4


def tokens_in(messages: Sequence[AnyMessage]) -> int:
    calls = [call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls]
    written = [*(message.text for message in messages), *(call["name"] + dumps(call["args"]) for call in calls)]
    return estimate_tokens("".join(written)) + TOKENS_PER_MESSAGE * len(written)


def split_turns(messages: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    turns: list[list[AnyMessage]] = []
    for message in messages:
        if not turns or (isinstance(message, HumanMessage) and not isinstance(turns[-1][-1], HumanMessage)):
            turns.append([])
        turns[-1].append(message)
    return turns


def window(messages: list[AnyMessage], limit: int | None, *, turns_kept: int = 2) -> list[AnyMessage]:
    """Past the limit, drop the oldest turns until half of it is left.

    The start of the request then stays the same for many turns, so a provider's prompt cache keeps hitting. System
    messages, the last turns and a turn with an open question always stay.
    """
    if limit is None or (size := tokens_in(messages)) <= limit:
        return messages
    turns = split_turns(messages)
    asking = _open_questions(turns)
    kept: list[AnyMessage] = []
    for index, turn in enumerate(turns):
        if size <= limit // 2 or index >= len(turns) - turns_kept or index in asking:
            kept += turn
        else:
            size -= tokens_in(turn)
            kept += [message for message in turn if isinstance(message, SystemMessage)]
    return kept


def _open_questions(turns: list[list[AnyMessage]]) -> set[int]:
    last_results = {
        message.name: (index, message)
        for index, turn in enumerate(turns)
        for message in turn
        if isinstance(message, ToolMessage)
    }
    return {
        index
        for index, message in last_results.values()
        if (result := read_result(message.text)) and result.status == "needs_more_input"
    }
