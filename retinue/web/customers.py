"""What the shop knows of a conversation's customer, for staff to read beside it."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel

from retinue.graphs.support.order_system import OrderSystem
from retinue.graphs.support.records import Name, Order, Status
from retinue.graphs.support.terms import Terms
from retinue.graphs.support.wording import Wording
from retinue.nodes.text.language import HAN, Language

ORDERS_SHOWN = 50


class OrderLine(BaseModel):
    name: str
    item_id: str
    price: str


class OrderView(BaseModel):
    order_id: str
    status: Status
    placed_on: date | None
    items: list[OrderLine]
    paid: str
    refunded: str | None
    journey: str
    address: str | None


class CustomerView(BaseModel):
    name: str
    email: str
    orders: list[OrderView]
    """The newest first, after any that were asked for."""
    order_count: int


def full_name(name: Name) -> str:
    return f"{name.last_name}{name.first_name}" if HAN.search(name.last_name) else f"{name.first_name} {name.last_name}"


def customer_view(
    shop: OrderSystem, terms: Terms, user_id: str, language: Language, order_ids: list[str]
) -> CustomerView | None:
    if (account := shop.account(user_id)) is None:
        return None
    words, wanted = Wording(account, language, terms), [account.order(each) for each in order_ids]
    orders = sorted(account.orders, key=lambda order: order in wanted)[::-1][:ORDERS_SHOWN]
    return CustomerView(
        name=full_name(account.customer.name).strip(),
        email=account.customer.email,
        orders=[_order_view(words, order) for order in orders],
        order_count=len(account.orders),
    )


def _order_view(words: Wording, order: Order) -> OrderView:
    refunded = sum((each.amount for each in order.payment_history if each.transaction_type == "refund"), Decimal(0))
    return OrderView(
        order_id=order.order_id,
        status=order.status,
        placed_on=order.placed_on,
        items=[
            OrderLine(name=words.item(item), item_id=item.item_id, price=words.money(item.price, order))
            for item in order.items
        ],
        paid=words.money(order.paid + refunded, order),
        refunded=words.money(refunded, order) if refunded else None,
        journey=words.sentences(words.journey(order), words.tracking(order)),
        address=words.address(order.address) if order.address else None,
    )
