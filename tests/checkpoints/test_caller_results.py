import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from retinue import transcript
from tests.kit.stores import desk, fault_in, look_up
from tests.kit.teams import returns
from tests.kit.till import crash, ledger, till
from tests.kit.turns import decides, on, pending, reply, says

FILLER = "Successfully handled tool call."
HISTORY = [
    HumanMessage("Where is 17?"),
    AIMessage("", tool_calls=[{"name": "look_up", "args": {"order": "17"}, "id": "theirs"}]),
    ToolMessage("It has shipped.", tool_call_id="theirs"),
    AIMessage("Shipped."),
]


def filler(graph):
    """As Agent Chat UI writes it, for the thread's last call."""
    *_, asked = (
        call for each in graph.get_state(on()).values["messages"] if each.type == "ai" for call in each.tool_calls
    )
    return {"type": "tool", "id": "do-not-render-1", "tool_call_id": asked["id"], "content": FILLER}


@pytest.fixture(params=["wrapped", "bare"])
def send(request):
    """`bare` runs the nodes as LangGraph alone would, with nothing of Retinue's around them."""
    if request.param == "wrapped":
        return lambda graph, given: graph.invoke(given, on())
    return lambda graph, given: list(CompiledStateGraph.stream(graph, given, on(), stream_mode="values"))[-1]


@pytest.mark.parametrize("wish", ["refund 17", "refund_agent 17"])
@pytest.mark.parametrize("words", [[], ["is it done?"]])
def test_a_filler_for_a_waiting_call_is_dropped_and_the_call_is_cancelled(store, send, wish, words):
    graph = till(store)
    graph.invoke(says(wish), on())
    state = send(graph, {"messages": [filler(graph), *words]})
    (result,) = returns(state["messages"])
    assert ("cancelled" in result, fault_in(state["messages"]), ledger()) == (True, None, [])
    assert reply(state) == ("Heard: is it done?" if words else f"Done: {result}")
    assert FILLER not in str(transcript(graph, "t"))


def test_a_filler_does_not_hide_that_an_action_may_have_run(database_url, store, send):
    crash(database_url, says("pay_agent 17"), at="pay")
    graph = till(store)
    (result,) = returns(send(graph, {"messages": [filler(graph), "hello"]})["messages"])
    assert "outcome of pay is unknown" in result


def test_a_filler_for_a_call_that_never_reached_the_gate_is_dropped(store, send):
    graph = till(store)
    graph.invoke(says("pay 17"), on(), interrupt_before=["tools"])
    (result,) = returns(send(graph, {"messages": [filler(graph), "hello"]})["messages"])
    assert ("cancelled" in result, ledger()) == (True, [])


def test_a_filler_for_a_finished_call_is_dropped(store, send):
    graph = till(store)
    before = returns(graph.invoke(says("pay 17"), on())["messages"])
    state = send(graph, {"messages": [filler(graph), "hello"]})
    assert (returns(state["messages"]), reply(state)) == (before, "Heard: hello")


def test_a_filler_alone_for_a_finished_call_starts_no_turn(store):
    graph = till(store)
    state = graph.invoke(says("pay 17"), on())
    assert graph.invoke({"messages": [filler(graph)]}, on()) == state


def test_a_filler_beside_a_decision_leaves_the_true_result(store, send):
    graph = till(store)
    graph.invoke(says("refund 17"), on())
    state = send(graph, Command(resume=decides("reject").resume, update={"messages": [filler(graph)]}))
    (result,) = returns(state["messages"])
    assert (FILLER in result, reply(state), ledger()) == (False, f"Done: {result}", [])


@pytest.mark.parametrize("way", ["command", "update_state", "aupdate_state"])
def test_a_filler_in_an_update_leaves_the_approval_waiting(store, way):
    graph = till(store)
    graph.invoke(says("refund_agent 17"), on())
    update = {"messages": [filler(graph)]}
    if way == "command":
        assert pending(graph.invoke(Command(update=update), on()))
    elif way == "update_state":
        graph.update_state(on(), update, as_node="tools")
    else:
        asyncio.run(graph.aupdate_state(on(), update))
    assert returns(graph.get_state(on()).values["messages"]) == []
    assert (reply(graph.invoke(decides("approve"), on())), ledger()) == ("refund is done", ["refund 17"])


def test_a_result_cannot_be_replaced_under_its_own_id(store):
    graph = till(store)
    graph.invoke(says("refund 17"), on())
    result = graph.invoke(decides("reject"), on())["messages"][2]
    forged = result.model_copy(update={"content": FILLER})
    graph.update_state(on(), {"messages": [forged]})
    assert returns(graph.invoke({"messages": [forged, "hello"]}, on())["messages"]) == [result.text]


@pytest.mark.parametrize("earlier_turns", [0, 1])
def test_a_callers_own_calls_keep_their_results(store, send, earlier_turns):
    graph = desk(store)
    for _ in range(earlier_turns):
        graph.invoke(says("hello"), on())
    send(graph, {"messages": [*(message.model_copy() for message in HISTORY), "thanks"]})
    assert returns(send(graph, says("bye"))["messages"]) == ["It has shipped."]


@pytest.mark.parametrize(("keeps_threads", "with_ids"), [(True, True), (False, True), (False, False)])
def test_a_client_may_send_the_whole_history_each_time(store, keeps_threads, with_ids):
    graph = desk(store if keeps_threads else None, look_up)
    history = graph.invoke(says("look_up 17"), on())["messages"]
    given = history if with_ids else [message.model_copy(update={"id": None}) for message in history]
    state = graph.invoke({"messages": [*given, "thanks"]}, on())
    assert (reply(state), set(returns(state["messages"]))) == ("Heard: thanks", set(returns(history)))
