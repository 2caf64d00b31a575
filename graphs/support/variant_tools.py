"""The two tools that swap an item for another variant: before it ships, and after it has arrived.

Customers word both alike. So on the embedded model each agent has both, and the order's state decides.
"""

from collections.abc import Callable
from typing import Annotated

from retinue.graphs.support.arguments import described, order_id, read_examples
from retinue.graphs.support.desk import Desk, needs_approval
from retinue.graphs.support.item_rules import exchange_items, modify_items
from retinue.graphs.support.keyless import hints
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result

_PENDING, _DELIVERED = hints.from_order("pending"), hints.from_order("delivered")

# Looked up and never taken by its form, which house numbers and postcodes share.
PendingOrder = Annotated[str | None, order_id(_PENDING)]
PendingItems = Annotated[list[str] | None, described("Ids or names, one for each piece.", _PENDING)]
PendingNewItems = Annotated[list[str] | None, described("For each item, the new variant's id or options.", _PENDING)]
PendingMethod = Annotated[str | None, described("Its id or kind.", _PENDING)]
DeliveredOrder = Annotated[str | None, order_id(hints.ORDER_NUMBER, _DELIVERED)]
DeliveredItems = Annotated[list[str] | None, described("Ids or names, one for each piece.", _DELIVERED)]
DeliveredNewItems = Annotated[
    list[str] | None, described("For each item, the new variant's id or options.", _DELIVERED)
]
DeliveredMethod = Annotated[str | None, described("Only if the customer names one.", _DELIVERED)]


def modify_items_tool(desk: Desk) -> Callable[..., Result | str]:
    @examples(*read_examples("change_items"))
    @needs_approval
    def modify_pending_order_items(
        caller: Caller,
        order_id: PendingOrder = None,
        item_ids: PendingItems = None,
        new_item_ids: PendingNewItems = None,
        payment_method_id: PendingMethod = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Change items of an order that has not shipped to other variants. Nothing in it can be changed afterwards."""
        return desk.write_order(
            caller, idempotency_key, modify_items, order_id, item_ids, new_item_ids, payment_method_id, is_shipped=False
        )

    return modify_pending_order_items


def exchange_tool(desk: Desk) -> Callable[..., Result | str]:
    @examples(*read_examples("exchange_items"))
    @needs_approval
    def exchange_delivered_order_items(
        caller: Caller,
        order_id: DeliveredOrder = None,
        item_ids: DeliveredItems = None,
        new_item_ids: DeliveredNewItems = None,
        payment_method_id: DeliveredMethod = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Exchange items of a delivered order for other variants of the same products."""
        return desk.write_order(
            caller,
            idempotency_key,
            exchange_items,
            order_id,
            item_ids,
            new_item_ids,
            payment_method_id,
            is_shipped=True,
        )

    return exchange_delivered_order_items
