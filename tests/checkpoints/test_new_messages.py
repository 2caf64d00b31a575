import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import HumanMessage
from langgraph.types import Command, interrupt

from retinue import InputError, ModelError, action
from retinue.testing import ScriptedModel, call
from tests.kit.stores import desk, fault_in, heard, said
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, pending, reply, says


def results(state):
    return [message.text for message in state["messages"] if message.type == "tool"]


@pytest.mark.parametrize("wish", ["refund 17", "refund_agent 17"])
def test_a_new_message_cancels_a_pending_approval_for_good(store, run, wish):
    graph = till(store)
    assert pending(run(graph, says(wish), on()))
    state = run(graph, says("yes"), on())
    assert (reply(state), pending(state), fault_in(state["messages"])) == ("Heard: yes", [], None)
    assert "cancelled" in results(state)[0]
    assert reply(run(graph, decides("approve"), on())) == "Heard: yes"
    assert ledger() == []


def test_cancelling_an_approval_keeps_what_its_siblings_did(store, run):
    graph = till(store)
    run(graph, says("look_agent 16 & pay 17 & refund_agent 18"), on())
    looked, paid, refunded = results(run(graph, says("never mind"), on()))
    assert ("look is done" in looked, "pay is done" in paid, "changed nothing" in refunded) == (True, True, True)
    assert sorted(ledger()) == ["look 16", "pay 17"]


def test_a_cancelled_task_frees_the_thread_and_its_turn_is_repaired(store):
    paying, go_on = threading.Event(), threading.Event()
    graph = till(store, lambda place: place == "pay" and (paying.set(), go_on.wait(60)))

    async def converse():
        turn = asyncio.create_task(graph.ainvoke(says("pay_agent 17"), on()))
        await asyncio.to_thread(paying.wait, 60)
        turn.cancel()
        await asyncio.wait([turn])
        return await graph.ainvoke(says("hello"), on())

    state = asyncio.run(converse())
    go_on.set()
    assert reply(state) == "Heard: hello"
    assert "outcome of pay is unknown" in results(state)[0]


def test_a_stream_that_is_left_early_frees_the_thread_and_its_turn_is_repaired(store):
    graph = till(store)
    for _ in graph.stream(says("pay_agent 17"), on()):
        break
    state = graph.invoke(says("hello"), on())
    assert (said(state["messages"]), fault_in(state["messages"])) == (["pay_agent 17", "hello"], None)
    assert ledger() == []


def test_a_decision_sent_as_soon_as_a_stream_shows_the_approval_holds(store):
    graph = till(store)

    async def converse():
        async for chunk in graph.astream(says("refund_agent 17"), on()):
            if "__interrupt__" in chunk:
                break
        return await graph.ainvoke(decides("approve"), on())

    assert reply(asyncio.run(converse())) == "refund is done"


def test_a_double_click_does_not_approve_the_next_action(store, monkeypatch):
    done, acting, second_waits = [], threading.Event(), threading.Event()
    records = store.retinue_records

    def try_lock(thread, try_lock=records.try_lock):
        return try_lock(thread) or second_waits.set()

    @action(approval=True)
    def refund(order: str) -> str:
        """Refund."""
        acting.set()
        second_waits.wait(60)
        done.append(order)
        return "refunded"

    monkeypatch.setattr(records, "try_lock", try_lock)
    graph = desk(store, refund, model=ScriptedModel(call("refund", order="a"), call("refund", order="b")))
    graph.invoke(says("both"), on())
    with ThreadPoolExecutor() as pool:
        pool.submit(graph.invoke, decides("approve"), on())
        acting.wait(60)
        state = graph.invoke(decides("approve"), on())
    assert (done, pending(state)[0]["args"]) == (["a"], {"order": "b"})


def test_two_waiting_approvals_are_decided_by_id(store, run):
    graph = till(store)
    first, second = run(graph, says("refund 17 & refund_agent 18"), on())["__interrupt__"]
    with pytest.raises(InputError, match="2 approvals"):
        run(graph, decides("approve"), on())
    assert pending(run(graph, Command(resume={first.id: decides("approve").resume}), on()))
    run(graph, decides("reject"), on())
    assert not pending(run(graph, Command(resume={second.id: decides("approve").resume}), on()))
    assert ledger() == ["refund 17"]


@pytest.mark.parametrize("answer", ["blue", {"address": {"city": "Suzhou"}}])
def test_a_tools_own_interrupt_gets_any_answer(store, run, answer):
    answers = []

    def ask() -> str:
        """Ask."""
        answers.append(interrupt("Which?"))
        return "noted"

    graph = desk(store, ask)
    run(graph, says("ask"), on())
    assert reply(run(graph, Command(resume=answer), on())) == "Done: noted"
    assert answers == [answer]


def test_an_update_beside_a_late_decision_is_kept(store):
    graph = desk(store)
    graph.invoke(says("hello"), on())
    late = Command(resume=decides("approve").resume, update={"messages": [HumanMessage("a note")]})
    assert said(graph.invoke(late, on())["messages"]) == ["hello", "a note"]


def test_a_reused_message_id_still_gets_an_answer(store, run):
    graph = desk(store)
    for text in ("one", "two", "one"):
        state = run(graph, {"messages": [HumanMessage(text, id="1")]}, on())
        assert reply(state) == f"Heard: {text}"
    assert said(state["messages"]) == heard(graph) == ["one", "two", "one"]


def test_a_message_sent_again_under_its_id_after_a_failure_counts_once(store):
    graph = desk(store, model=ScriptedModel(ModelError("down"), "Hello."))
    message = {"messages": [HumanMessage("hello", id="1")]}
    with pytest.raises(ModelError):
        graph.invoke(message, on())
    assert said(graph.invoke(message, on())["messages"]) == heard(graph) == ["hello"]


def test_a_message_too_long_for_the_model_does_not_block_the_thread(store):
    def small_context(request):
        return ContextOverflowError("too long") if any(len(m.text) > 9000 for m in request.messages) else "Hello."

    graph = desk(store, model=ScriptedModel(small_context, repeat=True))
    with pytest.raises(ModelError):
        graph.invoke(says("word " * 2000), on())
    assert reply(graph.invoke(says("hello"), on())) == "Hello."


@pytest.mark.parametrize("given", [None, decides("approve"), {"messages": [{"text": "no role"}]}])
def test_input_that_starts_no_turn_is_refused_and_leaves_no_thread(store, run, given):
    with pytest.raises(InputError):
        run(desk(store), given, on("new", "ann"))
    assert store.threads() == []
