"""Gathers what a refund, a cancellation, a return, an exchange or a replacement needs, over several turns.

A plain function could not take the order, the items and the reason from whichever messages they come in. It decides
nothing: the rules are in `refund_rules` and `item_rules`, and it fails on a request that they do not cover.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support.arguments import GATHERING, OrderId, OrderRequest, described, order_id, read_examples
from retinue.graphs.support.desk import Desk, needs_approval
from retinue.graphs.support.item_rules import return_items, send_again
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.lookups import lookup_tools
from retinue.graphs.support.refund_rules import CANCEL_REASONS, cancel, refund
from retinue.graphs.support.tickets import with_danger_reported
from retinue.graphs.support.variant_tools import DeliveredItems, DeliveredMethod, DeliveredOrder, exchange_tool
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result

_INSTRUCTIONS = f"""\
You handle refunds, cancellations, returns, exchanges and replacements. {GATHERING}
- For "lid is scratched, N dollars back would do", call request_refund with \
{{"reason": "lid is scratched", "amount": N}}
- For "mug leaks, ship me a new one", call replace_items with {{"reason": "mug leaks"}}
- For "杯子那单不想要了", call cancel_pending_order with {{"order_id": "杯子"}}"""
_SHIPPED, _PENDING = hints.from_order("shipped or delivered", whole=True), hints.from_order("pending", whole=True)
_SOME_ITEMS = "Only for part of the order. Ids or names, one for each piece."

ShippedOrder = Annotated[str | None, order_id(hints.ORDER_NUMBER, _SHIPPED)]
ShippedItems = Annotated[list[str] | None, described(_SOME_ITEMS, _SHIPPED)]
Amount = Annotated[float | None, described("Only if the customer names one.", _SHIPPED)]
PendingOrder = Annotated[str | None, order_id(hints.ORDER_NUMBER, _PENDING)]
PendingItems = Annotated[list[str] | None, described(_SOME_ITEMS, _PENDING)]
Reason = Annotated[
    str | None,
    described("Why, if the customer said.", {"examples": read_examples("refund_reasons")}, hints.EMBEDDED_EXAMPLES),
]
Received = Annotated[bool | None, described("Whether the goods arrived, if they said.", hints.goods_received())]
# Not a Literal, so that another reason is refused with the rule and in the customer's language.
CancelReason = Annotated[
    str | None, described("Omit unless the customer said why.", {"enum": list(CANCEL_REASONS)}, hints.cancel_reasons())
]


class RefundRequest(OrderRequest):
    # A language model is asked for the request alone, which says all this. A small one invents what it is not told.
    order_id: Annotated[OrderId, described(None, hints.EMBEDDED_ONLY)] = None
    reason: Annotated[Reason, described(None, hints.EMBEDDED_ONLY)] = None
    received: Annotated[Received, described(None, hints.EMBEDDED_ONLY)] = None


def refund_agent(desk: Desk, extra_tools: Sequence[Any] = ()) -> SubAgent:
    @examples(*read_examples("request_refund"))
    @needs_approval
    def request_refund(
        caller: Caller,
        order_id: ShippedOrder = None,
        reason: Reason = None,
        received: Received = None,
        item_ids: ShippedItems = None,
        amount: Amount = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Refund an order that has shipped or was delivered: all of it, some items, or an amount."""
        done = desk.write_order(
            caller, idempotency_key, refund, order_id, reason, received, item_ids, amount, is_shipped=True
        )
        return with_danger_reported(desk, caller, idempotency_key, done, reason)

    @examples(*read_examples("cancel_order"))
    @needs_approval
    def cancel_pending_order(
        caller: Caller,
        order_id: PendingOrder = None,
        reason: CancelReason = None,
        item_ids: PendingItems = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Cancel an order that has not shipped, or some of its items."""
        return desk.write_order(caller, idempotency_key, cancel, order_id, reason, item_ids, is_shipped=False)

    @examples(*read_examples("return_items"))
    @needs_approval
    def return_delivered_order_items(
        caller: Caller,
        order_id: DeliveredOrder = None,
        item_ids: DeliveredItems = None,
        payment_method_id: DeliveredMethod = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Return some or all items of a delivered order."""
        done = desk.write_order(
            caller, idempotency_key, return_items, order_id, item_ids, payment_method_id, is_shipped=True
        )
        return with_danger_reported(desk, caller, idempotency_key, done)

    @examples(*read_examples("replace_items"))
    @needs_approval
    def replace_items(
        caller: Caller,
        order_id: DeliveredOrder = None,
        item_ids: DeliveredItems = None,
        reason: Reason = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Send the same item again, in place of a faulty one."""
        done = desk.write_order(caller, idempotency_key, send_again, order_id, item_ids, reason, is_shipped=True)
        return with_danger_reported(desk, caller, idempotency_key, done, reason)

    writes = [
        request_refund,
        cancel_pending_order,
        return_delivered_order_items,
        exchange_tool(desk),
        replace_items,
    ]
    return SubAgent(
        name="refund_agent",
        description=(
            "Use when the customer wants a refund, a cancellation, a return, an exchange or a replacement, or answers "
            "this agent's question."
        ),
        instructions=_INSTRUCTIONS,
        tools=[*writes, *lookup_tools(desk), *extra_tools],
        input=RefundRequest,
        examples=read_examples(
            "request_refund", "cancel_order", "return_items", "exchange_items", "replace_items", "how_to"
        ),
        memory=True,
    )
