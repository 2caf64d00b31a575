"""Events reach a real server on loopback, signed, and none is lost. The model is scripted."""

import json
import threading

import pytest
from sqlalchemy import event

from retinue import Result, Staff, decide, pending_reviews
from retinue.graphs.support.shop import ScratchShop
from retinue.graphs.support.supervisor import webhooks_of
from retinue.graphs.support.tables import EventRow
from tests.kit.desk import Desk, desk_folder
from tests.kit.turns import decides, on
from tests.kit.webhooks import SECRET, receiving

KETTLE = {"order_id": "9526", "reason": "漏水"}


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("RETINUE_WEBHOOK_SECRET", SECRET)
    with receiving() as server:
        yield server


@pytest.fixture
def open_desk(tmp_path, receiver, database_url):
    opened = []

    def open_desk(rules="", shop=database_url):
        folder = desk_folder(tmp_path, f'webhook.url = "http://127.0.0.1:{receiver.server_port}/in"\n{rules}')
        opened.append(Desk(shop, desk=folder))
        return opened[-1]

    yield open_desk
    for webhooks in filter(None, (webhooks_of(desk.graph) for desk in opened)):
        webhooks.stop()


def test_a_refund_a_review_and_a_ticket_arrive_by_themselves(open_desk, receiver):
    desk = open_desk('currency = "EUR"\nrefunds.review_above = 20')
    desk.approves("request_refund", KETTLE | {"amount": 10})
    _, kind, data = receiver.next()
    assert (kind, data["order_id"], data["currency"]) == ("order.refunded", "9526", "EUR")
    assert data["payments"] == [{"type": "refund", "amount": "10.00", "method": "credit_card_2150"}]

    desk.approves("request_refund", KETTLE)
    decide(desk.graph, (review := pending_reviews(desk.graph)[0]).id, "approve", by="sam")
    desk.asks("open_ticket", {"summary": "Slow."})
    Staff(desk.graph, "sam").close("T1001")
    arrived = {kind: data for _, kind, data in (receiver.next() for _ in range(4))}
    assert arrived["review.requested"]["id"] == review.id
    assert arrived["order.refunded"]["payments"][0]["amount"] == "32.00"
    assert arrived["ticket.opened"]["number"] == arrived["ticket.closed"]["number"] == "T1001"


def test_a_return_moves_no_money_and_says_what_will_be_due(open_desk, receiver):
    open_desk().approves("return_delivered_order_items", {"order_id": "9526", "item_ids": ["I301"]})
    _, kind, data = receiver.next()
    assert (kind, data["payments"], data["refund_due"]) == ("order.return_requested", [], "42.00")


def test_an_event_that_is_refused_comes_again_with_its_id_from_any_process(open_desk, receiver):
    receiver.status, desk = 503, open_desk()
    desk.approves("request_refund", KETTLE)
    refused = receiver.next()
    webhooks_of(desk.graph).stop()
    later = webhooks_of(open_desk().graph)
    assert "HTTP 503" in later.unsent()[0]
    receiver.status = 200
    assert later.send(early=True) == 1 and receiver.next() == refused
    assert later.send(early=True) == 0 and not later.unsent()


def test_several_workers_send_an_event_once(open_desk, receiver):
    desk, others = open_desk(), [webhooks_of(open_desk().graph) for _ in range(3)]
    desk.asks("lookup_order")
    webhooks_of(desk.graph).stop()
    for number in range(8):
        desk.shop.change("demo", f"key {number}", moved_to(number))
    workers = [threading.Thread(target=each.send) for each in others]
    for step in (threading.Thread.start, threading.Thread.join):
        for worker in workers:
            step(worker)
    assert receiver.received.qsize() == len({receiver.next()[0] for _ in range(8)}) == 8


def moved_to(number):
    def rule(account):
        account.customer.address.address1 = f"{number} Elm Road"
        return Result.success("Moved.")

    return rule


def test_a_change_whose_event_cannot_be_written_is_not_booked(open_desk):
    def fail(*_):
        raise OSError("The disk is full.")

    desk = open_desk()
    desk.start("request_refund", KETTLE)
    event.listen(EventRow, "before_insert", fail)
    try:
        desk.graph.invoke(decides("approve"), on())
    finally:
        event.remove(EventRow, "before_insert", fail)
    assert desk.paid("9526") == 42


def test_what_was_booked_before_there_was_a_webhook_is_not_sent(open_desk, receiver, database_url):
    Desk(database_url).approves("request_refund", KETTLE | {"amount": 1})
    open_desk().approves("request_refund", KETTLE | {"amount": 2})
    assert receiver.next()[2]["payments"][0]["amount"] == "2.00"


def test_a_scratch_shop_tells_the_real_one_nothing(open_desk, tmp_path):
    desk = open_desk(shop=ScratchShop(tmp_path / "scratch.db"))
    desk.approves("request_refund", KETTLE)
    assert webhooks_of(desk.graph) is None


def test_erasing_a_customer_reaches_the_events_that_wait(open_desk, receiver):
    receiver.status, desk = 500, open_desk()
    desk.asks("open_ticket", {"summary": "My parrot Ottoline is upset."})
    receiver.next()
    webhooks_of(desk.graph).stop()
    desk.shop.erase_tickets("demo", [])
    webhooks_of(desk.graph).send(early=True)
    assert "Ottoline" not in json.dumps(receiver.next())
