"""The two ways to get money back, for an order or a part: a refund once it has shipped, and a cancellation before."""

from collections.abc import Sequence
from decimal import Decimal

from retinue.graphs.support import accounting, shop_rules
from retinue.graphs.support.money import rounded, unrefunded, without, worth
from retinue.graphs.support.records import NOT_SHIPPED, ON_ITS_WAY, Order, Refund
from retinue.graphs.support.rules import (
    Change,
    ask,
    change,
    order_in_state,
    own_items,
    pay_back_as_paid,
    refuse,
    tidy,
)
from retinue.graphs.support.wording import Wording
from retinue.nodes.text.phrases import Phrase

REFUNDABLE = (*ON_ITS_WAY, "delivered")
CANCEL_REASONS = {
    "no longer needed": Phrase("no longer needed", "不再需要"),
    "ordered by mistake": Phrase("ordered by mistake", "下错单"),
}

_REFUND_RULE = Phrase(
    "only a shipped or delivered order can be refunded, once.", "只有已发货或已签收的订单才能退款，且只能退一次。"
)
_NOT_SHIPPED = Phrase(
    "Order {order_id} has not shipped, so I requested no refund: only a shipped or delivered order can have one."
    "{advice}",
    "订单 {order_id} 尚未发货，所以没有申请退款：只有已发货或已签收的订单才能退款。{advice}",
)
_MAY_CANCEL = Phrase(" You can ask me to cancel it instead.", "如果需要，可以改为取消订单。")
_NOTHING_PAID = Phrase("Order {order_id} has no payment left to refund.", "订单 {order_id} 没有可退的款项。")
_BAD_AMOUNT = Phrase(
    "A refund must be an amount above zero that can be paid, such as {example}.",
    "退款金额须大于零且可以支付，例如 {example}。",
)
_TOO_MUCH = Phrase(
    "I can refund at most {most} for that in order {order_id}: refunds never add up to more than you paid.",
    "订单 {order_id} 的这部分最多还能退 {most}：退款总额不能超过实付金额。",
)
_REST_STAYS = Phrase("The rest of the order stays as it is.", "订单的其余部分保持不变。")
_CAN_REFUND = Phrase("Order {order_id} {state} and can be refunded.", "订单 {order_id} {state}，可以申请退款。")
_WHY = Phrase("What is the reason for the refund?", "请问退款原因是什么？")
_WHY_AND_ARRIVED = Phrase(
    "What is the reason for the refund, and have you received the goods?", "请问退款原因是什么，是否已经收到货？"
)
_REFUND_PLAN = Phrase(
    "Refund {amount} for order {order_id} ({items}). Reason: {reason}.{arrived}",
    "为订单 {order_id}（{items}）退款 {amount}。原因：{reason}。{arrived}",
)
_ARRIVED = {
    True: Phrase(" The goods were received.", "已收到货。"),
    False: Phrase(" The goods were not received.", "未收到货。"),
    None: Phrase("", ""),
}
_REFUNDED = Phrase("Your refund for order {order_id} is booked.", "订单 {order_id} 的退款申请已提交。")

_CANCEL_RULE = Phrase(
    "only a pending order whose items were not changed can be cancelled.", "只有尚未发货且未修改过商品的订单才能取消。"
)
_WHY_CANCEL = Phrase(
    "Order {order_id} ({items}) can be cancelled for one of two reasons. "
    "Is it no longer needed, or was it ordered by mistake?",
    "订单 {order_id}（{items}）可以取消，原因只能二选一：请问是不再需要了，还是下错单了？",
)
_REASON_RULE = Phrase(
    "An order can be cancelled for two reasons only: it is no longer needed, or it was ordered by mistake.",
    "取消订单只接受两种原因：不再需要，或者下错单。",
)
_CANCEL_PLAN = Phrase(
    "Cancel order {order_id} ({items}). Reason: {reason}.", "取消订单 {order_id}（{items}）。原因：{reason}。"
)
_CANCELLED = Phrase("Order {order_id} is cancelled.", "订单 {order_id} 已取消。")
_PART_PLAN = Phrase(
    "Cancel {items} in order {order_id}. Reason: {reason}.", "取消订单 {order_id} 中的{items}。原因：{reason}。"
)
_PART_CANCELLED = Phrase("{items} is taken out of order {order_id}.", "已从订单 {order_id} 中取消{items}。")


def refund(
    words: Wording,
    order_id: str | None,
    reason: str | None,
    received: bool | None,
    item_ids: Sequence[str] | None = None,
    asked: float | None = None,
) -> Change:
    """Of a shipped or delivered order: all that is left, what some items cost, or an amount toward them."""
    shop_rules.check_offered(words, "refund")
    if order_id and (named := words.account.order(order_id)) and named.status in NOT_SHIPPED:
        advice = words.say(_MAY_CANCEL) if named.status == "pending" else ""
        refuse(words, _NOT_SHIPPED, order_id=named.order_id, advice=advice)
    order = order_in_state(words, order_id, REFUNDABLE, _REFUND_RULE)
    is_doubtful = shop_rules.check_window(words, order)
    items = own_items(words, order, item_ids) if item_ids else unrefunded(order)
    if (most := worth(order, items, words.currency(order))) <= 0:
        refuse(words, _NOTHING_PAID, order_id=order.order_id)
    amount = most if asked is None else _payable(words, order, asked, most)
    accounting.check_still_wanted(words, "refund")
    accounting.check_items(words, order, items if amount == most else [])
    accounting.check_amount(words, order, amount, most)
    shop_rules.check_not_final(words, items)
    if not (reason := tidy(reason)):
        can = words.say(_CAN_REFUND, order_id=order.order_id, state=words.state(order))
        if received is None and order.status != "delivered":
            ask(words.sentences(can, words.say(_WHY_AND_ARRIVED)), "reason", "received")
        ask(words.sentences(can, words.say(_WHY)), "reason")

    needs_staff, is_all = is_doubtful or shop_rules.is_large(words, order, amount), amount == order.paid
    if is_all:
        order.status, order.refund_reason, order.goods_received = "refund requested", reason, received
    else:
        ids = [item.item_id for item in items] if item_ids else []
        order.refunds.append(Refund(amount=amount, item_ids=ids, is_whole=amount == most, reason=reason))
    details = pay_back_as_paid(words, order, amount), words.say(_REST_STAYS) if amount == most and not is_all else ""
    facts = {
        "amount": words.money(amount, order),
        "items": words.items(items),
        "arrived": words.say(_ARRIVED[received]),
    }
    reason = reason.rstrip(".。")
    return change(words, order, _REFUND_PLAN, _REFUNDED, *details, needs_staff=needs_staff, reason=reason, **facts)


def cancel(words: Wording, order_id: str | None, reason: str | None, item_ids: Sequence[str] | None = None) -> Change:
    shop_rules.check_offered(words, "cancel")
    order = order_in_state(words, order_id, ["pending"], _CANCEL_RULE)
    items = own_items(words, order, item_ids) if item_ids else order.items
    accounting.check_still_wanted(words, "cancel")
    accounting.check_items(words, order, items)
    if not (reason := tidy(reason).lower()):
        question = words.say(_WHY_CANCEL, order_id=order.order_id, items=words.items(items))
        ask(question, "reason", choices=[words.say(each).capitalize() for each in CANCEL_REASONS.values()])
    if reason not in CANCEL_REASONS:
        refuse(words, _REASON_RULE)

    amount = worth(order, items, words.currency(order))
    facts = {"items": words.items(items), "reason": words.say(CANCEL_REASONS[reason])}
    needs_staff, paid_back = shop_rules.is_large(words, order, amount), pay_back_as_paid(words, order, amount)
    if len(items) == len(order.items):
        order.status, order.cancel_reason = "cancelled", reason
        return change(words, order, _CANCEL_PLAN, _CANCELLED, paid_back, needs_staff=needs_staff, **facts)
    whole, order.items = order.total, without(order.items, (item.item_id for item in items))
    order.cancelled_items += items
    order.tax = rounded(order.tax * order.total / whole, words.currency(order)) if whole else order.tax
    details = paid_back, words.say(_REST_STAYS)
    return change(words, order, _PART_PLAN, _PART_CANCELLED, *details, needs_staff=needs_staff, **facts)


def _payable(words: Wording, order: Order, asked: float, most: Decimal) -> Decimal:
    amount = Decimal(repr(asked))
    if amount.is_finite() and amount > most:
        refuse(words, _TOO_MUCH, order_id=order.order_id, most=words.money(most, order))
    if not amount.is_finite() or amount <= 0 or amount != rounded(amount, words.currency(order)):
        refuse(words, _BAD_AMOUNT, example=words.money(most, order))
    return rounded(amount, words.currency(order))
