"""Undo what LangChain gets wrong when it sums a stream's chunks into one message."""

from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import invalid_tool_call

from retinue.nodes.text.plain_json import loads_or_none

# Keys of `additional_kwargs`, under which a chunk may carry its pieces as they really came.
ARGUMENTS = "streamed_arguments"
DETAILS = "streamed_reasoning_details"
NEXT_CALL = "\x1e"
"""Separates calls under one key of `ARGUMENTS`, since some providers give every call the same index."""
BROKEN = "{"
_AS_WRITTEN = {"tool_use": "partial_json", "function_call": "arguments"}


def as_it_was_sent(message: AIMessage) -> AIMessage:
    """LangChain completes a streamed call's broken JSON, so that `{"amount": 12` would run as 12, not 120."""
    kept, update = dict(message.additional_kwargs), dict[str, Any]()
    if pieces := kept.pop(DETAILS, None):
        kept["reasoning_details"] = _joined([piece for (piece,) in pieces])
    arguments = [each for joined in kept.pop(ARGUMENTS, {}).values() for each in joined.split(NEXT_CALL)]
    if any(loads_or_none(each.strip() or "{}") is None for each in arguments or _written_arguments(message)):
        guessed = [invalid_tool_call(name=call["name"], args=BROKEN, id=call["id"]) for call in message.tool_calls]
        update = {"tool_calls": [], "invalid_tool_calls": [*guessed, *message.invalid_tool_calls]}
    if update or kept.keys() != message.additional_kwargs.keys():
        return message.model_copy(update=update | {"additional_kwargs": kept})
    return message


def _written_arguments(message: AIMessage) -> list[str]:
    if isinstance(message, AIMessageChunk):
        return [chunk["args"] or "" for chunk in message.tool_call_chunks]
    blocks = (
        [block for block in message.content if isinstance(block, dict)] if isinstance(message.content, list) else []
    )
    written = (block.get(_AS_WRITTEN.get(block.get("type", ""), "")) for block in blocks)
    return [each for each in written if isinstance(each, str)]


def _joined(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Only a detail's text comes in pieces. Each piece repeats its other fields, which LangChain would join too."""
    details: list[dict[str, Any]] = []
    for piece in pieces:
        last = details[-1] if details else None
        if last is None or "data" in piece or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            details.append(dict(piece))
            continue
        for key, value in piece.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value
    return details
