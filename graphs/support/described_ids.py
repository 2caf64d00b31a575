"""Take a name in place of an id, so that a model can ask for a change without a look-up first.

What looks like an id is never replaced. Where a name fits several things or none, the rules refuse it or ask.
"""

import re
from collections.abc import Callable, Sequence

from retinue.graphs.support import matching, mentions
from retinue.graphs.support.records import NOT_SHIPPED, Account, Item, Order
from retinue.graphs.support.wording import Wording
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.caller import Caller
from retinue.nodes.text.plain_json import digest

_LOOKS_LIKE_AN_ID = re.compile(r"\d{3,}")


def order_meant(
    words: Wording, caller: Caller, given: str | None, waiting: Callable[[], Sequence[Review]], *, is_shipped: bool
) -> str | None:
    """With none given, the order that the customer pointed at last. `is_shipped` is the state that the change needs."""
    account = words.account
    given = order_called(account, given) if given else None
    # Words that are neither an id nor the customer's own, such as "your_order_id", say as little as none.
    if given and (_is_an_id(account, given) or any(given.casefold() in text.casefold() for text in words.said)):
        return given
    # By the time of an approval or a review the customer may have spoken of another order.
    note = f"order meant {digest(dict(caller.arguments), given)}"
    if caller.was_approved:
        return str(caller.notes.get(note) or "") or given
    if not (found := _last_pointed_at(words, is_shipped)):
        return None
    # Beside a review that has no order's id either, this call could pass for a repeat of it.
    own = (each.arguments.get("order_id") or "" for each in waiting() if each.user_id == caller.user_id)
    if not all(_is_an_id(account, str(each)) for each in own):
        return None
    caller.notes.set(note, found)
    return found


def order_called(account: Account, given: str) -> str:
    return given if _is_an_id(account, given) else _only(_orders_in(account, given)) or given


def items_meant(account: Account, order: Order, given: Sequence[str] | None) -> list[str]:
    """With none given, the order's only item."""

    def item_id(name: str) -> str:
        named = [] if _LOOKS_LIKE_AN_ID.search(name) else matching.items_called(account, order.items, name)
        return named[0].item_id if len(named) == 1 else name

    if given is None:
        return [order.items[0].item_id] if len(order.items) == 1 else []
    return [*map(item_id, given)]


def variant_meant(account: Account, item: Item, given: str) -> str:
    product = account.products.get(item.product_id)
    if not product or given in product.variants or _LOOKS_LIKE_AN_ID.fullmatch(given):
        return given
    variant = matching.variant_described(product, item, given)
    return variant.item_id if variant else given


def method_meant(account: Account, given: str) -> str:
    if given in account.customer.payment_methods or _LOOKS_LIKE_AN_ID.search(given):
        return given
    return matching.payment_method_described(account, given.replace("_", " ")) or given


def _is_an_id(account: Account, given: str) -> bool:
    return bool(account.order(given) or _LOOKS_LIKE_AN_ID.search(given))


def _last_pointed_at(words: Wording, is_shipped: bool) -> str | None:
    for age, text in enumerate(words.said):
        if (number := matching.order_number_in(words.account, text)) and not words.account.order(number):
            return None
        if orders := _orders_in(words.account, text):
            # An earlier message about an order in another state was about another matter.
            return None if age and (orders[0].status in NOT_SHIPPED) == is_shipped else _only(orders)
    return None


def _orders_in(account: Account, text: str) -> list[Order]:
    wanted, _ = mentions.split_off_what_stays(account, text)
    numbered = matching.orders_numbered(account, wanted)
    return [each for each in account.orders if each in numbered or matching.names_an_item(account, each, wanted)]


def _only(orders: Sequence[Order]) -> str | None:
    return orders[0].order_id if len(orders) == 1 else None
