"""Estimate what messages cost in a request: their words and calls, and the reasoning that is sent back with them."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

from retinue.nodes.text.language import estimate_tokens
from retinue.nodes.text.plain_json import dumps

TOKENS_PER_MESSAGE = 4
TOKENS_PER_ATTACHMENT = 1_000
"""Providers charge for an image by its pixels, so the length of its bytes says nothing."""

_ATTACHMENTS = {"image", "image_url", "input_image", "audio", "input_audio", "video", "file", "input_file", "media"}
# The message's `tool_calls` hold these a second time.
_CALLS = {"tool_use", "tool_call", "tool_calls", "function_call"}


def tokens_in(messages: Sequence[AnyMessage]) -> int:
    written: list[str] = []
    fixed = TOKENS_PER_MESSAGE * len(messages)
    for message in messages:
        if isinstance(message.content, str):
            written.append(message.content)
        else:
            for block in message.content:
                kind = block.get("type") if isinstance(block, dict) else None
                if kind in _ATTACHMENTS or (kind == "document" and "base64" in _strings(block)):
                    fixed += TOKENS_PER_ATTACHMENT
                elif kind not in _CALLS:
                    written += _strings(block)
        if isinstance(message, AIMessage):
            fixed += TOKENS_PER_MESSAGE * len(message.tool_calls)
            written += [call["name"] + dumps(call["args"]) for call in message.tool_calls]
            if message.additional_kwargs:  # Each provider has its own name here for reasoning and its signature.
                written += _strings(message.additional_kwargs)
    return estimate_tokens("".join(written)) + fixed


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name not in _CALLS and (name, each) != ("type", "text"):
                yield from _strings(each)
