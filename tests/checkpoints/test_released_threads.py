"""Threads that a release left unfinished, on SQLite and on PostgreSQL, are finished by today's code."""

import gzip
import subprocess
from pathlib import Path

import pytest

from retinue import ThreadOwnerError, open_checkpointer, transcript
from tests.kit import stored_threads
from tests.kit.postgres import binaries
from tests.kit.refunds import ASKS, CONFIG, EXPLAINS, THANKS, refund_desk, refunds_paid
from tests.kit.stores import fault_in, file_of, heard, is_sqlite, look_up, said
from tests.kit.till import LEDGER, ledger, till
from tests.kit.turns import decides, on, pending, reply, says

RELEASES = sorted(dump.parent for dump in (Path(__file__).parents[1] / "fixtures").glob("*/postgres.sql.gz"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def shop(request, database_url):
    """Restores a release's threads into the test's database, and gives the address of its shop."""

    def unpacked(name):
        return gzip.decompress((request.param / f"{name}.gz").read_bytes())

    LEDGER.write_text((request.param / f"{'sqlite' if is_sqlite(database_url) else 'postgres'}.ledger").read_text())
    if is_sqlite(database_url):
        file_of(database_url).write_bytes(unpacked("threads.sqlite"))
        Path("shop.db").write_bytes(unpacked("shop.sqlite"))
        return "shop.db"
    restore = [binaries() / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", database_url]
    subprocess.run(restore, input=unpacked("postgres.sql"), capture_output=True, check=True)
    return database_url


@pytest.fixture
def store(shop, database_url):
    with open_checkpointer(database_url) as opened:
        yield opened


def test_a_refund_that_waits_inside_a_remembering_subagent_is_paid_once(store, shop, run):
    graph = refund_desk(store, shop)
    assert refunds_paid(shop) == 0
    assert "89.90" in reply(run(graph, decides("approve"), CONFIG))
    messages = run(graph, says(THANKS), CONFIG)["messages"]
    assert said(messages) == heard(graph, "refund") == [ASKS, EXPLAINS, THANKS]
    assert (refunds_paid(shop), fault_in(messages)) == (1, None)
    assert len(said(graph.get_state(CONFIG).values["memory"]["refund_agent"])) == 2


@pytest.mark.parametrize("given", [decides("reject"), says(THANKS)], ids=["rejection", "message"])
def test_that_refund_can_also_be_dropped(store, shop, run, given):
    state = run(refund_desk(store, shop), given, CONFIG)
    assert (refunds_paid(shop), pending(state), fault_in(state["messages"])) == (0, [], None)


def test_an_action_with_no_key_that_was_killed_does_not_run_again(store, run):
    before = ledger()
    assert "outcome of pay is unknown" in reply(run(till(store), None, on("pay")))
    assert "twice" in pending(run(till(store), says("pay_agent 17"), on("pay")))[0]["description"]
    assert ledger() == before


def test_an_action_with_a_key_that_was_killed_runs_again_with_that_key(store, run):
    before = ledger()
    assert reply(run(till(store), None, on("book"))) == "book is done"
    assert ledger() == [*before, before[-1]] and before[-1].startswith("book 17 ")


def test_a_new_message_over_a_killed_action_is_told_of_it(store, run):
    messages = run(till(store), says("hello"), on("pay"))["messages"]
    assert "outcome of pay is unknown" in messages[2].text
    assert (messages[-1].text, fault_in(messages)) == ("Heard: hello", None)


def test_a_thread_whose_window_has_moved_keeps_its_past_its_memory_and_its_owner(store, run):
    graph, config = stored_threads.long_thread(store), on("window", "ann")
    state = run(graph, says("orders 2000"), config)
    assert reply(state) == look_up("2000").message
    assert stored_threads.FIRST_WORDS not in said(state["messages"])
    assert said(state["messages"])[-2:] == [stored_threads.LOOK_UPS[-1], "orders 2000"]
    assert said(graph.get_state(config).values["memory"]["orders"])[-2:] == ["1039", "2000"]
    assert heard(graph, "window") == [stored_threads.FIRST_WORDS, *stored_threads.LOOK_UPS, "orders 2000"]
    assert "Biscuit" in reply(run(graph, says("recall dog"), config))
    with pytest.raises(ThreadOwnerError):
        run(graph, says("hello"), on("window", "bob"))


def test_a_turn_that_was_killed_inside_a_repair_goes_on_with_it(store, run):
    graph = stored_threads.repairing(store)
    assert reply(run(graph, None, on("repair"))) == "It cost $89.90."
    assert [event.data["guard"] for event in transcript(graph, "repair") if event.type == "guard"] == ["grounding"]


def test_a_pipeline_goes_on_after_its_question_and_after_its_approval(store, run):
    graph = stored_threads.ordering(store)
    assert pending(run(graph, says("5"), on("question")))[0]["args"] == {"count": 5}
    assert reply(run(graph, decides("approve"), on("pipeline"))) == "Ordered 3 boxes."


def test_an_approval_inside_another_frameworks_graph_is_finished(store, run):
    assert reply(run(stored_threads.with_langchain_agent(store), decides("approve"), on("langchain"))) == "Shipped 17."
