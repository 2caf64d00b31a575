"""Gathers what a refund needs, over several turns, and asks for approval.

A plain function could not take the order, the reason and the parcel's fate from whichever messages they come in. It
decides nothing: the rules are in `refund_rules`, and it fails on a request that they do not cover.
"""

from typing import Annotated

from pydantic import Field

from retinue.graphs.support.desk import Desk, OrderId, OrderRequest, read_examples
from retinue.graphs.support.refund_rules import refund
from retinue.nodes.marks import Caller, action, examples
from retinue.nodes.result import Result
from retinue.nodes.signature import meanings
from retinue.nodes.subagent import SubAgent


def _reason_examples(schema: dict[str, object]) -> None:
    schema["examples"] = read_examples("refund_reasons")


def _arrival_meanings(schema: dict[str, object]) -> None:
    schema |= meanings({True: read_examples("goods_received"), False: read_examples("goods_not_received")})


Reason = Annotated[
    str | None,
    Field(description="Why the customer wants it, in their words. Never guess.", json_schema_extra=_reason_examples),
]
Received = Annotated[
    bool | None,
    Field(description="Whether the goods have arrived, if the customer said.", json_schema_extra=_arrival_meanings),
]


class RefundRequest(OrderRequest):
    reason: Reason = None
    received: Received = None


def refund_agent(desk: Desk) -> SubAgent:
    requests = read_examples("refund_agent")

    def preview(caller: Caller, order_id: str | None, reason: str | None, received: bool | None) -> str | Result:
        # The same rules, on a copy of the account that is never stored.
        tried = desk.read(caller, lambda words: refund(words, order_id, reason, received))
        return str(tried.data["summary"]) if tried.status == "success" else tried

    @examples(*requests)
    @action(approval=True, preview=preview)
    def request_refund(
        caller: Caller, idempotency_key: str, order_id: OrderId = None, reason: Reason = None, received: Received = None
    ) -> Result:
        """Refund an order. Pass what you know so far: it checks the order's state and asks for what is missing."""
        return desk.write(caller, idempotency_key, lambda words: refund(words, order_id, reason, received))

    return SubAgent(
        name="refund_agent",
        description=(
            "Use when the customer wants a refund or a return, or answers this agent's question. "
            "It checks the order's state itself and remembers what it was told."
        ),
        instructions="Call request_refund with all that the customer has said about this refund, now and earlier.",
        tools=[request_refund],
        input=RefundRequest,
        examples=requests,
        memory=True,
    )
