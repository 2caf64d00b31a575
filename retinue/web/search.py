"""List conversations for staff, and find them by customer, order or words."""

from pydantic import BaseModel

from retinue.checkpoints.conversation_index import Listed
from retinue.checkpoints.takeover import taken_over_by
from retinue.graphs.support.records import search_key
from retinue.nodes.spec.errors import one_line
from retinue.web.service import Service
from retinue.web.tallies import customer_term, terms_in

PAGE = 30
TERMS_USED = 24
NAMESAKES = 200


class Summary(BaseModel):
    thread_id: str
    user_id: str | None
    name: str | None = None
    summary: str
    """The customer's last words."""
    since: float
    taken_over_by: str | None


class Page(BaseModel):
    items: list[Summary]
    next: int | None
    """The `before` of the next page."""
    is_indexing: bool
    """Some stored threads are not listed yet."""


def find_conversations(service: Service, query: str, before: int) -> Page:
    is_indexing = bool(query) and not service.update_index()
    found = _matching(service, query, before) if query else service.index.latest(before, PAGE + 1)
    items = [summary for each in found[:PAGE] if (summary := _summary(service, each.thread))]
    names = service.names_of(each.user_id for each in items)
    return Page(
        items=[each.model_copy(update={"name": names.get(each.user_id)}) for each in items],
        next=found[PAGE - 1].cursor if len(found) > PAGE else None,
        is_indexing=is_indexing,
    )


def _matching(service: Service, query: str, before: int) -> list[Listed]:
    """A customer's name and email address are in the shop, and need not be in their threads."""
    known = service.orders.find_customers([search_key(query)])[:NAMESAKES] if service.orders else []
    customers = {each.user_id for each in known}.union(
        service.shop.customers_called(query, NAMESAKES) if service.shop else ()
    )
    searches = [sorted(terms_in(query))[:TERMS_USED], *([customer_term(each)] for each in customers)]
    found = {each for terms in searches if terms for each in service.index.having(terms, before, PAGE + 1)}
    if not found and service.records.thread(query):
        return [Listed(query, 0)]
    return sorted(found, key=lambda each: -each.cursor)


def _summary(service: Service, thread: str) -> Summary | None:
    if not (said := service.records.events(thread, types=("user",), last=1)):
        return None
    return Summary(
        thread_id=thread,
        user_id=service.records.holder(thread),
        summary=one_line(said[0].message),
        since=said[0].time,
        taken_over_by=taken_over_by(service.graph, thread),
    )
