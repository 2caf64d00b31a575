"""What the shop's rules are made of. A rule changes the account that it is given, or raises `RefusedError`."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn

from retinue.graphs.support.described_ids import items_meant, method_meant
from retinue.graphs.support.money import unrefunded
from retinue.graphs.support.records import Item, Order, Payment, PaymentMethod
from retinue.graphs.support.wording import LONGEST_LIST, NO_SUCH_ORDER, Wording
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

_WHICH_ORDER = Phrase("Which order do you mean?", "请问您指的是哪个订单？")
_WRONG_STATE = Phrase("Order {order_id} {state}, and {rule}", "订单 {order_id} {state}，而{rule}")
_NONE_FITS = Phrase("None of your orders qualifies: {rule}", "您没有符合条件的订单：{rule}")
_NO_SUCH_METHOD = Phrase("That payment method is not on your account.", "您的账户下没有这个支付方式。")
_SHORT_BALANCE = Phrase(
    "The gift card's balance of {balance} does not cover {amount}, and a gift card must cover the whole amount.",
    "礼品卡余额 {balance} 不足以支付 {amount}，而礼品卡必须能付清全部金额。",
)
_AT_ONCE = Phrase("{amount} goes back to your {method} at once.", "{amount} 将立即退回{method}。")
_IN_DAYS = Phrase(
    "{amount} goes back to your {method} in {low} to {high} business days.",
    "{amount} 将在 {low} 到 {high} 个工作日内退回{method}。",
)
_WHICH_ITEMS = Phrase(
    "Which items of order {order_id} do you mean? Pick one, or name all that you mean.",
    "请问是订单 {order_id} 里的哪些商品？请选择一项，或者一次说全。",
)
_NOT_IN_ORDER = Phrase(
    "Order {order_id} does not hold the item {item_id}, or not that many times.",
    "订单 {order_id} 里没有商品 {item_id}，或者数量不够。",
)
_REFUNDED_ALREADY = Phrase("{item} has already been refunded.", "{item}已经退过款了。")
ALL_ITEMS = Phrase("All of the items", "全部商品")
NEEDS_STAFF = Phrase("Our staff must confirm this first.", "此项须先经工作人员审核。")
"""A preview that ends in this is left to a review, so the customer knows before approving."""


class Change(NamedTuple):
    summary: str
    """What the approver reads: what will change, and for how much."""
    done: Result


class RefusedError(Exception):
    """The answer in place of a change: the rule that is broken, or a question for what is missing."""

    def __init__(self, answer: Result) -> None:
        self.answer = answer


def refuse(words: Wording, rule: Phrase, /, **values: Any) -> NoReturn:
    raise RefusedError(Result.failed(words.say(rule, **values)))


def ask(question: str, *missing: str, choices: Sequence[str] = ()) -> NoReturn:
    raise RefusedError(Result.ask(question, missing=missing, choices=list(dict.fromkeys(choices))[-LONGEST_LIST:]))


def ask_which_order(words: Wording, orders: Sequence[Order]) -> NoReturn:
    ask(words.say(_WHICH_ORDER), "order_id", choices=[words.headline(order) for order in orders])


def ask_which_items(words: Wording, order: Order) -> NoReturn:
    left = unrefunded(order)
    choices = [*map(words.item, left), *([words.say(ALL_ITEMS)] if len(left) > 1 else [])]
    ask(words.say(_WHICH_ITEMS, order_id=order.order_id), "item_ids", choices=choices)


def own_items(words: Wording, order: Order, item_ids: Sequence[str] | None) -> list[Item]:
    """An id that is given twice stands for two of that item."""
    if not (item_ids := items_meant(words.account, order, item_ids)):
        ask_which_items(words, order)
    left, items = unrefunded(order), []
    for item_id in item_ids:
        ids = [item.item_id for item in left]
        if item_id in ids:
            items.append(left.pop(ids.index(item_id)))
        elif any(refund.is_whole and item_id in refund.item_ids for refund in order.refunds):
            item = next(item for item in order.items if item.item_id == item_id)
            refuse(words, _REFUNDED_ALREADY, item=words.item(item))
        else:
            refuse(words, _NOT_IN_ORDER, order_id=order.order_id, item_id=item_id)
    return items


def own_order(words: Wording, order_id: str) -> Order:
    """Someone else's order looks exactly like one that does not exist."""
    return words.account.order(order_id) or refuse(words, NO_SUCH_ORDER, order_id=order_id)


def order_in_state(words: Wording, order_id: str | None, states: Collection[str], rule: Phrase) -> Order:
    if not order_id:
        if fitting := [order for order in words.account.orders if order.status in states]:
            ask_which_order(words, fitting)
        refuse(words, _NONE_FITS, rule=words.say(rule))
    order = own_order(words, order_id)
    if order.status not in states:
        refuse(words, _WRONG_STATE, order_id=order.order_id, state=words.state(order), rule=words.say(rule))
    return order


def own_method(words: Wording, order: Order, method_id: str | None) -> PaymentMethod:
    """The one named, or else the one that paid for the order."""
    method_id = method_meant(words.account, method_id) if method_id else next(iter(refunds_due(order)), "")
    if not method_id and not any(payment.payment_method_id for payment in order.payment_history):
        return PaymentMethod(source="unknown", id="")
    return words.account.customer.payment_methods.get(method_id) or refuse(words, _NO_SUCH_METHOD)


def check_covers(words: Wording, method: PaymentMethod, amount: Decimal) -> None:
    if method.balance is not None and method.balance < amount:
        refuse(words, _SHORT_BALANCE, balance=words.money(method.balance), amount=words.money(amount))


def charge(words: Wording, order: Order, method: PaymentMethod, amount: Decimal) -> None:
    check_covers(words, method, amount)
    order.payment_history.append(Payment(transaction_type="payment", amount=amount, payment_method_id=method.id))
    if method.balance is not None:
        method.balance -= amount


def pay_back(words: Wording, order: Order, method_id: str, amount: Decimal) -> str:
    """Book a refund, and say when the money arrives."""
    order.payment_history.append(Payment(transaction_type="refund", amount=amount, payment_method_id=method_id))
    if (method := words.account.customer.payment_methods.get(method_id)) and method.balance is not None:
        method.balance += amount
    return when_it_arrives(words, order, method_id, amount)


def when_it_arrives(words: Wording, order: Order, method_id: str, amount: Decimal) -> str:
    method, (low, high) = words.account.customer.payment_methods.get(method_id), words.terms.refunds.business_days
    timing = _AT_ONCE if method and method.balance is not None else _IN_DAYS
    return words.say(timing, amount=words.money(amount, order), method=words.method(method_id), low=low, high=high)


def pay_back_as_paid(words: Wording, order: Order, amount: Decimal) -> str:
    """To the methods that paid, in their order, each up to what it paid."""
    told = []
    for method_id, due in refunds_due(order).items():
        if (part := min(due, amount)) > 0:
            told.append(pay_back(words, order, method_id, part))
            amount -= part
    return words.sentences(*told)


def refunds_due(order: Order) -> dict[str, Decimal]:
    """Each method gets back what it paid, up to what is left, since an earlier refund may have gone to another."""
    left, refunds = order.paid, {}
    for method_id, paid in order.paid_by_method.items():
        if (amount := min(paid, left)) > 0:
            refunds[method_id] = amount
            left -= amount
    return refunds


def change(
    words: Wording,
    order: Order | None,
    plan: Phrase,
    done: Phrase,
    *details: str,
    needs_staff: bool = False,
    **values: Any,
) -> Change:
    """`details` follow both the plan and the confirmation."""
    data = {"order_id": order.order_id, "status": order.status} if order else {}
    summary, message = (words.sentences(words.say(each, **data, **values), *details) for each in (plan, done))
    if order and words.currency(order) != "USD":
        data["currency"] = words.currency(order)
    summary = words.sentences(summary, words.say(NEEDS_STAFF) if needs_staff else "")
    return Change(summary, Result.success(message, data or None))


def tidy(text: str | None) -> str:
    return " ".join((text or "").replace("\0", " ").split())
