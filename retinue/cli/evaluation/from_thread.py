"""Turn a stored thread into a case that expects what happened in it."""

from collections.abc import Sequence
from typing import Any

from retinue.cli.evaluation.observed import Observer
from retinue.cli.evaluation.scoring import is_proposal
from retinue.nodes.runtime.records import Event, Records
from retinue.nodes.spec.errors import InputError

_DECISIONS = ("approve", "reject", "edit")


def case_of(records: Records, thread: str) -> dict[str, Any]:
    """Replies are left out, since their wording and dates change from run to run."""
    observer, turns = Observer(), []
    for events in _split_turns(records.events(thread)):
        decisions = {_decision(event) for event in events} - {None}
        if "edit" in decisions or len(decisions) > 1:
            raise InputError(
                f"Thread {thread} has an edit or a mixed decision. A case approves or rejects all at once."
            )
        calls = observer.read(events).calls
        turn = {
            **({"decide": decisions.pop()} if decisions else {"say": events[0].message}),
            "calls": list(dict.fromkeys(call.tool for call in calls if call.called)),
            "proposes": [{"tool": call.tool, "arguments": call.arguments} for call in calls if is_proposal(call)],
        }
        turns.append({key: value for key, value in turn.items() if value})
    if not turns:
        raise InputError(f"Thread {thread} has no message from a user, so it makes no case.")
    return {"name": thread, "user_id": records.owner(thread), "turns": turns}


def _split_turns(events: Sequence[Event]) -> list[list[Event]]:
    """A turn begins with a message, or with the first of the decisions that were given together."""
    turns: list[list[Event]] = []
    for event in events:
        if event.type == "user" or (turns and _decision(event) and not _joins(turns[-1], event)):
            turns.append([])
        if turns:
            turns[-1].append(event)
    return turns


def _joins(turn: list[Event], decision: Event) -> bool:
    """Whether the turn is a decision too, and what `decision` settles was waiting before it."""
    return turn[0].type != "user" and not any(
        event.type == decision.type and _subject(event) == _subject(decision) for event in turn
    )


def _subject(event: Event) -> str:
    return str(event.data.get("review", event.call))


def _decision(event: Event) -> str | None:
    decision = event.data.get("decision") if event.type in ("approval", "review") else None
    return decision if decision in _DECISIONS else None
