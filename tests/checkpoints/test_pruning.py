import pytest
from langgraph.graph import START, MessagesState, StateGraph

from retinue import BuildError, InputError, open_checkpointer
from tests.kit.stores import agent, contents, desk, heard, look_up, said, stored_bytes
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, reply, says


def turns_in_history(graph):
    return sum(snapshot.metadata["source"] == "input" for snapshot in graph.get_state_history(on()))


@pytest.mark.parametrize(("options", "kept"), [({}, 3), ({"keep_turns": 1}, 1), ({"keep_turns": None}, 5)])
def test_the_last_turns_keep_their_checkpoints(open_store, options, kept):
    graph = desk(open_store(**options))
    for text in "abcde":
        state = graph.invoke(says(text), on())
    assert turns_in_history(graph) == kept
    assert said(state["messages"]) == heard(graph) == list("abcde")


def test_only_the_transcript_grows(database_url, store):
    graph, rows = desk(store, agent("orders", look_up)), []
    for turn in range(8):
        graph.invoke(says(f"orders {turn}"), on())
        rows.append({table: len(found) for table, found in contents(database_url).items()})
    assert [table for table, count in rows[-1].items() if count != rows[-3][table]] == ["retinue_events"]


def test_time_travel_forks_from_a_kept_turn_and_names_the_option_for_a_removed_one(store, run):
    graph, ends = desk(store), {}
    for text in "abcde":
        run(graph, says(text), on(user="ann"))
        ends[text] = graph.get_state(on()).config
    assert said(run(graph, says("x"), ends["c"])["messages"]) == list("abcx")
    assert said(run(graph, says("y"), on(user="ann"))["messages"]) == list("abcxy")
    with pytest.raises(InputError, match="keep_turns"):
        run(graph, says("z"), ends["a"])


def test_a_fork_from_a_turns_input_replaces_that_message(store):
    graph = desk(store)
    graph.invoke(says("a typo"), on())
    *_, before = graph.get_state_history(on())
    assert said(graph.invoke(says("corrected"), before.config)["messages"]) == ["corrected"]


def test_replaying_a_step_does_not_repeat_its_action(store):
    graph = till(store)
    graph.invoke(says("pay 17"), on())
    before = next(snapshot for snapshot in graph.get_state_history(on()) if snapshot.next == ("run_tool",))
    assert "pay is done" in reply(graph.invoke(None, before.config))
    assert ledger() == ["pay 17"]


def test_an_approval_is_settled_from_the_sub_agents_own_snapshot(store):
    graph = till(store)
    graph.invoke(says("refund_agent 17"), on())
    inside = graph.get_state(on(), subgraphs=True).tasks[0].state
    assert reply(graph.invoke(decides("approve"), inside.config)) == "refund is done"


def test_a_half_read_history_blocks_nothing(store):
    graph = desk(store)
    graph.invoke(says("a"), on())
    history = graph.get_state_history(on())
    next(history)
    assert reply(graph.invoke(says("b"), on())) == "Heard: b"


def test_someone_elses_graph_keeps_all_its_checkpoints(store):
    graph = StateGraph(MessagesState).add_node("idle", lambda state: {}).add_edge(START, "idle").compile(store)
    for text in "abcde":
        graph.invoke(says(text), on())
    assert turns_in_history(graph) == 5


def test_keeping_no_turn_is_refused():
    with pytest.raises(BuildError, match="keep_turns"):
        open_checkpointer("threads.db", keep_turns=0)


def state_of(order: str) -> str:
    """A short answer fills the window with the most messages, which is the dearest case."""
    return "shipped"


@pytest.mark.slow
@pytest.mark.parametrize("orders", [agent("orders", look_up), agent("orders", state_of, memory=True)])
def test_200_look_ups_take_at_most_4_mb(database_url, store, orders):
    graph = desk(store, orders)
    for turn in range(200):
        graph.invoke(says(f"orders {1000 + turn}"), on())
    assert len(heard(graph)) == 200
    assert stored_bytes(database_url) <= 4_000_000
