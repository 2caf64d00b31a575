"""A shop's records, in the shape that `retinue shop export` writes."""

import unicodedata
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

# JSON has no decimal type. A float prints any amount of up to 15 digits exactly as it was, and is never computed with.
Money = Annotated[Decimal, Field(max_digits=14, decimal_places=2), PlainSerializer(float, when_used="json")]
Translations = dict[str, dict[str, str]]
"""By language, the local form of each name, option or place."""

NOT_SHIPPED = ("pending", "pending (item modified)")
ON_ITS_WAY = ("shipped", "processed")


class Record(BaseModel):
    model_config = ConfigDict(from_attributes=True, extra="forbid")


class Address(Record):
    address1: str
    address2: str
    city: str
    country: str
    state: str
    zip: str


class Name(Record):
    first_name: str
    last_name: str


class PaymentMethod(Record):
    source: str
    id: str
    brand: str | None = None
    last_four: str | None = None
    balance: Money | None = None


class Customer(Record):
    user_id: str
    name: Name
    address: Address
    email: str
    payment_methods: dict[str, PaymentMethod]
    orders: list[str]


class Variant(Record):
    item_id: str
    options: dict[str, str]
    available: bool
    price: Money


class Product(Record):
    name: str
    product_id: str
    variants: dict[str, Variant]
    translations: Translations | None = None


class Item(Record):
    name: str
    product_id: str
    item_id: str
    price: Money
    options: dict[str, str]


class TrackingEvent(Record):
    day: date
    status: Literal["picked up", "in transit", "out for delivery", "delivered"]
    place: str


class Fulfillment(Record):
    tracking_id: list[str]
    item_ids: list[str]
    carrier: str | None = None
    expected_on: date | None = None
    events: list[TrackingEvent] = []
    translations: Translations | None = None


class Payment(Record):
    transaction_type: Literal["payment", "refund"]
    amount: Money
    payment_method_id: str


class Order(Record):
    order_id: str
    user_id: str
    address: Address
    items: list[Item]
    status: str
    fulfillments: list[Fulfillment]
    payment_history: list[Payment]
    placed_on: date | None = None
    cancel_reason: str | None = None
    return_items: list[str] | None = None
    return_payment_method_id: str | None = None
    exchange_items: list[str] | None = None
    exchange_new_items: list[str] | None = None
    exchange_payment_method_id: str | None = None
    exchange_price_difference: Money | None = None
    refund_reason: str | None = None
    goods_received: bool | None = None

    @property
    def total(self) -> Decimal:
        return sum((item.price for item in self.items), Decimal(0))

    @property
    def paid_by_method(self) -> dict[str, Decimal]:
        """What each payment method has paid and not yet had back."""
        paid: dict[str, Decimal] = {}
        for payment in self.payment_history:
            amount = payment.amount if payment.transaction_type == "payment" else -payment.amount
            paid[payment.payment_method_id] = paid.get(payment.payment_method_id, Decimal(0)) + amount
        return paid

    @property
    def paid(self) -> Decimal:
        return sum(self.paid_by_method.values(), Decimal(0))


class ShopData(Record):
    products: dict[str, Product]
    users: dict[str, Customer]
    orders: dict[str, Order]


class Account(Record):
    """All that one customer may see or change."""

    customer: Customer
    orders: list[Order]
    products: dict[str, Product]
    """Those in the customer's orders."""

    def order(self, order_id: str) -> Order | None:
        """By its id as people type it: any letter case or width, with or without `#` or its leading letters."""
        wanted = _plain(order_id)
        exact = [order for order in self.orders if _plain(order.order_id) == wanted]
        near = exact or [o for o in self.orders if _plain(o.order_id).lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == wanted]
        return near[0] if len(near) == 1 else None


def _plain(order_id: str) -> str:
    return unicodedata.normalize("NFKC", order_id).strip().lstrip("#").upper()
