"""Put imported records into the shop: in place of what it holds, or on top of it."""

from collections.abc import Iterator
from decimal import Decimal

from sqlalchemy import select
from sqlalchemy.orm import Session

from retinue.graphs.support.records import NOT_SHIPPED, Customer, Order, Payment, Product, ShopData
from retinue.graphs.support.shop_rows import booked_fields, customer_row, order_row
from retinue.graphs.support.tables import (
    FORMAT_VERSION,
    AppliedRow,
    CustomerRow,
    EventRow,
    OrderRow,
    ProductRow,
    RefundRow,
    Row,
    ShopRow,
    TicketRow,
)

BATCH = 500


def holds_data(session: Session) -> bool:
    return bool(
        session.scalar(select(CustomerRow.user_id).limit(1)) or session.scalar(select(ProductRow.name).limit(1))
    )


def clear(session: Session, shop: ShopRow | None, demo_customer: str | None) -> None:
    if shop:
        kept = () if shop.demo_customer else [row.__table__ for row in (TicketRow, AppliedRow, EventRow, RefundRow)]
        session.expunge(shop)
        for table in reversed(Row.metadata.sorted_tables):
            if table not in kept:
                session.execute(table.delete())
    session.add(
        ShopRow(format_version=FORMAT_VERSION, demo_customer=demo_customer, sends_events=shop and shop.sends_events)
    )


def add_records(session: Session, data: ShopData) -> None:
    session.add_all(ProductRow.of(product.model_dump()) for product in data.products.values())
    for customers in _batches(data):
        session.add_all(map(customer_row, customers))
        session.flush()
        for customer in customers:
            session.add_all(order_row(data.orders[each], position) for position, each in enumerate(customer.orders))


def update_records(session: Session, data: ShopData) -> list[str]:
    """What the import does not mention stays, since an export often covers only the last weeks.

    Returns the orders that the desk cancelled, and that the import shows as shipped.
    """
    if not holds_data(session):
        add_records(session, data)
        return []
    stored = {row.product_id: row for row in session.scalars(select(ProductRow))}
    for product in data.products.values():
        known = Product.model_validate(stored[product.product_id]) if product.product_id in stored else product
        kept = {
            "variants": known.variants | product.variants,
            "translations": product.translations or known.translations,
        }
        session.merge(ProductRow.of(product.model_copy(update=kept).model_dump()))
    for customers in _batches(data):
        _update_customers(session, customers, data)
        session.flush()
    cancelled = session.scalars(select(OrderRow.order_id).where(OrderRow.status == "cancelled"))
    return [each for each in cancelled if each in data.orders and data.orders[each].status in ("shipped", "delivered")]


def _update_customers(session: Session, customers: list[Customer], data: ShopData) -> None:
    # Locked as a change locks them, so that a refund which is booked meanwhile is not overwritten.
    these = select(CustomerRow).where(CustomerRow.user_id.in_([each.user_id for each in customers])).with_for_update()
    rows = {row.user_id: row for row in session.scalars(these)}
    order_ids = [order_id for each in customers for order_id in each.orders]
    orders = {row.order_id: row for row in session.scalars(select(OrderRow).where(OrderRow.order_id.in_(order_ids)))}
    position_after = {
        name: max((each.position + 1 for each in row.order_rows), default=0) for name, row in rows.items()
    }
    for customer in customers:
        if row := rows.get(customer.user_id):
            session.merge(
                customer_row(_customer(Customer.model_validate(row), customer, row.booked or []), row.booked or [])
            )
        else:
            session.add(customer_row(customer))
    session.flush()
    for customer in customers:
        for position, order_id in enumerate(customer.orders, position_after.get(customer.user_id, 0)):
            if stored := orders.get(order_id):
                ours, booked = Order.model_validate(stored), booked_fields(stored)
                if (merged := _order(ours, data.orders[order_id], booked)) != ours:
                    session.merge(order_row(merged, stored.position, booked))
            else:
                session.add(order_row(data.orders[order_id], position))


def _customer(ours: Customer, theirs: Customer, booked: list[str]) -> Customer:
    older, newer = (theirs, ours) if "payment_methods" in booked else (ours, theirs)
    address = ours.address if "address" in booked else theirs.address or ours.address
    return theirs.model_copy(
        update={"address": address, "payment_methods": older.payment_methods | newer.payment_methods}
    )


def _order(ours: Order, theirs: Order, booked: list[str]) -> Order:
    """A refund that the export shows is taken to be the desk's own, carried out, as far as those go."""
    merged = theirs.model_copy(update={name: getattr(ours, name) for name in booked}, deep=True)
    if "status" in booked and ours.status in NOT_SHIPPED and theirs.status not in NOT_SHIPPED:
        merged.status = theirs.status
    if "payment_history" in booked and (refunded_too := _refunded(theirs) - _refunded(ours)) > 0:
        method = ours.payment_history[0].payment_method_id
        refund = Payment(transaction_type="refund", amount=min(refunded_too, ours.paid), payment_method_id=method)
        merged.payment_history = [*ours.payment_history, *([refund] if refund.amount > 0 else [])]
    return merged


def _refunded(order: Order) -> Decimal:
    return sum((each.amount for each in order.payment_history if each.transaction_type == "refund"), Decimal(0))


def _batches(data: ShopData) -> Iterator[list[Customer]]:
    """Rows that are flushed are let go, so a large import does not hold them all."""
    customers = list(data.users.values())
    return (customers[start : start + BATCH] for start in range(0, len(customers), BATCH))
