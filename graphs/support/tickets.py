"""One open ticket for one matter, with the conversation in its summary."""

import re
import threading
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import get_args

from retinue.graphs.support import matching
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.order_system import ChangesTickets
from retinue.graphs.support.records import Account, Category, Ticket, Urgency
from retinue.graphs.support.rules import tidy
from retinue.graphs.support.wording import CATEGORIES, URGENCIES
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import one_line
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

LONGEST_SUMMARY = 2_000
LONGEST_HISTORY = 6_000
CUSTOMER_CHARS, DESK_CHARS = 400, 160
EVENTS_READ = 400
RECENT_EVENTS = 5

_THREADS_TICKETS = "tickets"
_OPENED = Phrase(
    "I am sorry. Your complaint is ticket {number} ({category}, {urgency} urgency). Our staff will see it.",
    "非常抱歉。您的投诉已登记为工单 {number}（{category}，紧急程度：{urgency}），将由工作人员跟进。",
)
_HANDED_OVER = Phrase(
    "I have handed you over to a person, with a summary of your request. Your ticket is {number}.",
    "已为您转交人工客服，并附上了您的问题摘要。工单号：{number}。",
)
_STILL_OPEN = Phrase(
    "Your ticket {number} is open ({urgency} urgency), and our staff will answer it. You need not ask again.",
    "您的工单 {number} 已在处理队列中（紧急程度：{urgency}），工作人员会回复您，无需重复提交。",
)
_DANGER = Phrase(
    " Please stop using the item, and get medical help if anyone is hurt.",
    "请立即停止使用该商品；如有人受伤，请及时就医。",
)
_HOURS = Phrase(" Our staff's hours: {hours}", "人工服务时间：{hours}")
_filing = threading.Lock()


def file_ticket(
    desk: Desk, caller: Caller, key: str, summary: str, category: Category | None, urgency: Urgency, *, person: bool
) -> Result:
    """Someone who cannot sign in must still be able to complain."""
    customer, conversation = desk.customer(caller), caller.conversation(EVENTS_READ)
    account = desk.shop.account(customer) if customer else None
    said = [event.message for event in conversation if event.type == "user"]
    is_dangerous = any(map(tells_of_danger, [summary, *said[-3:]]))
    new = Ticket(
        user_id=customer,
        order_id=_order_in(account, summary) if account else None,
        thread_id=caller.thread_id,
        category="product" if is_dangerous and category in (None, "other") else category or "other",
        urgency="high" if is_dangerous else urgency,
        summary=_with_history(tidy(summary)[:LONGEST_SUMMARY], conversation),
        needs_person=person,
        opened=datetime.now(UTC).replace(microsecond=0),
    )
    with _filing:  # Two calls of one round run in parallel, and the second must see the first's ticket.
        ticket, is_new = _filed(desk, caller, key, new)
    language, hours = caller.language, desk.terms.staff_hours
    facts = {"category": CATEGORIES[ticket.category].say(language), "urgency": URGENCIES[ticket.urgency].say(language)}
    message = (_STILL_OPEN if not is_new else _HANDED_OVER if person else _OPENED).say(
        language, number=ticket.number, **facts
    )
    message += _DANGER.say(language) * (is_dangerous and is_new) + _HOURS.say(language, hours=hours) * bool(hours)
    data = {"ticket": ticket.number, "category": ticket.category, "urgency": ticket.urgency}
    return Result.success(message, data if is_new else data | {"changed": False})


def with_danger_reported(
    desk: Desk, caller: Caller, key: str | None, done: Result | str, reason: str | None = None
) -> Result | str:
    """Money back does not settle an injury, so a booking that tells of one also gets an urgent ticket."""
    if key is None or isinstance(done, str) or done.status != "success":
        return done
    said = [event.message for event in caller.conversation(RECENT_EVENTS) if event.type == "user"]
    if not (told := next(filter(tells_of_danger, [reason or "", *reversed(said)]), None)):
        return done
    summary = f"Order {done.data['order_id']}: {told}"
    ticket = file_ticket(desk, caller, f"{key} danger", summary, "product", "high", person=False)
    data = done.data | {"ticket": ticket.data["ticket"]}
    return done.model_copy(update={"message": f"{done.message}\n\n{ticket.message}", "data": data})


def tells_of_danger(text: str) -> bool:
    """A floor under whatever urgency a model gives. It errs toward urgent."""
    return bool(danger_words().search(text))


@cache
def danger_words() -> re.Pattern[str]:
    words = (files(__package__) / "danger.txt").read_text(encoding="utf-8").splitlines()
    return re.compile("|".join(rf"(?<![a-z]){word}" for word in words), re.IGNORECASE)


def _filed(desk: Desk, caller: Caller, key: str, new: Ticket) -> tuple[Ticket, bool]:
    """The ticket, and whether it is new."""
    if isinstance(desk.shop, ChangesTickets):
        for ticket in desk.shop.open_tickets(new.user_id, new.thread_id):
            if _is_one_matter(ticket, new):
                return desk.shop.change_ticket(key, ticket.number, lambda stored: _joined(stored, new)), False
        return desk.shop.open_ticket(key, new), True
    # Such a shop cannot say that a ticket is closed, or make one more urgent.
    earlier = [Ticket.model_validate(each) for each in caller.notes.get(_THREADS_TICKETS) or []]
    for ticket in earlier:
        joined = _joined(ticket, new)
        if _is_one_matter(ticket, new) and (joined.urgency, joined.needs_person) == (
            ticket.urgency,
            ticket.needs_person,
        ):
            return ticket, False
    ticket = desk.shop.open_ticket(key, new)
    kept = [each.model_dump(mode="json") | {"summary": ""} for each in [*earlier[-9:], ticket]]
    caller.notes.set(_THREADS_TICKETS, kept)
    return ticket, True


def _is_one_matter(ticket: Ticket, new: Ticket) -> bool:
    if ticket.order_id and new.order_id:
        return ticket.order_id == new.order_id
    if ticket.thread_id == new.thread_id:
        kinds = {ticket.category, new.category} - {"other", "service"}
        return len(kinds) < 2 or new.needs_person
    return (
        ticket.needs_person
        and new.needs_person
        and not new.order_id
        and new.category in (ticket.category, "other", "service")
    )


def _joined(ticket: Ticket, new: Ticket) -> Ticket:
    """It moves to the thread where the customer is now, so that staff answer there."""
    first = ticket.summary.partition("\n")[0] if ticket.thread_id == new.thread_id else ticket.summary[:LONGEST_HISTORY]
    history = new.summary.partition("\n")[2] if ticket.thread_id == new.thread_id else f"\nLater: {new.summary}"
    changes = {
        "user_id": ticket.user_id or new.user_id,
        "order_id": ticket.order_id or new.order_id,
        "thread_id": new.thread_id,
        "category": new.category if ticket.category == "other" else ticket.category,
        "urgency": max(ticket.urgency, new.urgency, key=get_args(Urgency).index),
        "summary": f"{first}\n{history}".strip(),
        "needs_person": ticket.needs_person or new.needs_person,
    }
    return ticket.model_copy(update=changes)


def _order_in(account: Account, summary: str) -> str | None:
    if number := matching.order_number_in(account, summary):
        return order.order_id if (order := account.order(number)) else None
    named = [order for order in account.orders if matching.names_an_item(account, order, summary)]
    return named[0].order_id if len(named) == 1 else None


def _with_history(summary: str, conversation: list[Event]) -> str:
    """A long conversation keeps its beginning and its end."""
    lines = [_line(event) for event in conversation]
    if len(conversation) < 2:
        return summary
    while sum(map(len, lines)) > LONGEST_HISTORY:
        lines[4:6] = ["…"]
    return "\n".join([summary, "", "The conversation so far:", *lines])


def _line(event: Event) -> str:
    if event.type == "user":
        return f"Customer: {one_line(event.message, CUSTOMER_CHARS)}"
    if event.type == "approval" and event.data["decision"] != "pending":
        return f"Customer's decision: {event.data['decision']}"
    speaker = "Proposed" if event.type == "approval" else event.data.get("by", "Desk")
    return f"{speaker}: {one_line(event.message, DESK_CHARS)}"
