import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

from retinue.graphs.support.order_exports import is_order_export, read_order_export
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.shop_file import read_shop
from retinue.nodes.spec.errors import InputError
from tests.kit import exports
from tests.kit.exports import export
from tests.kit.turns import outside

SHOPIFY = (
    "Name|Lineitem name|Lineitem quantity|Lineitem price|Email|Created at|Total|Financial Status|Fulfillment Status|"
    "Refunded Amount|Cancelled at|Currency|Billing Name|Shipping Address1|Shipping City|Shipping Zip|Shipping|Taxes"
)
TEAPOT = "#1|Teapot|1|30.00|Ann@example.com|2026-03-02 23:00:00 -0500"
WOOCOMMERCE = "Order Number|Email (Billing)|Item Name|Quantity (- Refund)|Item Cost|Order Total Amount|Order Status"


@pytest.fixture
def shopify(tmp_path):
    return lambda *rows, **saved_as: export(tmp_path / "orders.csv", exports.SHOPIFY, SHOPIFY, list(rows), **saved_as)


@pytest.mark.parametrize("saved_as", [{}, {"delimiter": ";", "encoding": "utf-8-sig"}, {"encoding": "utf-16"}])
def test_an_order_has_its_pieces_and_what_was_really_paid(shopify, tmp_path, saved_as):
    own = "54,00|partially_refunded|fulfilled|10.00||eur|Ann Marie Ash|1 Elm St|Boston|'02134|6.00|3.00"
    file = shopify(f"{TEAPOT}|{own}", "#1|Cup|2|10.00", **saved_as)
    assert is_order_export(file)
    data = read_order_export(file)
    order, customer = data.orders["#1"], data.users["ann@example.com"]
    assert [item.name for item in order.items] == ["Teapot", "Cup", "Cup"]
    assert (order.total, order.paid, order.shipping, order.tax, order.currency) == (50, 44, 6, 3, "EUR")
    assert (order.status, order.placed_on, order.address.zip) == ("shipped", date(2026, 3, 2), "02134")
    assert (customer.name.last_name, customer.payment_methods) == ("Ash", {})

    (tmp_path / "shop.json").write_text(data.model_dump_json(), encoding="utf-8")
    shop = Shop(tmp_path / "shop.db")
    shop.fill(read_shop(tmp_path / "shop.json"))
    assert shop.account("ann@example.com").order("1").paid == 44


@pytest.mark.parametrize(
    ("cells", "status", "paid"),
    [
        ("paid|unfulfilled", "pending", 30),
        ("pending|fulfilled", "shipped", 0),
        ("authorized|unfulfilled", "pending", 0),
        ("partially_paid|fulfilled", "shipped", 0),
        ("voided|unfulfilled", "cancelled", 0),
        ("expired|unfulfilled", "cancelled", 0),
        ("refunded|fulfilled|30.00", "refund requested", 0),
        ("refunded|unfulfilled|30.00|2026-03-03", "cancelled", 0),
        ("|fulfilled", "shipped", 0),
    ],
)
def test_only_a_paid_shopify_order_has_money_to_refund(shopify, cells, status, paid):
    order = read_order_export(shopify(f"{TEAPOT}|30.00|{cells}")).orders["#1"]
    assert (order.status, order.paid, order.address) == (status, paid, None)


@pytest.mark.parametrize(
    ("word", "status", "paid"),
    [
        ("Completed", "shipped", "1200.50"),
        ("wc-processing", "pending", "1200.50"),
        ("On hold", "pending", 0),
        ("Failed", "cancelled", 0),
        ("Refunded", "refund requested", 0),
        ("Awaiting quote", "processed", 0),
    ],
)
def test_only_a_paid_woocommerce_order_has_money_to_refund(tmp_path, word, status, paid):
    file = export(tmp_path / "o.csv", exports.WOOCOMMERCE, WOOCOMMERCE, [f"7||Lamp|1|1200.5|1,200.50|{word}"])
    order = read_order_export(file).orders["7"]
    assert (order.status, order.paid, order.user_id) == (status, Decimal(paid), "guest-7")


def test_the_small_exports_are_read():
    orders = {
        name: order.paid
        for file in ("shopify.csv", "woo.csv")
        for name, order in read_order_export(outside("exports") / file).orders.items()
    }
    assert orders == {"#2001": 45, "#2002": 0, "#2003": 0, "501": 50, "502": 0}


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ([], "no orders"),
        ([f"{TEAPOT}|1.234|paid"], "row 2: the total '1.234'"),
        ([f"{TEAPOT}||paid"], '"Total" is empty'),
        ([f"{TEAPOT}|30|partially_refunded"], "by how much"),
        ([f"{TEAPOT}|30|paid", "#1|Tea|0.5|8"], "whole numbers"),
        ([f"{TEAPOT}|30|paid", "#1|Tea|1|8|bo@example.com"], "different email"),
        (["#1|Tea|1|8|a@example.com|01/02/2026|8|paid"], "more than one day"),
    ],
)
def test_a_fault_is_named(shopify, rows, named):
    with pytest.raises(InputError, match=named):
        read_order_export(shopify(*rows))


def test_other_files_are_told_apart(tmp_path):
    (tmp_path / "shop.json").write_text('{"products": {}, "users": {}, "orders": {}}')
    assert not is_order_export(tmp_path / "shop.json") and not is_order_export(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="not Shopify's"):
        read_order_export(export(tmp_path / "charges.csv", exports.STRIPE, "id", ["ch_1"]))


def test_it_needs_no_extra():
    code = "import sys, retinue.graphs.support.order_exports; print('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
