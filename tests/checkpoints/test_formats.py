import gzip
import shutil
import subprocess
from pathlib import Path

import pytest
from langchain_core.messages import BaseMessage
from langgraph.types import Send

from retinue import StoreError, decide, open_checkpointer, pending_reviews
from retinue.checkpoints.database import FORMAT_VERSION
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.tables import ShopRow
from tests.kit import stored_threads
from tests.kit.postgres import binaries
from tests.kit.processes import exit_codes, forks, start
from tests.kit.refunds import ASKS, CONFIG, EXPLAINS, THANKS, refund_desk, refunds_paid
from tests.kit.stores import contents, desk, fault_in, file_of, heard, is_sqlite, said, sql
from tests.kit.turns import decides, on, reply, says

FIXTURES = Path(__file__).parents[1] / "fixtures"


def restore(folder, url):
    def unpacked(name):
        return gzip.decompress((FIXTURES / folder / f"{name}.gz").read_bytes())

    if is_sqlite(url):
        file_of(url).write_bytes(unpacked("threads.sqlite"))
    else:
        psql = [binaries() / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(psql, input=unpacked("postgres.sql"), capture_output=True, check=True)


def rows(url):
    """Without the column for the order of writing, which PostgreSQL's checkpoints gain."""
    columns = "thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata"
    return contents(url) | {"checkpoints": sorted(map(repr, sql(url, f"SELECT {columns} FROM checkpoints")))}


@pytest.fixture
def old_url(database_url):
    restore("release_653b23e", database_url)
    assert sql(database_url, "SELECT version FROM retinue_format") == [(1,)]
    return database_url


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_approval_stored_in_any_format_so_far_is_finished(version, run, tmp_path):
    shutil.copytree(FIXTURES / f"format_{version}", tmp_path, dirs_exist_ok=True)
    for packed in tmp_path.glob("*.sqlite.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    assert refunds_paid("shop.sqlite") == 0
    with open_checkpointer("threads.sqlite") as store:
        graph = refund_desk(store, "shop.sqlite")
        assert "89.90" in reply(run(graph, decides("approve"), CONFIG))
        messages = run(graph, says(THANKS), CONFIG)["messages"]
        assert said(messages) == heard(graph, "refund") == [ASKS, EXPLAINS, THANKS]
    assert (refunds_paid("shop.sqlite"), fault_in(messages)) == (1, None)


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_an_approval_stored_on_postgres_in_a_later_format_is_finished(version, postgres_url, run):
    restore(f"format_{version}", postgres_url)
    assert sql(postgres_url, "SELECT version FROM retinue_format") == [(version,)]
    with open_checkpointer(postgres_url) as store:
        assert "89.90" in reply(run(refund_desk(store, postgres_url), decides("approve"), CONFIG))
    assert refunds_paid(postgres_url) == 1


def test_a_review_stored_in_format_2_is_decided(database_url):
    restore("format_2", database_url)
    with open_checkpointer(database_url) as store:
        paid = []
        graph = stored_threads.reviewing(store, paid)
        (review,) = pending_reviews(graph)
        assert (review.user_id, review.description) == ("ann", "Pay order 17.")
        assert (decide(graph, review.id, {"type": "approve"}, by="sam").message, paid) == ("Paid.", ["17"])
        assert reply(graph.get_state(on("review")).values).endswith("Paid.")


def migrated(before):
    gained = ("reviews", "counters", "conversations", "terms", "tallies")
    return {f"retinue_{name}": [] for name in gained} | before | {"retinue_format": [f"({FORMAT_VERSION},)"]}


@pytest.mark.parametrize("folder", ["release_653b23e", "format_2"])
def test_an_older_format_gains_empty_tables_and_no_row_changes(folder, database_url):
    restore(folder, database_url)
    before = rows(database_url)
    open_checkpointer(database_url).close()
    assert rows(database_url) == migrated(before)


def test_a_migration_that_fails_leaves_format_1_and_the_next_open_finishes_it(old_url):
    sql(old_url, "CREATE VIEW retinue_reviews AS SELECT 1 AS taken")
    with pytest.raises(StoreError):
        open_checkpointer(old_url)
    assert sql(old_url, "SELECT version FROM retinue_format") == [(1,)]
    sql(old_url, "DROP VIEW retinue_reviews")
    open_checkpointer(old_url).close()
    assert sql(old_url, "SELECT version FROM retinue_format") == [(FORMAT_VERSION,)]


def open_with_the_others(url, barrier, thread):
    barrier.wait(60)
    with open_checkpointer(url) as store:
        assert reply(desk(store).invoke(says(thread), on(thread))) == f"Heard: {thread}"
        store.delete_thread(thread)  # This uses every table, the new one too.


def test_several_processes_open_a_store_of_format_1_at_once(old_url):
    before, barrier = rows(old_url), forks().Barrier(5)
    assert exit_codes(*[start(open_with_the_others, old_url, barrier, f"new {each}") for each in range(5)]) == [0] * 5
    assert rows(old_url) == migrated(before)


def test_a_new_shop_has_format_3(database_url):
    Shop(database_url).export()
    assert sql(database_url, f"SELECT format_version FROM {ShopRow.__tablename__}") == [(3,)]


def test_stored_state_is_messages_and_json(store):
    def foreign(value):
        if isinstance(value, Send):
            return foreign(value.arg)
        if isinstance(value, dict | list):
            return [odd for each in (value.values() if isinstance(value, dict) else value) for odd in foreign(each)]
        return [] if value is None or isinstance(value, str | int | float | BaseMessage) else [value]

    graph = refund_desk(store, "shop.sqlite")
    for given in (says(ASKS), says(EXPLAINS), decides("approve")):
        graph.invoke(given, CONFIG)
    states = [stored.checkpoint["channel_values"] for stored in store.list(CONFIG)]
    assert any("outcome" in state for state in states)
    assert foreign(states) == []


def test_a_newer_thread_store_is_refused_untouched(database_url, store):
    sql(database_url, "UPDATE retinue_format SET version = 99")
    before = contents(database_url)
    with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
        open_checkpointer(database_url)
    assert contents(database_url) == before


def test_a_newer_shop_is_refused(database_url):
    Shop(database_url).export()
    sql(database_url, f"UPDATE {ShopRow.__tablename__} SET format_version = 99")
    with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
        Shop(database_url).export()
