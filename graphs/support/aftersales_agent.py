"""Reads one customer's tickets, returns and orders, says what recurs and what to do next, and takes follow-ups.

A plain function could not classify a problem that is told in the customer's words, nor know what "and then?" refers
to. It only advises: another sub-agent must make any change, and it knows nothing that the shop has not recorded.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support import matching
from retinue.graphs.support.arguments import OrderId, Problem, Query, read_examples
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.records import NOT_SHIPPED, ON_ITS_WAY, Category, Order, Ticket
from retinue.graphs.support.refund_status import refund_states
from retinue.graphs.support.shortcuts import refund_status_at_once
from retinue.graphs.support.wording import CATEGORIES, Wording
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.errors import one_line
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

SENT_BACK = ("refund requested", "return requested", "exchange requested")
QUOTED_CHARS = 80
_LAST_PROBLEM = "after-sales problem"

_CLASSIFIED = Phrase("I would class this as: {category}.", "这个问题属于：{category}。")
_COUNTS = Phrase(
    "On your account: tickets {tickets}; refunds, returns and exchanges {returns}; orders {orders}.",
    "您的账户记录：工单 {tickets} 个，退款或退换货 {returns} 次，订单 {orders} 个。",
)
_CATEGORY_RECURS = Phrase("{category} recurs: {numbers}.", "{category}反复出现：{numbers}。")
_PRODUCT_RECURS = Phrase("{item} has given trouble {count} times.", "{item}已出现 {count} 次问题。")
_SEEN_ONCE = Phrase(
    "You reported this kind of problem before, in ticket {number}.", "您之前在工单 {number} 中反映过同类问题。"
)
_NOTHING_RECURS = Phrase("Nothing recurs in those records.", "记录中没有反复出现的问题。")
_ESCALATE = Phrase(
    "Next step: since this has happened before, ask me for a person and quote ticket {number}.",
    "建议：同类问题此前出现过，可以要求转人工，并提供工单号 {number}。",
)
_NEXT_BY_STATE = {
    ("delivered",): Phrase(
        "Next step: order {order_id} can be returned or exchanged.", "建议：订单 {order_id} 可以申请退货或换货。"
    ),
    ON_ITS_WAY: Phrase(
        "Next step: track order {order_id}, or ask for its refund.", "建议：查询订单 {order_id} 的物流，或申请退款。"
    ),
    NOT_SHIPPED[:1]: Phrase(
        "Next step: order {order_id} can still be changed or cancelled.", "建议：订单 {order_id} 仍可修改或取消。"
    ),
    SENT_BACK: Phrase(
        "Next step: wait, since order {order_id} {state}.", "建议：订单 {order_id} {state}，请等待处理。"
    ),
}
_NEXT_BY_CATEGORY = {
    "product": Phrase(
        "Next step: name the item, and I can return or exchange it.", "建议：告诉我是哪件商品，可以为您退货或换货。"
    ),
    "delivery": Phrase("Next step: ask me where the parcel is, or for a refund.", "建议：先查询物流，或者申请退款。"),
}
_NEXT_OTHERWISE = Phrase(
    "Next step: if something is wrong, I can open a complaint.", "建议：如有问题，可以为您登记投诉工单。"
)
_HISTORY = Phrase("Your tickets, refunds and returns:", "您的工单和退换记录：")
_NO_HISTORY = Phrase("You have no tickets, refunds or returns.", "您没有工单，也没有退款或退换货记录。")
_TICKET = Phrase("Ticket {number}, {day}, {category}: “{summary}”", "工单 {number}，{day}，{category}：“{summary}”")


def assess(words: Wording, tickets: Sequence[Ticket], category: Category | None, order: Order | None) -> Result:
    orders = words.account.orders
    sent_back = [each for each in orders if _was_sent_back(each)]
    alike = [ticket for ticket in tickets if ticket.category == category]
    recurring = _recurring(words, tickets, sent_back)
    if not recurring and alike:
        recurring = [words.say(_SEEN_ONCE, number=alike[-1].number)]
    message = words.sentences(
        words.say(_CLASSIFIED, category=words.say(CATEGORIES[category])) if category else "",
        words.say(_COUNTS, tickets=len(tickets), returns=len(sent_back), orders=len(orders)),
        *(recurring or [words.say(_NOTHING_RECURS)]),
        next_step(words, tickets, category, order),
    )
    return Result.success(message, {"category": category, "recurs": bool(recurring)})


def next_step(words: Wording, tickets: Sequence[Ticket], category: Category | None, order: Order | None) -> str:
    category = category or next((each for each, _ in Counter(t.category for t in tickets).most_common(1)), None)
    if len(alike := [ticket for ticket in tickets if ticket.category == category]) > 1:
        return words.say(_ESCALATE, number=alike[-1].number)
    for states, advice in _NEXT_BY_STATE.items():
        if order and order.status in states and category not in ("billing", "service"):
            return words.say(advice, order_id=order.order_id, state=words.state(order))
    return words.say(_NEXT_BY_CATEGORY.get(category or "", _NEXT_OTHERWISE))


def history(words: Wording, tickets: Sequence[Ticket]) -> Result:
    lines = [
        words.say(
            _TICKET,
            number=ticket.number,
            day=words.day(ticket.opened.astimezone().date()),
            category=words.say(CATEGORIES[ticket.category]),
            summary=one_line(ticket.summary.partition("\n")[0], QUOTED_CHARS),
        )
        for ticket in tickets
    ]
    lines += [words.headline(order) for order in words.account.orders if _was_sent_back(order)]
    return Result.success(words.bullets(words.say(_HISTORY), lines) if lines else words.say(_NO_HISTORY))


def _was_sent_back(order: Order) -> bool:
    return order.status in SENT_BACK or bool(order.refunds or order.replaced_items)


def _recurring(words: Wording, tickets: Sequence[Ticket], sent_back: Sequence[Order]) -> list[str]:
    by_category: dict[Category, list[str]] = {}
    for ticket in tickets:
        by_category.setdefault(ticket.category, []).append(ticket.number)
    found = [
        words.say(
            _CATEGORY_RECURS, category=words.say(CATEGORIES[category]).capitalize(), numbers=words.listed(numbers)
        )
        for category, numbers in by_category.items()
        if len(numbers) > 1 and category != "other"
    ]
    troubled = Counter(
        product_id
        for order in sent_back
        for product_id in {
            item.product_id
            for item in order.items
            if item.item_id in (order.return_items or order.exchange_items or [item.item_id])
        }
    )
    products = words.account.products
    return found + [
        words.say(_PRODUCT_RECURS, item=words.product(products[product_id]), count=count)
        for product_id, count in troubled.items()
        if count > 1 and product_id in products
    ]


def aftersales_agent(desk: Desk) -> SubAgent:
    def tickets_of(words: Wording) -> list[Ticket]:
        return desk.shop.tickets(words.account.customer.user_id)

    def problem(words: Wording, caller: Caller, category: Category | None, query: str) -> tuple[Any, Order | None]:
        """What is not said again stays as it was, so that a follow-up is about the same problem."""
        account, last = words.account, caller.notes.get(_LAST_PROBLEM) or [None, ""]
        described = matching.orders_described(account, query, ())
        order_id = matching.order_number_in(account, query) or (described[0].order_id if len(described) == 1 else "")
        now = [category or last[0], order_id or (last[1] if category in (None, last[0]) else "")]
        caller.notes.set(_LAST_PROBLEM, now)
        return now[0], account.order(now[1])

    @examples(*read_examples("assess_problem"))
    def assess_problem(caller: Caller, query: Query = "", category: Problem = None) -> Result:
        """Classify the problem, and say what recurs in the customer's history and what to do next."""
        return desk.read(
            caller, lambda words: assess(words, tickets_of(words), *problem(words, caller, category, query))
        )

    @examples(*read_examples("suggest_next_step"))
    def suggest_next_step(caller: Caller, query: Query = "") -> Result:
        """Say only what the customer should do next."""
        return desk.read(
            caller,
            lambda words: Result.success(next_step(words, tickets_of(words), *problem(words, caller, None, query))),
        )

    @examples(*read_examples("list_history"))
    def list_history(caller: Caller) -> Result:
        """List the customer's tickets, refunds and returns."""
        return desk.read(caller, lambda words: history(words, tickets_of(words)))

    @examples(*read_examples("refund_status"))
    def refund_status(caller: Caller, order_id: OrderId = None, query: Query = "") -> Result:
        """Say where a refund that was already requested stands. With no argument, all of them."""
        return desk.look_up(caller, query, lambda words: refund_states(words, order_id, query, desk.waiting_reviews()))

    def read_records(caller: Caller) -> dict[str, Any] | Result:
        """Get the tickets and orders as data, for a question that the other tools do not answer."""
        left_out = {"user_id", "thread_id", "address", "fulfillments", "payment_history"}
        return desk.read(
            caller,
            lambda words: {
                name: [each.model_dump(mode="json", exclude=left_out, exclude_none=True) for each in reversed(records)]
                for name, records in (("tickets", tickets_of(words)), ("orders", words.account.orders))
            },
        )

    return SubAgent(
        name="aftersales_agent",
        description=(
            "Use when the customer asks where their refund is, about past tickets or returns, a problem that keeps "
            "coming back, or what to do next about one."
        ),
        instructions="Advise the customer from their own history. You change nothing.",
        tools=[assess_problem, suggest_next_step, list_history, refund_status, read_records],
        examples=read_examples("refund_status", "assess_problem", "list_history", "suggest_next_step"),
        memory=True,
        shortcut=refund_status_at_once,
    )
