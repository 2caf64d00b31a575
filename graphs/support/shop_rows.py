"""Turn customers and orders into rows, and note which of their fields the desk has changed."""

from collections.abc import Iterable

from pydantic import BaseModel
from sqlalchemy.orm import Session

from retinue.graphs.support.records import Account, Customer, Order, search_key
from retinue.graphs.support.tables import CustomerRow, OrderRow


def customer_row(customer: Customer, booked: Iterable[str] = ()) -> CustomerRow:
    return CustomerRow.of(
        customer.model_dump(),
        email_key=search_key(customer.email),
        name_key=search_key(customer.name.first_name, customer.name.last_name),
        booked=sorted(booked),
    )


def order_row(order: Order, position: int, booked: Iterable[str] = ()) -> OrderRow:
    as_json = order.model_dump(mode="json", include={"refunds", "cancelled_items"})
    return OrderRow.of(order.model_dump() | as_json, position=position, booked=sorted(booked))


def store_booked(session: Session, before: Account, after: Account) -> None:
    if after.customer != before.customer:
        row = session.get_one(CustomerRow, before.customer.user_id)
        session.merge(customer_row(after.customer, {*(row.booked or ()), *_changed(before.customer, after.customer)}))
    for old, new in zip(before.orders, after.orders, strict=True):
        if new != old:
            stored = session.get_one(OrderRow, old.order_id)
            session.merge(order_row(new, stored.position, {*booked_fields(stored), *_changed(old, new)}))


def booked_fields(row: OrderRow) -> list[str]:
    """Format 1 did not note them. There, a state that the desk sets shows that it has worked on the order."""
    if row.booked is not None:
        return list(row.booked)
    is_desks = row.cancel_reason or row.status.endswith(("requested", "modified)"))
    return list(Order.model_fields) if is_desks else []


def _changed(old: BaseModel, new: BaseModel) -> list[str]:
    return [name for name, value in new if value != getattr(old, name)]
