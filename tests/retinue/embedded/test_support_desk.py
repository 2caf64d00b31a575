"""The support desk on the embedded model."""

import json
import random
import subprocess
import sys
from datetime import date, timedelta
from importlib.resources import files

import pytest

from retinue import load, open_checkpointer, transcript
from retinue.cli.conversation import Conversation
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.shop_file import read_shop
from tests.kit.turns import on, outside, pending, reply, says

pytestmark = pytest.mark.slow

DUE = date.today() + timedelta(2)


def retinue(*words):
    done = subprocess.run([sys.executable, "-m", "retinue", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop.db")


@pytest.fixture
def say(shop):
    with open_checkpointer(":memory:") as store:
        conversation = Conversation(load("support", checkpointer=store, shop=shop), "t", None)
        yield lambda *messages: [conversation.say(message) for message in messages][-1]


def test_the_refund_conversation_runs_with_each_line_a_new_process():
    def ask(text):
        return json.loads(retinue("ask", text, "--thread", "t", "--json"))

    def order():
        return json.loads(retinue("shop", "export"))["orders"]["9527"]

    asked = ask("查一下订单 9527，如果已经发货就帮我直接申请退款")
    assert "refund_agent" in asked["agents"] and "原因" in asked["reply"] and not asked["pending"]
    (waiting,) = ask("尺码不合适，还没收到货")["pending"]
    assert waiting["args"] == {"order_id": "9527", "reason": "尺码不合适", "received": False}
    assert "$89.90" in waiting["description"] and order()["status"] == "shipped"
    retinue("approve", "--thread", "t")
    assert order()["status"] == "refund requested" and len(order()["payment_history"]) == 2


def test_the_demo_plays_to_its_end_and_leaves_the_users_shop_alone(home):
    played = retinue("demo")
    assert "退款申请已提交" in played and "not sure" not in played and "不太确定" not in played
    assert not home.exists()


@pytest.mark.parametrize(
    ("text", "calls", "parts"),
    [
        ("订单编号 9527 现在到哪里了？", 1, ["9527", "杭州", f"{DUE.month}月{DUE.day}日"]),
        ("我想知道订单９５２７什么时候能送到", 1, ["9527", "杭州"]),
        ("Where is order 9527?", 1, ["9527", "Hangzhou", f"{DUE:%B} {DUE.day}"]),
        ("hi, any idea when #9527 turns up?", 1, ["Hangzhou"]),
        ("order 9527 - where's it at?", 1, ["Hangzhou"]),
        ("I paid $199 for order 9527, where is it", 1, ["Hangzhou"]),
        ("I don't want a refund, just tell me where 9527 is", 1, ["Hangzhou"]),
        ("对比一下订单 9527 和 9528 的物流状态", 2, ["9527", "杭州", "9528", "尚未发货"]),
        ("Which arrives first, 9527 or 9529?", 2, ["Hangzhou", "Wuhan"]),
        ("refund 9527 and tell me where 9529 is", 2, ["reason", "Wuhan"]),
        ("查一下订单 9528，如果已经发货就帮我直接申请退款", 2, ["尚未发货", "没有申请退款"]),
        ("Please refund 9528 if it shipped", 1, ["has not shipped"]),
        ("Where is order 1234?", 1, ["No such order"]),
        ("Where is my order?", 1, ["9527", "9528", "9529"]),
        ("我那个黑色的东西还没到", 1, ["9529", "武汉"]),
        ("that black thing I ordered hasn't turned up", 1, ["9529", "Wuhan"]),
        ("that black thing I ordered", 1, ["9529"]),
        ("that black thing", 1, ["9529"]),
        ("我那个黑色的东西", 1, ["9529"]),
        ("Cancel order 9528", 1, ["two reasons"]),
        ("Hello", 0, ["Hello"]),
        ("今天天气怎么样", 0, ["帮不上忙"]),
        ("Do you have a shop in Paris?", 0, ["cannot help"]),
    ],
)
def test_one_message(say, text, calls, parts):
    answer = say(text)
    assert (len(answer.agents), answer.pending) == (calls, [])
    assert all(part in answer.reply for part in parts), answer.reply


@pytest.mark.parametrize(
    ("messages", "order", "changed"),
    [
        (
            ["9527要是已经寄出了，就给我退了吧", "不喜欢这个颜色 东西还没收到"],
            "9527",
            {"refund_reason": "不喜欢这个颜色"},
        ),
        (
            ["Has 9527 shipped? If so I'd like my money back", "no", "my dog hates them"],
            "9527",
            {"goods_received": False},
        ),
        (
            ["Check whether 9527 has shipped and if so file a refund", "Reason: doesn't fit."],
            "9527",
            {"refund_reason": "doesn't fit"},
        ),
        (["先看看9527发没发货，发了就退", "码数不对 没收到"], "9527", {"goods_received": False}),
        (["退款 9527", "穿了就磨脚"], "9527", {"refund_reason": "穿了就磨脚"}),
        (["if 9527 has shipped refund it", "too big"], "9527", {"refund_reason": "too big"}),
        (["I want a refund", "9526", "where is 9529?", "it leaks"], "9526", {"refund_reason": "it leaks"}),
        (["Where is order 9529?", "refund it", "too small"], "9529", {"status": "refund requested"}),
        (["I want to cancel my order", "I don't need it anymore"], "9528", {"cancel_reason": "no longer needed"}),
        (["帮我取消订单", "拍错了"], "9528", {"cancel_reason": "ordered by mistake"}),
        (["change my address", "cancel 9528", "by accident"], "9528", {"status": "cancelled"}),
        (["I'd like to return the kettle"], "9526", {"return_items": ["I301"]}),
        (["refund 9527", "I'd like to return the kettle"], "9526", {"return_items": ["I301"]}),
        (["refund 9527", "please refund the backpack", "too small"], "9529", {"refund_reason": "too small"}),
        (["I want to exchange my kettle", "cancel my order", "not needed"], "9528", {"status": "cancelled"}),
        (["exchange 9526", "我想换成白色的"], "9526", {"exchange_new_items": ["I302"]}),
        (["我想退货"], "9526", {"status": "return requested"}),
        (["I want to exchange my kettle", "white"], "9526", {"exchange_new_items": ["I302"]}),
        (["台灯帮我改成绿色的"], "9528", {"status": "pending (item modified)"}),
    ],
)
def test_a_request_reaches_its_end(say, shop, messages, order, changed):
    before = shop.export()
    assert len(say(*messages).pending) == 1 and shop.export() == before
    say("yes")
    assert shop.export().orders[order].model_dump().items() >= changed.items()


@pytest.mark.parametrize(
    ("messages", "city", "postcode"),
    [
        (["I need to change my delivery address", "42 Elm Street, Apt 5, Austin, TX 78701"], "Austin", "78701"),
        (["Change the address of order 9528 to 101 Highway, New York, NY 10001"], "New York", "10001"),
        (["My order 9528 is going to the wrong place", "8 Rose Lane, London, SW1A 2AB"], "London", "SW1A 2AB"),
        (["send 9528 to 7 Rose Lane instead", "Leeds", "West Yorkshire", "LS1 4AB"], "Leeds", "LS1 4AB"),
        (["把9528的收货地址改成江苏省南京市玄武区中山路18号，邮编210018"], "南京市", "210018"),
        (["订单9528地址填错了", "9527到哪了", "杭州市西湖区文三路200号", "浙江省", "310012"], "杭州市", "310012"),
    ],
)
def test_an_address_is_gathered_one_question_at_a_time(say, shop, messages, city, postcode):
    say(*messages, "确认")
    address = shop.export().orders["9528"].address
    assert (address.city, address.zip) == (city, postcode)


def test_a_dropped_matter_stays_dropped(say):
    assert say("refund 9527", "never mind").reply == "All right, I will leave that."
    assert not say("it is too small").pending


@pytest.mark.parametrize(
    ("text", "sorted_as"),
    [
        ("Your courier was really rude, I want to complain", ("delivery", "normal", False)),
        ("我要投诉，水壶插电就冒烟，太危险了", ("product", "high", False)),
        ("转人工谢谢", ("other", "normal", True)),
    ],
)
def test_a_complaint_is_classified_and_after_sales_knows_of_it(say, shop, text, sorted_as):
    assert "T1001" in say(text).reply
    assert [(each.category, each.urgency, each.needs_person) for each in shop.tickets()] == [sorted_as]
    assert "T1001" in say("show me my tickets").reply


def test_on_a_real_shop_a_request_goes_on_after_signing_in(say, shop):
    shop.fill(read_shop(outside("retail/db.json")))
    assert "邮箱" in say("我那个黑色的东西还没到").reply
    assert "订单 #W6247578" in say("Yusuf Rossi, 19122").reply
    (waiting,) = say("exchange the keyboard in w2378156", "clicky switches, no backlight").pending
    assert waiting["args"]["new_item_ids"] == ["7706410293"]


def test_real_customers_messages_are_routed_right_and_none_is_an_example():
    cases = outside("routing/shop-queries.jsonl")
    assert json.loads(retinue("eval", cases, "--json"))["accuracy"] >= 0.88
    folders = [files(package) / "examples" for package in ("retinue.graphs.support", "retinue.graphs.support.keyless")]
    examples = {
        line.lower().strip(" ?.!")
        for folder in folders
        for file in folder.iterdir()
        for line in file.read_text("utf-8").splitlines()
    }
    assert not examples & {json.loads(line)["text"].lower().strip(" ?.!") for line in cases.read_text().splitlines()}


FRAGMENTS = [
    *("refund", "cancel", "return", "exchange", "change my address", "where is", "I want to complain", "never mind"),
    *("退款", "取消", "改地址", "到哪了", "如果", "因为", "的话", "就", "黑色的", "不想要了", "邮编", "上海市"),
    *("9526", "9527", "9528", "#W123", "９５２９", "1" * 40, "$5", "a@b.com", "12 Oak Street", "80279", "white", "it"),
    *("if", "because", "and", ",", "?", "。", "\n", "→", "{", '{"request": 1}', "😡", "\0", "\x1b[0m", "\\", "(", "%s"),
]


@pytest.mark.parametrize("seed", range(6))
def test_any_jumble_of_words_gets_a_reply_and_changes_nothing_unapproved(shop, seed):
    dice, before = random.Random(seed), shop.export()
    with open_checkpointer(":memory:") as store:
        graph = load("support", checkpointer=store, shop=shop)
        for _ in range(30):
            text = dice.choice([" ", ""]).join(dice.choices(FRAGMENTS, k=dice.randint(1, 6)))
            state = graph.invoke(says(text), on())
            assert pending(state) or reply(state).strip()
        assert [event.message for event in transcript(graph, "t") if event.type == "error"] == []
    assert shop.export() == before
