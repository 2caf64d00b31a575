"""Answers questions on the customer's orders, profile and products.

A plain function would need to be told which of the three is meant, and the order's number, which customers often do
not give. It fails on a question that needs more than the records, such as advice on a product.
"""

import re
from collections.abc import Sequence

from langchain_core.language_models import BaseChatModel

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support import matching
from retinue.graphs.support.arguments import OrderId, OrderRequest, Query, read_examples
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.lookups import answer_on_order
from retinue.graphs.support.money import charged
from retinue.graphs.support.records import Order, Product
from retinue.graphs.support.shortcuts import look_up_at_once
from retinue.graphs.support.wording import Wording
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

CACHE_SECONDS = 30
PRODUCTS_SHOWN = 3

_ABOUT_ADDRESS = re.compile(r"address|going to|sent to|地址|寄到|送到", re.IGNORECASE)
_TOTAL = Phrase("The total is {total}.", "订单金额 {total}。")
_PAID = Phrase("You paid {paid}.", "实付 {paid}。")
_PLACED = Phrase("It was placed on {day}.", "下单日期：{day}。")
_ADDRESS = Phrase("Delivery address: {address}.", "收货地址：{address}。")
_YOUR_ORDERS = Phrase("Your orders:", "您的订单：")
_NO_ORDERS = Phrase("You have no orders yet.", "您还没有订单。")
_PROFILE = Phrase(
    "{first} {last}, {email}. Default address: {address}. Payment methods:",
    "{first} {last}，{email}。默认地址：{address}。支付方式：",
)
_BALANCE = Phrase("{method}, balance {balance}", "{method}，余额 {balance}")
_VARIANTS = Phrase("{name}: {count} of {all} variants are available.", "{name}：共 {all} 款，{count} 款有货。")
_WHICH_PRODUCT = Phrase(
    "Which product do you mean? I found none by that name.", "请问您指的是哪件商品？我没有找到这个名称。"
)


def orders(words: Wording, order_id: str | None, query: str) -> Result:
    def total(order: Order) -> str:
        cost = charged(order)
        paid = words.say(_PAID, paid=words.money(cost, order)) if cost and cost != order.total else ""
        return words.sentences(words.say(_TOTAL, total=words.money(order.total, order)), paid)

    def in_full(order: Order) -> str:
        placed = words.say(_PLACED, day=words.day(order.placed_on)) if order.placed_on else ""
        address = words.say(_ADDRESS, address=words.address(order.address)) if _ABOUT_ADDRESS.search(query) else ""
        told = words.sentences(words.headline(order), words.journey(order), total(order), placed, address)
        prices = [f"{words.item(item)}: {words.money(item.price, order)}" for item in order.items]
        return words.bullets(told, prices) if len(prices) > 1 else told

    if answer := answer_on_order(words, order_id, query, (), in_full):
        return answer
    lines = [words.sentences(words.headline(order), total(order)) for order in words.account.orders]
    return Result.success(words.bullets(words.say(_YOUR_ORDERS), lines) if lines else words.say(_NO_ORDERS))


def profile(words: Wording) -> Result:
    customer = words.account.customer
    lines = [
        words.method(each.id)
        if each.balance is None
        else words.say(_BALANCE, method=words.method(each.id), balance=words.money(each.balance))
        for each in customer.payment_methods.values()
    ]
    name, address = customer.name, words.address(customer.address)
    heading = words.say(_PROFILE, first=name.first_name, last=name.last_name, email=customer.email, address=address)
    return Result.success(words.bullets(heading, lines), {"user_id": customer.user_id})


def variants(words: Wording, products: Sequence[Product]) -> Result:
    lists = []
    for product in products[:PRODUCTS_SHOWN]:
        available = sorted((each for each in product.variants.values() if each.available), key=lambda each: each.price)
        heading = words.say(_VARIANTS, name=words.product(product), count=len(available), all=len(product.variants))
        lists.append(
            words.bullets(heading, [f"{words.options(v, product)}: {words.money(v.price)}" for v in available])
        )
    return Result.success("\n".join(lists)) if lists else Result.ask(words.say(_WHICH_PRODUCT))


def order_agent(desk: Desk, model: BaseChatModel | None) -> SubAgent:
    @examples(*read_examples("lookup_order"))
    def lookup_order(caller: Caller, order_id: OrderId = None, query: Query = "") -> Result:
        """Give one order's state, items and total, and its address if the query asks. With no argument, list all."""
        return desk.look_up(caller, query, lambda words: orders(words, order_id, query))

    @examples(*read_examples("lookup_profile"))
    def lookup_profile(caller: Caller) -> Result:
        """Give the customer's name, email, default address, payment methods and gift-card balances."""
        return desk.read(caller, profile)

    @examples(*read_examples("lookup_product"))
    def lookup_product(caller: Caller, query: Query) -> Result:
        """Give the available variants and prices of the product that the query names."""
        return desk.look_up(
            caller, query, lambda words: variants(words, matching.products_described(desk.shop.products(), query))
        )

    return SubAgent(
        name="order_agent",
        description=(
            "Use when the customer asks about an order's state, items or price, or for their orders, their profile "
            "or a product's variants."
        ),
        instructions="Look up what the customer asks about.",
        tools=[lookup_order, lookup_profile, lookup_product],
        input=OrderRequest,
        model=model,
        examples=read_examples("lookup_order", "lookup_profile", "lookup_product"),
        cache_seconds=CACHE_SECONDS,
        shortcut=look_up_at_once,
    )
