"""LangChain completes a streamed call's broken JSON, so that `{"amount": 12` would run as 12 in place of 120."""

import json
from collections.abc import Mapping

from langchain_core.messages import AIMessage
from langchain_core.messages.tool import invalid_tool_call

_ENDINGS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")


def without_unfinished_calls(message: AIMessage, arguments: Mapping[object, str]) -> AIMessage:
    """`arguments` are as they came, by each call's index. If one is unfinished, none of the message's calls runs."""
    has_ended = any(message.response_metadata.get(name) for name in _ENDINGS)
    if not message.tool_calls or all(_is_whole(text) if text.strip() else has_ended for text in arguments.values()):
        return message
    broken = [invalid_tool_call(name=call["name"], args="{", id=call["id"]) for call in message.tool_calls]
    return message.model_copy(update={"tool_calls": [], "invalid_tool_calls": [*broken, *message.invalid_tool_calls]})


def _is_whole(text: str) -> bool:
    """Some providers give every call the same index, so the text may hold several values."""
    try:
        while text := text.strip():
            text = text[json.JSONDecoder(strict=False).raw_decode(text)[1] :]
    except (ValueError, RecursionError):
        return False
    return True
