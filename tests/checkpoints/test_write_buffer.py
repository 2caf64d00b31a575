"""A run stores several steps in one transaction, and must still have stored them before anything else can happen."""

import sqlite3
import zlib
from contextlib import closing

import pytest
import zstandard
from hypothesis import example, given, settings
from hypothesis import strategies as st
from langgraph.graph import START, MessagesState, StateGraph

from retinue import Limits, Result, StoreError, SubAgent, action, open_checkpointer, pipeline, transcript
from retinue.testing import ScriptedModel
from tests.kit.stores import agent, desk, heard, is_sqlite, look_up, obey, said, sql
from tests.kit.till import has_result_of, wait_until
from tests.kit.turns import on, reply, says


def types(graph):
    return [event.type for event in transcript(graph, "t")]


def test_a_delegated_turn_takes_four_commits_and_seven_checkpoints(monkeypatch, run):
    statements = []

    def traced(*args, connect=sqlite3.connect, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    graph = desk(open_checkpointer("threads.db"), agent("orders", look_up))
    run(graph, says("orders 17"), on(user="ann"))
    statements.clear()
    run(graph, says("orders 18"), on(user="ann"))
    counts = [sum(part in each[:40] for each in statements) for part in ("COMMIT", "INTO checkpoints", "INTO writes")]
    assert counts == [4, 7, 0]


def test_a_sub_agents_check_judges_a_tools_answer_whether_or_not_its_steps_are_streamed(store, run):
    graph = desk(store, agent("orders", look_up, checks=[lambda result: "It names a carrier."]))
    run(graph, says("orders 17"), on())
    steps = [next(iter(update)) for path, update in graph.stream(says("orders 18"), on(), subgraphs=True) if path]
    assert steps == ["model", "tools", "check"]
    assert [event.data["guard"] for event in transcript(graph, "t") if event.type == "guard"] == ["check", "check"]


def test_another_process_finds_every_earlier_step_while_a_model_or_a_tool_runs(open_store, run):
    found = []

    def note():
        waiting = reader.get_state(on(), subgraphs=True).tasks[0]
        found.append((len(types(reader)), waiting.name, waiting.state and waiting.state.next))

    def look(order: str) -> Result:
        """Look."""
        note()
        return Result.success("Shipped.")

    model = ScriptedModel(lambda request: note() or obey(request), repeat=True)
    reader = desk(open_store(), agent("orders", look))
    run(desk(open_store(), agent("orders", look), model=model), says("orders 17"), on())
    assert [(events, node) for events, node, _ in found] == [(1, "supervisor"), (3, "orders"), (5, "orders")]
    assert found[-1][-1] == ("tools",)


def test_a_sibling_that_has_finished_is_stored_while_the_other_still_runs(open_store, run):
    def slow(order: str) -> Result:
        """Look."""
        wait_until(lambda: has_result_of(other, "orders"))
        return Result.success("Shipped.")

    other = open_store()
    graph = desk(open_store(), agent("slow", slow), agent("orders", look_up))
    assert reply(run(graph, says("slow 17 & orders 18"), on())) == f"Shipped.\n\n{look_up('18').message}"


def test_what_a_stream_has_shown_is_stored(open_store):
    graph, reader = (desk(open_store(), agent("orders", look_up)) for _ in range(2))
    for event in graph.stream(says("orders 17"), on(), stream_mode="checkpoints"):
        if event["metadata"]["source"] == "loop":
            assert reader.get_state(event["config"]).values["messages"] == event["values"]["messages"]
    assert types(reader)[-1] == "reply"


def test_a_graph_inside_a_call_has_each_step_stored_as_it_goes(open_store, run):
    store, other = open_store(), open_store()

    def second(state):
        steps = [each.checkpoint["channel_values"].get("messages", []) for each in other.list(on())]
        return {"messages": [("ai", f"Stored: {any(m.text == 'halfway' for messages in steps for m in messages)}")]}

    builder = StateGraph(MessagesState).add_node("first", lambda state: {"messages": [("ai", "halfway")]})
    inner = builder.add_node(second).add_edge(START, "first").add_edge("first", "second").compile()
    assert (
        reply(run(desk(store, SubAgent("inner", "Use always.", graph=inner)), says("inner go"), on())) == "Stored: True"
    )


@pytest.mark.parametrize(
    ("options", "steps"),
    [({}, ["supervisor", "orders"]), ({"keep_turns": None}, ["supervisor", "tools", "orders", "tools"])],
)
def test_history_has_the_steps_that_waited_or_on_request_all(open_store, run, options, steps):
    graph = desk(open_store(**options), agent("orders", look_up))
    run(graph, says("orders 17"), on())
    history = [*graph.get_state_history(on())]
    assert [node for each in reversed(history) for node in each.next] == [START, *steps]
    assert [each.parent_config for each in history] == [*(each.config for each in history[1:]), None]


def refuse_events(url, kind):
    if is_sqlite(url):
        when = f"WHEN NEW.type = '{kind}' BEGIN SELECT RAISE(ABORT, 'full'); END"
        sql(url, f"CREATE TRIGGER refusal BEFORE INSERT ON retinue_events {when}")
        return lambda: sql(url, "DROP TRIGGER refusal")
    sql(url, f"ALTER TABLE retinue_events ADD CONSTRAINT refusal CHECK (type <> '{kind}')")
    return lambda: sql(url, "ALTER TABLE retinue_events DROP CONSTRAINT refusal")


@pytest.mark.parametrize("kind", ["call", "action", "reply"])
def test_a_failed_commit_stops_the_turn_and_it_can_be_finished_later(database_url, store, run, kind):
    done = []

    def price(request: str) -> str:
        done.append("price")
        return "ten"

    @action
    def pay(price: str) -> str:
        done.append("pay")
        return "Paid."

    graph, repair = pipeline([price, pay], checkpointer=store), refuse_events(database_url, kind)
    with pytest.raises(StoreError):
        run(graph, says("go"), on())
    assert done == {"call": [], "action": ["price"], "reply": ["price", "pay"]}[kind]
    repair()
    assert reply(run(graph, says("go") if kind == "call" else None, on())) == "Paid."
    assert done == ["price", "pay"]


def test_any_text_is_stored_as_it_is(store):
    graph, threads = desk(store), iter(range(1000))

    @settings(max_examples=15)
    @given(st.text(st.sampled_from([*"'\"\\%s?;$-{} \n", "退", "😀"]), min_size=1).filter(str.strip))
    @example("'); DELETE FROM checkpoints; -- %s %(x)s ? \\")
    def stored(text):
        thread = f"{text}{next(threads)}"
        for _ in range(2):
            graph.invoke(says(text), on(thread, text))
        assert said(graph.get_state(on(thread, text)).values["messages"]) == heard(graph, thread) == [text, text]

    stored()


def test_a_checkpoint_compressed_with_zlib_is_read():
    with open_checkpointer("threads.db") as store:
        desk(store).invoke(says("long " * 2000), on())
    with closing(sqlite3.connect("threads.db")) as connection, connection:
        connection.create_function("recoded", 1, lambda data: zlib.compress(zstandard.decompress(data)))
        recode = "SET type = 'msgpack+zlib', checkpoint = recoded(checkpoint) WHERE type = 'msgpack+zstd'"
        assert connection.execute(f"UPDATE checkpoints {recode}").rowcount
    assert said(desk(open_checkpointer("threads.db")).invoke(says("b"), on())["messages"]) == ["long " * 2000, "b"]


def test_the_stored_window_is_the_one_that_the_caller_got(open_store, run):
    graph, reader = (
        desk(open_store(), agent("orders", look_up, memory=True), limits=Limits(history_tokens=500)) for _ in range(2)
    )
    for turn in range(6):
        messages = run(graph, says(f"orders {turn}"), on())["messages"]
        stored = reader.get_state(on()).values
        assert stored["messages"] == messages
        assert f"Order {turn} " in stored["memory"]["orders"][-1].text
