"""Tie a decision to the approval that it was made for, and record one that finds its approval gone."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from langgraph.types import Command, StateSnapshot

from retinue.nodes.runtime.records import Event, Records
from retinue.nodes.spec.errors import InputError

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")
_DECISION_TYPES = ("approve", "edit", "reject")


class BoundDecision(NamedTuple):
    command: Command[Any] | None
    """`None` if nothing is left of it."""
    late: list[Any]
    """The answers that nothing waits for any more."""


def bind_decision(command: Command[Any], on_arrival: StateSnapshot, now: StateSnapshot) -> BoundDecision:
    """A decision is for the approval that waited when it arrived.

    LangGraph stores a bare value with the step and hands it to the next `interrupt` in that step, which after a crash
    or a double click would be an approval that nobody has seen.
    """
    waiting = [interrupt.id for interrupt in now.interrupts]
    if _names_interrupts(command.resume):
        answers: dict[str, Any] = dict(command.resume or {})
        resume = {key: answer for key, answer in answers.items() if key in waiting}
        late = [answer for key, answer in answers.items() if key not in waiting]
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
        late = [] if resume else [command.resume]
    has_effect = resume or command.update or command.goto
    return BoundDecision(replace(command, resume=resume or None) if has_effect else None, late)


def late_events(late: list[Any], records: Records, thread: str, agent: str, turn: str) -> list[Event]:
    """None on a thread that never asked for approval: there, the answer was for a tool's own `interrupt`."""
    if not records.events(thread, types=("approval",)):
        return []
    return [
        Event(
            "approval",
            agent,
            f"too late, so not applied: {', '.join(sent) or 'a decision'}",
            turn,
            data={"decision": "late", "sent": sent},
            key=uuid.uuid4().hex,
        )
        for sent in map(_types_in, late)
    ]


def _types_in(answer: Any) -> list[str]:
    """The types alone, since no guard has read the words that came with them."""
    decisions = answer.get("decisions") if isinstance(answer, Mapping) else answer
    listed = decisions if isinstance(decisions, list) else [decisions]
    types = [each.get("type") if isinstance(each, Mapping) else each for each in listed]
    return [each for each in types if isinstance(each, str) and each in _DECISION_TYPES]


def _names_interrupts(resume: Any) -> bool:
    return isinstance(resume, dict) and bool(resume) and all(_INTERRUPT_ID.fullmatch(str(key)) for key in resume)
