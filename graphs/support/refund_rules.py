"""Only a shipped or delivered order, once, for the amount paid, with a reason."""

from decimal import Decimal

from retinue.graphs.support.desk import about_order
from retinue.graphs.support.records import NOT_SHIPPED, ON_ITS_WAY, Order, Payment
from retinue.graphs.support.wording import Wording
from retinue.nodes.phrases import Phrase
from retinue.nodes.result import Result

REFUNDABLE = (*ON_ITS_WAY, "delivered")

_WHICH = Phrase(
    "Which order would you like refunded? Please give its number.", "请问您要为哪个订单退款？请告诉我订单号。"
)
_NONE_REFUNDABLE = Phrase(
    "None of your orders can be refunded: a refund needs a shipped or delivered order.",
    "您没有可以退款的订单：只有已发货或已签收的订单才能退款。",
)
_NOT_SHIPPED = Phrase(
    "Order {order_id} has not shipped, so I requested no refund: only a shipped or delivered order can have one.",
    "订单 {order_id} 尚未发货，所以没有申请退款：只有已发货或已签收的订单才能退款。",
)
_ONLY_ONCE = Phrase(
    "A refund was already requested for order {order_id}, and an order is refunded only once.",
    "订单 {order_id} 已经申请过退款，每个订单只能退款一次。",
)
_WRONG_STATE = Phrase(
    "Order {order_id} {state}, so it cannot be refunded: only a shipped or delivered order can.",
    "订单 {order_id} {state}，无法退款：只有已发货或已签收的订单才能退款。",
)
_NOTHING_PAID = Phrase("Order {order_id} has no payment left to refund.", "订单 {order_id} 没有可退的款项。")
_CAN_REFUND = Phrase("Order {order_id} {state} and can be refunded.", "订单 {order_id} {state}，可以申请退款。")
_WHY = Phrase("What is the reason for the refund?", "请问退款原因是什么？")
_WHY_AND_ARRIVED = Phrase(
    "What is the reason for the refund, and have you received the goods?", "请问退款原因是什么？您是否已经收到货？"
)
_SUMMARY = Phrase(
    "Refund {amount} for order {order_id} ({items}) to the original payment method. Reason: {reason}. {arrived}",
    "为订单 {order_id}（{items}）退款 {amount}，退回原支付方式。原因：{reason}。{arrived}",
)
_ARRIVED = {
    True: Phrase("The goods were received.", "已收到货。"),
    False: Phrase("The goods were not received.", "未收到货。"),
    None: Phrase("", ""),
}
_BOOKED = Phrase(
    "Your refund of {amount} for order {order_id} is booked. It goes back to the original payment method.",
    "订单 {order_id} 的退款申请已提交，{amount} 将退回原支付方式。",
)


def refund(words: Wording, order_id: str | None, reason: str | None, received: bool | None) -> Result:
    """Change the account if the rules allow. A success's `data["summary"]` is what an approver needs to know."""
    if order_id is None:
        lines = [words.headline(order) for order in words.account.orders if order.status in REFUNDABLE]
        if not lines:
            return Result.failed(words.say(_NONE_REFUNDABLE))
        return Result.ask(words.bullets(_WHICH, lines), missing=["order_id"])
    return about_order(words, order_id, lambda order: _refund(words, order, " ".join((reason or "").split()), received))


def _refund(words: Wording, order: Order, reason: str, received: bool | None) -> Result:
    facts = {"order_id": order.order_id, "state": words.state(order), "amount": words.money(order.paid)}
    if broken := _rule_broken(order):
        return Result.failed(words.say(broken, **facts))
    if not reason:
        knows_arrival = received is not None or order.status == "delivered"
        question = words.sentences(
            words.say(_CAN_REFUND, **facts), words.say(_WHY if knows_arrival else _WHY_AND_ARRIVED)
        )
        return Result.ask(question, missing=["reason"] if knows_arrival else ["reason", "received"])

    reason = reason.replace("\0", "")
    summary = words.say(
        _SUMMARY, items=words.items(order), reason=reason.rstrip(".。"), arrived=words.say(_ARRIVED[received]), **facts
    )
    data = {"order_id": order.order_id, "amount": f"{order.paid:.2f}", "summary": summary.strip()}
    for method_id, amount in _refund_by_method(order).items():
        order.payment_history.append(Payment(transaction_type="refund", amount=amount, payment_method_id=method_id))
        method = words.account.customer.payment_methods.get(method_id)
        if method and method.balance is not None:
            method.balance += amount
    order.status, order.refund_reason, order.goods_received = "refund requested", reason, received
    return Result.success(words.say(_BOOKED, **facts), data)


def _rule_broken(order: Order) -> Phrase | None:
    if order.status == "refund requested":
        return _ONLY_ONCE
    if order.status in NOT_SHIPPED:
        return _NOT_SHIPPED
    if order.status not in REFUNDABLE:
        return _WRONG_STATE
    return _NOTHING_PAID if order.paid <= 0 else None


def _refund_by_method(order: Order) -> dict[str, Decimal]:
    """Each method gets back what it paid, up to what is left, since an earlier refund may have gone to another."""
    left, refunds = order.paid, {}
    for method_id, paid in order.paid_by_method.items():
        if (amount := min(paid, left)) > 0:
            refunds[method_id] = amount
            left -= amount
    return refunds
