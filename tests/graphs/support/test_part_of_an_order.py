"""Refunds by item or by amount, cancelling one item, and replacements. The model is scripted."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver

from retinue import load
from retinue.testing import ScriptedModel, call
from tests.kit.desk import Desk, edited_shop
from tests.kit.turns import on, pending, says

ORDER = {"order_id": "9526", "reason": "it is faulty"}
KETTLE, LAMP = ("P300", "I301", "Electric Kettle"), ("P200", "I201", "Desk Lamp")


def shop_with(tmp_path, paid=45, prices=(30, 10, 10), **order):
    """Order 9526 holds a kettle and two lamps."""
    items = [
        {"product_id": product, "item_id": item, "name": name, "price": price, "options": {}}
        for (product, item, name), price in zip((KETTLE, LAMP, LAMP), prices, strict=True)
    ]
    payments = [{"transaction_type": "payment", "amount": paid, "payment_method_id": "credit_card_2150"}]
    return edited_shop(tmp_path, "9526", items=items, payment_history=payments, **order)


@pytest.mark.parametrize(
    ("part", "order", "amount"),
    [
        ({}, {}, "45.00"),
        ({"item_ids": ["I301"]}, {}, "27.00"),
        ({"item_ids": ["I201", "I201"]}, {}, "18.00"),
        ({"amount": 12.34}, {}, "12.34"),
        ({"item_ids": ["I301"]}, {"paid": 60, "shipping": 5, "tax": 5}, "33.00"),
        ({"item_ids": ["I301"]}, {"paid": 60}, "30.00"),
        ({"item_ids": ["I301", "I201", "I201"]}, {"paid": 60, "shipping": 5, "tax": 5}, "60.00"),
    ],
)
def test_a_refund_is_of_what_was_paid_for_that_part(tmp_path, part, order, amount):
    desk = Desk(shop_with(tmp_path, **order))
    before = desk.paid("9526")
    assert f"Refund ${amount} " in desk.approves("request_refund", ORDER | part)[0]
    assert before - desk.paid("9526") == Decimal(amount)


def test_what_was_refunded_is_not_paid_again_by_any_way(tmp_path):
    desk = Desk(shop_with(tmp_path))
    desk.approves("request_refund", ORDER | {"item_ids": ["I301"]})
    for tool in ("request_refund", "return_delivered_order_items", "replace_items"):
        assert "already been refunded" in desk.asks(tool, {"order_id": "9526", "item_ids": ["I301"]}, thread=tool)
    desk.approves("request_refund", ORDER | {"item_ids": ["I201"], "amount": 4})
    assert "at most $5.00" in desk.asks("request_refund", ORDER | {"item_ids": ["I201"], "amount": 6})
    shown, _ = desk.approves("return_delivered_order_items", {"order_id": "9526", "item_ids": ["I201", "I201"]})
    assert "$14.00" in shown and "$14.00" in desk.asks("refund_status")


@pytest.mark.parametrize("amount", [0, -5, 45.01, 0.001, 1e30])
def test_an_amount_that_cannot_be_paid_is_refused(tmp_path, amount):
    desk = Desk(shop_with(tmp_path))
    assert "$45.00" in desk.asks("request_refund", ORDER | {"amount": amount})


parts = st.fixed_dictionaries(
    {},
    optional={
        "item_ids": st.lists(st.sampled_from(["I301", "I201"]), min_size=1, max_size=2),
        "amount": st.integers(1, 2500).map(lambda cents: cents / 100),
    },
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(parts, max_size=4), st.integers(1, 6000))
def test_any_refunds_add_up_to_exactly_what_was_paid(tmp_path_factory, requests, cents):
    desk = Desk(shop_with(tmp_path_factory.mktemp("shop"), Decimal(cents) / 100, ("29.99", "3.33", "3.33")))
    for thread, part in enumerate([*requests, {}]):
        desk.approves_if_asked("request_refund", ORDER | part, thread=str(thread))
        assert desk.paid("9526") >= 0
    assert desk.paid("9526") == 0


def test_one_item_is_cancelled_and_then_the_rest(tmp_path):
    desk, reason = Desk(shop_with(tmp_path, status="pending")), {"order_id": "9526", "reason": "no longer needed"}
    assert "$9.00" in desk.approves("cancel_pending_order", reason | {"item_ids": ["I201"]})[0]
    order = desk.shop.export().orders["9526"]
    assert (order.status, [item.item_id for item in order.items]) == ("pending", ["I301", "I201"])
    assert "$36.00" in desk.approves("cancel_pending_order", reason)[0] and desk.paid("9526") == 0


def test_a_cheaper_variant_gives_back_no_more_than_was_paid_for_the_difference(tmp_path):
    desk = Desk(shop_with(tmp_path, paid="6.20", prices=(42, 10, 10), status="pending"))
    desk.approves("modify_pending_order_items", {"order_id": "9526", "item_ids": ["I301"], "new_item_ids": ["I302"]})
    assert desk.paid("9526") == Decimal("5.90")


def test_each_piece_is_replaced_once_and_no_money_moves(tmp_path):
    desk, lamp = Desk(shop_with(tmp_path)), {"order_id": "9526", "item_ids": ["I201"]}
    for thread in "ab":
        assert "no charge" in desk.approves("replace_items", lamp, thread=thread)[0]
    assert "already been replaced" in desk.asks("replace_items", lamp) and desk.paid("9526") == 45


def proposing(tmp_path, *arguments, tool="request_refund"):
    """A desk whose model makes these calls, whatever the customer says."""
    steps = [
        step for each in arguments for step in (call("refund_agent", request="Go.", final=True), call(tool, **each))
    ]
    return load("support", model=ScriptedModel(*steps), shop=shop_with(tmp_path), checkpointer=InMemorySaver())


@pytest.mark.parametrize(
    ("said", "first", "right", "labels"),
    [
        ("9526: refund the kettle only", {}, {"item_ids": ["I301"]}, ["Only Electric Kettle", "All of the items"]),
        ("9526 除了水壶都退", {}, {"item_ids": ["I201", "I201"]}, ["只是2 × 台灯", "全部商品"]),
        ("9526 has a dent, I want $10.50 back", {}, {"amount": 10.5}, ["Refund $10.50", "Refund $45.00"]),
        ("9526 has a dent, I want $10 back", {}, {"amount": 10}, ["Refund $10.00", "Refund $45.00"]),
        (
            "9526: refund the kettle, keeping everything else",
            {},
            {"item_ids": ["I301"]},
            ["Only Electric Kettle", "All of the items"],
        ),
        ("9526 has a dent, give me half back", {}, {"amount": 22.5}, ["Refund $22.50", "Refund $45.00"]),
    ],
)
def test_a_proposal_that_goes_past_what_was_said_becomes_choices(tmp_path, said, first, right, labels):
    graph = proposing(tmp_path, ORDER | first, ORDER | right)
    *_, ended = graph.stream(says(said), on(), stream_mode="custom")
    assert ended["choices"] == [{"label": label, "value": str(number)} for number, label in enumerate(labels, 1)]
    assert [action["args"] for action in pending(graph.invoke(says("1"), on()))] == [ORDER | right]


def test_the_customer_may_pick_what_was_first_proposed(tmp_path):
    graph = proposing(tmp_path, ORDER, ORDER)
    assert not pending(graph.invoke(says("The kettle in 9526 is faulty, refund it"), on()))
    assert "$45.00" in pending(graph.invoke(says("2"), on()))[0]["description"]


@pytest.mark.parametrize(
    ("said", "part"),
    [
        ("Refund order 9526, it is faulty.", {}),
        ("The kettle is faulty, so refund the whole order 9526.", {}),
        ("Order 9526, for which I paid $45, is faulty. Refund it.", {}),
        ("In 9526 the $30 kettle does not work. The lamps are fine.", {"item_ids": ["I301"]}),
        ("9526 is faulty. Refund the $30 kettle and both lamps.", {}),
        ("9526 is faulty. Refund it, don't return it.", {}),
        ("9526 坏了，不退我就投诉", {}),
        ("Refund 9526, and where is my backpack?", {}),
    ],
)
def test_a_proposal_that_fits_what_was_said_is_not_questioned(tmp_path, said, part):
    assert pending(proposing(tmp_path, ORDER | part).invoke(says(said), on()))


def test_a_proposal_for_another_order_than_the_one_described_is_questioned(tmp_path):
    earlier = [("user", "Where is 9526?"), ("assistant", "It was delivered.")]
    state = proposing(tmp_path, ORDER).invoke({"messages": [*earlier, ("user", "Refund the backpack.")]}, on())
    assert not pending(state) and "9529" in json.dumps(state["messages"][-1].additional_kwargs["choices"][0])


@pytest.mark.parametrize("said", ["I asked for a refund of 9526. Please don't refund it.", "9526 本来想退，不退啦"])
def test_a_request_that_was_withdrawn_is_not_proposed(tmp_path, said):
    assert not pending(proposing(tmp_path, ORDER).invoke(says(said), on()))


def test_a_return_to_another_method_than_the_one_named_is_questioned(desk):
    kettle = {"order_id": "9526", "item_ids": ["I301"]}
    asked = desk.asks("return_delivered_order_items", kettle, words="Put it on my gift card.")
    assert "1. gift card" in asked and "2. credit card" in asked


def test_a_change_of_payment_on_an_order_that_was_not_spoken_of_is_questioned(desk):
    model = ScriptedModel(
        call("change_agent", request="Go.", final=True),
        call("modify_pending_order_payment", order_id="9528", payment_method_id="gift_card_2150"),
    )
    graph = load("support", model=model, shop=desk.shop, checkpointer=InMemorySaver())
    earlier = [("user", "I have order 9528 and gift_card_2150."), ("assistant", "Noted.")]
    state = graph.invoke({"messages": [*earlier, ("user", "The kettle goes back. Credit my gift card.")]}, on())
    assert not pending(state) and "Which order" in state["messages"][-1].text
