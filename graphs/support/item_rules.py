"""Rules for an order's items: return, replace or exchange them once delivered, or change them while it is pending."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from retinue.graphs.support import accounting, shop_rules
from retinue.graphs.support.described_ids import variant_meant
from retinue.graphs.support.money import paid_share, rounded, without, worth
from retinue.graphs.support.records import Item, Order, PaymentMethod, Variant
from retinue.graphs.support.rules import (
    Change,
    ask,
    change,
    charge,
    check_covers,
    order_in_state,
    own_items,
    own_method,
    pay_back,
    refunds_due,
    refuse,
    tidy,
)
from retinue.graphs.support.terms import Service
from retinue.graphs.support.wording import Wording
from retinue.nodes.text.phrases import Phrase

Swap = tuple[Item, Variant]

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

_REPLACE_RULE = Phrase(
    "only a delivered order's items can be replaced. One that is still on its way can be refunded instead.",
    "只有已签收的订单才能补发；仍在运输中的订单可以改为申请退款。",
)
_REPLACED_ALREADY = Phrase("{item} has already been replaced once.", "{item}已经补发过一次了。")
_OUT_OF_STOCK = Phrase(
    "{item} is out of stock, so I cannot send it again. It can be refunded or exchanged.",
    "{item}目前缺货，无法补发。可以改为退款或换成其他款式。",
)
_REPLACE_PLAN = Phrase(
    "Send a replacement for {items} in order {order_id}: the same item, at no charge.",
    "为订单 {order_id} 补发同款{items}，不另收费。",
)
_REPLACED = Phrase(
    "The replacement of {items} in order {order_id} is requested, at no charge.",
    "订单 {order_id} 中{items}的补发申请已提交，不另收费。",
)
_REASON = Phrase("Reason: {reason}.", "原因：{reason}。")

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
    order, items, is_doubtful = _coming_back(words, "return", order_id, item_ids, _RETURN_RULE)
    accounting.check_still_wanted(words, "return")
    accounting.check_items(words, order, items)
    method, amount = own_method(words, order, method_id), worth(order, items, words.currency(order))
    # A return has no amount to ask for, so one in an earlier message belonged to another request.
    accounting.check_amount(replace(words, said=words.said[:1]), order, amount, amount)
    accounting.check_method(words, method.id)
    if method.source != "gift_card" and method.id not in refunds_due(order):
        refuse(words, _RETURN_METHOD_RULE)
    needs_staff = is_doubtful or shop_rules.is_large(words, order, amount)
    order.status, order.return_payment_method_id = "return requested", method.id
    order.return_items = sorted(item.item_id for item in items)
    facts = {"items": words.items(items), "amount": words.money(amount, order), "method": words.method(method.id)}
    how = shop_rules.how_to_send_back(words)
    return change(words, order, _RETURN_PLAN, _RETURNED, how, needs_staff=needs_staff, **facts)


def send_again(words: Wording, order_id: str | None, item_ids: Sequence[str] | None, reason: str | None) -> Change:
    """The same item again, once for each piece. The order stays delivered, so the new piece can still be refunded."""
    order, items, is_doubtful = _coming_back(words, "replace", order_id, item_ids, _REPLACE_RULE)
    accounting.check_items(words, order, items)
    never_replaced = without(order.items, order.replaced_items)
    for item in without(items, (each.item_id for each in never_replaced)):
        refuse(words, _REPLACED_ALREADY, item=words.item(item))
    for item in items:
        product = words.account.products.get(item.product_id)
        if product and item.item_id in product.variants and not product.variants[item.item_id].available:
            refuse(words, _OUT_OF_STOCK, item=words.item(item))
    needs_staff = is_doubtful or shop_rules.is_large(words, order, worth(order, items, words.currency(order)))
    order.replaced_items += [item.item_id for item in items]
    why = words.say(_REASON, reason=tidy(reason).rstrip(".。")) if tidy(reason) else ""
    return change(words, order, _REPLACE_PLAN, _REPLACED, why, needs_staff=needs_staff, items=words.items(items))


def exchange_items(
    words: Wording,
    order_id: str | None,
    old_ids: Sequence[str] | None,
    new_ids: Sequence[str] | None,
    method_id: str | None,
) -> Change:
    order, items, is_doubtful = _coming_back(words, "exchange", order_id, old_ids, _EXCHANGE_RULE)
    swaps = _swaps(words, order, items, new_ids)
    method, difference = own_method(words, order, method_id), _difference(words, order, swaps)
    check_covers(words, method, difference)
    needs_staff = is_doubtful or shop_rules.is_large(words, order, -difference)
    order.status, order.exchange_payment_method_id = "exchange requested", method.id
    order.exchange_items = sorted(item.item_id for item, _ in swaps)
    order.exchange_new_items = sorted(variant.item_id for _, variant in swaps)
    order.exchange_price_difference = difference
    details = _cost(words, order, method, difference), shop_rules.how_to_send_back(words)
    worded = _worded(words, swaps)
    return change(words, order, _EXCHANGE_PLAN, _EXCHANGED, *details, needs_staff=needs_staff, swaps=worded)


def modify_items(
    words: Wording,
    order_id: str | None,
    old_ids: Sequence[str] | None,
    new_ids: Sequence[str] | None,
    method_id: str | None,
) -> Change:
    shop_rules.check_offered(words, "change_items")
    order = order_in_state(words, order_id, ["pending"], _MODIFY_RULE)
    swaps = _swaps(words, order, own_items(words, order, old_ids), new_ids)
    method, difference = own_method(words, order, method_id), _difference(words, order, swaps)
    needs_staff = shop_rules.is_large(words, order, -difference)
    if difference > 0:
        charge(words, order, method, difference)
    else:
        pay_back(words, order, method.id, abs(difference))
    worded = _worded(words, swaps)
    for item, variant in swaps:
        item.item_id, item.price, item.options = variant.item_id, variant.price, variant.options
    order.status = "pending (item modified)"
    details = _cost(words, order, method, difference), words.say(_LAST_CHANGE)
    return change(words, order, _MODIFY_PLAN, _MODIFIED, *details, needs_staff=needs_staff, swaps=worded)


def _coming_back(
    words: Wording, service: Service, order_id: str | None, item_ids: Sequence[str] | None, rule: Phrase
) -> tuple[Order, list[Item], bool]:
    """A delivered order, its items, and whether staff must judge its window."""
    shop_rules.check_offered(words, service)
    named = words.account.order(order_id) if order_id else None
    order = named if named and named.may_have_arrived else order_in_state(words, order_id, ["delivered"], rule)
    is_doubtful = shop_rules.check_window(words, order)
    items = own_items(words, order, item_ids)
    shop_rules.check_not_final(words, items)
    return order, items, is_doubtful


def _swaps(words: Wording, order: Order, items: list[Item], new_ids: Sequence[str] | None) -> list[Swap]:
    if not new_ids:
        offers = [(words.say(_WHICH_VARIANT, item=words.item(item)), _others(words, order, item)) for item in items]
        if len(offers) == 1:
            ask(offers[0][0], "new_item_ids", choices=offers[0][1])
        ask("\n".join(words.bullets(*offer) for offer in offers), "new_item_ids")
    if len(new_ids) != len(items):
        refuse(words, _ONE_FOR_EACH)
    swaps = []
    for item, given in zip(items, new_ids, strict=True):
        new_id = variant_meant(words.account, item, given)
        product = words.account.products.get(item.product_id)
        variant = product.variants.get(new_id) if product and new_id != item.item_id else None
        if not (product and variant):
            refuse(words, _SAME_PRODUCT, item=words.item(item))
        if not variant.available:
            refuse(words, _UNAVAILABLE, item=words.product(product), options=words.options(variant, product))
        swaps.append((item, variant))
    return swaps


def _others(words: Wording, order: Order, item: Item) -> list[str]:
    product = words.account.products.get(item.product_id)
    others = (
        [each for each in product.variants.values() if each.available and each.item_id != item.item_id]
        if product
        else []
    )
    if not others:
        refuse(words, _NO_OTHER_VARIANT, item=words.item(item))
    return [f"{words.options(each, product)}: {words.money(each.price, order)}" for each in others]


def _difference(words: Wording, order: Order, swaps: list[Swap]) -> Decimal:
    """What goes back is less where the order had a discount."""
    listed = sum((variant.price - item.price for item, variant in swaps), Decimal(0))
    if listed >= 0:
        return listed
    return -min(rounded(-listed * min(paid_share(order), Decimal(1)), words.currency(order)), order.paid)


def _cost(words: Wording, order: Order, method: PaymentMethod, difference: Decimal) -> str:
    phrase = _TO_PAY if difference > 0 else _TO_GET if difference < 0 else _SAME_PRICE
    return words.say(phrase, amount=words.money(abs(difference), order), method=words.method(method.id))


def _worded(words: Wording, swaps: list[Swap]) -> str:
    lines = (
        f"{words.item(item)} → {words.options(new, words.account.products[item.product_id])}" for item, new in swaps
    )
    return words.listed(lines, strongly=True)
