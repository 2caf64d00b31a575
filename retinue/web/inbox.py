"""All that waits for staff: reviews, tickets, and conversations that someone has taken over."""

import time
from typing import Any, Literal, get_args

from pydantic import BaseModel

from retinue.checkpoints.reviews import pending_reviews
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.support.records import Ticket, Urgency
from retinue.inert import inert
from retinue.nodes.history.staff_messages import HOLDER
from retinue.nodes.runtime.records import Records
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.errors import one_line
from retinue.web.service import Service

ITEMS_LISTED = 300
URGENT_BEFORE_EXPIRY = 86_400


class ReviewView(BaseModel):
    id: str
    thread_id: str
    user_id: str | None
    tool: str
    arguments: dict[str, Any]
    description: str
    created: float
    expires: float
    parameters: dict[str, Any]
    """The JSON Schema of the arguments, for an edit."""


class Item(BaseModel):
    id: str
    kind: Literal["review", "ticket", "conversation"]
    thread_id: str
    user_id: str | None
    name: str | None = None
    summary: str
    urgency: Urgency
    since: float
    taken_over_by: str | None = None
    awaits_reply: bool = False
    """Staff have the conversation, and the customer wrote last."""


class Inbox(BaseModel):
    items: list[Item]
    """The most urgent first, and of those the oldest."""
    total: int


def review_view(graph: ThreadGraph, review: Review) -> ReviewView:
    agent = graph.builder.agent.at(review.origin["agent"])
    tool = agent and agent.callees.get(review.tool)
    shown = {name: getattr(review, name) for name in ReviewView.model_fields.keys() - {"description", "parameters"}}
    parameters = tool.signature.parameter_schema() if tool else {}
    return ReviewView(**shown, description=inert(review.description), parameters=parameters)


def inbox_of(service: Service) -> Inbox:
    records = service.records
    holders = records.notes_named(HOLDER)
    tickets = service.shop.unclosed_tickets() if service.shop else []
    items = [*map(_of_review, pending_reviews(service.graph)), *(_of_ticket(records, each) for each in tickets)]
    listed = {item.thread_id for item in items}
    for thread, holder in holders.items():
        said = records.events(thread, types=("user", "reply"), last=1)
        if said and thread not in listed:
            about: dict[str, Any] = {"thread_id": thread, "user_id": records.holder(thread), "since": said[0].time}
            items.append(
                Item(id=thread, kind="conversation", summary=one_line(said[0].message), urgency="normal", **about)
            )
        for item in (item for item in items if item.thread_id == thread):
            item.taken_over_by, item.awaits_reply = holder, bool(said) and said[0].type == "user"
    items.sort(key=lambda item: (-get_args(Urgency).index(item.urgency), not item.awaits_reply, item.since))
    names = service.names_of(item.user_id for item in items[:ITEMS_LISTED])
    named = [item.model_copy(update={"name": names.get(item.user_id)}) for item in items[:ITEMS_LISTED]]
    return Inbox(items=named, total=len(items))


def _of_review(review: Review) -> Item:
    return Item(
        id=review.id,
        kind="review",
        thread_id=review.thread_id,
        user_id=review.user_id,
        summary=inert(one_line(review.description)),
        urgency="high" if review.expires - time.time() < URGENT_BEFORE_EXPIRY else "normal",
        since=review.created,
    )


def _of_ticket(records: Records, ticket: Ticket) -> Item:
    """A guest's ticket names no customer."""
    return Item(
        id=ticket.number,
        kind="ticket",
        thread_id=ticket.thread_id,
        user_id=ticket.user_id or records.holder(ticket.thread_id),
        summary=one_line(ticket.summary.partition("\n")[0]),
        urgency=ticket.urgency,
        since=ticket.opened.timestamp(),
    )
