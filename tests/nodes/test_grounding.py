import json
import random
from collections.abc import Iterator
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue.nodes.guards.grounding import figures_only, ungrounded, ungrounded_arguments


def listing(first_id: int, prices: list[float]) -> list[dict[str, Any]]:
    return [{"item_id": str(first_id + index), "price": price} for index, price in enumerate(prices)]


SHOP = [
    json.dumps({"user_id": "ana_li_4410", "gift_card": {"id": "gift_card_5550123", "balance": 61.0}}),
    json.dumps(
        {
            "order_id": "#W7001234",
            "zip": "30301",
            "items": listing(8100000000, [212.37]) + listing(8200000000, [94.18]) + listing(8300000000, [41.06]),
            "paid": 347.61,
        }
    ),
    json.dumps(listing(8100000000, [212.37, 230.9, 205.44, 241.15, 219.78, 226.03, 208.61, 235.52, 223.29])),
    json.dumps(listing(8200000000, [94.18, 101.77, 88.32, 97.5, 105.09, 91.64, 99.21, 86.93, 103.46])),
]


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("It is $1,234.50.", '{"total": 1234.5}'),
        ("It is 1234.5", "$1,234.50"),
        ("USD 1,234.50", "1234.5"),
        ("共1.2万元", "12000"),
        ("3亿", '{"revenue": 300000000}'),
        ("1.2 million", "1,200,000"),
        ("$1.2M", "1200000"),
        ("5k", "5000"),
        ("15% off", '{"discount": 0.15}'),
        ("a rate of 0.15", "15%"),
        ("百分之十五", "15%"),
        ("１，２３４．５元", "1234.5"),
        ("三百元", "300"),
        ("350元", "我付了三百五块"),
        ("12000元", "一万二千元"),
        ("89.9元", "89块9"),
        ("$250", "I paid two hundred and fifty dollars"),
        ("$89.90", '{"amount_cents": 8990}'),
        ("6月10日", "2026-06-10"),
        ("六月十日", "2026-06-10"),
        ("June 10", "2026-06-10T14:30:00Z"),
        ("10 June 2026", "2026-06-10"),
        ("Jun. 10th, 2026", "2026年6月10日"),
        ("2026/6/10", "2026-06-10"),
        ("6/25/2026, in June 2026, on the 25th", "2026-06-25"),
        ("June 25", "by 6/25 please"),
        ("at 2:30 PM, 下午2点半", "2026-06-10T14:30:00+08:00"),
        ("order w2378156", "#W2378156"),
        ("订单9527已发货，单号SF1234567890", '{"order_id": 9527, "tracking": "SF1234567890"}'),
        ("the card ending in 9212", "credit_card_4759212"),
        ("Visa ****9212, 尾号9212", '{"last_four": "9212"}'),
        ("**gift\\_card\\_1725971**", "gift_card_1725971"),
        ("**Ana.Li7@Example.com**, or a***7@example.com", "ana.li7@example.com"),
        ("your gift card_1725971", "gift_card_1725971"),
        ('{"#W2378156_items": []}', "#W2378156"),
        ("call 555-123-4567", "5551234567"),
        ("32 GB, 500-piece, 4K", '{"storage": "32GB", "pieces": "500", "resolution": "4K"}'),
        ("100 and 200", "[100,200]"),
        ("100 and 200", '[["UK",100,200]]'),
        ("300元", json.dumps("三百元")),
        ("$45 and order 9527", json.dumps("Fee:\n45\n9527")),
    ],
)
def test_other_spellings_are_supported(text: str, evidence: str) -> None:
    assert ungrounded(text, evidence) == []
    assert ungrounded(text, figures_only(evidence)) == []
    assert ungrounded(text, []) != []


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("$90", ["89.9"]),
        ("about $1,200", ["1234.5"]),
        ("over $280,000", ["280766.48"]),
        ("约28万元", ["280766.48"]),
        ("12.3%", ["0.12345"]),
        ("That makes 300.", ["100", "200"]),
        ("$30 more", ["$100", "$130"]),
        ("一共498元", ['{"price": 299}', '{"price": 199}']),
        ("3 at $19.99 cost $59.97", ["19.99"]),
        ("$59.97", ['{"price": 19.99, "quantity": 3}']),
        ("$64.97 with shipping", ['{"price": 19.99, "quantity": 3, "shipping_fee": 5}']),
        ("125 units", ['{"stock": 120, "incoming": 5}']),
        ("Your refund is $253.43.", SHOP),
        ("The difference is $18.53.", SHOP),
        ("$212.37 to $230.90 and $94.18 to $88.32: you pay $12.67, and the order's total is $360.28.", SHOP),
        ("Items 8100000001 and 8200000002 cost $12.67 more.", SHOP),
        ("Both swaps together cost $12.67.", SHOP),
        ("Your balance will be $155.18.", SHOP),
    ],
)
def test_rounding_and_simple_arithmetic_are_supported(text: str, evidence: list[str]) -> None:
    assert ungrounded(text, evidence) == []


@pytest.mark.parametrize(
    ("text", "evidence", "figure"),
    [
        ("It costs $5.", ["nothing"], "$5"),
        ("运费5元", ["5 to 7 business days"], "5元"),
        ("The fee is 5.", ["nothing"], "5"),
        ("It costs $32.", ["32GB"], "$32"),
        ("$91", ["89.9"], "$91"),
        ("$90.00", ["89.9"], "$90.00"),
        ("$540", ["537.01"], "$540"),
        ("$8,990", ['{"amount_cents": 8990}'], "$8,990"),
        ("1.3万", ["12000"], "1.3万"),
        ("五百元", ["300"], "五百元"),
        ("20% off", ["0.15"], "20%"),
        ("47 items", ["46"], "47"),
        ("order 9529", ["9527", "2"], "9529"),
        ("9529 has shipped", ["9527", "2"], "9529"),
        ("order 9500", ["9400", "100"], "9500"),
        ("$9,577", ['{"order_id": 9527, "fee": 50}'], "$9,577"),
        ("$30,351", ['{"zip": "30301", "fee": 50}'], "$30,351"),
        ("$2,076", ["2026-06-10", "$50"], "$2,076"),
        ("June 12", ["2026-06-10", "2"], "June 12"),
        ("2025-06-10", ["2026-06-10"], "2025-06-10"),
        ("10月6日", ["2026-06-10"], "10月6日"),
        ("at 2:30 AM", ["14:30"], "2:30 AM"),
        ("#W2378157", ["#W2378156"], "#W2378157"),
        ("#W2378156-CNL", ["#W2378156"], "#W2378156-CNL"),
        ("gift_card_1725971", ["credit_card_1725971"], "gift_card_1725971"),
        ("ending in 4759", ["credit_card_4759212"], "4759"),
        ("Write to help@shop.com.", ["ana@shop.com"], "help@shop.com"),
        ("$212.37 to $230.90: you pay $19.53.", SHOP, "$19.53"),
        ("It costs $273.37.", SHOP, "$273.37"),
        ("It costs $231.", SHOP, "$231"),
    ],
)
def test_an_unsupported_figure_is_returned_as_spelled(text: str, evidence: list[str], figure: str) -> None:
    assert ungrounded(text, evidence) == [figure]


def test_figures_come_in_order_and_once() -> None:
    assert ungrounded("$70, then #A12345, then $70 and ３００元", []) == ["$70", "#A12345", "３００元"]


def test_invented_figures_do_not_support_each_other() -> None:
    assert ungrounded("$100 + $200 = $300", ["$100"]) == ["$200", "$300"]


@pytest.mark.parametrize(
    "text",
    [
        "Hello, how may I help? We are here 24/7.",
        "我们一块看看，千万别急，十分抱歉。",
        "You have 3 orders, and option #2 takes 5-7 days.",
        "\n".join(f"{number}. Step" for number in range(1, 20)),
        "Give me the order id, e.g. #W0000000, and Address1.",
    ],
)
def test_evidence_is_not_read_for_text_with_nothing_to_check(text: str) -> None:
    def evidence() -> Iterator[str]:
        raise AssertionError("read")
        yield

    assert ungrounded(text, evidence()) == []


def test_each_row_of_a_long_table_may_hold_its_own_product() -> None:
    prices = [10 + row * 1.37 for row in range(300)]
    table = "\n".join(f"| ${price:.2f} | 3 | ${price * 3:.2f} |" for price in prices)
    assert ungrounded(table, [f"${price:.2f}" for price in prices]) == []


@pytest.mark.parametrize(
    "piece", ["9", "1,", "1.", "1-", "a", "a@", "\\", "[", '"', "一", "$", "#", " ", "ten ", "1:", "a1-", "0.", "*"]
)
def test_huge_odd_text_is_checked(piece: str) -> None:
    text = piece * (10_000 // len(piece))
    assert "$77.31" in ungrounded(f"$77.31 ; {text}", [f"{text} 5"])


def test_thousands_of_prices_do_not_support_every_amount() -> None:
    evidence = json.dumps([{"price": 100 + index * 0.25} for index in range(4000)])
    assert ungrounded("The total is $700.13.", evidence) == ["$700.13"]


@pytest.mark.parametrize(
    ("arguments", "evidence", "figures"),
    [
        ({"order_id": "#W2378156", "amount": 89.9}, ["w2378156 $89.90"], []),
        ({"amount": 90}, ["89.9"], ["90"]),
        ({"amount": 89.9}, ["89.94"], ["89.9"]),
        ({"amount": 0.1 + 0.2}, ["$0.30"], []),
        ({"amount": 5, "quantity": 2}, [], ["5"]),
        ({"amount": 2}, ['{"quantity": 2}'], ["2"]),
        ({"amount": 9527}, ['{"order_id": 9527}'], ["9527"]),
        ({"refundAmount": {"value": "5"}}, [], ["5"]),
        ({"quantity": 50}, [], ["50"]),
        ({"amount_cents": 8990}, ["89.90"], []),
        ({"amount_cents": 8990}, ["$8,990"], ["8990"]),
        ({"amount_cents": 8991}, ["89.90"], ["8991"]),
        ({"order_id": 9527}, ["order #9527"], []),
        ({"order_id": 9529}, ["9527", "2"], ["9529"]),
        ({"method_id": "card_1725971"}, ["gift_card_1725971"], ["card_1725971"]),
        ({"order_id": 7}, [], ["7"]),
        ({"order_id": "#W0000000"}, [], ["#W0000000"]),
        ({"items": [{"item_ids": ["8100000000", 8100000099]}]}, SHOP, ["8100000099"]),
        ({"amount": 253.43}, SHOP, []),
        ({"amount": 70}, ["$100", "$30"], []),
        ({"address1": "Main Street", "line_99": True, "note": None, "on": "2026-06-10"}, [], []),
        ({"note": "Refund $25 to ana@shop.com"}, ["ana@shop.com"], ["$25"]),
        ({"amount": float("inf")}, [], ["inf"]),
        ({"amount": 1e30}, [], ["1" + "0" * 30]),
    ],
)
def test_arguments_are_checked_to_the_cent(arguments: dict[str, Any], evidence: list[str], figures: list[str]) -> None:
    assert ungrounded_arguments(arguments, evidence) == figures


def test_an_argument_of_ten_thousand_digits_is_checked() -> None:
    assert len(ungrounded_arguments({"amount": 10**10_000}, ["5"])) == 1


def test_the_compact_form_drops_the_prose() -> None:
    assert figures_only("Thanks for waiting.") == ""
    assert figures_only("Your order #W2378156 of June 10, 2026 came to $1,234.50.") == "#w2378156 2026-06-10 $1234.5"


PIECES = [
    *' ,.-:/#$%@*_\n[]"\\元万亿块月日年点三十百０５kKxeT',
    *[
        "order ",
        "ending in ",
        "June ",
        " days",
        "2026",
        "06",
        "10",
        "0",
        "pm",
        '"price": ',
        '"id": ',
        '"cents": ',
        "a.co",
    ],
]
texts = st.lists(st.sampled_from(PIECES) | st.integers(0, 300).map(str) | st.integers(0).map(str), max_size=14).map(
    "".join
)


@settings(max_examples=400)
@given(texts, st.lists(texts, max_size=3))
def test_the_compact_form_gives_the_same_answers_and_is_idempotent(text: str, evidence: list[str]) -> None:
    short = [figures_only(string) for string in evidence]
    assert [figures_only(string) for string in short] == short
    for claim in (text, *evidence):
        assert ungrounded(claim, short) == ungrounded(claim, evidence)
        arguments = {"amount": claim, "id": claim}
        assert ungrounded_arguments(arguments, short) == ungrounded_arguments(arguments, evidence)


@settings(max_examples=400)
@given(texts)
def test_a_text_supports_itself(text: str) -> None:
    assert ungrounded(text, text) == []


@pytest.mark.parametrize("text", ["The total is $987,654.32.", "Your remaining balance is $987,654.32."])
def test_a_wrong_figure_is_found_among_long_lists_whose_combinations_could_never_all_be_tried(text):
    chance = random.Random(0)
    lists = [" ".join(f"${chance.randrange(10_000, 90_000) / 100:.2f}" for _ in range(30)) for _ in range(8)]
    assert ungrounded(text, [*lists, *(f"Again: {each} and $1.01" for each in lists)]) == ["$987,654.32"]
