"""Tickets, and staff who take a conversation over. The model is scripted."""

import pytest
from langchain_core.messages import convert_to_openai_messages

from retinue import InputError, Staff, open_checkpointer, staff_reply, take_over, taken_over_by, transcript
from tests.kit.desk import Desk
from tests.kit.endpoint import history_fault
from tests.kit.shops import OwnSystem
from tests.kit.turns import decides, on, pending, says

PERSON = {"summary": "I want a person."}


@pytest.fixture
def desk(tmp_path, database_url):
    return Desk(database_url, open_checkpointer(tmp_path / "threads.db"))


def test_one_matter_has_one_open_ticket_until_staff_close_it(desk):
    assert ["T1001" in desk.asks("hand_over_to_person", PERSON, thread=each) for each in "ttu"] == [True] * 3
    assert [each.thread_id for each in desk.shop.tickets()] == ["u"]
    assert Staff(desk.graph, "sam").close("t1001").closed
    assert "T1002" in desk.asks("hand_over_to_person", PERSON, thread="u")


def test_other_orders_and_other_customers_are_other_matters(desk):
    for order, user in ("9526", "demo"), ("9527", "demo"), ("9526", "demo"), ("8801", "chen_jing"):
        desk.asks("open_ticket", {"summary": f"Order {order} is late."}, thread=user, user=user)
    assert [each.order_id for each in desk.shop.tickets()] == ["9526", "9527", "8801"]


def test_the_summary_has_the_whole_conversation_and_danger_makes_it_urgent(desk):
    desk.asks("track_order", {"order_id": "9527"}, words="my parrot is waiting")
    desk.asks("open_ticket", {"summary": "Rude courier.", "urgency": "low"})
    desk.asks("open_ticket", {"summary": "More.", "urgency": "low"}, words="Now it has caught fire.")
    desk.asks("open_ticket", {"summary": "Late."}, thread="hers", user="chen_jing")
    first, second = Staff(desk.graph, "sam").open_tickets()
    assert (first.urgency, second.urgency) == ("high", "normal") and first.summary.startswith("Rude courier.")
    assert all(part in first.summary for part in ("my parrot", "Order 9527", "caught fire"))


def test_a_shop_that_cannot_change_tickets_gets_a_new_one_only_for_more_urgency(desk):
    own = Desk(OwnSystem(desk.shop))
    for urgency in ("normal", "normal", "high"):
        own.asks("hand_over_to_person", PERSON | {"urgency": urgency})
    assert [each.urgency for each in desk.shop.tickets()] == ["normal", "high"]


def test_the_desk_is_silent_until_staff_give_the_thread_back(desk, run):
    desk.asks("hand_over_to_person", PERSON, user="demo")
    sam = Staff(desk.graph, "sam")
    sam.reply("T1001", "Sam here. I have paid you $7.77.")
    asked = len(desk.model.requests)
    state = run(desk.graph, says("Thank you, Sam."), on(user="demo"))
    assert [each.text for each in state["messages"][-2:]] == ["Sam here. I have paid you $7.77.", "Thank you, Sam."]
    assert len(desk.model.requests) == asked
    with pytest.raises(InputError, match="sam has already"):
        Staff(desk.graph, "kim").take("T1001")
    sam.close("T1001")
    assert "Hangzhou" in desk.asks("track_order", {"order_id": "9527"}, user="demo")
    said = [(each.agent, each.message) for each in transcript(desk.graph, "t") if each.type in ("user", "staff")]
    assert said[1:4] == [
        ("staff", "Taken over by sam."),
        ("supervisor", "Thank you, Sam."),
        ("staff", "Given back by sam."),
    ]


@pytest.mark.parametrize("join", [take_over, lambda *given, by: staff_reply(*given, "I will do it by hand.", by=by)])
def test_taking_over_cancels_the_approval_that_waits(desk, join):
    assert pending(desk.start("request_refund", {"order_id": "9526", "reason": "it leaks"}))
    join(desk.graph, "t", by="sam")
    assert not desk.graph.get_state(on()).interrupts
    desk.graph.invoke(decides("approve"), on())
    state = desk.graph.invoke(says("Hello?"), on())
    assert desk.paid("9526") == 42 and taken_over_by(desk.graph, "t") == "sam"
    assert history_fault(convert_to_openai_messages(state["messages"])) is None


def test_what_does_not_exist_is_named(desk):
    with pytest.raises(InputError, match="no ticket 'T9'"):
        Staff(desk.graph, "sam").take("T9")
    with pytest.raises(InputError, match="no thread 'nobody'"):
        take_over(desk.graph, "nobody", by="sam")


def test_a_person_is_offered_after_two_turns_that_got_nowhere(desk):
    answers = [desk.asks("track_order", {"order_id": order}) for order in ("1111", "9527", "2222", "3333")]
    assert [each.endswith("1. Talk to a person") for each in answers] == [False, False, False, True]


def test_a_closed_ticket_takes_no_reply_and_leaves_the_desk_answering(desk):
    desk.asks("hand_over_to_person", PERSON)
    sam = Staff(desk.graph, "sam")
    sam.close("T1001")
    with pytest.raises(InputError, match="T1001 is closed"):
        sam.reply("T1001", "One more thing.")
    assert taken_over_by(desk.graph, "t") is None
