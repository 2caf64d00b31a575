import json

from tests.kit.desk import Desk

LATE = {"summary": "Order 9527 is late", "category": "delivery", "urgency": "high"}


def test_a_complaint_becomes_a_classified_ticket_whose_number_is_given(database_url):
    desk = Desk(database_url)
    told = desk.asks("open_ticket", LATE)
    (ticket,) = desk.shop.tickets()
    assert ticket.number in told
    assert (ticket.user_id, ticket.order_id, ticket.category, ticket.urgency) == ("demo", "9527", "delivery", "high")
    assert not ticket.needs_person


def test_a_ticket_is_opened_once_for_each_key(desk):
    desk.asks("open_ticket", LATE)
    (ticket,) = desk.shop.tickets()
    assert {desk.shop.open_ticket("key", ticket).number for _ in range(2)} == {"T1002"}


def test_someone_who_is_not_signed_in_can_ask_for_a_person(desk):
    desk.shop.fill(desk.shop.export(), replace=True)
    assert "T1001" in desk.asks("hand_over_to_person", {"summary": "I cannot sign in to see order 9527"})
    (ticket,) = desk.shop.tickets()
    assert (ticket.user_id, ticket.order_id, ticket.needs_person) == (None, None, True)


def test_after_sales_says_what_recurs_among_this_customers_tickets_only(desk):
    desk.asks("open_ticket", LATE)
    desk.asks("open_ticket", LATE, thread="theirs", user="chen_jing")
    assert "recurs" not in desk.asks("assess_problem", {"category": "delivery"})
    desk.asks("open_ticket", LATE | {"summary": "Late again"}, thread="later")
    told = desk.asks("assess_problem", {"category": "delivery"})
    assert "A delivery problem recurs: T1001, T1003" in told and "ask me for a person" in told
    assert "T1002" not in desk.asks("list_history")
    assert [each["number"] for each in json.loads(desk.asks("read_records"))["tickets"]] == ["T1003", "T1001"]


def test_a_follow_up_is_about_the_problem_that_was_just_told(desk):
    desk.asks("assess_problem", {"query": "the kettle leaks", "category": "product"})
    assert desk.asks("suggest_next_step") == "Next step: order 9526 can be returned or exchanged."
