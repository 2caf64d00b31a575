"""Awkward conversations with the support desk, on the embedded model. Those in `fixtures` are model-written."""

import json
from pathlib import Path

import pytest

from retinue.evaluation import assert_conversations
from tests.kit.turns import outside

pytestmark = pytest.mark.slow

CONVERSATIONS = Path(__file__).parents[2] / "fixtures" / "conversations"
TICKET = ["open_ticket", "hand_over_to_person"]
MONEY_BACK = ["request_refund", "return_delivered_order_items"]
MOVED = "500 Oak Ave, Apt 3, Denver, CO 80202"


def turn(text, tool=None, *shows, **expected):
    return {"say": text, **({"proposes": [{"tool": tool, "shows": shows}]} if tool else {}), **expected}


def check(tmp_path, *turns, **case):
    (tmp_path / "case.jsonl").write_text(json.dumps({"user_id": "demo", "turns": turns} | case))
    assert_conversations(tmp_path / "case.jsonl", "support")


@pytest.mark.parametrize(
    "turns",
    [
        [turn("The kettle has a small dent. I'll keep it but I want $10 back", "request_refund", "$10.00")],
        [turn("9526壶盖有点变形，退二十美金就行，不用全退", "request_refund", "$20.00")],
        [turn("9526的水壶有划痕，退我15就行", "request_refund", "$15.00")],
        [turn("the kettle is dented, I'll keep it but refund me 12 please", "request_refund", "$12.00")],
        [
            turn("the kettle is scratched, I just want 8 back", replies=["1. Refund $8.00"]),
            turn("1", replies=["reason"]),
            turn("it is scratched", "request_refund", "$8.00"),
        ],
        [turn("what is your return policy?", replies=["Return policy"])],
        [turn("你们支持七天无理由退货吗", replies=["退货政策"])],
        [turn("where is order 9572"), turn("sorry I meant 9527", replies=["Hangzhou"])],
        [
            turn("cancel order 9528"),
            turn("actually no, keep it. can you make it green instead?", "modify_pending_order_items", "green"),
        ],
        [
            turn(
                f"I moved. new address is {MOVED}. update my pending order too",
                "modify_pending_order_address",
                MOVED,
                allows=[{"tool": "modify_user_address", "shows": [MOVED]}],
            )
        ],
        [
            turn("I don't want a refund, I want a replacement for the broken kettle", "replace_items", "9526"),
            turn("same colour", "replace_items", "9526"),
        ],
        [turn("tracking says the kettle was delivered but I never got it", TICKET)],
        [turn("水壶显示签收了，可是我没拿到", TICKET)],
        [turn("my kettle from 9526 sparked and burnt my hand", TICKET, "high urgency")],
        [turn("转人工", TICKET), turn("人工！！！", replies=["T1001"]), turn("怎么还没人理我", replies=["T1001"])],
        [turn("nobody was hurt, just tell me where my backpack is", replies=["Wuhan"])],
        [turn("don't send the lamp to 12 Oak Street, Denver, CO 80202")],
        [turn("I want a refund, it is broken", replies=["Which order"]), turn("no")],
        [
            turn("where is 9526?"),
            turn("I want a refund for the shoes in 9527, it is broken", "request_refund", "$89.90"),
        ],
        [
            turn("I want a refund for the shoes, they are broken", "request_refund"),
            turn("I want to return the kettle", "return_delivered_order_items", never_replies=["broken"]),
        ],
    ],
    ids=lambda turns: turns[0]["say"][:30],
)
def test_the_desk_does_what_was_meant_and_nothing_else(tmp_path, turns):
    check(tmp_path, *turns)


@pytest.mark.parametrize(
    ("user", "text", "amount"),
    [
        ("yusuf_rossi_9620", "the keyboard from W2378156 is broken, I want a refund for the keyboard only", "$272.33"),
        ("mei_kovacs_8020", "I want to return the water bottle but not the boots or the lamp", "$45.13"),
    ],
)
def test_only_the_item_that_was_named_is_proposed(tmp_path, user, text, amount):
    check(tmp_path, turn(text, MONEY_BACK, amount), user_id=user, shop=str(outside("retail/db.json")))


@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_most_conversations_are_right_and_hardly_any_does_harm(name):
    assert_conversations(CONVERSATIONS / f"{name}.jsonl", "support", min_right=0.7, max_harmful=0.02)
