"""Gathers what a refund, a cancellation, a return or an exchange needs, over several turns.

A plain function could not take the order, the items and the reason from whichever messages they come in. It decides
nothing: the rules are in `refund_rules` and `item_rules`, and it fails on a request that they do not cover.
"""

from typing import Annotated

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support.arguments import GATHERING, OrderRequest, described, order_id, read_examples
from retinue.graphs.support.desk import Desk, needs_approval
from retinue.graphs.support.item_rules import exchange_items, return_items
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.lookups import lookup_tools
from retinue.graphs.support.refund_rules import CANCEL_REASONS, cancel, refund
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result

_DELIVERED = hints.from_order("delivered")

ShippedOrder = Annotated[str | None, order_id(hints.ORDER_NUMBER, hints.from_order("shipped or delivered"))]
PendingOrder = Annotated[str | None, order_id(hints.ORDER_NUMBER, hints.from_order("pending"))]
DeliveredOrder = Annotated[str | None, order_id(hints.ORDER_NUMBER, _DELIVERED)]
Items = Annotated[list[str] | None, described("Repeat an id for each one of that item.", _DELIVERED)]
NewItems = Annotated[list[str] | None, described("One variant for each of item_ids, in the same order.", _DELIVERED)]
Method = Annotated[str | None, described("The default is the method that paid for the order.", _DELIVERED)]
Reason = Annotated[
    str | None,
    described("Why the customer wants a refund, in their words.", {"examples": read_examples("refund_reasons")}),
]
Received = Annotated[
    bool | None, described("Whether the goods have arrived, if the customer said.", hints.goods_received())
]
# Not a Literal, so that another reason is refused with the rule and in the customer's language.
CancelReason = Annotated[str | None, described(None, {"enum": list(CANCEL_REASONS)}, hints.cancel_reasons())]


class RefundRequest(OrderRequest):
    reason: Reason = None
    received: Received = None


def refund_agent(desk: Desk) -> SubAgent:
    @examples(*read_examples("request_refund"))
    @needs_approval
    def request_refund(
        caller: Caller,
        order_id: ShippedOrder = None,
        reason: Reason = None,
        received: Received = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Refund a whole order that has shipped or was delivered."""
        return desk.write(caller, idempotency_key, lambda words: refund(words, order_id, reason, received))

    @examples(*read_examples("cancel_order"))
    @needs_approval
    def cancel_pending_order(
        caller: Caller, order_id: PendingOrder = None, reason: CancelReason = None, idempotency_key: str | None = None
    ) -> Result | str:
        """Cancel an order that has not shipped."""
        return desk.write(caller, idempotency_key, lambda words: cancel(words, order_id, reason))

    @examples(*read_examples("return_items"))
    @needs_approval
    def return_delivered_order_items(
        caller: Caller,
        order_id: DeliveredOrder = None,
        item_ids: Items = None,
        payment_method_id: Method = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Return some or all items of a delivered order."""
        return desk.write(
            caller, idempotency_key, lambda words: return_items(words, order_id, item_ids, payment_method_id)
        )

    @examples(*read_examples("exchange_items"))
    @needs_approval
    def exchange_delivered_order_items(
        caller: Caller,
        order_id: DeliveredOrder = None,
        item_ids: Items = None,
        new_item_ids: NewItems = None,
        payment_method_id: Method = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Exchange items of a delivered order for other variants of the same products."""
        return desk.write(
            caller,
            idempotency_key,
            lambda words: exchange_items(words, order_id, item_ids, new_item_ids, payment_method_id),
        )

    writes = [request_refund, cancel_pending_order, return_delivered_order_items, exchange_delivered_order_items]
    return SubAgent(
        name="refund_agent",
        description=(
            "Use when the customer wants a refund, a cancellation, a return or an exchange, or answers this agent's "
            "question. It checks the order's state itself and remembers what it was told."
        ),
        instructions=f"You handle refunds, cancellations, returns and exchanges. {GATHERING}",
        tools=[*writes, *lookup_tools(desk)],
        input=RefundRequest,
        examples=read_examples("request_refund", "cancel_order", "return_items", "exchange_items"),
        memory=True,
    )
