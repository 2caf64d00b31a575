"""Importing an export again brings orders up to date, and keeps what the desk has booked. The model is scripted."""

import pytest

from retinue.graphs.support.order_exports import read_order_export
from retinue.graphs.support.shop import Shop
from tests.kit.desk import Desk

ANN = "ann@example.com"
HEADER = (
    "Name,Email,Financial Status,Fulfillment Status,Currency,Subtotal,Shipping,Taxes,Total,Discount Amount,Created at,"
    "Lineitem quantity,Lineitem name,Lineitem price,Billing Name,Cancelled at,Refunded Amount\n"
)


def row(number, sent="fulfilled", refunded=0):
    paid = "partially_refunded" if refunded else "paid"
    return f"#{number},{ANN},{paid},{sent},EUR,45,0,0,45,5,2026-03-02 10:00:00 +0100,1,Teapot,50,Ann Ash,,{refunded}\n"


@pytest.fixture
def imported(tmp_path, database_url):
    def imported(*rows):
        (tmp_path / "orders.csv").write_text(HEADER + "".join(rows))
        Shop(database_url).update(read_order_export(tmp_path / "orders.csv"))
        return Desk(database_url)

    return imported


def test_an_export_takes_the_demo_shops_place_and_its_orders_can_be_served(imported, database_url):
    Shop(database_url).export()
    desk = imported(row(1), row(2))
    assert (list(desk.shop.export().users), desk.shop.default_customer()) == ([ANN], None)
    shown, _ = desk.approves("request_refund", {"order_id": "1", "reason": "cracked"}, user=ANN)
    assert "€45.00 goes back to your original payment method" in shown
    item = desk.shop.export().orders["#2"].items[0].item_id
    assert "€45.00" in desk.approves("return_delivered_order_items", {"order_id": "2", "item_ids": [item]}, user=ANN)[0]
    assert "(none on record)" in desk.asks("lookup_profile", user=ANN)


@pytest.mark.parametrize(("shown_as_refunded", "left"), [(0, 35), (10, 35), (25, 20)])
def test_a_refund_stays_and_is_not_counted_twice_once_the_export_shows_it(imported, shown_as_refunded, left):
    imported(row(1)).approves("request_refund", {"order_id": "1", "reason": "chipped", "amount": 10}, user=ANN)
    for _ in range(2):
        assert imported(row(1, refunded=shown_as_refunded)).paid("#1") == left


def test_states_are_updated_new_orders_added_and_the_desks_changes_kept(imported):
    desk = imported(*(row(number, "unfulfilled") for number in (1, 2, 3)))
    address = {"address1": "5 Elm Road", "city": "Leeds", "state": "", "zip": "LS1 4AB"}
    desk.approves("cancel_pending_order", {"order_id": "1", "reason": "no longer needed"}, user=ANN)
    desk.approves("modify_pending_order_address", {"order_id": "2"} | address, user=ANN)
    desk.approves("modify_user_address", address, user=ANN)
    desk.asks("open_ticket", {"summary": "Slow."}, user=ANN)
    shop = imported(row(1, "unfulfilled"), row(2), row(4)).shop
    data = shop.export()
    assert [order.status for order in data.orders.values()] == ["cancelled", "shipped", "pending", "shipped"]
    assert data.orders["#1"].paid == 0 and len(shop.tickets()) == 1
    assert data.orders["#2"].address.city == data.users[ANN].address.city == "Leeds"


def test_an_order_that_the_desk_cancelled_and_the_shop_shipped_is_named(imported, tmp_path):
    desk = imported(row(1, "unfulfilled"), row(2, "unfulfilled"))
    desk.approves("cancel_pending_order", {"order_id": "1", "reason": "no longer needed"}, user=ANN)
    (tmp_path / "later.csv").write_text(HEADER + row(1) + row(2))
    assert desk.shop.update(read_order_export(tmp_path / "later.csv")) == ["#1"]
