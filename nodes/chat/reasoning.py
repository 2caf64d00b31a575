"""Which of a model's earlier reasoning may be sent back.

Reasoning is of use only to the model that wrote it, and another provider may reject it. Claude's thinking is also
bound to the system prompt, the tools and every message before it. So each reply is stamped with its author and with a
digest of its request, and its reasoning is sent back only where they still match.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from retinue.nodes.chat import streamed
from retinue.nodes.text.plain_json import dumps

AUTHOR = "author_model"
BOUND_TO = "thinking_bound_to"
_THINKING_BLOCKS = ("thinking", "redacted_thinking", "reasoning_content", "reasoning")


def stamped(reply: AIMessage, author: str, request: Sequence[BaseMessage], tools: Any) -> AIMessage:
    stamps = {AUTHOR: author}
    if _has_bound_thinking(reply):
        prefix = _Prefix(tools)
        prefix.add(request)
        stamps[BOUND_TO] = prefix.digest()
    return reply.model_copy(update={"response_metadata": reply.response_metadata | stamps})


def sendable(messages: Sequence[BaseMessage], author: str, tools: Any) -> list[BaseMessage]:
    """The messages for the model `author`, with the reasoning that is still valid."""
    own = with_own_reasoning(messages, author)
    if not any(map(_has_bound_thinking, own)):
        return own
    prefix = _Prefix(tools)
    for index, message in enumerate(own):
        if _has_bound_thinking(message) and message.response_metadata.get(BOUND_TO) != prefix.digest():
            own[index] = _without_thinking(message)
        prefix.add([own[index]])
    return own


def with_own_reasoning(messages: Sequence[BaseMessage], author: str) -> list[BaseMessage]:
    return [plain(each) if each.response_metadata.get(AUTHOR, author) != author else each for each in messages]


def plain(message: BaseMessage) -> BaseMessage:
    """A model's message as its words and its calls alone, which every provider accepts."""
    if not isinstance(message, AIMessage):
        return message
    return AIMessage(str(message.text), id=message.id, tool_calls=message.tool_calls)


def _has_bound_thinking(message: BaseMessage) -> bool:
    if isinstance(message.content, list):
        provider = message.response_metadata.get("model_provider") or ""
        return provider != "openai" and not provider.startswith("google") and any(map(is_thinking, message.content))
    details = message.additional_kwargs.get("reasoning_details") or message.additional_kwargs.get(streamed.DETAILS)
    return bool(details) and "anthropic-claude" in str(details)  # Claude behind OpenRouter.


def is_thinking(block: Any) -> bool:
    """LangChain's standard format wraps a block that it has no type for, such as redacted thinking."""
    if isinstance(block, dict) and block.get("type") == "non_standard":
        block = block.get("value")
    return isinstance(block, dict) and block.get("type") in _THINKING_BLOCKS


def _without_thinking(message: BaseMessage) -> BaseMessage:
    if isinstance(message.content, str):
        return plain(message)
    return message.model_copy(update={"content": [block for block in message.content if not is_thinking(block)]})


class _Prefix:
    def __init__(self, tools: Any) -> None:
        self._hash = hashlib.blake2b(dumps(tools).encode(), digest_size=12)

    def add(self, messages: Iterable[BaseMessage]) -> None:
        for message in messages:
            calls = [(call["id"], call["name"], call["args"]) for call in getattr(message, "tool_calls", ())]
            sent = [message.type, message.content, calls, getattr(message, "status", "")]
            self._hash.update(dumps([*sent, message.additional_kwargs.get("reasoning_details")]).encode())

    def digest(self) -> str:
        return self._hash.hexdigest()
