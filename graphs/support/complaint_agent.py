"""Classifies a complaint and opens a ticket, or hands the customer over to a person.

A plain function could not tell what an angry message is about, or how urgent it is. It resolves nothing itself, and
its classification is a first sorting for the person who reads the ticket.
"""

from typing import Annotated

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support.arguments import Problem, described, read_examples, request_with
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.records import Urgency
from retinue.graphs.support.tickets import danger_words, file_ticket
from retinue.nodes.keyless.hints import signalled_by
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import action, examples
from retinue.nodes.spec.result import Result

_SERIOUS = signalled_by(f"{danger_words().pattern}|{hints.DELIVERED_BUT_MISSING}")

Summary = Annotated[
    str, described("What happened and what the customer wants, with the order's number.", hints.WHOLE_MESSAGE, _SERIOUS)
]
HowUrgent = Annotated[Urgency, described("High for injury, danger, lost money or a deadline.", hints.urgencies())]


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
        description=(
            "Use when the customer complains, asks for a person, reports an injury or a danger, or never got a parcel "
            "that is shown as delivered."
        ),
        instructions="Classify the complaint and open a ticket, or hand over to a person if the customer asks for one.",
        tools=[open_ticket, hand_over_to_person],
        input=request_with(_SERIOUS),
        examples=read_examples("open_ticket", "hand_over"),
    )
