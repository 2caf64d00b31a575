"""Apply the rules that a shop sets in its `desk.toml`. A refusal gives the rule, and offers a person."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NoReturn

from retinue.graphs.support.money import given_back
from retinue.graphs.support.records import Item, Order
from retinue.graphs.support.rules import RefusedError
from retinue.graphs.support.terms import Service
from retinue.graphs.support.wording import TO_A_PERSON, Wording
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

LONGEST_DELIVERY_DAYS = 90

_STAFF_ONLY = Phrase("At this shop, only our staff can do that.", "本店的这项业务只能由工作人员办理。")
_FINAL_SALE = Phrase(
    "{item} is sold as final, so I cannot refund it or take it back.", "{item}属于售出不退的商品，无法退款或退换。"
)
_WINDOW = Phrase(
    "Refunds, returns, exchanges and replacements are possible only within {days} days of delivery.",
    "退款、退货、换货和补发只能在签收后 {days} 天内办理。",
)
_DELIVERED_ON = Phrase("Order {order_id} was delivered on {day}.", "订单 {order_id} 已于{day}签收。")
_PLACED_ON = Phrase("Order {order_id} was placed on {day}.", "订单 {order_id} 的下单日期是{day}。")
_EMAIL = Phrase("You will get an email on how to send the goods back.", "寄回方式会通过邮件告知您。")
_NO_EMAIL = Phrase("Our staff will arrange with you how to send the goods back.", "寄回方式将由工作人员与您确认。")


def check_offered(words: Wording, service: Service) -> None:
    if service in words.terms.staff_only:
        _refuse(words, words.say(_STAFF_ONLY))


def check_not_final(words: Wording, items: Sequence[Item]) -> None:
    final = {name.casefold() for name in words.terms.refunds.final_sale}
    for item in items:
        if final & {name.casefold() for name in (item.name, item.product_id, item.item_id)}:
            _refuse(words, words.say(_FINAL_SALE, item=words.item(item)))


def check_window(words: Wording, order: Order) -> bool:
    """Refuse past the window. Returns whether the records leave it open, so that staff must judge."""
    if (days := words.terms.refunds.window_days) is None:
        return False
    today = date.today()
    if order.arrived_on:
        if (today - order.arrived_on).days > days:
            _too_late(words, _DELIVERED_ON, order, order.arrived_on)
        return False
    if order.status != "delivered" and any(parcel.events for parcel in order.fulfillments):
        return False  # It is tracked, and has not arrived.
    if order.placed_on and (today - order.placed_on).days > days + LONGEST_DELIVERY_DAYS:
        _too_late(words, _PLACED_ON, order, order.placed_on)
    return order.placed_on is None or (today - order.placed_on).days > days


def is_large(words: Wording, order: Order, amount: Decimal) -> bool:
    """With what the order has had back before, so that asking piece by piece gets round nothing."""
    limit = words.terms.refunds.review_above
    return limit is not None and amount > 0 and amount + given_back(order) > limit


def how_to_send_back(words: Wording) -> str:
    return words.say(_EMAIL if words.terms.sends_email else _NO_EMAIL)


def _too_late(words: Wording, when: Phrase, order: Order, day: date) -> NoReturn:
    facts: dict[str, Any] = {"order_id": order.order_id, "day": words.day(day)}
    _refuse(words, words.sentences(words.say(when, **facts), words.say(_WINDOW, days=words.terms.refunds.window_days)))


def _refuse(words: Wording, rule: str) -> NoReturn:
    raise RefusedError(Result.failed(rule).offering(words.say(TO_A_PERSON)))
