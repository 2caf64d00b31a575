"""A shop's desk folder: its rules, its currency, its pages and its additions. The model is scripted."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import BuildError, decide, load, pending_reviews
from retinue.testing import ScriptedModel, call
from tests.kit.desk import Desk, desk_folder, edited_shop
from tests.kit.turns import decides, on, pending, reply, says

KETTLE = {"order_id": "9526", "reason": "it leaks"}


def desk_with(tmp_path, rules, **order):
    return Desk(edited_shop(tmp_path, "9526", **order), desk=desk_folder(tmp_path, rules))


def days_ago(days):
    return date.today() - timedelta(days)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("request_refund", KETTLE),
        ("request_refund", KETTLE | {"amount": 1}),
        ("return_delivered_order_items", {"order_id": "9526", "item_ids": ["I301"]}),
        ("replace_items", {"order_id": "9526", "item_ids": ["I301"]}),
        ("exchange_delivered_order_items", {"order_id": "9526", "item_ids": ["I301"], "new_item_ids": ["I302"]}),
    ],
)
def test_the_window_holds_to_its_last_day_and_a_refusal_gives_the_rule(tmp_path, tool, arguments):
    assert pending(desk_with(tmp_path / "a", "refunds.window_days = 8").start(tool, arguments))
    late = desk_with(tmp_path / "b", "refunds.window_days = 7")
    assert "within 7 days of delivery" in late.asks(tool, arguments)
    assert "签收后 7 天内" in late.asks(tool, arguments, thread="zh", words="请帮我处理一下这个订单的问题" * 4)


@pytest.mark.parametrize(("placed", "outcome"), [(20, "paid"), (40, "staff"), (None, "staff"), (900, "refused")])
def test_with_no_day_of_delivery_the_day_of_the_order_decides_or_else_staff(tmp_path, placed, outcome):
    desk = desk_with(tmp_path, "refunds.window_days = 30", fulfillments=[], placed_on=placed and days_ago(placed))
    if outcome == "refused":
        assert "within 30 days" in desk.asks("request_refund", KETTLE)
    else:
        desk.approves("request_refund", KETTLE)
        assert (desk.paid("9526"), len(pending_reviews(desk.graph))) == ((0, 0) if outcome == "paid" else (42, 1))


def test_a_large_refund_waits_for_staff_and_its_state_can_be_asked_for(tmp_path):
    desk = desk_with(tmp_path, "refunds.review_above = 41.99")
    assert "No refund" in desk.asks("refund_status")
    shown, told = desk.approves("request_refund", KETTLE)
    assert shown.endswith("Our staff must confirm this first.") and "staff" in told and desk.paid("9526") == 42
    assert "waits for our staff" in desk.asks("refund_status")
    assert "waits" not in desk.asks("refund_status", thread="hers", user="chen_jing")
    (review,) = pending_reviews(desk.graph)
    assert decide(desk.graph, review.id, "approve", by="sam").status == "success" and desk.paid("9526") == 0
    assert "is booked. $42.00 goes back" in desk.asks("refund_status", {"order_id": "9526"})


def test_asking_piece_by_piece_does_not_get_round_the_review(tmp_path):
    desk = desk_with(tmp_path, "refunds.review_above = 20")
    for thread in "abc":
        desk.approves("request_refund", KETTLE | {"amount": 10}, thread=thread)
    assert (desk.paid("9526"), len(pending_reviews(desk.graph))) == (22, 1)


def test_staff_may_lower_the_amount_whatever_the_customer_has_said_since(tmp_path):
    desk = desk_with(tmp_path, "refunds.review_above = 20")
    desk.approves("request_refund", KETTLE)
    desk.asks("track_order", words="And where is the backpack? It cost $30.")
    edit = {"type": "edit", "edited_action": {"args": KETTLE | {"amount": 25}}}
    assert decide(desk.graph, pending_reviews(desk.graph)[0].id, edit, by="sam").status == "success"
    assert desk.paid("9526") == 17


@pytest.mark.parametrize(
    ("rules", "told"),
    [('refunds.final_sale = ["electric kettle"]', "sold as final"), ('staff_only = ["refund"]', "only our staff")],
)
def test_what_the_shop_keeps_from_the_desk_is_refused_with_the_offer_of_a_person(tmp_path, rules, told):
    answer = desk_with(tmp_path, rules).start("request_refund", KETTLE)["messages"][-1]
    assert told in answer.text and answer.additional_kwargs["choices"] == [{"label": "Talk to a person", "value": "1"}]


@pytest.mark.parametrize(("rules", "promises"), [("", False), ("sends_email = true", True)])
def test_an_email_is_promised_only_where_the_shop_sends_one(tmp_path, rules, promises):
    texts = desk_with(tmp_path, rules).approves(
        "return_delivered_order_items", {"order_id": "9526", "item_ids": ["I301"]}
    )
    assert ["email" in text for text in texts] == [promises] * 2


@pytest.mark.parametrize(
    ("rules", "order", "shown"),
    [
        ('currency = "eur"', {}, "€42.00"),
        ('currency = "JPY"', {}, "¥42 "),
        ('currency = "EUR"', {"currency": "GBP"}, "£42.00"),
    ],
)
def test_amounts_are_in_the_orders_currency_or_else_the_shops(tmp_path, rules, order, shown):
    texts = desk_with(tmp_path, rules, **order).approves("request_refund", KETTLE)
    assert all(shown in text and "$" not in text for text in texts)


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ("[refunds]\nwindow_day = 30", "refunds.window_day: there is no such key. Did you mean refunds.window_days"),
        ("review_above = 50", "Did you mean refunds.review_above"),
        ('[refunds]\nwindow_days = "a month"', "refunds.window_days"),
        ("[refunds]\nwindow_days = true", "refunds.window_days"),
        ("[refunds]\nreview_above = -1", "refunds.review_above"),
        ("[refunds]\nreview_above = nan", "refunds.review_above"),
        ("[refunds]\nreview_above = $50", "review_above"),
        ('currency = "dollars"', "currency"),
        ('staff_only = ["refunds"]', "staff_only"),
        ('webhook.url = "shop.example"', "webhook.url"),
        ('webhook.url = "http://127.0.0.1:1/"', "RETINUE_WEBHOOK_SECRET"),
    ],
)
def test_a_mistake_is_named_with_its_key(tmp_path, rules, named):
    with pytest.raises(BuildError, match=named):
        desk_with(tmp_path, rules)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_editors_save_it(tmp_path, encoding):
    folder = desk_folder(tmp_path, "")
    (folder / "desk.toml").write_bytes('name = "柳树杂货"\r\n[refunds]\r\nwindow_days = 1\r\n'.encode(encoding))
    assert "within 1 day" in Desk(str(tmp_path / "shop.db"), desk=folder).asks("request_refund", KETTLE)


def test_the_sample_sets_no_rule_until_its_lines_are_uncommented(tmp_path, terminal):
    terminal.out("desk", "init", tmp_path / "desk")
    assert "No rule is set" in terminal.out("desk", "check", tmp_path / "desk")
    sample = tmp_path / "desk" / "desk.toml"
    lines = sample.read_text().splitlines()
    sample.write_text("\n".join(line.removeprefix("# ") if " = " in line else line for line in lines))
    assert "refunds.window_days: 30" in terminal.out("desk", "check", tmp_path / "desk")
    assert "exists" in terminal.error("desk", "init", tmp_path / "desk") and "\nwindow_days" in sample.read_text()


def test_only_the_demo_shop_has_the_demo_pages(tmp_path):
    desk, question = Desk(str(tmp_path / "shop.db")), {"question": "What are the shipping costs?"}
    assert "Shipping is free" in desk.asks("search_help", question)
    desk.shop.fill(desk.shop.export(), replace=True)
    assert "I do not know" in desk.asks("search_help", question, thread="real")
    folder = desk_folder(tmp_path, "")
    (folder / "help" / "faq.md").write_text("# Shipping costs\n\nShipping is 4 euros.\n\n# Care\n\nWash by hand.")
    told = Desk(desk.shop, desk=folder).asks("search_help", question)
    assert "“Shipping costs”" in told and "4 euros" in told and "Wash" not in told


@pytest.mark.parametrize("instructions", ["Mention the sale.", lambda caller: "Mention the sale."])
def test_a_shop_adds_its_own_tools_and_instructions(tmp_path, instructions):
    def points() -> str:
        """Give the customer's loyalty points."""
        return "740 points"

    model = ScriptedModel(call("points"), "You have 740 points.")
    folder = desk_folder(tmp_path, 'name = "Willow Goods"')
    additions = {"desk": folder, "tools": [points], "instructions": instructions}
    graph = load("support", model=model, shop=tmp_path / "shop.db", checkpointer=InMemorySaver(), **additions)
    assert reply(graph.invoke(says("My points?"), on())) == "You have 740 points."
    assert all(part in model.requests[0].messages[0].text for part in ("support desk", "Willow Goods", "the sale"))


def test_a_refund_that_tells_of_an_injury_also_opens_an_urgent_ticket(tmp_path):
    desk = Desk(str(tmp_path / "shop.db"))
    desk.start("request_refund", KETTLE | {"reason": "it burnt my hand"})
    assert not desk.shop.tickets()
    assert "T1001" in reply(desk.graph.invoke(decides("approve"), on())) and desk.paid("9526") == Decimal(0)
    assert [(each.urgency, each.order_id) for each in desk.shop.tickets()] == [("high", "9526")]
