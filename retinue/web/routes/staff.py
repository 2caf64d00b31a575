"""Staff's routes: the inbox, reviews, tickets, take-overs, search and figures."""

import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel

from retinue.checkpoints import takeover
from retinue.checkpoints.reviews import check_edit, decide, pending_reviews
from retinue.graphs.support.records import Ticket
from retinue.graphs.support.staff import Staff
from retinue.nodes.spec.errors import InputError
from retinue.nodes.spec.result import Result
from retinue.nodes.text.plain_json import leaves
from retinue.trace.page import fragment
from retinue.trace.tree import turns_of
from retinue.web.customers import CustomerView, customer_view
from retinue.web.errors import ApiError, no_such_thread
from retinue.web.inbox import Inbox, ReviewView, inbox_of, review_view
from retinue.web.overview import Overview, overview_of
from retinue.web.routes.access import MessageId, Served, StaffMember, Words
from retinue.web.search import Page, find_conversations
from retinue.web.service import Service

TRACED_TURNS = 100
_LARGEST_CURSOR = 2**62
_ID = re.compile(r"[#\w-]*\d[\w-]*", re.ASCII)

router = APIRouter(prefix="/api", tags=["staff"])


class Reply(BaseModel):
    id: MessageId | None = None
    text: Words


class Case(BaseModel):
    """What staff need beside a conversation."""

    reviews: list[ReviewView]
    tickets: list[Ticket]
    customer: CustomerView | None


class Trace(BaseModel):
    html: str


@router.get("/inbox")
def read_inbox(service: Served, who: StaffMember) -> Inbox:
    return inbox_of(service)


@router.get("/reviews")
def list_reviews(service: Served, who: StaffMember) -> list[ReviewView]:
    return [review_view(service.graph, review) for review in pending_reviews(service.graph)]


@router.post("/reviews/{review}")
def decide_review(
    service: Served,
    who: StaffMember,
    review: str,
    decision: Annotated[dict[str, Any], Body(examples=[{"type": "reject", "message": "It was used."}])],
) -> Result:
    service.quotas.check_size("".join(leaves(decision)))
    check_edit(service.graph, review, decision, by=who.user_id)
    return decide(service.graph, review, decision, by=who.user_id)


@router.post("/tickets/{number}/close")
def close_ticket(service: Served, who: StaffMember, number: str) -> Ticket:
    staff = Staff(service.graph, who.user_id)
    try:
        staff.shop.ticket(number)
    except InputError:
        raise ApiError(404, "not_found", "There is no such ticket.") from None
    return staff.close(number)


@router.get("/conversations")
def list_conversations(
    service: Served,
    who: StaffMember,
    q: Annotated[str, Query(max_length=500, description="A customer, an order's number, or words.")] = "",
    before: Annotated[int, Query(ge=0, le=_LARGEST_CURSOR)] = _LARGEST_CURSOR,
) -> Page:
    return find_conversations(service, q.strip(), before)


@router.get("/conversations/{thread:path}/case")
def read_case(service: Served, who: StaffMember, thread: str, language: Literal["en", "zh"] = "en") -> Case:
    _check_exists(service, thread)
    user_id, graph = service.records.holder(thread), service.graph
    asked = (event.data["review"] for event in service.records.events(thread, types=("review",)))
    reviews = [each for each in map(service.records.reviews.get, dict.fromkeys(asked)) if each]
    tickets = service.shop.open_tickets(None, thread) if service.shop else []
    # A call may leave its order out, or name it by an item. The preview always has its number.
    order_ids = [order_id for each in reviews for order_id in _ID.findall(each.description)]
    order_ids += [each.order_id for each in tickets if each.order_id]
    customer = None
    if service.orders and user_id:
        customer = customer_view(service.orders, service.terms, user_id, language, order_ids)
    waiting = [review_view(graph, each) for each in reviews if each.is_waiting]
    return Case(reviews=waiting, tickets=tickets, customer=customer)


@router.get("/conversations/{thread:path}/trace")
def read_trace(service: Served, who: StaffMember, thread: str) -> Trace:
    _check_exists(service, thread)
    return Trace(html=fragment(thread, turns_of(service.records.events(thread), TRACED_TURNS)))


@router.post("/conversations/{thread:path}/take-over", status_code=204)
def take_over(service: Served, who: StaffMember, thread: str) -> None:
    _check_exists(service, thread)
    try:
        takeover.take_over(service.graph, thread, by=who.user_id)
    except InputError as error:
        if takeover.taken_over_by(service.graph, thread):
            raise ApiError(409, "taken", str(error)) from None
        raise


@router.post("/conversations/{thread:path}/replies", status_code=204)
def reply(service: Served, who: StaffMember, thread: str, reply: Reply) -> None:
    _check_exists(service, thread)
    service.quotas.check_size(reply.text)
    takeover.staff_reply(service.graph, thread, reply.text, by=who.user_id, message_id=reply.id)


@router.post("/conversations/{thread:path}/give-back", status_code=204)
def give_back(service: Served, who: StaffMember, thread: str) -> None:
    _check_exists(service, thread)
    takeover.give_back(service.graph, thread, by=who.user_id)


@router.get("/overview")
def read_overview(
    service: Served,
    who: StaffMember,
    days: Annotated[int, Query(ge=1, le=366)] = 14,
    offset: Annotated[int, Query(ge=-840, le=840, multiple_of=15, description="Minutes ahead of UTC.")] = 0,
) -> Overview:
    is_indexing = not service.update_index()
    return overview_of(service.index, service.shop, days, 60 * offset, is_indexing)


def _check_exists(service: Service, thread: str) -> None:
    if service.records.thread(thread) is None:
        raise no_such_thread()
