"""Rules for where an order goes and how it is paid, and for the customer's own address."""

from collections.abc import Mapping
from typing import Any

from retinue.graphs.support import accounting
from retinue.graphs.support.described_ids import method_meant
from retinue.graphs.support.records import Address
from retinue.graphs.support.rules import (
    Change,
    ask,
    change,
    charge,
    order_in_state,
    own_method,
    pay_back,
    refunds_due,
    refuse,
    tidy,
)
from retinue.graphs.support.shop_rules import check_offered
from retinue.graphs.support.wording import Wording
from retinue.nodes.text.phrases import Phrase

_CHANGE_RULE = Phrase(
    "only a pending order whose items were not changed can be modified.", "只有尚未发货且未修改过商品的订单才能修改。"
)
_QUESTIONS = {
    "address1": Phrase(
        "What is the new address? Please include the city and postcode.", "请问新地址是什么？请包含省市和邮编。"
    ),
    "city": Phrase("Which city is that in?", "请问在哪个城市？"),
    "state": Phrase("Which state or province is that in?", "请问在哪个省？"),
    "zip": Phrase("What is the postcode?", "请问邮编是多少？"),
}
_ORDER_ADDRESS_PLAN = Phrase(
    "Send order {order_id} to {new} in place of {old}. Nothing is charged.",
    "把订单 {order_id} 的收货地址从 {old} 改为 {new}。不产生费用。",
)
_ORDER_ADDRESS_DONE = Phrase("Order {order_id} will now go to {new}.", "订单 {order_id} 的收货地址已改为 {new}。")
_OWN_ADDRESS_PLAN = Phrase(
    "Change your default address from {old} to {new}. Orders already placed keep theirs.",
    "把您的默认地址从 {old} 改为 {new}。已下的订单不受影响。",
)
_OWN_ADDRESS_DONE = Phrase("Your default address is now {new}.", "您的默认地址已改为 {new}。")
_OWN_ACCOUNT_ONLY = Phrase("I can change only your own address.", "只能修改您本人的地址。")

_PAYMENT_ONCE = Phrase(
    "The payment method of order {order_id} can be changed only once, while it has a single payment.",
    "订单 {order_id} 的支付方式只能修改一次，且订单须只有一笔付款。",
)
_WHICH_METHOD = Phrase("How would you like to pay for order {order_id}?", "订单 {order_id} 您想改用哪种支付方式？")
_NO_OTHER_METHOD = Phrase("Your account has no other payment method.", "您的账户下没有其他支付方式。")
_SAME_METHOD = Phrase("The new payment method must differ from the present one.", "新的支付方式必须与原来的不同。")
_PAYMENT_PLAN = Phrase(
    "Pay {amount} for order {order_id} with your {method}.", "订单 {order_id} 改用{method}支付 {amount}。"
)
_PAYMENT_DONE = Phrase(
    "Order {order_id} is now paid with your {method}: {amount}.", "订单 {order_id} 已改用{method}支付 {amount}。"
)


def change_order_address(words: Wording, order_id: str | None, given: Mapping[str, str | None]) -> Change:
    check_offered(words, "change_address")
    order = order_in_state(words, order_id, ["pending"], _CHANGE_RULE)
    old, order.address = order.address, _address(words, order.address, given)
    facts: dict[str, Any] = {"old": words.address(old), "new": words.address(order.address)}
    return change(words, order, _ORDER_ADDRESS_PLAN, _ORDER_ADDRESS_DONE, **facts)


def change_own_address(words: Wording, user_id: str | None, given: Mapping[str, str | None]) -> Change:
    check_offered(words, "change_address")
    customer = words.account.customer
    if user_id and user_id != customer.user_id:
        refuse(words, _OWN_ACCOUNT_ONLY)
    old, customer.address = customer.address, _address(words, customer.address, given)
    facts: dict[str, Any] = {"old": words.address(old), "new": words.address(customer.address)}
    return change(words, None, _OWN_ADDRESS_PLAN, _OWN_ADDRESS_DONE, **facts)


def change_payment(words: Wording, order_id: str | None, method_id: str | None) -> Change:
    check_offered(words, "change_payment")
    order = order_in_state(words, order_id, ["pending"], _CHANGE_RULE)
    accounting.check_order(words, order)
    if len(order.payment_history) != 1 or not refunds_due(order):
        refuse(words, _PAYMENT_ONCE, order_id=order.order_id)
    old_id, amount = order.payment_history[0].payment_method_id, order.paid
    if not method_id:
        others = [words.method(each) for each in words.account.customer.payment_methods if each != old_id]
        if not others:
            refuse(words, _NO_OTHER_METHOD)
        ask(words.say(_WHICH_METHOD, order_id=order.order_id), "payment_method_id", choices=others)
    if (method_id := method_meant(words.account, method_id)) == old_id:
        refuse(words, _SAME_METHOD)
    charge(words, order, own_method(words, order, method_id), amount)
    facts: dict[str, Any] = {"amount": words.money(amount, order), "method": words.method(method_id)}
    return change(words, order, _PAYMENT_PLAN, _PAYMENT_DONE, pay_back(words, order, old_id, amount), **facts)


def _address(words: Wording, old: Address | None, given: Mapping[str, str | None]) -> Address:
    """The country stays unless another is given, and so does the state within one city. The rest is asked for."""
    fields = {name: tidy(value) for name, value in given.items()}
    fields["country"] = fields["country"] or (old.country if old else "")
    if old and given["state"] is None and fields["city"].casefold() == old.city.casefold():
        fields["state"] = old.state
    for name, question in _QUESTIONS.items():
        # A model may say that a place has no state by passing an empty one.
        if not fields[name] and (name != "state" or given[name] is None):
            ask(words.say(question), name)
    return Address(**fields)
