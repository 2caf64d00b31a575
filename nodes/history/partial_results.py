"""What an agent's calls have returned in this turn, for an answer that code must give when the model cannot."""

from collections.abc import Collection, Sequence
from typing import Any

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.nodes.history.window import split_turns
from retinue.nodes.spec.result import UNKNOWN, read_result
from retinue.nodes.text.plain_json import loads_or_none


def learned(messages: Sequence[AnyMessage], names: Collection[str] | None = None) -> dict[str, Any] | None:
    """The distinct successful returns, as a failed result's `data`. With `names`, only those of these tools."""
    returns = dict.fromkeys(
        (message.name, str(message.text))
        for message in _returns(messages)
        if message.status == "success" and (names is None or message.name in names)
    )
    listed = [{"tool": name, "result": loads_or_none(text) or text} for name, text in returns]
    return {"learned": listed} if listed else None


def answers(messages: Sequence[AnyMessage]) -> list[str]:
    """The words of each `Result` that came back, and the warnings about actions whose outcome is unknown."""
    results = [(message, read_result(message.text)) for message in _returns(messages)]
    told = [r.message for m, r in results if r and r.message and (m.status == "success" or r.data == UNKNOWN)]
    return list(dict.fromkeys(told))


def doubts(messages: Sequence[AnyMessage]) -> list[str]:
    """The messages of unknown outcomes, unless the same sub-agent has succeeded in a later round."""
    standing: list[tuple[str | None, str]] = []
    this_round: list[tuple[str | None, str]] = []
    for message in split_turns(messages)[-1]:
        if not isinstance(message, ToolMessage):
            standing, this_round = standing + this_round, []
        elif result := read_result(message.text):
            if message.status == "error" and result.data == UNKNOWN:
                this_round.append((message.name, result.message))
            elif result.status == "success":
                standing = [(name, doubt) for name, doubt in standing if name != message.name]
    return list(dict.fromkeys(doubt for _, doubt in standing + this_round))


def _returns(messages: Sequence[AnyMessage]) -> list[ToolMessage]:
    return [message for message in split_turns(messages)[-1] if isinstance(message, ToolMessage)]
