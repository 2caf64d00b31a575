"""The two ways to get a whole order's money back: a refund once it has shipped, and a cancellation before."""

from retinue.graphs.support.records import NOT_SHIPPED, ON_ITS_WAY
from retinue.graphs.support.rules import Change, ask, change, order_in_state, pay_back_all, refuse, tidy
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


def refund(words: Wording, order_id: str | None, reason: str | None, received: bool | None) -> Change:
    """Only a shipped or delivered order, once, for the amount paid, with a reason."""
    if order_id and (named := words.account.order(order_id)) and named.status in NOT_SHIPPED:
        advice = words.say(_MAY_CANCEL) if named.status == "pending" else ""
        refuse(words, _NOT_SHIPPED, order_id=named.order_id, advice=advice)
    order = order_in_state(words, order_id, REFUNDABLE, _REFUND_RULE)
    if order.paid <= 0:
        refuse(words, _NOTHING_PAID, order_id=order.order_id)
    if not (reason := tidy(reason)):
        can = words.say(_CAN_REFUND, order_id=order.order_id, state=words.state(order))
        if received is None and order.status != "delivered":
            ask(words.sentences(can, words.say(_WHY_AND_ARRIVED)), "reason", "received")
        ask(words.sentences(can, words.say(_WHY)), "reason")
    facts = {"amount": words.money(order.paid), "items": words.items(order), "arrived": words.say(_ARRIVED[received])}
    order.status, order.refund_reason, order.goods_received = "refund requested", reason, received
    return change(
        words, order, _REFUND_PLAN, _REFUNDED, pay_back_all(words, order), reason=reason.rstrip(".。"), **facts
    )


def cancel(words: Wording, order_id: str | None, reason: str | None) -> Change:
    order = order_in_state(words, order_id, ["pending"], _CANCEL_RULE)
    if not (reason := tidy(reason).lower()):
        ask(words.say(_WHY_CANCEL, order_id=order.order_id, items=words.items(order)), "reason")
    if reason not in CANCEL_REASONS:
        refuse(words, _REASON_RULE)
    order.status, order.cancel_reason = "cancelled", reason
    facts = {"items": words.items(order), "reason": words.say(CANCEL_REASONS[reason])}
    return change(words, order, _CANCEL_PLAN, _CANCELLED, pay_back_all(words, order), **facts)
