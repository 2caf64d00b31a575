"""The images and files of a turn, for the sub-agents that declare `attachments=True`."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

Block = dict[str, Any]


def attachments_in(messages: Sequence[BaseMessage]) -> list[Block]:
    """In the form that the client sent, which the supervisor's model is given too."""
    blocks = [block for message in messages if isinstance(message.content, list) for block in message.content]
    return [block for block in blocks if isinstance(block, dict) and block.get("type") != "text"]


def with_attachments(request: HumanMessage, attachments: Sequence[Block]) -> HumanMessage:
    return HumanMessage([{"type": "text", "text": str(request.text)}, *attachments]) if attachments else request
