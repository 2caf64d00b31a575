"""What the shop is told: an event for each booked change, ticket and review."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from retinue.graphs.support.money import due_for_return
from retinue.graphs.support.records import Account, Order, Ticket
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.result import Result
from retinue.nodes.text.plain_json import digest, dumps

_BY_STATUS = {
    "cancelled": "order.cancelled",
    "refund requested": "order.refunded",
    "return requested": "order.return_requested",
    "exchange requested": "order.exchange_requested",
}
_BY_FIELD = {
    "refunds": "order.refunded",
    "cancelled_items": "order.items_cancelled",
    "replaced_items": "order.replacement_requested",
}


class ShopEvent(NamedTuple):
    id: str
    type: str
    user_id: str | None
    body: str
    """As it is signed and sent, on every attempt."""


def of_change(key: str, before: Account, after: Account, answer: Result) -> Iterator[ShopEvent]:
    user = after.customer.user_id
    common = {"user_id": user, "email": after.customer.email, "message": answer.message}
    for old, new in zip(before.orders, after.orders, strict=True):
        if new != old:
            moved = [
                {"type": each.transaction_type, "amount": f"{each.amount:.2f}", "method": each.payment_method_id}
                for each in new.payment_history[len(old.payment_history) :]
                if each.amount
            ]
            facts: dict[str, Any] = {
                "order_id": new.order_id,
                "currency": currency_of(answer),
                "payments": moved,
            }
            if new.status == "return requested" != old.status:
                facts["refund_due"] = f"{due_for_return(new, facts['currency']):.2f}"
            data = common | facts | {"order": new.model_dump(mode="json", exclude_none=True)}
            yield _event([key, new.order_id], _type_of(old, new), user, data)
    if (address := after.customer.address) != before.customer.address:
        yield _event([key], "customer.address_changed", user, common | {"address": address and address.model_dump()})


def currency_of(answer: Result) -> str:
    return str((answer.data or {}).get("currency", "USD"))


def of_ticket(key: str, before: Ticket | None, ticket: Ticket) -> ShopEvent:
    happened = "opened" if before is None else "closed" if ticket.closed and not before.closed else "updated"
    return _event([key, happened], f"ticket.{happened}", ticket.user_id, ticket.model_dump(mode="json"))


def of_review(review: Review) -> ShopEvent:
    data = {name: getattr(review, name) for name in ("id", "thread_id", "user_id", "tool", "arguments", "description")}
    return _event([review.id], "review.requested", review.user_id, data)


def _type_of(old: Order, new: Order) -> str:
    if new.status != old.status and new.status in _BY_STATUS:
        return _BY_STATUS[new.status]
    return next((kind for name, kind in _BY_FIELD.items() if getattr(old, name) != getattr(new, name)), "order.changed")


def _event(identity: list[str], kind: str, user_id: str | None, data: dict[str, Any]) -> ShopEvent:
    body = {"type": kind, "timestamp": datetime.now(UTC).isoformat(timespec="seconds"), "data": data}
    return ShopEvent(f"msg_{digest(kind, *identity)}", kind, user_id, dumps(body))
