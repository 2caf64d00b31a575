"""A shop's records, in the shape that `retinue shop export` writes."""

import re
import unicodedata
from datetime import date, datetime
from decimal import Decimal
from string import ascii_uppercase
from typing import Annotated, Literal

from babel.numbers import is_currency
from dateutil.parser import parse as parse_date
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer


def _read_day(value: object) -> object:
    """Any spelling that can mean only one day. The two defaults differ, which shows up a part that is missing."""
    if not isinstance(value, str):
        return value
    text = re.sub(r"[年月]", "-", value.strip()).removesuffix("日")
    year_first = bool(re.match(r"\d{4}", text))
    tries = ((False, datetime(2000, 1, 1)), (not year_first, datetime(2004, 3, 3)))
    days = {parse_date(text, dayfirst=day_first, default=default).date() for day_first, default in tries}
    if len(days) > 1:
        raise ValueError("it could mean more than one day, so write it as YYYY-MM-DD")
    return days.pop()


def _known_currency(code: str) -> str:
    if not is_currency(code := code.strip().upper()):
        raise ValueError("it is no currency's code, such as USD, EUR or CNY")
    return code


Day = Annotated[date, BeforeValidator(_read_day)]
# JSON has no decimal type. A float prints any amount of up to 15 digits exactly as it was, and is never computed with.
Money = Annotated[Decimal, Field(max_digits=14, decimal_places=2), PlainSerializer(float, when_used="json")]
Price = Annotated[Money, Field(ge=0)]
Currency = Annotated[str, AfterValidator(_known_currency)]
Translations = dict[str, dict[str, str]]
"""By language, the local form of each name, option or place."""

_AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Status = Literal[
    "pending",
    "pending (item modified)",
    "processed",
    "shipped",
    "delivered",
    "cancelled",
    "refund requested",
    "return requested",
    "exchange requested",
]
Category = Literal["delivery", "product", "billing", "service", "other"]
Urgency = Literal["low", "normal", "high"]

NOT_SHIPPED = ("pending", "pending (item modified)")
ON_ITS_WAY = ("shipped", "processed")


class Record(BaseModel):
    model_config = ConfigDict(from_attributes=True, extra="forbid", coerce_numbers_to_str=True)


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
    source: Annotated[str, _AnyCase]
    id: str
    brand: str | None = None
    last_four: str | None = None
    balance: Price | None = None


class Customer(Record):
    user_id: str
    name: Name
    address: Address | None
    email: str
    payment_methods: dict[str, PaymentMethod]
    orders: list[str]


class Variant(Record):
    item_id: str
    options: dict[str, str]
    available: bool
    price: Price


class Product(Record):
    name: str
    product_id: str
    variants: dict[str, Variant]
    translations: Translations | None = None


class Item(Record):
    name: str
    product_id: str
    item_id: str
    price: Price
    options: dict[str, str]


class TrackingEvent(Record):
    day: Day
    status: Literal["picked up", "in transit", "out for delivery", "delivered"]
    place: str


class Fulfillment(Record):
    tracking_id: list[str]
    item_ids: list[str]
    carrier: str | None = None
    expected_on: Day | None = None
    events: list[TrackingEvent] = []
    translations: Translations | None = None


class Payment(Record):
    transaction_type: Annotated[Literal["payment", "refund"], _AnyCase]
    amount: Price
    payment_method_id: str
    """Empty where the shop does not say how it was paid."""


class Refund(Record):
    """A refund of part of an order. Its money is in the `payment_history` too."""

    amount: Price
    item_ids: list[str]
    """The items that it was for. With none, it was for the order as a whole."""
    is_whole: bool
    """It paid back all that those items cost."""
    reason: str


class Order(Record):
    order_id: str
    user_id: str
    address: Address | None
    items: list[Item]
    """One entry for each piece, at its price before the order's discounts."""
    status: Annotated[Status, _AnyCase]
    fulfillments: list[Fulfillment]
    payment_history: list[Payment]
    placed_on: Day | None = None
    cancel_reason: str | None = None
    return_items: list[str] | None = None
    return_payment_method_id: str | None = None
    exchange_items: list[str] | None = None
    exchange_new_items: list[str] | None = None
    exchange_payment_method_id: str | None = None
    exchange_price_difference: Money | None = None
    refund_reason: str | None = None
    goods_received: bool | None = None
    currency: Currency | None = None
    """The default is the desk's."""
    delivered_on: Day | None = None
    shipping: Price = Decimal(0)
    tax: Price = Decimal(0)
    refunds: list[Refund] = []
    cancelled_items: list[Item] = []
    """Taken out before it shipped."""
    replaced_items: list[str] = []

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

    @property
    def may_have_arrived(self) -> bool:
        """A platform's export says that an order was sent, and never that it was delivered."""
        is_untracked = self.status == "shipped" and not any(
            each.events or each.expected_on for each in self.fulfillments
        )
        return self.status == "delivered" or is_untracked

    @property
    def arrived_on(self) -> date | None:
        scans = (event.day for parcel in self.fulfillments for event in parcel.events if event.status == "delivered")
        return self.delivered_on or max(scans, default=None)


class Ticket(Record):
    number: str = ""
    """Given by the shop."""
    user_id: str | None
    order_id: str | None
    thread_id: str
    category: Category
    urgency: Urgency
    summary: str
    needs_person: bool
    """The customer was handed over, and waits for a person."""
    opened: datetime
    closed: datetime | None = None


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
        near = exact or [
            order for order in self.orders if _plain(order.order_id).lstrip(ascii_uppercase + "-") == wanted
        ]
        return near[0] if len(near) == 1 else None


def _plain(order_id: str) -> str:
    return unicodedata.normalize("NFKC", order_id).upper().removeprefix("ORDER").strip().lstrip("# ")


def search_key(*parts: str) -> str:
    """A name or an email address, without what people type differently: case, width, spaces and hyphens in names."""
    key = "".join(unicodedata.normalize("NFKC", "".join(parts)).casefold().split())
    return key if "@" in key else "".join(filter(str.isalnum, key))
