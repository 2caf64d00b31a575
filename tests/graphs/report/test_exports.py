import random
from dataclasses import astuple
from decimal import Decimal

import pytest

from retinue.graphs.report import layout
from retinue.graphs.report.analysis import figures_of
from retinue.graphs.report.document import markdown
from retinue.graphs.report.findings import Question, analyse
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.sales import Sales
from tests.kit import exports
from tests.kit.exports import export
from tests.kit.turns import outside

DAY = "2026-03-02 10:00:00"
SHOPIFY = (
    "Name|Lineitem name|Lineitem quantity|Lineitem price|Created at|Financial Status|Currency|Subtotal|Discount Amount|"
    "Shipping|Taxes|Total|Refunded Amount|Cancelled at"
)


def read(files, **options):
    with Sales(files, Reading(**options)).ledger() as ledger:
        return figures_of(ledger), " ".join(note.say("en") for note in ledger.warnings)


def report_on(file, language="en", **asked):
    with Sales(file).ledger() as ledger:
        found = analyse(ledger, Question(**asked), language)
    return markdown(layout.report(found, layout.commentary_on(found, language), language))


@pytest.fixture
def shopify(tmp_path):
    return lambda *rows, name="orders.csv": export(tmp_path / name, exports.SHOPIFY, SHOPIFY, list(rows))


@pytest.mark.parametrize(
    ("name", "revenue"),
    {"shopify.csv": 45, "woo.csv": 50, "stripe.csv": 100, "amazon.txt": 100, "taobao.csv": 100, "jd.csv": 160}.items(),
)
def test_the_small_exports_need_no_option(name, revenue):
    figures, warnings = read(outside("exports") / name)
    assert (figures.revenue, warnings) == (revenue, "")


@pytest.mark.parametrize(
    ("order", "revenue", "tax", "shipping"),
    [
        pytest.param("paid|USD|90|10|6|9|105|0", 90, 9, 6, id="a discount"),
        pytest.param("paid|USD|100|6|6|10|110|0", 100, 10, 0, id="a code for free shipping"),
        pytest.param("paid|GBP|100|0|6|20|106|0", 80, 20, 6, id="tax in the prices"),
        pytest.param("paid|USD|100|0|6|0|113|0", 100, 0, 13, id="duties"),
        pytest.param("partially_refunded|USD|100|0|6|10|116|44", 60, 6, 6, id="an item refunded with its tax"),
        pytest.param("refunded|USD|100|0|6|10|116|116", 0, 0, 0, id="all refunded"),
        pytest.param("pending|USD|100|0|6|10|116|0", 0, 0, 0, id="not paid yet"),
        pytest.param(f"paid|USD|100|0|6|10|116|0|{DAY}", 0, 0, 0, id="cancelled after payment"),
    ],
)
def test_a_shopify_order_gives_what_was_paid_for_goods(shopify, order, revenue, tax, shipping):
    figures, warnings = read(shopify(f"#1|Teapot|1|60|{DAY}|{order}", "#1|Cup|4|10"))
    assert (figures.revenue, figures.bridge.tax, figures.bridge.shipping) == (revenue, tax, shipping)
    assert (figures.rows, figures.bridge.gross, warnings) == (2, 100, "")


FULL_EXPORTS = {
    "WooCommerce": (
        exports.WOOCOMMERCE,
        "Order Number|Order Status|Order Date|Cart Discount Amount|Order Subtotal Amount|Order Shipping Amount|"
        "Order Total Tax Amount|Order Total Amount|Order Refund Amount|Item Name|Quantity (- Refund)|Item Cost",
        [
            f"1|Completed|{DAY}|5|50|4|3|52|0|Teapot|1|27",
            f"1|Completed|{DAY}|5|50|4|3|52|0|Cup|2|9",
            f"2|wc-processing|{DAY}|0|30|0|0|30|10|Cup|2|10",
            f"3|Refunded|{DAY}|0|30|4|0|34|34|Teapot|0|30",
            f"4|On hold|{DAY}|0|70|0|0|70|0|Lamp|1|70",
            f"5|Cancelled|{DAY}|0|80|0|0|80|0|Lamp|1|80",
        ],
        (260, 70, 80, 5, 0, 40, 3, 4),
    ),
    "Stripe": (
        exports.STRIPE,
        "id|Created date (UTC)|Amount|Amount Refunded|Currency|Captured|Status|Dispute Status",
        [
            f"ch_1|{DAY}|100,00|25,50|eur|true|Paid",
            f"ch_2|{DAY}|40,00|0,00|eur|false|Uncaptured",
            f"|{DAY}|900,00||usd||requires_payment_method",
            f"ch_3|{DAY}|30,00|0,00|eur|true|Paid|lost",
        ],
        (1070, 940, 0, 0, 0, Decimal("55.50"), None, None),
    ),
    "Amazon": (
        exports.AMAZON,
        "amazon-order-id|purchase-date|order-status|item-status|quantity|currency|item-price|item-tax|shipping-price|"
        "item-promotion-discount|ship-promotion-discount|product-name",
        [
            f'1|{DAY}|Shipped|Shipped|3|USD|90.0|7.0|5.0|10.0|2.0|Pot 6"',
            f"1|{DAY}|Shipped|Cancelled|0",
            f"2|{DAY}|Pending|Unshipped|1|USD|20.0",
            f"3|{DAY}|Shipped|Shipped|1",
        ],
        (110, 20, 0, 10, 0, 0, 7, 3),
    ),
    "Amazon, with tax in the prices": (
        exports.AMAZON,
        "amazon-order-id|purchase-date|order-status|quantity|currency|item-price|item-tax|shipping-price|shipping-tax",
        [f"1|{DAY}|Shipped|2|GBP|120.0|20.0|6.0|1.0"],
        (120, 0, 0, 0, 20, 0, 21, 5),
    ),
    "Taobao": (
        exports.TAOBAO,
        "订单编号|订单创建时间|订单付款时间|订单状态|买家应付货款|买家应付邮费|总金额|买家实际支付金额|退款金额|宝贝总数量|收货地址",
        [
            f'="1"|{DAY}|{DAY}|交易成功|100|8|108|108|0|1|浙江省 杭州市 西湖区',
            f'="2"|{DAY}|{DAY}|卖家已发货，等待买家确认|76|0|76|38|38|2|上海 上海市',
            f'="3"|{DAY}|{DAY}|交易成功|50|0|50|50|20|1|上海 上海市',
            f'="4"|{DAY}||等待买家付款|300|0|300|0|0|1|北京 北京市',
            f'="5"|{DAY}|{DAY}|交易关闭|60|0|60|0|60|1|北京 北京市',
        ],
        (586, 300, 60, 0, 0, 58, None, 8),
    ),
    "Taobao's items": (
        exports.TAOBAO_ITEMS,
        "主订单编号|订单创建时间|订单付款时间|订单状态|购买数量|买家应付货款|买家实付金额|退款状态|退款金额",
        [
            f"1|{DAY}|{DAY}|交易成功|2|100|90|没有申请退款|无退款申请",
            f"1|{DAY}|{DAY}|交易成功|1|40|40|退款成功|15",
            f"2|{DAY}|{DAY}|买家已付款,等待卖家发货|1|30|30|退款关闭|30",
        ],
        (170, 0, 0, 10, 0, 15, None, None),
    ),
    "JD": (
        exports.JD,
        "订单号|下单时间|订单状态|商品名称|订购数量|京东价|订单金额|结算金额|应付金额|运费金额",
        [
            f"1\t|{DAY}| 完成|茶壶|1|100.00|160.00|140.00|146.00|6.00",
            f"1\t|{DAY}| 完成|茶杯|2|30.00|160.00|140.00|146.00|6.00",
            f"2\t|{DAY}|(删除)等待出库|茶壶|1|100.00|100.00|100.00|100.00|0.00",
            f"3\t|{DAY}|等待付款|茶杯|1|30.00|30.00|30.00|30.00|0.00",
        ],
        (290, 30, 100, 20, 0, 0, None, 6),
    ),
}


@pytest.mark.parametrize("platform", FULL_EXPORTS)
def test_a_full_export_gives_its_bridge_with_no_option_and_no_warning(tmp_path, platform):
    header, filled, rows, bridge = FULL_EXPORTS[platform]
    saved_as = {"delimiter": "\t" if "Amazon" in platform else ",", "encoding": "utf-8" if header.isascii() else "gbk"}
    figures, warnings = read(export(tmp_path / "export.csv", header, filled, rows, **saved_as))
    assert (astuple(figures.bridge), figures.rows, warnings) == (bridge, len(rows), "")
    assert figures.revenue == bridge[0] - sum(bridge[1:6])


def test_any_orders_add_up_to_the_cent_in_any_order_of_rows(shopify):
    chance, rows, kept = random.Random(7), [], Decimal(0)
    for number in range(300):
        items = [(chance.randint(1, 4), Decimal(chance.randint(100, 9999)) / 100) for _ in range(chance.randint(1, 4))]
        off, shipping = Decimal(chance.randint(0, 99)) / 100, chance.choice([0, 5])
        goods = sum(count * price for count, price in items) - off
        status = chance.choice(["paid", "partially_refunded", "refunded", "voided", "pending"])
        back = {"partially_refunded": round(goods / 3, 2), "refunded": goods + shipping}.get(status, 0)
        kept += goods - back if status in ("paid", "partially_refunded") else 0
        own = f"|{DAY}|{status}|USD|{goods}|{off}|{shipping}|0|{goods + shipping}|{back}"
        rows += [f"#{number}|P{at}|{count}|{price}{own * (at == 0)}" for at, (count, price) in enumerate(items)]
    chance.shuffle(rows)
    figures, _ = read(shopify(*rows))
    assert (figures.revenue, figures.rows) == (kept, len(rows))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_report_shows_the_bridge_and_how_the_file_was_read(shopify, language):
    file = shopify(f"#1|Teapot|1|60|{DAY}|paid|USD|55|5|6|4|65|0", f"#2|Cup|1|10|{DAY}|expired|USD|10|0|0|0|10|0")
    text = report_on(file, language)
    assert all(
        each in text for each in ("$70.00", "-$10.00", "-$5.00", "$55.00", "$4.00", "$6.00", "Shopify", "expired")
    )


def test_an_export_with_no_paid_order_has_no_revenue(shopify):
    assert "Revenue was 0.00" in report_on(shopify(f"#2|Cup|1|10|{DAY}|pending|USD|10|0|0|0|10|0"))


def test_orders_in_two_exports_are_warned_of(shopify):
    row = f"#1|Cup|1|10|{DAY}|paid|USD|10|0|0|0|10|0"
    assert "more than one file" in read([shopify(row), shopify(row, name="again.csv")])[1]


def test_an_unreadable_refund_is_named(shopify):
    with pytest.raises(DataError, match='row 2: "some" in column "Refunded Amount"'):
        read(shopify(f"#1|Cup|1|10|{DAY}|paid|USD|10||||10|some"))


def test_currencies_in_a_column_are_not_added_up_and_one_can_be_chosen(saved):
    file = saved(["1,100,usd", "1,10000,JPY", "2,5,USD"], "qty,price,currency")
    with pytest.raises(DataError, match=r"JPY, USD.*--currency"):
        read(file)
    figures, _ = read(file, currency="usd")
    assert (figures.revenue, figures.currency, figures.rows) == (110, "$", 2)
    with pytest.raises(DataError, match="No sale is in EUR"):
        read(file, currency="EUR")


@pytest.mark.parametrize(
    ("more", "first", "second", "revenue"),
    [
        ("Status", "Completed", "CANCELED", 100),
        ("订单状态", "已完成", "待付款", 100),
        ("Status", "paid", "Refunded", 100),
        ("Status,Payment status", "pending,paid", "shipped,failed", 100),
        ("Cancelled at", "", "2026-03-02", 100),
        ("Refund amount", "", "-15.00", 125),
        ("Discount amount,Discount code", "10.00,TEN", ",", 130),
        ("Discount", "10%", "0", 130),
        ("Discount (%)", "10", "50", 110),
        ("Discount %", "0.1", "0.5", 110),
    ],
)
def test_in_an_unknown_file_a_plain_column_is_used(saved, more, first, second, revenue):
    figures, warnings = read(saved([f"1,2,50,{first}", f"2,1,40,{second}"], f"order,qty,price,{more}"))
    assert (figures.revenue, warnings) == (revenue, "")


@pytest.mark.parametrize(
    ("column", "first", "second", "named", "option", "revenue"),
    [
        ("Status", "paid", "Open", '--status "Open=', {"statuses": {"open": "unpaid"}}, 100),
        ("Discount", "10", "0", "--column discount=", {"columns": {"discount": "Discount"}}, 130),
        ("Coupon", "10", "0", "--ignore", {"ignore": ["coupon"]}, 140),
        ("Money returned", "0", "5", "--column refund=", {"columns": {"refund": "Money returned"}}, 135),
        ("Stage", "paid", "void", "--column status=", {"columns": {"status": "Stage"}}, 100),
        (
            *("Type", "sale", "refund", "--column status="),
            {"columns": {"status": "Type"}, "statuses": {"sale": "paid", "refund": "credit"}},
            60,
        ),
        ("付款时间", "2026-03-02", "", "--column paid_at=", {"columns": {"paid_at": "付款时间"}}, 100),
        ("In", "USD", "EUR", "--column currency=", {"columns": {"currency": "In"}, "currency": "EUR"}, 40),
        (
            *("Refunded", "no", "yes", "--column status="),
            {"columns": {"status": "Refunded"}, "statuses": {"yes": "refunded", "no": "paid"}},
            100,
        ),
    ],
)
def test_a_doubtful_column_is_named_with_the_option_that_settles_it(
    saved, column, first, second, named, option, revenue
):
    file = saved([f"2026-03-01,2,50,{first}", f"2026-03-01,1,40,{second}"], f"date,qty,price,{column}")
    figures, warnings = read(file)
    assert figures.revenue == 140 and named in warnings and f'"{column}"' in warnings
    assert "Warning" in report_on(file).split("## Suggested")[0]
    figures, warnings = read(file, **option)
    assert (figures.revenue, warnings) == (revenue, "")


def test_a_discount_is_not_taken_off_an_amount_that_may_be_after_it(saved):
    figures, warnings = read(saved(["90,10"], "Sales,Discount amount"))
    assert figures.revenue == 90 and "Discount amount" in warnings


def test_a_figure_repeated_on_an_orders_rows_counts_once_unless_told_otherwise(saved):
    file = saved(["1,1,50,10", "1,1,30,10", "2,1,20,0"], "order,qty,price,refund amount")
    figures, warnings = read(file)
    assert figures.revenue == 90 and "--column order_refund=" in warnings
    assert read(file, columns={"order_refund": "refund amount"})[0].revenue == 90
    assert read(file, columns={"refund": "refund amount"})[0].revenue == 80
    assert read(saved(["1,80", "1,80", "2,20"], "order,order total"))[0].revenue == 100


def test_a_reversal_that_has_its_own_row_is_not_taken_off_twice(saved):
    rows = ["1,1,50,refunded", "1,-1,50,refunded", "2,1,20,paid", "C3,-1,5,cancelled"]
    assert read(saved(rows, "order,qty,price,status"))[0].revenue == 15


def test_a_one_off_order_and_its_reversal_are_left_out_of_averages_and_advice(saved):
    steady = [f"A{day},2024-03-{day:02},Mug,1,10.00,{day},UK" for day in range(1, 15)]
    file = saved([*steady, "B1,2024-03-14,Paper,9000,2.00,77,UK", "C2,2024-03-14,Paper,-9000,2.00,77,UK"])
    figures, _ = read(file)
    assert (figures.revenue, figures.average_order, figures.outliers) == (140, 10, [])
    assert (figures.cancellations.amount, figures.cancellations.reversed, figures.cancellations.percent) == (
        18000,
        18000,
        0,
    )
    assert "Paper" not in report_on(file, period="week").split("## From gross")[0]


def test_many_orders_that_come_back_whole_are_still_returns(saved):
    sold = [f"A{day},2024-03-{day:02},Mug,1,10.00,{day},UK" for day in range(1, 15)]
    back = [f"C{day},2024-03-14,Mug,-1,10.00,{day},UK" for day in range(1, 5)]
    assert "Ask why Mug comes back" in report_on(saved([*sold, *back]))


def test_dear_goods_that_often_come_back_are_no_one_offs(saved):
    rows = [f"{at},10,paid" for at in range(30)] + [f"L{at},100,refunded" for at in range(7)]
    cancellations = read(saved([*rows, "X,9000,refunded"], "order,amount,status"))[0].cancellations
    assert (cancellations.reversed, cancellations.percent) == (9000, 70)


def test_an_id_that_was_saved_with_a_decimal_comma_is_shown_whole(saved):
    assert read(saved(["2;3,50;12583,0"], "qty;price;customer id"))[0].top_customers[0].name == "12583"
