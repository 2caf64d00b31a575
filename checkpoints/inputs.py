"""Adjust a run's input to the thread, so that no message is lost and no decision settles the wrong approval."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, RemoveMessage, convert_to_messages
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.constants import START
from langgraph.types import Command, StateSnapshot

from retinue.nodes.spec.errors import InputError, one_line

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")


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
    """Drop the last message's id if an earlier one has it. The new words would replace that one and get no answer.

    The id of the thread's very last message is kept: that is a client resending what was never answered.
    """
    held: list[AnyMessage] = latest.checkpoint["channel_values"].get("messages", [])
    if any(isinstance(message, RemoveMessage) for message in messages) or not messages:
        return messages
    *before, last = messages
    if isinstance(last, HumanMessage) and any(last.id == message.id for message in held[:-1]):
        return [*before, last.model_copy(update={"id": None})]
    return messages


def bind_decision(command: Command[Any], on_arrival: StateSnapshot, now: StateSnapshot) -> Command[Any] | None:
    """Tie a decision to the approval that waited when it arrived. Returns `None` if that one is settled.

    LangGraph stores a bare value with the step and hands it to the next `interrupt` in that step, which after a crash
    or a double click would be an approval that nobody has seen.
    """
    waiting = [interrupt.id for interrupt in now.interrupts]
    if _names_interrupts(command.resume):
        resume = {key: value for key, value in command.resume.items() if key in waiting}  # type: ignore[union-attr]
    else:
        # A stream shows an interrupt a moment before it is stored, so one from the same step counts as seen.
        same_step = not on_arrival.interrupts and on_arrival.config == now.config
        seen = waiting if same_step else [interrupt.id for interrupt in on_arrival.interrupts]
        if len(seen) > 1:
            raise InputError(
                f"{len(seen)} approvals are waiting, so say which each decision is for: "
                'Command(resume={interrupt.id: {"decisions": […]}, …}).'
            )
        resume = {key: command.resume for key in seen if key in waiting}
    return replace(command, resume=resume or None) if resume or command.update or command.goto else None


def _names_interrupts(resume: Any) -> bool:
    return isinstance(resume, dict) and bool(resume) and all(_INTERRUPT_ID.fullmatch(str(key)) for key in resume)
