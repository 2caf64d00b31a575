"""A change whose ids the model gives as names, or leaves out. The model is scripted."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import decide, load, pending_reviews
from retinue.testing import ScriptedModel, call
from tests.kit.desk import desk_folder
from tests.kit.turns import decides, on, pending, reply, says


def desk_on(tmp_path, *steps, **options):
    model = ScriptedModel(*steps)
    return load("support", model=model, shop=tmp_path / "shop.db", checkpointer=InMemorySaver(), **options), model


def refunding(request="a refund", **arguments):
    return call("refund_agent", request=request, final=True), call("request_refund", reason="faulty", **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        ("request_refund", {"order_id": "背包", "reason": "late"}, ["9529", "$59.00"]),
        ("replace_items", {"order_id": "9526"}, ["Kettle"]),
        ("return_delivered_order_items", {"order_id": "kettle", "item_ids": ["the kettle"]}, ["9526", "$42.00"]),
        ("modify_pending_order_items", {"order_id": "lamp", "new_item_ids": ["green"]}, ["9528", "$1.50"]),
        ("modify_pending_order_payment", {"order_id": "9528", "payment_method_id": "gift_card"}, ["gift card"]),
    ],
)
def test_a_name_stands_for_its_id(desk, tool, arguments, shown):
    before = desk.export()
    description, _ = desk.approves(tool, arguments)
    assert all(each in description for each in shown) and desk.export() != before


@pytest.mark.parametrize(
    ("words", "arguments", "answer"),
    [
        ("Unlike the kettle, the piano is faulty", {"order_id": "piano"}, "No such order"),
        ("The kettle and the backpack are faulty", {}, "Which order"),
        ("The kettle in order 8801 is faulty", {}, "Which order"),
        ("It is faulty", {}, "Which order"),
        ("The kettle is faulty", {"item_ids": ["lamp"]}, "does not hold"),
        ("The kettle is faulty, I want the money", {"amount": 19.99}, "1. Refund $42.00\n2. Refund $19.99"),
    ],
)
def test_what_does_not_point_at_one_thing_is_not_guessed(tmp_path, words, arguments, answer):
    graph, _ = desk_on(tmp_path, *refunding(**arguments))
    state = graph.invoke(says(words), on())
    assert not pending(state) and answer in reply(state)


@pytest.mark.parametrize(("words", "amount"), [("refund me 3", 3), ("half would do", 21), ("退二十美金就行", 20)])
def test_an_amount_that_the_customer_gave_is_proposed(tmp_path, words, amount):
    graph, _ = desk_on(tmp_path, *refunding(order_id="9526", amount=amount))
    assert f"${amount}.00" in pending(graph.invoke(says(words), on()))[0]["description"]


def test_a_look_up_takes_a_name_too(desk):
    assert "Wuhan" in desk.asks("track_order", {"order_id": "backpack"})


def test_a_placeholder_counts_as_no_order(tmp_path):
    graph, _ = desk_on(tmp_path, *refunding(order_id="your_order_id"))
    assert "order 9526" in pending(graph.invoke(says("The kettle is faulty"), on()))[0]["description"]
    assert "order 9526 is booked" in reply(graph.invoke(decides("approve"), on()))


def test_a_follow_up_is_about_the_same_order_and_the_subagent_remembers_in_words(tmp_path):
    graph, model = desk_on(tmp_path, *refunding(), *refunding("less", amount=9))
    graph.invoke(says("The kettle is faulty"), on())
    (action,) = pending(graph.invoke(says("Make that $9"), on()))
    assert "$9.00 for order 9526" in action["description"]
    assert "order 9526 is booked" in reply(graph.invoke(decides("approve"), on()))
    (remembered,) = (each.text for each in model.requests[-1].messages if each.type == "ai")
    assert remembered.startswith("refund_agent was cancelled")


def test_a_review_keeps_its_order_and_the_next_request_is_not_taken_for_it(tmp_path):
    folder = desk_folder(tmp_path, "[refunds]\nreview_above = 10\n")
    graph, _ = desk_on(tmp_path, *refunding(), *refunding(), desk=folder)
    graph.invoke(says("The kettle is faulty"), on())
    graph.invoke(decides("approve"), on())
    assert "Which order" in reply(graph.invoke(says("The backpack is faulty"), on()))
    (first,) = pending_reviews(graph)
    assert "order 9526 is booked" in decide(graph, first.id, {"type": "approve"}, by="Kim").message


def test_a_language_model_is_not_sent_what_only_the_embedded_model_needs(tmp_path):
    graph, model = desk_on(tmp_path, *refunding())
    graph.invoke(says("The kettle is faulty"), on())
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for r in model.requests for tool in r.tools}
    assert list(offered["refund_agent"]["properties"]) == ["request", "final"]
    assert list(offered["find_order"]["properties"]) == ["query", "order_id"]
    assert "examples" not in json.dumps(offered["request_refund"])
