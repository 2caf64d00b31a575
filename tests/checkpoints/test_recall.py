import pytest

from retinue import Event, Limits
from retinue.testing import ScriptedModel
from tests.kit.stores import desk, obey, said
from tests.kit.turns import on, reply, says

SMALL = Limits(history_tokens=1)
ROUTINE = [
    *("Where is my order {}?", "When is my order {} delivered?", "Can you tell me what I paid for order {}?"),
    *(
        "Did I get my order {} delivered?",
        "我的订单 {} 在哪里？",
        "我的订单 {} 什么时候送到？",
        "我之前的订单 {} 送到哪里了？",
    ),
]


def after(store, texts):
    """A thread whose transcript holds these turns, and whose window has moved past them."""
    events = [Event("user", "supervisor", text, turn=str(turn), key=str(turn)) for turn, text in enumerate(texts)]
    store.retinue_records.write("t", events, {})
    graph = desk(store, limits=SMALL)
    for text in ("hm", "hmm"):
        graph.invoke(says(text), on())
    return lambda query: reply(graph.invoke(says(f"recall {query}"), on()))


def test_recall_is_offered_once_the_window_has_moved_and_searches_this_thread_alone(store, run):
    model = ScriptedModel(obey, repeat=True)
    graph = desk(store, model=model, limits=SMALL)
    run(graph, says("My dog is called Rex."), on("other"))
    for text in ("My dog is called Biscuit.", "hello", "recall dog"):
        state = run(graph, says(text), on())
    assert [bool(request.tools) for request in model.requests] == [False, False, False, True, True]
    assert "Biscuit" in reply(state)
    assert "Rex" not in reply(state)


def test_one_remark_is_found_among_hundreds_of_look_alikes(store):
    remarks = {
        "where did I tell you my order can be delivered, the neighbour?": "Leave parcels with my neighbour at 12B.",
        "allergy": "I am allergic to latex.",
        "我之前说的订单送到哪里，门卫吗": "包裹请放在门卫室。",
        "过敏": "我对花生过敏。",
        "order 1203": "Where is my order 1203?",
        "order": "Wrap every order as a gift.",
    }
    texts = [ROUTINE[turn % len(ROUTINE)].format(1000 + turn) for turn in range(500)]
    for place, remark in zip((3, 90, 180, 270, 203, 360), remarks.values(), strict=True):
        texts[place] = remark
    recall = after(store, texts)
    assert [query for query, remark in remarks.items() if remark not in recall(query)] == []


def test_the_first_and_the_latest_of_many_alike_are_found(store):
    found = after(store, [f"My postcode is {20_000 + turn}." for turn in range(40)])("postcode")
    assert "20000" in found
    assert "20039" in found


def test_a_long_message_gives_the_part_that_matches_and_a_miss_says_so(store):
    recall = after(store, [f"{'filler ' * 3000}the gate code is 4471 {'filler ' * 3000}"])
    assert "Nothing earlier" in recall("zebra")
    assert "gate code is 4471" in recall("gate")


@pytest.mark.slow
def test_what_was_said_at_turn_3_is_found_at_turn_500(store):
    graph = desk(store, limits=Limits(history_tokens=4_000))
    for turn in range(1, 500):
        text = "My locker code is 4471. 我对花生过敏。" if turn == 3 else ROUTINE[turn % len(ROUTINE)].format(turn)
        state = graph.invoke(says(text), on())
    assert not any("4471" in text for text in said(state["messages"]))
    assert "4471" in reply(graph.invoke(says("recall what is my locker code?"), on()))
    assert "花生" in reply(graph.invoke(says("recall 我对什么过敏？"), on()))
