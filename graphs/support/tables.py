"""The shop's tables. Attributes have the names of the records' fields, so rows and records convert without a map."""

import re
from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, Self

from sqlalchemy import JSON, BigInteger, Dialect, Double, ForeignKey, ForeignKeyConstraint, Text, TypeDecorator, inspect
from sqlalchemy.orm import DeclarativeBase, Mapped, attribute_keyed_dict, mapped_column, relationship

FORMAT_VERSION = 3


class Cents(TypeDecorator[Decimal]):
    """SQLite has no exact decimal type."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else int(value.scaleb(2))

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value).scaleb(-2)


class Row(DeclarativeBase):
    type_annotation_map: ClassVar[dict[Any, Any]] = {str: Text, Decimal: Cents, Any: JSON(none_as_null=True)}

    @classmethod
    def of(cls, fields: dict[str, Any], **keys: Any) -> Self:
        """The row for a dumped record, with the rows below it."""
        mapper = inspect(cls)
        given = fields | keys
        row = cls(**{name: value for name, value in given.items() if name in mapper.columns})
        for name, related in mapper.relationships.items():
            if related.viewonly:
                continue
            parent = {remote.name: given[local.name] for local, remote in related.local_remote_pairs or ()}
            below = fields[name]
            rows = [
                related.mapper.class_.of(each, position=position, **parent)
                for position, each in enumerate(below.values() if isinstance(below, dict) else below)
            ]
            setattr(row, name, dict(zip(below, rows, strict=True)) if isinstance(below, dict) else rows)
        return row


def _owned(rows: str, keyed_by: str | None = None) -> Any:
    return relationship(
        cascade="all, delete-orphan",
        lazy="selectin",
        order_by=f"{rows}.position",
        collection_class=attribute_keyed_dict(keyed_by) if keyed_by else list,
    )


class ShopRow(Row):
    __tablename__ = "shop"
    format_version: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    demo_customer: Mapped[str | None]
    sends_events: Mapped[bool | None]
    """Set by the first desk that has a webhook. What was booked before was settled some other way, and is not sent."""


class EventRow(Row):
    """The outbox."""

    __tablename__ = "outbox"
    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    type: Mapped[str]
    user_id: Mapped[str | None]
    body: Mapped[str]
    """Emptied once it is delivered."""
    attempts: Mapped[int] = mapped_column(default=0)
    due: Mapped[float | None] = mapped_column(Double, index=True)
    """When to try next. `None` once it is delivered."""
    failure: Mapped[str | None]


class AppliedRow(Row):
    """A change that was made, under its idempotency key, with the answer that it gave."""

    __tablename__ = "applied_changes"
    key: Mapped[str] = mapped_column(primary_key=True)
    answer: Mapped[str]


class RefundRow(Row):
    """Money that a change gave back. An order's own payments have no date, and an import may replace them."""

    __tablename__ = "booked_refunds"
    key: Mapped[str] = mapped_column(primary_key=True)
    time: Mapped[float] = mapped_column(Double, index=True)
    currency: Mapped[str]
    amount: Mapped[Decimal]


class TicketRow(Row):
    __tablename__ = "tickets"
    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    """The idempotency key."""
    user_id: Mapped[str | None] = mapped_column(index=True)
    order_id: Mapped[str | None]
    thread_id: Mapped[str] = mapped_column(index=True)
    category: Mapped[str]
    urgency: Mapped[str]
    summary: Mapped[str]
    needs_person: Mapped[bool]
    opened: Mapped[str]
    closed: Mapped[str | None] = mapped_column(index=True)

    @property
    def number(self) -> str:
        return f"T{1000 + self.id}"

    @staticmethod
    def id_of(number: str) -> int | None:
        return int(digits[1]) - 1000 if (digits := re.fullmatch(r"[Tt]?([0-9]{4,9})", number.strip())) else None


class PaymentMethodRow(Row):
    __tablename__ = "payment_methods"
    user_id: Mapped[str] = mapped_column(ForeignKey("customers.user_id"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    source: Mapped[str]
    brand: Mapped[str | None]
    last_four: Mapped[str | None]
    balance: Mapped[Decimal | None]


class CustomerRow(Row):
    __tablename__ = "customers"
    user_id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[Any]
    address: Mapped[Any] = mapped_column(JSON)
    email: Mapped[str]
    email_key: Mapped[str] = mapped_column(index=True)
    name_key: Mapped[str] = mapped_column(index=True)
    booked: Mapped[Any | None]
    """The names of the fields that the desk has changed, which an import leaves as they are."""
    payment_methods: Mapped[dict[str, PaymentMethodRow]] = _owned("PaymentMethodRow", "id")
    order_rows: Mapped[list["OrderRow"]] = relationship(viewonly=True, lazy="selectin", order_by="OrderRow.position")

    @property
    def orders(self) -> list[str]:
        return [order.order_id for order in self.order_rows]


class VariantRow(Row):
    __tablename__ = "variants"
    product_id: Mapped[str] = mapped_column(ForeignKey("products.product_id"), primary_key=True)
    item_id: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    options: Mapped[Any]
    available: Mapped[bool]
    price: Mapped[Decimal]


class ProductRow(Row):
    __tablename__ = "products"
    product_id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    translations: Mapped[Any | None]
    variants: Mapped[dict[str, VariantRow]] = _owned("VariantRow", "item_id")


class OrderPart:
    order_id: Mapped[str] = mapped_column(ForeignKey("orders.order_id"), primary_key=True, sort_order=-2)
    position: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class ItemRow(OrderPart, Row):
    __tablename__ = "order_items"
    name: Mapped[str]
    product_id: Mapped[str]
    item_id: Mapped[str]
    price: Mapped[Decimal]
    options: Mapped[Any]


class PaymentRow(OrderPart, Row):
    __tablename__ = "payments"
    transaction_type: Mapped[str]
    amount: Mapped[Decimal]
    payment_method_id: Mapped[str]


class TrackingEventRow(Row):
    __tablename__ = "tracking_events"
    __table_args__ = (
        ForeignKeyConstraint(["order_id", "fulfillment"], ["fulfillments.order_id", "fulfillments.position"]),
    )
    order_id: Mapped[str] = mapped_column(primary_key=True)
    fulfillment: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    day: Mapped[date]
    status: Mapped[str]
    place: Mapped[str]


class FulfillmentRow(OrderPart, Row):
    __tablename__ = "fulfillments"
    tracking_id: Mapped[Any]
    item_ids: Mapped[Any]
    carrier: Mapped[str | None]
    expected_on: Mapped[date | None]
    translations: Mapped[Any | None]
    events: Mapped[list[TrackingEventRow]] = _owned("TrackingEventRow")


class OrderRow(Row):
    __tablename__ = "orders"
    order_id: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("customers.user_id"), index=True)
    position: Mapped[int]
    """Its place among the customer's orders."""
    address: Mapped[Any] = mapped_column(JSON)
    status: Mapped[str]
    placed_on: Mapped[date | None]
    cancel_reason: Mapped[str | None]
    return_items: Mapped[Any | None]
    return_payment_method_id: Mapped[str | None]
    exchange_items: Mapped[Any | None]
    exchange_new_items: Mapped[Any | None]
    exchange_payment_method_id: Mapped[str | None]
    exchange_price_difference: Mapped[Decimal | None]
    refund_reason: Mapped[str | None]
    goods_received: Mapped[bool | None]
    currency: Mapped[str | None]
    delivered_on: Mapped[date | None]
    shipping: Mapped[Decimal] = mapped_column(server_default="0")
    tax: Mapped[Decimal] = mapped_column(server_default="0")
    refunds: Mapped[Any] = mapped_column(server_default="[]")
    cancelled_items: Mapped[Any] = mapped_column(server_default="[]")
    replaced_items: Mapped[Any] = mapped_column(server_default="[]")
    booked: Mapped[Any | None]
    """As a customer's."""
    items: Mapped[list[ItemRow]] = _owned("ItemRow")
    fulfillments: Mapped[list[FulfillmentRow]] = _owned("FulfillmentRow")
    payment_history: Mapped[list[PaymentRow]] = _owned("PaymentRow")
