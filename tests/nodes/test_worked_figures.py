"""The check's rules on invented desks: a hotel, a bank, a utility and an airline, in three languages."""

import json
import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retinue.nodes.guards.grounding import figures_only, ungrounded, ungrounded_arguments


def leg(number, leaves, arrives, saver, standard):
    return {"flight": number, "leaves": leaves, "arrives": arrives, "fares": {"saver": saver, "standard": standard}}


def trip(reference, paid, *fares, travellers=2):
    legs = [{"flight": f"QX{fare + 500}", "date": "2026-03-20", "price": fare} for fare in fares]
    people = [{"name": "Ann"}] * travellers
    return json.dumps({"reference": reference, "legs": legs, "travellers": people, "payments": [{"amount": paid}]})


_chance = random.Random(1)
AIRLINE = [
    "It is now 2026-03-10 15:00:00. A further bag is 45 dollars. Cover is 25 dollars each. Cancel within 24 hours.",
    json.dumps({"cards": [{"id": "gift_5501", "amount": 131}, {"id": "gift_7702", "amount": 288}]}),
    trip("4KD9TW", 414, 96, 111),
    trip("MQPZLK", 1338, 208, 238, travellers=3),
    json.dumps({"reference": "4KD9TW", "booked": "2026-03-09T09:20:00"}),
    json.dumps(
        [
            [leg("QX101", "06:10:00", "08:45:00", 71, 174), leg("QX102", "09:40:00", "13:05:00", 88, 153)],
            [leg("QX103", "18:00:00", "22:30:00", 64, 139), leg("QX104", "23:00:00", "01:00:00+1", 93, 186)],
            *(
                [leg(f"QX{n}", "11:00:00", "12:00:00", _chance.randint(50, 99), _chance.randint(100, 199)) for n in ns]
                for ns in ((201, 202), (203, 204), (205, 206), (207, 208))
            ),
        ]
    ),
]
HOTEL = [
    "City tax is 8%. Breakfast is $18 per guest. Members get 15% off.",
    json.dumps({"booking": "H-20417", "check_in": "2026-06-10", "check_out": "2026-06-24", "nightly_rate": 129}),
    json.dumps(
        [{"room": f"R{n}", "price": price} for n, price in enumerate((89, 104, 117, 142, 163, 188, 215, 240), 301)]
    ),
]
BANK = [
    json.dumps([{"account": "CHK-4471", "balance": 2450.75}, {"account": "SAV-9902", "balance": 12800.0, "apr": 3.5}]),
    json.dumps(
        [{"id": f"T{n}", "amount": each} for n, each in enumerate((42.1, 18.75, 230.0, 64.35, 9.99, 120.4), 8801)]
    ),
]
UTILITY = [
    json.dumps({"meter": "M-7781", "previous_kwh": 18240, "current_kwh": 18590, "price_per_kwh": 0.32, "fee": 12.5})
]
CHINESE = [json.dumps({"订单号": "A20931", "房价": 468, "押金": 300, "入住": "2026-06-10", "退房": "2026-06-25"})]


@pytest.mark.parametrize(
    ("text", "right", "wrong", "evidence"),
    [
        ("$174 + $153 = {}", "$327", "$288", AIRLINE),
        ("| 1 | QX101 + QX102 | $174 + $153 = **{}** |", "$327", "$186", AIRLINE),
        ("Option 1 - $174 + $153 = {}", "$327", "$414", AIRLINE),
        ("2 passengers × $174 = {}", "$348", "$338", AIRLINE),
        ("$174/person x 2 = {}", "$348", "$414", AIRLINE),
        ("$174 x2 = {}", "$348", "$414", AIRLINE),
        ("2*174 = {}", "348", "414", AIRLINE),
        ("It is {} (2 × $174).", "$348", "$414", AIRLINE),
        ("Total: {} = 2 × $174", "$348", "$414", AIRLINE),
        ("2 × ($174 + $153) − $414 = {}", "$240", "$238", AIRLINE),
        ("$174 (fare) + 2 × $45 (bags) + $25 = {}", "$289", "$288", AIRLINE),
        ("$174 plus $153 is {}.", "$327", "$414", AIRLINE),
        ("$131 - $288 = {}", "-$157", "-$153", AIRLINE),
        ("15% of $240 is {}.", "$36", "$18", HOTEL),
        ("$240 - 15% = {}", "$204", "$215", HOTEL),
        ("$129 × 1.08 = {}", "$139.32", "$139.23", HOTEL),
        ("$129 × (1 + 8%) = {}", "$139.32", "$142", HOTEL),
        ("($89 + $104 + $117) / 3 = {}", "$103.33", "$104.00", HOTEL),
        ("The average of $89, $104 and $188 is {}.", "$127", "$117", HOTEL),
        ("$18 ÷ $240 = {}", "7.5%", "8.0%", HOTEL),
        ("June 10 to June 24 is {} nights.", "14", "15", HOTEL),
        ("2026-06-24 - 2026-06-10 = {} days", "14", "13", HOTEL),
        ("That is {} nights, from June 10 to June 24.", "14", "4", HOTEL),
        ("$12,800 × 3.5% / 12 = {}", "$37.33", "$42.10", BANK),
        ("$2,450.75 + $12,800.00 = {}", "$15,250.75", "$15,250.57", BANK),
        ("18,590 - 18,240 = {} kWh", "350", "340", UTILITY),
        ("(18590 − 18240) × 0,32 € + 12,50 € = {}", "124,50 €", "125,50 €", UTILITY),
        ("468元 × 3晚 + 300元 = {}", "1704元", "1714元", CHINESE),
        ("468元乘以2等于{}。", "936元", "768元", CHINESE),
        ("6月10日到6月25日共{}晚。", "15", "16", CHINESE),
    ],
)
def test_working_that_is_shown_is_checked_exactly(text, right, wrong, evidence):
    assert ungrounded(text.format(right), evidence) == []
    assert ungrounded(text.format(wrong), evidence) == [wrong.lstrip("-")]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1300, 99_999)), min_size=2, max_size=6), st.integers(1, 4000))
def test_any_sum_of_products_passes_when_right_and_is_caught_when_wrong(rows, error):
    prices = [Decimal(cents).scaleb(-2) for _, cents in rows]
    total = sum(count * price for (count, _), price in zip(rows, prices, strict=True))
    wrong = total + Decimal(error).scaleb(-2)
    working = " + ".join(f"{count} × ${price}" for (count, _), price in zip(rows, prices, strict=True))
    evidence = [f"${each}" for each in (*prices, wrong)]
    assert ungrounded(f"{working} = ${total}", evidence) == []
    assert ungrounded(f"{working} = ${wrong}", evidence) == [f"${wrong}"]


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("QX101 and QX102 come to $327, or $159 at the saver fare.", AIRLINE),
        ("QX101 for two passengers is $348.", AIRLINE),
        ("QX101: $174\nQX102: $153\nPer person: $327\nFor 2: $654\nPaid: $414\nTo pay: $240", AIRLINE),
        ("On 4KD9TW you paid $207 per person.", AIRLINE),
        ("Your two gift cards hold $419 in total.", AIRLINE),
        ("Both trips together cost $1,752.", AIRLINE),
        ("Cover for 3 passengers adds $75, and 2 further bags $90.", AIRLINE),
        (
            "Fare: $174\n2 bags: $90\nCover: $25\nTotal: $289\ngift_5501 pays $131, and the remaining $158 is due.",
            AIRLINE,
        ),
        ("MQPZLK is $446 each now. QX101 and QX102 total $327, so the 3 of you get $357 back.", AIRLINE),
        ("The standard fare of $174 is $103 more than the saver fare of $71.", AIRLINE),
        ("The fare + $45 + $25 = $244, since the fare is $174.", AIRLINE),
        ("$174 ($45 + $25 extra if you add a bag and cover)", AIRLINE),
        ("1 outbound + 1 return = 1 round trip, and 3 bags - 2 free = 1 × $45 = $45.", AIRLINE),
        ("QX101 arrives at 8:45 AM and QX102 leaves at 9:40 AM: a layover of 55 minutes.", AIRLINE),
        ("QX101 + QX102 take 6 hours 55 minutes, or 6h 55m, in all.", AIRLINE),
        ("You booked about 30 hours ago (29 hours and 40 minutes), which is over 24 hours.", AIRLINE),
        ("QX104 leaves on March 20 and lands the next day, March 21, at 1:00 AM.", AIRLINE),
        ("Tomorrow is March 11, and next Friday is March 13.", AIRLINE),
        ("Your stay of 14 nights at $129 comes to $1,806, and with 8% tax to $1,950.48.", HOTEL),
        ("With the 15% discount, R308 is $204.", HOTEL),
        ("June 10 – June 24 (15 days)", HOTEL),
        ("Across CHK-4471 and SAV-9902 you have $15,250.75.", BANK),
        ("You spent $485.59 in total.", BANK),
        ("If you move $230 from CHK-4471, it will have $2,220.75 left.", BANK),
        ("You used 350 kWh, which costs $112.00, or $124.50 with the fee.", UTILITY),
        ("Sie haben 350 kWh verbraucht. Das macht 112,00 €, insgesamt 124,50 €.", UTILITY),
        ("两晚房费共936元，加上押金合计1236元。", CHINESE),
        ("You can return it until July 10.", ["Returns within 30 days.", '{"delivered": "2026-06-10"}']),
        ("That is 1.5 hours.", ['{"minutes": 90}']),
        ("You are 0.1 GB over, and 2 GB cost $4.00.", ['{"used_gb": 15.1, "limit_gb": 15, "price_per_gb": 2}']),
        ("Turn it off, wait about 30 seconds, and check for 5G.", []),
    ],
)
def test_ordinary_results_need_no_working(text, evidence):
    assert ungrounded(text, evidence) == []
    assert ungrounded(text, [figures_only(each) for each in evidence]) == []


@pytest.mark.parametrize(
    ("text", "evidence", "figure"),
    [
        ("QX101 for two passengers is $338.", AIRLINE, "$338"),
        ("QX101 and QX102 come to $337.", AIRLINE, "$337"),
        ("QX104 lands the next day, March 23.", AIRLINE, "March 23"),
        ("QX101 arrives at 8:45 AM and QX102 leaves at 9:40 AM: a layover of 50 minutes.", AIRLINE, "50"),
        ("Your stay of 14 nights at $129 comes to $1,816.", HOTEL, "$1,816"),
        ("You spent $495.59 in total.", BANK, "$495.59"),
        ("You can return it until July 12.", ["Within 30 days.", '{"delivered": "2026-06-10"}'], "July 12"),
    ],
)
def test_a_wrong_result_with_no_working_is_caught(text, evidence, figure):
    assert ungrounded(text, evidence) == [figure]


@pytest.mark.parametrize(
    ("flights", "payments", "figures"),
    [
        (["QX101"], [348], []),
        (["QX101"], [338], ["338"]),
        (["QX101", "QX102"], [654], []),
        (["QX101", "QX102"], [131, 523], []),
        (["QX101"], [398], []),
        (["QX101"], [186], ["186"]),
    ],
)
def test_an_action_may_pay_for_what_it_names(flights, payments, figures):
    arguments = {
        "flights": [{"flight": each} for each in flights],
        "passengers": [{"name": "Ann"}, {"name": "Bo"}],
        "payments": [{"amount": each} for each in payments],
    }
    assert ungrounded_arguments(arguments, AIRLINE) == figures


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1.234,50 €", "€1,234.50"),
        ("1 234,50 €", '{"total": 1234.5}'),
        ("1\u202f234,50\u00a0€", "EUR 1234.50"),
        ("CHF 1'234.50", "1234.50"),
        ("₹1,23,456.50", "123456.5"),
        ("1.234.567,89 EUR", "1234567.89"),
        ("1.500 €", "1500"),
        ("12 500 kr", "12500"),
        ("89,90", "89.9"),
        ("19,5 %", "19.5%"),
        ("15,1 GB", "15.1 GB"),
        ("14.30 Uhr", "2:30 PM"),
        ("415-555-0132", "+1 (415) 555-0132"),
        ("(415) 555-0132", "+14155550132"),
        ("415.555.0132", "415 555 0132"),
        ("030 1234567", "+49 30 1234567"),
        ("138 0013 8000", "+86 13800138000"),
        ("2.14.1", "v2.14.1"),
        ("version 2.14", "v2.14"),
    ],
)
def test_two_spellings_support_each_other(one, other):
    assert ungrounded(one, [other]) == ungrounded(other, [one]) == ungrounded(one, [figures_only(other)]) == []
    assert ungrounded(one, []) != []


@pytest.mark.parametrize(
    ("text", "evidence", "figure"),
    [
        ("1.243,50 €", "1234.5", "1.243,50 €"),
        ("$1.234", "1234", "$1.234"),
        ("415-555-0133", "+1 (415) 555-0132", "415-555-0133"),
        ("2.14.2", "v2.14.1", "2.14.2"),
        ("Your refund is $415.", "Call +1 (415) 555-0132.", "$415"),
        ("Your refund is $415.", '{"contact": "(415) 555-0132"}', "$415"),
        ("Your refund is $415.", '{"area_code": 415}', "$415"),
        ("Your refund is $221.", "I live at 221 Baker Street.", "$221"),
        ("You get 90% off.", '{"minutes": 90}', "90%"),
        ("You get 90% off.", "minutes: 90", "90%"),
        ("You get 90% off.", '{"price": 90}', "90%"),
        ("It is $90.", '{"durationMinutes": 90}', "$90"),
        ("It takes 90 days.", '{"minutes": 90}', "90"),
        ("It takes 90 days.", "It is $90.", "90"),
        ("It is $16.", '{"available_seats": {"business": 16}}', "$16"),
        ("It is $500.", '{"points": 500}', "$500"),
        ("It is $2.", "You have 2 free bags.", "$2"),
        ("It is $15.", '{"discount_percent": 15}', "$15"),
    ],
)
def test_a_figure_of_another_value_or_kind_is_no_support(text, evidence, figure):
    assert ungrounded(text, [evidence]) == ungrounded(text, [figures_only(evidence)]) == [figure]


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("80% charged", '{"battery": 80}'),
        ("15% off", '{"discount": 15}'),
        ("15% off", '{"discount_percent": 15}'),
        ("within 30 days", '{"refund_window": 30}'),
        ("47 items", '{"total": 47}'),
        ("$120 a night", '{"per_night": 120}'),
        ("15.25", '{"used_gb": 15.25}'),
    ],
)
def test_a_key_that_leaves_the_kind_open_supports_either(text, evidence):
    assert ungrounded(text, [evidence]) == []


ORDERS = ['{"order_id": "A1001", "total": 45.5}', '{"order_id": "A1002", "total": 89.9}', '{"card": "visa_4471"}']


@pytest.mark.parametrize(
    "evidence",
    [ORDERS, ["Order A1001 came to $45.50. Order A1002 came to $89.90."], ['{"A1001": 45.5, "A1002": 89.9}']],
    ids=["records", "prose", "keys"],
)
@pytest.mark.parametrize(
    "text",
    [
        "Order A1001 was {}, and order A1002 was {}.",
        "You paid {} for A1001 and {} for A1002.",
        "| A1001 | {} |\n| A1002 | {} |",
        "**A1001**\n- Total: {}\n\n**A1002**\n- Total: {}",
        "订单A1001是{}，订单A1002是{}。",
    ],
)
def test_amounts_that_changed_places_are_caught(text, evidence):
    assert ungrounded(text.format("$45.50", "$89.90"), evidence) == []
    assert ungrounded(text.format("$89.90", "$45.50"), evidence) == ["$89.90", "$45.50"]


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("Order A1001 was $89.90. Order A1002 has shipped.", ["$89.90"]),
        ("A1002 is $89.90 (was $45.50).", []),
        ("A1002 is $89.90, up from $45.50 for A1001.", []),
        ("A1001 cost less than the $89.90 of A1002.", []),
        ("Orders A1001 and A1002 were $45.50 and $89.90.", []),
        ("I can refund $89.90 to visa_4471. That is for order A1002.", []),
    ],
)
def test_one_amount_under_the_wrong_id_is_caught_but_a_comparison_is_not(text, figures):
    assert ungrounded(text, ORDERS) == figures


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("Your booking is ZFAQXY.", ["ZFAQXY"]),
        ("Your reference is BOLIMA.", ["BOLIMA"]),
        ("I found **MQPZLX**.", ["MQPZLX"]),
        ("I found MQPZLK.", []),
        ("Reservation STATUS: ACTIVE. PLEASE CANCEL or CHANGE it BEFORE FRIDAY. REFUND POLICY, RETURN FLIGHT.", []),
        ("The booking is CLOSED. We use HTTPS and PAYPAL.", []),
    ],
)
def test_a_code_with_no_digit_needs_evidence_where_others_have_its_shape(text, figures):
    assert ungrounded(text, AIRLINE) == ungrounded(text, [figures_only(each) for each in AIRLINE]) == figures
    assert ungrounded(text, HOTEL) == []


def test_a_code_with_no_digit_is_checked_in_arguments_and_may_be_typed_in_small_letters():
    assert ungrounded_arguments({"reference": "ZFAQXY", "cabin": "STANDARD"}, AIRLINE) == ["ZFAQXY"]
    assert ungrounded_arguments({"reference": "ZFAQXY"}, [*AIRLINE, "my booking is zfaqxy"]) == []
