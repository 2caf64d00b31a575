"""Rules for an order's items: return or exchange them once delivered, or change them while it is pending."""

from collections.abc import Sequence
from decimal import Decimal

from retinue.graphs.support.records import Item, Order, PaymentMethod, Variant
from retinue.graphs.support.rules import (
    Change,
    ask,
    change,
    charge,
    check_covers,
    order_in_state,
    own_method,
    pay_back,
    refunds_due,
    refuse,
)
from retinue.graphs.support.wording import Wording
from retinue.nodes.text.phrases import Phrase

Swap = tuple[Item, Variant]

_WHICH_ITEMS = Phrase(
    "Which items of order {order_id} do you mean? Name them all, since this can be done only once.",
    "请问是订单 {order_id} 里的哪些商品？只能办理一次，请一次说全。",
)
_NOT_IN_ORDER = Phrase(
    "Order {order_id} does not hold the item {item_id}, or not that many times.",
    "订单 {order_id} 里没有商品 {item_id}，或者数量不够。",
)
_WHICH_VARIANT = Phrase("What would you like in place of {item}?", "您想把{item}换成哪一款？")
_NO_OTHER_VARIANT = Phrase("No other variant of {item} is available.", "{item}目前没有其他可换的款式。")
_ONE_FOR_EACH = Phrase("Each item needs exactly one new item in its place.", "每件商品必须恰好对应一件新商品。")
_SAME_PRODUCT = Phrase(
    "{item} can be replaced only by the same product with different options.", "{item}只能换成同一商品的其他款式。"
)
_UNAVAILABLE = Phrase("{item} is not available as {options}.", "{item}的“{options}”款目前缺货。")

_RETURN_RULE = Phrase(
    "only a delivered order can be returned, once. One that is still on its way can be refunded instead.",
    "只有已签收的订单才能退货，且只能办理一次；仍在运输中的订单可以改为申请退款。",
)
_RETURN_METHOD_RULE = Phrase(
    "A return's refund must go to the original payment method or to a gift card.",
    "退货的退款只能退回原支付方式或礼品卡。",
)
_RETURN_PLAN = Phrase(
    "Return {items} from order {order_id}, for a refund of {amount} to your {method}.",
    "退回订单 {order_id} 中的{items}，{amount} 将退回{method}。",
)
_RETURNED = Phrase(
    "The return of {items} from order {order_id} is requested, for a refund of {amount} to your {method}.",
    "订单 {order_id} 中{items}的退货申请已提交，{amount} 将退回{method}。",
)
_EMAIL = Phrase("You will get an email on how to send the goods back.", "寄回方式会通过邮件告知您。")

_EXCHANGE_RULE = Phrase(
    "only a delivered order can be exchanged, once. Before it ships, ask me to modify the order instead.",
    "只有已签收的订单才能换货，且只能办理一次；尚未发货的订单可以让我修改订单。",
)
_EXCHANGE_PLAN = Phrase("Exchange in order {order_id}: {swaps}.", "为订单 {order_id} 换货：{swaps}。")
_EXCHANGED = Phrase(
    "The exchange for order {order_id} is requested: {swaps}.", "订单 {order_id} 的换货申请已提交：{swaps}。"
)
_TO_PAY = Phrase("The difference of {amount} is charged to your {method}.", "差价 {amount} 由{method}支付。")
_TO_GET = Phrase("The difference of {amount} goes back to your {method}.", "差价 {amount} 将退回{method}。")
_SAME_PRICE = Phrase("The price is the same, so the difference is {amount}.", "价格相同，差价为 {amount}。")

_MODIFY_RULE = Phrase(
    "only a pending order's items can be changed, once.", "只有尚未发货的订单才能修改商品，且只能改一次。"
)
_MODIFY_PLAN = Phrase("Change order {order_id}: {swaps}.", "修改订单 {order_id}：{swaps}。")
_MODIFIED = Phrase("Order {order_id} is changed: {swaps}.", "订单 {order_id} 已修改：{swaps}。")
_LAST_CHANGE = Phrase("After this, the order cannot be changed or cancelled.", "此后该订单不能再修改或取消。")


def return_items(words: Wording, order_id: str | None, item_ids: Sequence[str] | None, method_id: str | None) -> Change:
    order = order_in_state(words, order_id, ["delivered"], _RETURN_RULE)
    items = _items(words, order, item_ids)
    method = own_method(words, order, method_id)
    if method.source != "gift_card" and method.id not in refunds_due(order):
        refuse(words, _RETURN_METHOD_RULE)
    order.status, order.return_payment_method_id = "return requested", method.id
    order.return_items = sorted(item.item_id for item in items)
    facts = {
        "items": words.listed(map(words.item, items), strongly=True),
        "amount": words.money(sum((item.price for item in items), Decimal(0))),
        "method": words.method(method.id),
    }
    return change(words, order, _RETURN_PLAN, _RETURNED, words.say(_EMAIL), **facts)


def exchange_items(
    words: Wording,
    order_id: str | None,
    old_ids: Sequence[str] | None,
    new_ids: Sequence[str] | None,
    method_id: str | None,
) -> Change:
    order = order_in_state(words, order_id, ["delivered"], _EXCHANGE_RULE)
    swaps = _swaps(words, _items(words, order, old_ids), new_ids)
    method, difference = own_method(words, order, method_id), _difference(swaps)
    check_covers(words, method, difference)
    order.status, order.exchange_payment_method_id = "exchange requested", method.id
    order.exchange_items = sorted(item.item_id for item, _ in swaps)
    order.exchange_new_items = sorted(variant.item_id for _, variant in swaps)
    order.exchange_price_difference = difference
    details = _cost(words, method, difference), words.say(_EMAIL)
    return change(words, order, _EXCHANGE_PLAN, _EXCHANGED, *details, swaps=_worded(words, swaps))


def modify_items(
    words: Wording,
    order_id: str | None,
    old_ids: Sequence[str] | None,
    new_ids: Sequence[str] | None,
    method_id: str | None,
) -> Change:
    order = order_in_state(words, order_id, ["pending"], _MODIFY_RULE)
    swaps = _swaps(words, _items(words, order, old_ids), new_ids)
    method, difference = own_method(words, order, method_id), _difference(swaps)
    if difference > 0:
        charge(words, order, method, difference)
    else:
        pay_back(words, order, method.id, abs(difference))
    worded = _worded(words, swaps)
    for item, variant in swaps:
        item.item_id, item.price, item.options = variant.item_id, variant.price, variant.options
    order.status = "pending (item modified)"
    details = _cost(words, method, difference), words.say(_LAST_CHANGE)
    return change(words, order, _MODIFY_PLAN, _MODIFIED, *details, swaps=worded)


def _items(words: Wording, order: Order, item_ids: Sequence[str] | None) -> list[Item]:
    """An id that is given twice stands for two of that item."""
    if not item_ids:
        ask(
            words.bullets(words.say(_WHICH_ITEMS, order_id=order.order_id), list(map(words.item, order.items))),
            "item_ids",
        )
    left, items = list(order.items), []
    for item_id in item_ids:
        ids = [item.item_id for item in left]
        if item_id not in ids:
            refuse(words, _NOT_IN_ORDER, order_id=order.order_id, item_id=item_id)
        items.append(left.pop(ids.index(item_id)))
    return items


def _swaps(words: Wording, items: list[Item], new_ids: Sequence[str] | None) -> list[Swap]:
    if not new_ids:
        ask("\n".join(_offer(words, item) for item in items), "new_item_ids")
    if len(new_ids) != len(items):
        refuse(words, _ONE_FOR_EACH)
    swaps = []
    for item, new_id in zip(items, new_ids, strict=True):
        product = words.account.products.get(item.product_id)
        variant = product.variants.get(new_id) if product and new_id != item.item_id else None
        if not (product and variant):
            refuse(words, _SAME_PRODUCT, item=words.item(item))
        if not variant.available:
            refuse(words, _UNAVAILABLE, item=words.product(product), options=words.options(variant, product))
        swaps.append((item, variant))
    return swaps


def _offer(words: Wording, item: Item) -> str:
    product = words.account.products.get(item.product_id)
    others = (
        [each for each in product.variants.values() if each.available and each.item_id != item.item_id]
        if product
        else []
    )
    if not others:
        refuse(words, _NO_OTHER_VARIANT, item=words.item(item))
    lines = [f"{words.options(each, product)}: {words.money(each.price)}" for each in others]
    return words.bullets(words.say(_WHICH_VARIANT, item=words.item(item)), lines)


def _difference(swaps: list[Swap]) -> Decimal:
    return sum((variant.price - item.price for item, variant in swaps), Decimal(0))


def _cost(words: Wording, method: PaymentMethod, difference: Decimal) -> str:
    phrase = _TO_PAY if difference > 0 else _TO_GET if difference < 0 else _SAME_PRICE
    return words.say(phrase, amount=words.money(abs(difference)), method=words.method(method.id))


def _worded(words: Wording, swaps: list[Swap]) -> str:
    lines = (
        f"{words.item(item)} → {words.options(new, words.account.products[item.product_id])}" for item, new in swaps
    )
    return words.listed(lines, strongly=True)
