import pytest
from langgraph.types import Command

from retinue import ThreadOwnerError, action
from tests.kit.stores import agent, desk, fault_in, look_up
from tests.kit.teams import events
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, pending, reply, says


def decisions(graph):
    return [event.data["decision"] for event in events(graph, "approval")]


@pytest.mark.parametrize("by_id", [False, True])
def test_a_decision_for_a_lapsed_approval_runs_nothing_and_is_recorded(store, run, by_id):
    graph = till(store)
    (asked,) = run(graph, says("refund_agent 17"), on())["__interrupt__"]
    state = run(graph, says("never mind"), on())
    late = Command(resume={asked.id: decides("approve").resume}) if by_id else decides("approve")
    assert run(graph, late, on()) == state
    assert [event.data for event in events(graph, "approval")][1:] == [{"decision": "late", "sent": ["approve"]}]
    assert ledger() == []


def test_a_late_decision_leaves_a_newer_approval_waiting_and_its_words_unstored(store):
    graph = till(store)
    (first,) = graph.invoke(says("refund 17"), on())["__interrupt__"]
    graph.invoke(says("refund 18"), on())
    late = Command(resume={first.id: decides({"type": "reject", "message": "PRIVATE"}).resume})
    assert pending(graph.invoke(late, on()))[0]["args"] == {"order": "18"}
    graph.invoke(decides("approve"), on())
    assert (decisions(graph), ledger()) == (["pending", "pending", "late", "approve"], ["refund 18"])
    assert "PRIVATE" not in str(events(graph, "approval"))


def test_another_users_late_decision_is_not_recorded(store):
    graph = till(store)
    for text in ("refund 17", "never mind"):
        graph.invoke(says(text), on("t", "ann"))
    with pytest.raises(ThreadOwnerError):
        graph.invoke(decides("approve"), on("t", "bob"))
    assert decisions(graph) == ["pending"]


@pytest.mark.parametrize("wish", ["refunds 17", "orders 16 & refunds 17"])
@pytest.mark.parametrize("given", [decides("approve"), None, "the same message"])
def test_a_turn_goes_on_after_its_sub_agent_was_renamed(store, run, wish, given):
    paid = []

    @action(approval=True)
    def refund(order: str) -> str:
        """Refund."""
        paid.append(order)
        return "refunded"

    message = {"messages": [{"role": "user", "content": wish, "id": "m1"}]}
    assert pending(run(desk(store, agent("orders", look_up), agent("refunds", refund)), message, on()))
    renamed = desk(store, agent("orders", look_up), agent("returns", refund))
    state = run(renamed, message if isinstance(given, str) else given, on())
    assert (state["messages"][-1].type, "refunds no longer exists" in reply(state)) == ("ai", True)
    assert (paid, pending(state), fault_in(state["messages"])) == ([], [], None)
    assert reply(run(renamed, says("hello"), on())) == "Heard: hello"
