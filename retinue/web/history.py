"""A thread as people read it: its messages, approvals and reviews, from the transcript."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from retinue.checkpoints.review_turn import has_failed
from retinue.checkpoints.takeover import taken_over_by
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.inert import inert
from retinue.nodes.calls.consent import summary_of
from retinue.nodes.runtime.records import Event, Records
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.choices import Choice, choices_in
from retinue.web.approvals import Approval, waiting_approvals

_SHOWN = ("user", "reply", "approval", "review", "staff")

Status = Literal["waiting", "approve", "edit", "reject", "failed", "lapsed", "taken", "given_back"]


class Entry(BaseModel):
    id: str
    role: Literal["user", "assistant", "staff", "approval", "review", "handover"]
    text: str
    time: float
    by: str | None = None
    status: Status | None = None
    """Of an approval, a review or a handover."""
    review_id: str | None = None
    choices: list[Choice] = []


class WaitingReview(BaseModel):
    id: str
    description: str


class Conversation(BaseModel):
    id: str
    user_id: str | None
    messages: list[Entry]
    """Oldest first."""
    has_earlier: bool
    approvals: list[Approval]
    reviews: list[WaitingReview]
    taken_over_by: str | None
    is_running: bool
    working_on: str | None
    """The sub-agent or tool that a running turn called last."""


def conversation_of(
    graph: ThreadGraph, thread: str, *, is_running: bool, for_staff: bool = False, last: int | None = None
) -> Conversation:
    """`last` bounds the events that are read. A guard's reasons for a review are for staff alone."""
    records = graph.records
    events = records.events(thread, types=_SHOWN, last=last)
    newest = next(iter(records.events(thread, last=1)), None)
    # While a decision is carried out, the checkpoint still shows its approval.
    approvals = [] if is_running else waiting_approvals(graph, thread)
    reviews = {
        event.data["review"]: review
        for event in events
        if event.type == "review" and (review := records.reviews.get(event.data["review"]))
    }
    calls = records.events(thread, newest.turn, ("call",)) if is_running and newest and newest.type != "reply" else []
    return Conversation(
        id=thread,
        user_id=records.holder(thread),
        messages=_entries(records, events, approvals, reviews, is_running=is_running, for_staff=for_staff),
        has_earlier=len(events) == last,
        approvals=approvals,
        reviews=[
            WaitingReview(id=each.id, description=_description(each, for_staff))
            for each in reviews.values()
            if each.is_waiting
        ],
        taken_over_by=taken_over_by(graph, thread),
        is_running=is_running,
        working_on=calls[-1].data["tool"] if calls else None,
    )


def _entries(
    records: Records,
    events: Sequence[Event],
    approvals: Sequence[Approval],
    reviews: dict[str, Review],
    *,
    is_running: bool,
    for_staff: bool,
) -> list[Entry]:
    entries: list[Entry] = []
    undecided: dict[str, Entry] = {}
    for event in events:
        entry = Entry(id=event.key, role="user", text=event.message, time=event.time, by=event.data.get("by"))
        match event.type, event.data.get("decision"):
            case "reply", _:
                entry.role, entry.choices = "staff" if entry.by else "assistant", choices_in(event.data)
            case "staff", _:
                entry.role, entry.status = "handover", "taken" if event.message.startswith("Taken") else "given_back"
            case "approval", "pending":
                entry.role, entry.text, entry.status = "approval", inert(event.message), "lapsed"
                undecided[event.call] = entry
            case "approval", decision:
                if asked := undecided.pop(event.call, None):
                    asked.status = decision
                continue
            case "review", "waiting" if review := reviews.get(event.data["review"]):
                entry.role, entry.text = "review", _description(review, for_staff)
                entry.status, entry.review_id = _status(records, review), review.id
                entry.by = review.decision["by"] if review.decision and for_staff else None
            case "review", _:
                continue
        entries.append(entry)
    waiting = [action.description for approval in approvals for action in approval.actions]
    for entry in reversed(undecided.values()):
        if entry.text in waiting:
            waiting.remove(entry.text)
            entry.status = "waiting"
        elif is_running and entry is entries[-1]:
            entry.status = "waiting"
    return entries


def _description(review: Review, for_staff: bool) -> str:
    return inert(review.description if for_staff else summary_of(review.origin["call"]))


def _status(records: Records, review: Review) -> Status:
    if review.is_waiting:
        return "waiting"
    status: Status = review.decision["type"] if review.decision else "lapsed"
    return "failed" if status in ("approve", "edit") and has_failed(records, review) else status
