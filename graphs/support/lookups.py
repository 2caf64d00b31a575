"""Find the order that a customer means. The tools here return data, not a `Result`, so that a sub-agent goes on."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from retinue.graphs.support import matching, mentions
from retinue.graphs.support.arguments import OrderId, Query, described
from retinue.graphs.support.described_ids import order_called
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.keyless.addresses import WHOLE_ADDRESS
from retinue.graphs.support.keyless.referents import with_referent
from retinue.graphs.support.money import unrefunded, worth
from retinue.graphs.support.records import Item, Order
from retinue.graphs.support.refund_rules import REFUNDABLE
from retinue.graphs.support.rules import ask_which_items, ask_which_order, own_order
from retinue.graphs.support.wording import Wording
from retinue.nodes.keyless.hints import INSTEAD
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

_OR_ANOTHER = Phrase("Or do you mean one of these?", "或者您指的是下面的订单？")

_UNSHIPPED = re.compile(
    r"(?:one|order) that (?:hasn'?t|has not) (?:been )?(?:shipped|sent)|pending order|[没未]发货?的", re.I
)

State = Literal["pending", "delivered", "shipped or delivered"]


def lookup_tools(desk: Desk) -> list[Any]:
    def find_order(
        caller: Caller,
        query: Query = "",
        order_id: OrderId = None,
        state: Annotated[State | None, described("The state that the change needs.", hints.EMBEDDED_ONLY)] = None,
        item_ids: Annotated[list[str] | None, described(None, hints.EMBEDDED_ONLY)] = None,
        whole_by_default: Annotated[bool, described(None, hints.EMBEDDED_ONLY)] = False,
    ) -> dict[str, Any] | Result:
        """Get an order's items and payments, and the customer's payment methods, by order_id or by description."""

        def find(words: Wording) -> dict[str, Any]:
            fitting = [order for order in words.account.orders if _is_in(order, state)]
            meant = with_referent(words.account, fitting, query, caller, desk.similarity) if desk.similarity else query
            return _find(words, meant, order_id, state, item_ids, whole_by_default)

        return desk.read(caller, find)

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
    query, _ = mentions.split_off_what_stays(words.account, query)
    if not order_id and len(several := matching.orders_named(words.account, query, preferred)) > 1:
        return Result.success("\n\n".join(map(line, several)), {"order_ids": [each.order_id for each in several]})
    order_id = order_id and order_called(words.account, order_id)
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
    words: Wording, query: str, order_id: str | None, state: State | None, item_ids: list[str] | None, is_whole: bool
) -> dict[str, Any]:
    account = words.account
    methods = [each.model_dump(mode="json", exclude_none=True) for each in account.customer.payment_methods.values()]
    wanted, _ = mentions.split_off_what_stays(account, query)
    if (order := _order(words, wanted, order_id, state)) is None:
        return {"order_id": None, "orders": {each.order_id: each.status for each in account.orders}}
    found = order.model_dump(mode="json", include={"order_id", "status", "address", "items", "payment_history"})
    found |= {"total": float(order.total), "payment_methods": methods}
    by_id = {item.item_id: item for item in order.items}
    items = [by_id[each] for each in item_ids or () if each in by_id] or _items(words, order, query)
    amount = mentions.amount_asked(
        query, worth(order, items or unrefunded(order), words.currency(order)), words.currency(order)
    )
    if is_whole and not items and not amount:
        if mentions.means_the_order(query, order):
            items = unrefunded(order)
        elif _is_in(order, state):
            ask_which_items(words, order)
    products = [account.products.get(item.product_id) for item in items]
    variants = [
        product and matching.variant_described(product, item, wanted)
        for product, item in zip(products, items, strict=True)
    ]
    new_ids = [variant.item_id for variant in variants if variant]
    is_a_swap = len(new_ids) == len(items) and not re.search(WHOLE_ADDRESS, query, re.IGNORECASE)
    meant = {
        "item_ids": [item.item_id for item in items] if not is_whole or len(order.items) > 1 else None,
        "new_item_ids": new_ids if is_a_swap else None,
        INSTEAD: _fitting_tool(order, is_a_swap) if items and not _is_in(order, state) else None,
        "amount": amount and float(amount),
        "payment_method_id": matching.payment_method_described(account, wanted),
    }
    return found | {name: value for name, value in meant.items() if value}


def _fitting_tool(order: Order, is_a_swap: bool) -> str | None:
    """For an order that is not in the state which the first tool needs."""
    if order.status == "pending":
        return "modify_pending_order_items" if is_a_swap else "cancel_pending_order"
    return "exchange_delivered_order_items" if is_a_swap and order.may_have_arrived else None


def _items(words: Wording, order: Order, query: str) -> list[Item]:
    if len(order.items) == 1:
        return list(order.items)
    account = words.account
    if mentions.is_scattered(account, order.items, query):
        ask_which_items(words, order)
    if named := mentions.items_named(account, order.items, query):
        return unrefunded(order) if len(named) == len(order.items) else named
    wanted, _ = mentions.split_off_what_stays(account, query)
    if mentions.items_kept(account, order.items, query) or matching.names_an_item(account, order, wanted):
        ask_which_items(words, order)
    return matching.item_by_option(account, order.items, wanted)


def _is_in(order: Order, state: State | None) -> bool:
    if state == "delivered":
        return order.may_have_arrived
    return state is None or order.status in (REFUNDABLE if state == "shipped or delivered" else [state])


def _order(words: Wording, query: str, order_id: str | None, state: State | None) -> Order | None:
    account = words.account
    if order_id := order_id or matching.order_number_in(account, query):
        return own_order(words, order_id)
    fitting = [order for order in account.orders if _is_in(order, "pending" if _UNSHIPPED.search(query) else state)]
    named = [order for order in matching.orders_named(account, query, fitting) if order in fitting]
    # A colour alone may describe the new variant or a street, so it never points away from the orders that fit.
    described_orders = [
        order
        for order in matching.orders_described(account, query, fitting)
        if order in fitting or not fitting or matching.names_an_item(account, order, query)
    ]
    candidates = named if len(named) > 1 else described_orders or fitting
    if len(candidates) > 1:
        ask_which_order(words, candidates)
    return candidates[0] if candidates else None
