"""The shop's rules, through the whole graph on the demo shop. The model is scripted."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from retinue.graphs.support.records import ShopData
from retinue.graphs.support.shop import Shop
from tests.kit.desk import Desk
from tests.kit.turns import decides, on, pending, reply

CARD, GIFT_CARD = "credit_card_2150", "gift_card_2150"
ADDRESS = {"address1": "5 Mill Road", "address2": "", "city": "Denver", "state": "CO", "country": "USA", "zip": "80279"}


def history(shop, order):
    return [tuple(payment.values()) for payment in shop["orders"][order]["payment_history"]]


def balance(shop):
    return shop["users"]["demo"]["payment_methods"][GIFT_CARD]["balance"]


def swap(order, old, new, method=CARD):
    return {"order_id": order, "item_ids": [old], "new_item_ids": [new], "payment_method_id": method}


def altered(desk, change):
    shop = desk.export()
    change(shop)
    desk.shop.fill(ShopData.model_validate(shop), replace=True)


def test_a_refund_is_for_the_amount_paid_and_happens_once(desk):
    refund = {"order_id": "9527", "reason": "too small", "received": False}
    shown, told = desk.approves("request_refund", refund)
    assert "Refund $89.90 for order 9527" in shown and "too small" in shown and "$89.90" in told
    assert "once" in desk.asks("request_refund", refund, thread="other")
    assert desk.export()["orders"]["9527"]["status"] == "refund requested"
    assert history(desk.export(), "9527") == [("payment", 89.9, CARD), ("refund", 89.9, CARD)]


def test_a_rejected_refund_changes_nothing(desk):
    before = desk.export()
    desk.start("request_refund", {"order_id": "9527", "reason": "too small"})
    assert "nothing was changed" in reply(desk.graph.invoke(decides("reject"), on()))
    assert desk.export() == before


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("request_refund", {"order_id": "9528", "reason": "x"}, "has not shipped"),
        ("request_refund", {"order_id": "9527", "reason": "  "}, "What is the reason"),
        ("request_refund", {"order_id": "8801", "reason": "x"}, "No such order"),
        ("cancel_pending_order", {"order_id": "9527", "reason": "no longer needed"}, "only a pending order"),
        ("cancel_pending_order", {"order_id": "9528", "reason": "too dear"}, "two reasons only"),
        ("return_delivered_order_items", {"order_id": "9527", "item_ids": ["I101"]}, "only a delivered order"),
        ("return_delivered_order_items", {"order_id": "9526", "item_ids": ["I101"]}, "does not hold the item"),
        ("return_delivered_order_items", {"order_id": "9526", "item_ids": ["I301", "I301"]}, "not that many times"),
        ("return_delivered_order_items", {"order_id": "9526", "item_ids": []}, "Which items"),
        ("exchange_delivered_order_items", swap("9528", "I201", "I202"), "only a delivered order"),
        ("exchange_delivered_order_items", swap("9526", "I301", "I401"), "same product"),
        ("exchange_delivered_order_items", swap("9526", "I301", "I301"), "different options"),
        ("exchange_delivered_order_items", swap("9526", "I301", "I302", "gift_card_6100"), "not on your account"),
        ("modify_pending_order_items", swap("9527", "I101", "I102"), "only a pending order"),
        ("modify_pending_order_items", swap("9528", "I201", "I202") | {"new_item_ids": ["I202"] * 2}, "exactly one"),
        ("modify_pending_order_address", {"order_id": "9527", **ADDRESS}, "only a pending order"),
        ("modify_pending_order_address", {"order_id": "9528", **ADDRESS, "zip": ""}, "What is the postcode"),
        ("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": CARD}, "must differ"),
        ("modify_pending_order_payment", {"order_id": "9526", "payment_method_id": GIFT_CARD}, "only a pending order"),
        ("modify_user_address", {"user_id": "chen_jing", **ADDRESS}, "only your own address"),
    ],
)
def test_a_broken_rule_is_named_before_any_approval(desk, tool, arguments, rule):
    before = desk.export()
    assert rule in desk.asks(tool, arguments)
    assert desk.export() == before


def test_a_change_of_payment_appends_the_payment_then_the_refund_and_happens_once(desk):
    shown, _ = desk.approves("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": GIFT_CARD})
    assert "$34.50" in shown
    assert history(desk.export(), "9528")[1:] == [("payment", 34.5, GIFT_CARD), ("refund", 34.5, CARD)]
    assert balance(desk.export()) == 15.5
    assert "only once" in desk.asks("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": CARD})


def test_moving_a_payment_off_a_gift_card_restores_its_balance(desk):
    altered(desk, lambda shop: shop["orders"]["9528"]["payment_history"][0].update(payment_method_id=GIFT_CARD))
    desk.approves("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": CARD}, user="demo")
    assert balance(desk.export()) == 84.5


def test_cancelling_after_a_change_of_payment_refunds_only_what_is_still_paid(desk):
    desk.approves("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": GIFT_CARD})
    desk.approves("cancel_pending_order", {"order_id": "9528", "reason": "Ordered by mistake"})
    assert history(desk.export(), "9528")[3:] == [("refund", 34.5, GIFT_CARD)]
    assert balance(desk.export()) == 50


def test_an_order_whose_items_were_changed_takes_no_further_change(desk):
    shown, _ = desk.approves("modify_pending_order_items", swap("9528", "I201", "I202", GIFT_CARD))
    assert "$1.50" in shown and balance(desk.export()) == 48.5
    assert "items were changed" in desk.asks("cancel_pending_order", {"order_id": "9528", "reason": "no longer needed"})
    assert "items were changed" in desk.asks("modify_pending_order_address", {"order_id": "9528", **ADDRESS})


def test_an_unavailable_variant_a_short_gift_card_and_a_third_card_are_refused(desk):
    def change(shop):
        shop["products"]["P300"]["variants"]["I302"]["available"] = False
        methods = shop["users"]["demo"]["payment_methods"]
        methods[GIFT_CARD]["balance"] = 1.49
        methods["paypal_1"] = {"source": "paypal", "id": "paypal_1"}

    altered(desk, change)
    to_paypal = {"order_id": "9526", "item_ids": ["I301"], "payment_method_id": "paypal_1"}
    assert "not available" in desk.asks("exchange_delivered_order_items", swap("9526", "I301", "I302"), user="demo")
    assert "$1.49" in desk.asks("modify_pending_order_items", swap("9528", "I201", "I202", GIFT_CARD), user="demo")
    assert "original payment method" in desk.asks("return_delivered_order_items", to_paypal, user="demo")


def dearer_lamp(shop):
    shop["products"]["P200"]["variants"]["I202"]["price"] = 360


@pytest.mark.parametrize("moment", ["while it waits", "just before the write"])
def test_a_price_that_changes_after_it_was_shown_is_shown_again(database_url, monkeypatch, moment):
    desk = Desk(database_url)
    (shown,) = pending(desk.start("modify_pending_order_items", swap("9528", "I201", "I202"), user="demo"))
    assert "$1.50" in shown["description"]

    def change(*args, change=Shop.change):
        altered(desk, dearer_lamp)
        return change(*args)

    if moment == "while it waits":
        altered(desk, dearer_lamp)
    else:
        monkeypatch.setattr(Shop, "change", change)
    (shown,) = pending(desk.graph.invoke(decides("approve"), on("t", "demo")))
    assert "$325.50" in shown["description"] and len(history(desk.export(), "9528")) == 1
    desk.graph.invoke(decides("approve"), on("t", "demo"))
    assert history(desk.export(), "9528")[1:] == [("payment", 325.5, CARD)]


def test_a_payment_method_that_another_conversation_changed_is_shown_again(database_url):
    desk = Desk(database_url)
    lamp = {"order_id": "9528", "item_ids": ["I201"], "new_item_ids": ["I202"]}
    (first,) = pending(desk.start("modify_pending_order_items", lamp))
    desk.approves("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": GIFT_CARD}, thread="other")
    before = desk.export()
    (second,) = pending(desk.graph.invoke(decides("approve"), on()))
    assert "gift card" in second["description"] and "gift card" not in first["description"]
    assert desk.export() == before


def race(desk, *calls):
    """Both pass the check before approval. Then both are approved at once."""
    for thread, (tool, arguments) in enumerate(calls):
        assert pending(desk.start(tool, arguments, thread=str(thread), user="demo"))
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda t: reply(desk.graph.invoke(decides("approve"), on(t, "demo"))), "01"))


def test_two_threads_that_race_for_one_order_cannot_both_win(database_url):
    desk = Desk(database_url)
    replies = race(desk, *[("request_refund", {"order_id": "9527", "reason": "late"})] * 2)
    assert sorted("is booked" in each for each in replies) == [False, True]
    assert len(history(desk.export(), "9527")) == 2


def test_two_threads_that_race_for_one_gift_card_cannot_both_win(database_url):
    desk = Desk(database_url)
    altered(desk, lambda shop: shop["orders"]["9526"].update(status="pending"))
    calls = [
        ("modify_pending_order_payment", {"order_id": o, "payment_method_id": GIFT_CARD}) for o in ("9526", "9528")
    ]
    assert sorted("does not cover" in each for each in race(desk, *calls)) == [False, True]
    assert balance(desk.export()) in (8, 15.5)


def test_the_manuals_own_order_system_takes_a_refund_once(desk):
    page = (Path(__file__).parents[3] / "docs" / "support.md").read_text(encoding="utf-8")
    example = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    own = Desk(example["OurShop"]({"demo": desk.shop.account("demo")}))
    refund = {"order_id": "9527", "reason": "late"}
    assert pending(own.start("request_refund", refund, user="demo"))
    assert own.shop.accounts["demo"].order("9527").status == "shipped"
    own.graph.invoke(decides("approve"), on("t", "demo"))
    assert own.shop.accounts["demo"].order("9527").status == "refund requested"
    assert "once" in own.asks("request_refund", refund, user="demo")
