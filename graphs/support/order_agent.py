"""Says what an order holds and what state it is in.

A plain function would need the order's number, and customers often give none or several. It fails on a question
that needs more than the order's record, such as advice on a product.
"""

from langchain_core.language_models import BaseChatModel

from retinue.graphs.support.desk import Desk, OrderId, OrderRequest, about_order, read_examples
from retinue.graphs.support.records import Order
from retinue.graphs.support.wording import Wording
from retinue.nodes.marks import Caller
from retinue.nodes.phrases import Phrase
from retinue.nodes.result import Result
from retinue.nodes.subagent import SubAgent

CACHE_SECONDS = 30

_TOTAL = Phrase("The total is {total}.", "订单金额 {total}。")
_PLACED = Phrase("It was placed on {day}.", "下单日期：{day}。")
_YOUR_ORDERS = Phrase("Your orders:", "您的订单：")
_NO_ORDERS = Phrase("You have no orders yet.", "您还没有订单。")


def describe(words: Wording, order: Order) -> Result:
    total = words.say(_TOTAL, total=words.money(order.total))
    placed = words.say(_PLACED, day=words.day(order.placed_on)) if order.placed_on else ""
    return Result.success(
        words.sentences(words.headline(order), words.journey(order), total, placed),
        {"order_id": order.order_id, "status": order.status},
    )


def list_orders(words: Wording) -> Result:
    lines = [
        words.sentences(words.headline(order), words.say(_TOTAL, total=words.money(order.total)))
        for order in words.account.orders
    ]
    return Result.success(words.bullets(_YOUR_ORDERS, lines) if lines else words.say(_NO_ORDERS))


def order_agent(desk: Desk, model: BaseChatModel | None) -> SubAgent:
    def lookup_order(caller: Caller, order_id: OrderId = None) -> Result:
        """Give one order's state, items and total. With no order_id, list the customer's orders."""
        if order_id is None:
            return desk.read(caller, list_orders)
        return desk.read(caller, lambda words: about_order(words, order_id, lambda order: describe(words, order)))

    return SubAgent(
        name="order_agent",
        description="Use when the customer asks about an order's state, items or price, or wants their orders listed.",
        instructions="Look up what the customer asks about their orders.",
        tools=[lookup_order],
        input=OrderRequest,
        model=model,
        examples=read_examples("order_agent"),
        cache_seconds=CACHE_SECONDS,
    )
