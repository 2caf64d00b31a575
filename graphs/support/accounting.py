"""Hold a proposal against what the customer said, whichever model made it. Where they differ, offer choices."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NoReturn

from retinue.graphs.support import matching, mentions
from retinue.graphs.support.money import unrefunded
from retinue.graphs.support.records import NOT_SHIPPED, Item, Order
from retinue.graphs.support.rules import ALL_ITEMS, ask, ask_which_order, refuse
from retinue.graphs.support.wording import Wording
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.choices import Choice, choices_in, picked
from retinue.nodes.text.phrases import Phrase

EVENTS_READ = 7
CHARS_READ = 2_000

_WHICH_ITEMS = Phrase(
    "To be sure: which items of order {order_id} do you mean?", "跟您确认一下：是订单 {order_id} 里的哪些商品？"
)
_ONLY = Phrase("Only {items}", "只是{items}")
_WHICH_AMOUNT = Phrase("To be sure: how much would you like back?", "跟您确认一下：您希望退多少？")
_WHICH_METHOD = Phrase("To be sure: where should the money go?", "跟您确认一下：退款退到哪里？")
_WITHDRAWN = Phrase(
    "I take it that you do not want that, so nothing has changed. If you do, please say so.",
    "我理解您不需要办理，所以没有做任何更改。如果需要，请告诉我。",
)
_VERBS = {"refund": "refund|退(?!货)", "return": "return|退(?!款)", "cancel": "cancel|取消|退"}
_PART = Phrase("Refund {amount}", "退 {amount}")


def recent_words(caller: Caller) -> list[str]:
    """The customer's messages since they last approved something, newest first. A picked number gives its label."""
    said: list[str] = []
    choices: list[Choice] = []
    for event in [] if caller.was_approved else caller.conversation(EVENTS_READ):
        if event.type == "user":
            said.insert(0, picked(event.message, choices) or event.message[:CHARS_READ])
        elif event.type == "approval" and event.data["decision"] in ("approve", "edit"):
            said = []
        choices = choices_in(event.data)
    return said


def check_items(words: Wording, order: Order, items: Sequence[Item]) -> None:
    """It may leave out an item that they spoke of, but not take one that they passed over or want to keep."""
    check_order(words, order)
    left = unrefunded(order)
    named: list[Item] = []
    for text in words.said:
        named += [item for item in mentions.items_named(words.account, left, text) if item not in named]
        if named and not mentions.adds_to_the_last(text):
            break
    if not named:  # Then only what they wanted to keep is known.
        kept = [item for text in words.said for item in mentions.items_kept(words.account, left, text)]
        named = [item for item in left if item not in kept] if kept else []
    if not named or not Counter(item.item_id for item in items) - Counter(item.item_id for item in named):
        return
    proposed = words.say(ALL_ITEMS) if len(items) == len(left) else words.say(_ONLY, items=words.items(items))
    choices = [words.say(_ONLY, items=words.items(named)), proposed]
    ask(words.say(_WHICH_ITEMS, order_id=order.order_id), "item_ids", choices=choices)


def check_order(words: Wording, order: Order) -> None:
    """The last message that points at any order must point at this one."""
    account = words.account
    for age, text in enumerate(words.said):
        wanted, _ = mentions.split_off_what_stays(account, text)
        named = [each for each in account.orders if matching.names_an_item(account, each, wanted)]
        if order in named or order in matching.orders_numbered(account, text):
            return
        # An earlier message about an order in another state was about another matter.
        if any(not age or (each.status in NOT_SHIPPED) == (order.status in NOT_SHIPPED) for each in named):
            ask_which_order(words, [*named, order])


def check_still_wanted(words: Wording, act: Literal["refund", "return", "cancel"]) -> None:
    if words.said and mentions.withdraws(words.said[0], _VERBS[act]):
        refuse(words, _WITHDRAWN)


def check_method(words: Wording, method_id: str) -> None:
    """Money goes where their last message says, if it says."""
    named = matching.payment_method_described(words.account, words.said[0]) if words.said else None
    if named not in (None, method_id):
        ask(words.say(_WHICH_METHOD), "payment_method_id", choices=[words.method(named or ""), words.method(method_id)])


def check_amount(words: Wording, order: Order, amount: Decimal, most: Decimal) -> None:
    """`most` is what could be refunded. The price of the order, or of an item named with it, asks for nothing."""
    for text in words.said:
        named = mentions.amounts_named(text, most, words.currency(order))
        if amount in named or (amount == most and mentions.says_everything(text) and not named):
            return
        items = matching.items_called(words.account, order.items, text) if named else []
        prices = {order.total, order.paid, most, *(item.price for item in items)}
        if others := [each for each in named if 0 < each < most and each not in prices]:
            _ask_which_amount(words, order, [*others, amount])
    # A preview vouches for its arguments, so no guard would warn of a sum that the model made up.
    is_a_price = amount == most or any(item.price == amount for item in order.items)
    if words.said and not is_a_price and not any(mentions.has_figure(text, amount) for text in words.said):
        _ask_which_amount(words, order, [most, amount])


def _ask_which_amount(words: Wording, order: Order, amounts: Sequence[Decimal]) -> NoReturn:
    choices = [words.say(_PART, amount=words.money(each, order)) for each in amounts]
    ask(words.say(_WHICH_AMOUNT), "amount", choices=choices)
