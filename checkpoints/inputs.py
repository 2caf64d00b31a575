"""Adjust a run's input to the thread, so that no message is lost."""

import uuid
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, RemoveMessage, convert_to_messages
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.constants import START

from retinue.nodes.spec.errors import InputError, one_line


def messages_in(input: Any) -> list[BaseMessage]:
    given = input.get("messages", []) if isinstance(input, Mapping) else []
    try:
        return convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, TypeError, KeyError, NotImplementedError) as error:
        raise InputError(
            f'The messages cannot be read: {one_line(error, 120)} Pass [{{"role": "user", "content": "…"}}].'
        ) from error


def unprocessed_messages(latest: CheckpointTuple) -> list[BaseMessage]:
    """Those of a run that crashed after it had stored its input. LangGraph would overwrite them with the new input."""
    stored = messages_in(latest.checkpoint["channel_values"].get(START))
    return [message for message in stored if not isinstance(message, RemoveMessage)]


def with_unused_last_id(messages: list[BaseMessage], latest: CheckpointTuple) -> list[BaseMessage]:
    """Change the last message's id if an earlier one has it. The new words would replace that one and get no answer.

    The id of the thread's very last message is kept: that is a client resending what was never answered.
    """
    held: list[AnyMessage] = latest.checkpoint["channel_values"].get("messages", [])
    if any(isinstance(message, RemoveMessage) for message in messages) or not messages:
        return messages
    *before, last = messages
    if isinstance(last, HumanMessage) and any(last.id == message.id for message in held[:-1]):
        return [*before, last.model_copy(update={"id": str(uuid.uuid4())})]
    return messages


def copied(messages: list[BaseMessage]) -> list[BaseMessage]:
    """LangGraph would write an id into the caller's own object, which on its next use would look like a resend."""
    return [message if message.id else message.model_copy() for message in messages]
