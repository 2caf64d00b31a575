import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from retinue import Limits, SubAgent, open_checkpointer
from retinue.testing import ScriptedModel, call
from tests.kit.stores import agent, desk, look_up, obey, said
from tests.kit.teams import ask, events, refund_tool, team, told
from tests.kit.turns import decides, on, pending, reply, says

WORDS = [f"orders {number}" for number in range(1000, 1030)]


def around(node, saver):
    return StateGraph(MessagesState).add_node("desk", node).add_edge(START, "desk").compile(saver)


def remembering(saver=None):
    model = ScriptedModel(obey, repeat=True)
    return desk(saver, agent("orders", look_up, memory=True), model=model, limits=Limits(history_tokens=600)), model


@pytest.mark.parametrize("saver", [InMemorySaver, lambda: open_checkpointer("threads.db")], ids=["stock", "own"])
def test_its_models_are_sent_what_they_are_sent_when_it_runs_alone(run, saver):
    alone, expected = remembering(InMemorySaver())
    inner, model = remembering()
    graph = around(inner, saver())
    for text in WORDS:
        state = run(graph, says(text), on())
        assert reply(state) == reply(run(alone, says(text), on()))
    assert told(model) == told(expected)
    assert [each.tools for each in model.requests] == [each.tools for each in expected.requests]
    assert said(state["messages"]) == WORDS and 1 < len(said(model.requests[-1].messages)) < 10


def test_with_retinues_store_it_remembers_after_a_restart_and_hears_each_message_once():
    for text in WORDS[:3]:
        with open_checkpointer("threads.db") as store:
            inner, model = remembering()
            around(inner, store).invoke(says(text), on())
            heard = [event.message for event in events(desk(store), "user")]
    assert (said(model.requests[-1].messages), heard) == (["1000", "1001", "1002"], WORDS[:3])


def test_threads_and_fresh_questions_share_nothing(run):
    inner, model = remembering()
    graph = around(inner, InMemorySaver())
    run(graph, says("orders 1"), on("a"))
    run(graph, says("orders 2"), on("b"))
    assert said(model.requests[-1].messages) == ["2"]

    def ask_afresh(state):
        return {"messages": inner.invoke({"messages": [HumanMessage(state["messages"][-1].text)]})["messages"][-1:]}

    graph = around(ask_afresh, InMemorySaver())
    for text in ("orders 3", "orders 4"):
        graph.invoke(says(text), on("c"))
    assert said(model.requests[-1].messages) == ["4"]


def test_an_approval_resumes_and_figures_stay_evidence(run):
    paid = []
    clerk = SubAgent("clerk", "Use for refunds.", tools=[refund_tool(paid, approval=True)], memory=True)
    steps = [ask("clerk"), call("refund", amount=25), "Paid.", "Done.", "It was $25."]
    graph = around(team([clerk], *steps, checkpointer=None), InMemorySaver())
    assert pending(run(graph, says("Refund $25."), on()))
    assert reply(run(graph, decides("approve"), on())) == "Done."
    assert (reply(run(graph, says("How much?"), on())), paid) == ("It was $25.", [25])
