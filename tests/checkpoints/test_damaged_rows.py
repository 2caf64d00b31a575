import json
from base64 import b64encode

import pytest
import zstandard
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from retinue import StoreError, open_checkpointer, transcript
from retinue.checkpoints.integrity import ChecksumSerializer
from tests.kit.stores import is_sqlite, sql
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, reply, says


@pytest.fixture
def graph(store):
    """Its thread waits for an approval."""
    graph = till(store)
    graph.invoke(says("hello"), on())
    graph.invoke(says("refund_agent order-17"), on())
    return graph


def literal(url, data):
    return f"x'{data.hex()}'" if is_sqlite(url) else f"'\\x{data.hex()}'::bytea"


def assert_stops_its_own_thread(graph, store, run):
    for attempt in (
        lambda: run(graph, decides("approve"), on()),
        lambda: graph.get_state(on(), subgraphs=True),
        lambda: [*graph.get_state_history(on())],
    ):
        with pytest.raises(StoreError, match="damaged record"):
            attempt()
    assert ledger() == []
    assert reply(run(graph, says("hello"), on("other"))) == "Heard: hello"
    store.delete_thread("t")
    assert reply(run(graph, says("hello"), on())) == "Heard: hello"


@pytest.mark.parametrize("part", ["v", "id", "channel_versions", "versions_seen"])
def test_an_unpacked_checkpoint_that_lacks_a_part(database_url, store, graph, run, part):
    rest = {name: value for name, value in store.get_tuple(on()).checkpoint.items() if name != part}
    if is_sqlite(database_url):
        changed = f"type = 'msgpack', checkpoint = {literal(database_url, JsonPlusSerializer().dumps_typed(rest)[1])}"
    else:
        changed = f"checkpoint = '{json.dumps(rest | {'channel_values': {}})}'"
    sql(database_url, f"UPDATE checkpoints SET {changed}")
    assert_stops_its_own_thread(graph, store, run)


@pytest.mark.parametrize("column", ["checkpoint", "metadata"])
@pytest.mark.parametrize("value", ["{}", "[1]", "7", "null"])
def test_a_row_that_holds_something_else(database_url, store, graph, column, value):
    stored = literal(database_url, value.encode()) if is_sqlite(database_url) else f"'{value}'"
    sql(database_url, f"UPDATE checkpoints SET {column} = {stored}")
    assert_stops_its_own_thread(graph, store, lambda graph, *given: graph.invoke(*given))


@pytest.mark.parametrize(("old", "new"), [(b"stage", b"stagE"), (b"order-17", b"order-71")], ids=["name", "argument"])
def test_a_changed_byte_that_still_decodes(database_url, store, graph, run, old, new):
    _, plain = ChecksumSerializer().dumps_typed(store.get_tuple(on()).checkpoint)
    frame = zstandard.compress(plain.replace(old, new))
    if is_sqlite(database_url):
        changed = f"type = 'whole', checkpoint = {literal(database_url, frame)}"
    else:
        changed = f"checkpoint = (checkpoint - 'delta') || '{json.dumps({'whole': b64encode(frame).decode()})}'"
    sql(database_url, f"UPDATE checkpoints SET {changed}")
    assert_stops_its_own_thread(graph, store, run)


def test_a_checkpoint_whose_parent_is_gone(database_url, store, graph, run):
    parent = graph.get_state(on()).parent_config["configurable"]["checkpoint_id"]
    sql(database_url, f"DELETE FROM checkpoints WHERE checkpoint_id = '{parent}'")
    assert_stops_its_own_thread(graph, store, run)


def test_a_checkpoint_that_is_its_own_parent(database_url, store, graph, run):
    sql(database_url, "UPDATE checkpoints SET parent_checkpoint_id = checkpoint_id")
    assert_stops_its_own_thread(graph, store, run)


@pytest.mark.parametrize("body", ["{", "{}", "[]", '{"odd": 1}', "[" * 5000, "KLUv/QAA", "é"], ids=range(7))
def test_a_damaged_event(database_url, graph, body):
    sql(database_url, f"UPDATE retinue_events SET body = '{body}'")
    with pytest.raises(StoreError, match="damaged record"):
        transcript(graph, "t")


def test_a_damaged_format_version():
    open_checkpointer("threads.db").close()
    sql("sqlite:///threads.db", "UPDATE retinue_format SET version = 'two'")
    with pytest.raises(StoreError, match="damaged format version"):
        open_checkpointer("threads.db")


def test_a_damaged_owner(database_url, graph, run):
    sql(database_url, "UPDATE retinue_threads SET owner = '{'")
    with pytest.raises(StoreError, match="damaged record"):
        run(graph, says("hello"), on())
