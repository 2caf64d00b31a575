"""Find the order that a customer means. The tools here return data, not a `Result`, so that a sub-agent goes on."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from retinue.graphs.support import matching
from retinue.graphs.support.arguments import OrderId, Query, described
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.records import Order
from retinue.graphs.support.refund_rules import REFUNDABLE
from retinue.graphs.support.rules import ask_which_order, own_order
from retinue.graphs.support.wording import Wording
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

_OR_ANOTHER = Phrase("Or do you mean one of these?", "或者您指的是下面的订单？")

State = Literal["pending", "delivered", "shipped or delivered"]


def lookup_tools(desk: Desk) -> list[Any]:
    def find_order(
        caller: Caller,
        query: Query = "",
        order_id: OrderId = None,
        state: Annotated[State | None, described("The state that the change needs.")] = None,
        item_ids: list[str] | None = None,
    ) -> dict[str, Any] | Result:
        """Get an order's items and payments, and the customer's payment methods, by order_id or by description.

        It also gives the item_ids, new_item_ids and payment_method_id that the query describes.
        """
        return desk.read(caller, lambda words: _find(words, query, order_id, state, item_ids))

    def get_variants(product_id: str) -> dict[str, Any]:
        """Get a product's variants, with their item ids, options, prices and availability."""
        product = next((each for each in desk.shop.products() if each.product_id == product_id), None)
        if product is None:
            return {"error": "There is no such product. Take the product_id from find_order."}
        return {"name": product.name, "variants": [each.model_dump(mode="json") for each in product.variants.values()]}

    return [find_order, get_variants]


def answer_on_order(
    words: Wording, order_id: str | None, query: str, preferred: Sequence[Order], line: Callable[[Order], str]
) -> Result | None:
    """`line` for the order that is named or described. `None` where the customer points at none."""
    orders = [own_order(words, order_id)] if order_id else matching.orders_described(words.account, query, preferred)
    if not orders:
        return None
    if len(orders) > 1:
        ask_which_order(words, orders)
    (order,) = orders
    alike = [] if order_id else matching.orders_described(words.account, query, ())
    others = [words.headline(each) for each in alike if each is not order]
    also = f"\n{words.bullets(words.say(_OR_ANOTHER), others)}" if others else ""
    return Result.success(line(order) + also, {"order_id": order.order_id, "status": order.status})


def _find(
    words: Wording, query: str, order_id: str | None, state: State | None, item_ids: list[str] | None
) -> dict[str, Any]:
    account = words.account
    methods = [each.model_dump(mode="json", exclude_none=True) for each in account.customer.payment_methods.values()]
    if (order := _order(words, query, order_id, state)) is None:
        return {"order_id": None, "orders": {each.order_id: each.status for each in account.orders}}
    found = order.model_dump(mode="json", include={"order_id", "status", "address", "items", "payment_history"})
    found |= {"total": float(order.total), "payment_methods": methods}
    by_id = {item.item_id: item for item in order.items}
    items = [by_id[each] for each in item_ids or () if each in by_id] or matching.items_described(account, order, query)
    products = [account.products.get(item.product_id) for item in items]
    variants = [
        product and matching.variant_described(product, item, query)
        for product, item in zip(products, items, strict=True)
    ]
    new_ids = [variant.item_id for variant in variants if variant]
    meant = {
        "item_ids": [item.item_id for item in items],
        "new_item_ids": new_ids if len(new_ids) == len(items) else None,
        "payment_method_id": matching.payment_method_described(account, query),
    }
    return found | {name: value for name, value in meant.items() if value}


def _order(words: Wording, query: str, order_id: str | None, state: State | None) -> Order | None:
    account = words.account
    if order_id := order_id or matching.order_number_in(account, query):
        return own_order(words, order_id)
    states = REFUNDABLE if state == "shipped or delivered" else [state]
    fitting = [order for order in account.orders if state is None or order.status in states]
    # A colour alone may describe the new variant or a street, so it never points away from the orders that fit.
    described_orders = [
        order
        for order in matching.orders_described(account, query, fitting)
        if order in fitting or not fitting or matching.names_an_item(account, order, query)
    ]
    candidates = described_orders or fitting
    if len(candidates) > 1:
        ask_which_order(words, candidates)
    return candidates[0] if candidates else None
