"""What part of an order is worth, after its discounts and earlier refunds. Never more than is still paid."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import get_currency_precision

from retinue.graphs.support.records import Item, Order


def price_of(items: Iterable[Item]) -> Decimal:
    return sum((item.price for item in items), Decimal(0))


def rounded(amount: Decimal, currency: str) -> Decimal:
    """The shop stores at most two decimals, whatever the currency has."""
    return amount.quantize(Decimal(1).scaleb(-min(get_currency_precision(currency), 2)), ROUND_HALF_UP)


def charged(order: Order) -> Decimal:
    """What was paid for the items that the order still has, before their refunds."""
    if order.status in ("cancelled", "refund requested"):
        return Decimal(0)
    return order.paid + sum(refund.amount for refund in order.refunds)


def unrefunded(order: Order) -> list[Item]:
    return without(order.items, (each for refund in order.refunds if refund.is_whole for each in refund.item_ids))


def without(items: Iterable[Item], item_ids: Iterable[str]) -> list[Item]:
    """Each id takes one piece away."""
    gone, left = Counter(item_ids), []
    for item in items:
        gone[item.item_id] -= 1
        if gone[item.item_id] < 0:
            left.append(item)
    return left


def paid_share(order: Order) -> Decimal:
    """What was paid for each unit of its prices. Discounts and tax fall on all items alike, and shipping on none."""
    goods = min(max(charged(order) - order.shipping, Decimal(0)), order.total + order.tax)
    return goods / order.total if order.total else Decimal(0)


def worth(order: Order, items: Sequence[Item], currency: str) -> Decimal:
    """What is left to refund for these items. The last ones take all that is left, shipping included."""
    left = max(order.paid, Decimal(0))
    if len(items) == len(unrefunded(order)):
        return left
    ids = {item.item_id for item in items}
    toward = sum(refund.amount for refund in order.refunds if not refund.is_whole and ids & {*refund.item_ids})
    return min(left, max(rounded(price_of(items) * paid_share(order), currency) - toward, Decimal(0)))


def given_back(order: Order) -> Decimal:
    """What the desk has given for this order so far, in money and in goods."""
    replaced = order.total - price_of(without(order.items, order.replaced_items))
    return sum(refund.amount for refund in order.refunds) + (price_of(order.cancelled_items) + replaced) * paid_share(
        order
    )


def returned(order: Order) -> list[Item]:
    return without(order.items, (item.item_id for item in without(order.items, order.return_items or [])))


def due_for_return(order: Order, currency: str) -> Decimal:
    return worth(order, returned(order), currency)
