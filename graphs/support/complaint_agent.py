"""Classifies a complaint and opens a ticket, or hands the customer over to a person.

A plain function could not tell what an angry message is about, or how urgent it is. It resolves nothing itself, and
its classification is a first sorting for the person who reads the ticket.
"""

from datetime import UTC, datetime
from typing import Annotated

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support import matching
from retinue.graphs.support.arguments import Problem, described, read_examples
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.records import Category, Ticket, Urgency
from retinue.graphs.support.rules import tidy
from retinue.graphs.support.wording import CATEGORIES, URGENCIES
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import action, examples
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

LONGEST_SUMMARY = 2_000

_OPENED = Phrase(
    "I am sorry. Your complaint is ticket {number} ({category}, {urgency} urgency). Our staff will see it.",
    "非常抱歉。您的投诉已登记为工单 {number}（{category}，紧急程度：{urgency}），将由工作人员跟进。",
)
_HANDED_OVER = Phrase(
    "I have handed you over to a person, with a summary of your request. Your ticket is {number}.",
    "已为您转交人工客服，并附上了您的问题摘要。工单号：{number}。",
)

Summary = Annotated[
    str, described("What happened and what the customer wants, with the order's number.", hints.WHOLE_MESSAGE)
]
HowUrgent = Annotated[Urgency, described("High for danger, lost money or a deadline.", hints.urgencies())]


def file_ticket(
    desk: Desk, caller: Caller, key: str, summary: str, category: Category | None, urgency: Urgency, *, person: bool
) -> Result:
    """Someone who cannot sign in must still be able to complain."""
    customer = desk.customer(caller)
    account = desk.shop.account(customer) if customer else None
    order = account.order(matching.order_number_in(account, summary) or "") if account else None
    unnumbered = Ticket(
        user_id=customer,
        order_id=order.order_id if order else None,
        thread_id=caller.thread_id,
        category=category or "other",
        urgency=urgency,
        summary=tidy(summary)[:LONGEST_SUMMARY],
        needs_person=person,
        opened=datetime.now(UTC).replace(microsecond=0),
    )
    ticket, language = desk.shop.open_ticket(key, unnumbered), caller.language
    sorted_as = {"category": CATEGORIES[ticket.category].say(language), "urgency": URGENCIES[urgency].say(language)}
    message = (_HANDED_OVER if person else _OPENED).say(language, number=ticket.number, **sorted_as)
    return Result.success(message, {"ticket": ticket.number, "category": ticket.category, "urgency": urgency})


def complaint_agent(desk: Desk) -> SubAgent:
    @examples(*read_examples("open_ticket"))
    @action
    def open_ticket(
        caller: Caller, idempotency_key: str, summary: Summary, category: Problem = None, urgency: HowUrgent = "normal"
    ) -> Result:
        """Record a complaint as a ticket, and give its number."""
        return file_ticket(desk, caller, idempotency_key, summary, category, urgency, person=False)

    @examples(*read_examples("hand_over"))
    @action
    def hand_over_to_person(
        caller: Caller, idempotency_key: str, summary: Summary, category: Problem = None, urgency: HowUrgent = "normal"
    ) -> Result:
        """Pass the customer to a person, when they ask for one."""
        return file_ticket(desk, caller, idempotency_key, summary, category, urgency, person=True)

    return SubAgent(
        name="complaint_agent",
        description="Use when the customer complains or asks for a person. Put the story so far in the request.",
        instructions="Classify the complaint and open a ticket, or hand over to a person if the customer asks for one.",
        tools=[open_ticket, hand_over_to_person],
        examples=read_examples("open_ticket", "hand_over"),
    )
