import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.sqlite import SqliteSaver

from retinue import Limits, Result, ThreadOwnerError, action, pipeline, transcript
from tests.kit.stores import desk, heard, said
from tests.kit.till import crash, ledger, till
from tests.kit.turns import decides, on, pending, reply, says


def sent(text, message_id="m1"):
    return {"messages": [{"role": "user", "content": text, "id": message_id}]}


def move_the_window(graph):
    for number in range(6):
        state = graph.invoke(says(f"chat {number} " + "word " * 40), on())
    assert said(state["messages"])[0].startswith("chat")


@pytest.mark.parametrize("place", ["input", "model", "pay", "model after a result"])
def test_a_message_sent_again_after_a_kill_finishes_its_turn(database_url, store, run, place):
    crash(database_url, sent("pay 17"), at=place)
    graph = till(store)
    state = run(graph, sent("pay 17"), on())
    assert ("outcome of pay is unknown" if place == "pay" else "pay is done") in reply(state)
    assert (said(state["messages"]), heard(graph), ledger()) == (["pay 17"], ["pay 17"], ["pay 17"])


@pytest.mark.parametrize("durability", ["sync", "async"])
def test_a_message_sent_again_after_its_turn_gets_the_same_reply_and_changes_nothing(store, run, durability):
    graph = till(store)
    first = run(graph, sent("pay_agent 17"), on(), durability=durability)
    before = transcript(graph, "t"), graph.get_state(on())
    assert run(graph, sent("pay_agent 17"), on(), durability=durability) == first
    assert (transcript(graph, "t"), graph.get_state(on())) == before
    assert ledger() == ["pay 17"]


@pytest.mark.parametrize("wish", ["refund 17", "refund_agent 17"])
def test_a_message_sent_again_leaves_its_approval_waiting(store, run, wish):
    graph = till(store)
    first = run(graph, sent(f"pay 16 & {wish}"), on())
    assert run(graph, sent(f"pay 16 & {wish}"), on())["__interrupt__"] == first["__interrupt__"]
    done = run(graph, decides("approve"), on())
    assert run(graph, sent(f"pay 16 & {wish}"), on()) == done
    assert ledger() == ["pay 16", "refund 17"]


def test_a_message_sent_again_while_its_turn_runs_waits_for_that_reply(open_store, monkeypatch):
    paying, second_waits = threading.Event(), threading.Event()
    graph = till(open_store(), lambda place: place == "pay" and (paying.set(), second_waits.wait(60)))
    other = open_store()
    try_lock = other.retinue_records.try_lock
    monkeypatch.setattr(other.retinue_records, "try_lock", lambda thread: try_lock(thread) or second_waits.set())
    with ThreadPoolExecutor() as pool:
        first = pool.submit(graph.invoke, sent("pay_agent 17"), on())
        assert paying.wait(60)
        assert till(other).invoke(sent("pay_agent 17"), on()) == first.result()
    assert ledger() == ["pay 17"]


@pytest.mark.parametrize("left_the_window", [False, True])
def test_an_old_message_gets_its_own_reply_and_a_later_approval_still_waits(store, run, left_the_window):
    graph = till(store, limits=Limits(history_tokens=200 if left_the_window else None))
    run(graph, sent("pay_agent 17"), on())
    if left_the_window:
        move_the_window(graph)
    run(graph, says("refund_agent 18"), on())
    before = transcript(graph, "t")
    state = run(graph, sent("pay_agent 17"), on())
    assert (said(state["messages"]), reply(state), pending(state)) == (["pay_agent 17"], "pay is done", [])
    assert transcript(graph, "t") == before
    run(graph, decides("approve"), on())
    assert ledger() == ["pay 17", "refund 18"]


@pytest.mark.parametrize("left_the_window", [False, True])
def test_a_message_whose_turn_a_later_one_cancelled_does_not_start_again(store, left_the_window):
    graph = till(store, limits=Limits(history_tokens=200 if left_the_window else None))
    graph.invoke(sent("pay 16 & refund 17"), on())
    graph.invoke(says("never mind"), on())
    if left_the_window:
        move_the_window(graph)
    state = graph.invoke(sent("pay 16 & refund 17"), on())
    assert ("A new message arrived" in reply(state), pending(state), ledger()) == (True, [], ["pay 16"])


@pytest.mark.parametrize("way", ["stream", "astream"])
def test_every_kind_of_stream_shows_the_reply_again(store, way):
    graph = till(store)

    def chunks(**options):
        async def collect():
            return [chunk async for chunk in graph.astream(sent("pay_agent 17"), on(), **options)]

        return list(graph.stream(sent("pay_agent 17"), on(), **options)) if way == "stream" else asyncio.run(collect())

    chunks()
    assert [reply(chunk["supervisor"]) for chunk in chunks()] == ["pay is done"]
    assert [message.text for message, _ in chunks(stream_mode="messages")] == ["pay is done"]
    assert reply(chunks(stream_mode="values", version="v2", subgraphs=True)[-1]["data"]) == "pay is done"
    assert ledger() == ["pay 17"]


def test_only_the_latest_use_of_an_id_counts(store):
    graph = till(store)
    for wish in ("pay 1", "pay 2", "pay 2", "pay 1", "pay 1"):
        assert said(graph.invoke(sent(wish), on())["messages"])[-1] == wish
    assert ledger() == ["pay 1", "pay 2", "pay 1"]


def test_the_same_words_are_new_under_another_id_or_none_or_on_another_thread(store):
    graph, unnamed = till(store), [HumanMessage("pay 1"), HumanMessage("pay 1", id=None)]
    for given in (*({"messages": [message]} for message in unnamed * 2), sent("pay 1"), sent("pay 1", "m2")):
        graph.invoke(given, on())
    graph.invoke(sent("pay 1"), on("other"))
    assert ledger() == ["pay 1"] * 7


def test_a_message_without_an_id_costs_no_note_of_its_own(store, monkeypatch):
    graph, records, notes = desk(store), store.retinue_records, []
    monkeypatch.setattr(records, "note", lambda thread, name: notes.append(name))
    monkeypatch.setattr(records, "write", lambda thread, events, written: notes.extend(written))
    for given in (says("one"), says("two"), {"messages": [HumanMessage("three")]}):
        graph.invoke(given, on())
    assert notes == ["taken over by"] * 3  # Each turn asks whether staff hold the thread.


def test_another_user_does_not_get_the_reply(store):
    graph = till(store)
    graph.invoke(sent("pay 17"), on("t", "ann"))
    with pytest.raises(ThreadOwnerError):
        graph.invoke(sent("pay 17"), on("t", "bob"))


def test_a_message_in_the_window_is_known_after_a_restart_on_a_stock_saver():
    for _ in range(2):
        with SqliteSaver.from_conn_string("stock.db") as saver:
            assert reply(till(saver).invoke(sent("pay_agent 17"), on())) == "pay is done"
    assert ledger() == ["pay 17"]


def test_a_pipeline_gives_its_result_again(store):
    paid = []

    @action
    def pay(request: str) -> Result:
        """Pay."""
        paid.append(request)
        return Result.success("Paid.", {"receipt": len(paid)})

    graph = pipeline([pay], checkpointer=store)
    first = graph.invoke(sent("order 17"), on())
    assert (graph.invoke(sent("order 17"), on()), paid) == (first, ["order 17"])
