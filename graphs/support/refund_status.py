"""Where a customer's refunds stand: with staff, waiting for the goods, or booked."""

from collections.abc import Sequence

from retinue.graphs.support import matching
from retinue.graphs.support.money import due_for_return, returned
from retinue.graphs.support.records import Order
from retinue.graphs.support.rules import NEEDS_STAFF, own_order, when_it_arrives
from retinue.graphs.support.wording import Wording
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

_WITH_STAFF = Phrase(
    "This waits for our staff, and nothing is booked yet: {request}",
    "以下申请正在等待工作人员审核，尚未入账：{request}",
)
_BOOKED = Phrase("A refund for order {order_id} is booked.", "订单 {order_id} 的退款已提交。")
_AWAITS_GOODS = Phrase(
    "The return of {items} from order {order_id} is requested. Its refund of {amount} to your {method} is not booked "
    "yet: that follows once the goods are back.",
    "订单 {order_id} 中{items}的退货申请已提交。{amount} 尚未退回{method}，将在收到退货后退款。",
)
_NONE_FOR_ORDER = Phrase("No refund has been requested for order {order_id}.", "订单 {order_id} 没有申请过退款。")
_NONE = Phrase("No refund has been requested for any of your orders.", "您的订单都没有申请过退款。")


def refund_states(words: Wording, order_id: str | None, query: str, reviews: Sequence[Review]) -> Result:
    account = words.account
    order_id = order_id or matching.order_number_in(account, query)
    named = [order for order in account.orders if matching.names_an_item(account, order, query)]
    orders = [own_order(words, order_id)] if order_id else named or account.orders
    lines = [line for order in orders for line in _states(words, order, reviews)]
    if lines:
        return Result.success("\n".join(lines))
    return Result.success(
        words.say(_NONE_FOR_ORDER, order_id=orders[0].order_id) if len(orders) == 1 else words.say(_NONE)
    )


def _states(words: Wording, order: Order, reviews: Sequence[Review]) -> list[str]:
    lines = [
        words.say(_WITH_STAFF, request=_request(review))
        for review in reviews
        if review.user_id in (None, order.user_id)
        and words.account.order(str(review.arguments.get("order_id"))) is order
    ]
    refunds = [each for each in order.payment_history if each.transaction_type == "refund" and each.amount]
    if refunds:
        arrivals = (when_it_arrives(words, order, each.payment_method_id, each.amount) for each in refunds)
        lines.append(words.sentences(words.say(_BOOKED, order_id=order.order_id), *arrivals))
    if order.status == "return requested" and order.paid > 0:
        items = returned(order)
        amount, method = (
            due_for_return(order, words.currency(order)),
            words.method(order.return_payment_method_id or ""),
        )
        facts = {"items": words.items(items), "amount": words.money(amount, order), "method": method}
        lines.append(words.say(_AWAITS_GOODS, order_id=order.order_id, **facts))
    return lines


def _request(review: Review) -> str:
    """The first line is the preview. The rest are guards' reasons, which are for staff."""
    return review.description.partition("\n")[0].removesuffix(NEEDS_STAFF.en).removesuffix(NEEDS_STAFF.zh).strip()
