import os
import resource
import signal
import sqlite3
import stat
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from retinue import StoreError, open_checkpointer
from retinue.checkpoints import sqlite
from tests.kit.processes import exit_codes, start
from tests.kit.refunds import ASKS, CONFIG, refund_desk
from tests.kit.stores import contents, desk, heard, is_sqlite, said, sql
from tests.kit.till import ledger, till
from tests.kit.turns import on, reply, says

PATH = "threads.db"
URL = f"sqlite:///{PATH}"


def fill_the_disk(room):
    graph = till(open_checkpointer(PATH))
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    with pytest.raises(StoreError, match="space"):
        for order in count(10):
            graph.invoke(says(f"pay_agent {order}"), on())


@pytest.mark.parametrize(
    "room", [200_000, *(pytest.param(room, marks=pytest.mark.slow) for room in range(40_000, 500_000, 21_000))]
)
def test_a_full_disk_gives_a_clear_error_and_harms_nothing(room):
    with open_checkpointer(PATH) as store:
        till(store).invoke(says("hello"), on())
    assert exit_codes(start(fill_the_disk, room)) == [0]
    assert sql(URL, "PRAGMA integrity_check") == [("ok",)]
    graph = till(open_checkpointer(PATH))
    messages = graph.invoke(None, on())["messages"]
    assert (messages[0].text, messages[-1].type, messages[-1].tool_calls) == ("hello", "ai", [])
    assert said(messages) == heard(graph)
    assert len(ledger()) == len(set(ledger()))


def test_a_write_that_fails_halfway_stores_none_of_it(database_url, store):
    graph = desk(store)
    graph.invoke(says("hello"), on())
    before = contents(database_url)
    if is_sqlite(database_url):
        refuse = "TRIGGER full BEFORE INSERT ON writes WHEN NEW.channel = 'b' BEGIN SELECT RAISE(ABORT, 'full'); END"
        sql(database_url, f"CREATE {refuse}")
    else:
        sql(database_url, "ALTER TABLE checkpoint_writes ADD CHECK (channel <> 'b')")
    with pytest.raises(StoreError):
        store.put_writes(graph.get_state(on()).config, [("a", 1), ("b", 2)], "task")
    assert contents(database_url) == before


def test_a_locked_database_gives_a_clear_error_and_works_again_afterwards(monkeypatch, run):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.05)
    graph = desk(open_checkpointer(PATH))
    run(graph, says("a"), on())
    with closing(sqlite3.connect(PATH)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match=r"threads\.db.*locked.*Another program"):
            run(graph, says("b"), on())
    assert said(run(graph, says("c"), on())["messages"]) == ["a", "c"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
)
def test_a_damaged_file_gives_a_clear_error_and_is_left_as_it_is(damage):
    with open_checkpointer(PATH) as store:
        desk(store).invoke(says("hello"), on())
    damaged = damage(Path(PATH).read_bytes())
    Path(PATH).write_bytes(damaged)
    with pytest.raises(StoreError, match=r"threads\.db.*damaged"):
        desk(open_checkpointer(PATH)).invoke(says("hello"), on())
    assert Path(PATH).read_bytes() == damaged


@pytest.mark.parametrize("text", ["short", "long " * 2000], ids=["short", "long"])
def test_a_damaged_row_stops_its_own_thread_only_and_that_can_be_deleted(database_url, store, text):
    graph = desk(store)
    graph.invoke(says(text), on())
    cut_json = "checkpoint || jsonb_build_object('delta', substr(checkpoint ->> 'delta', 1, 20))"
    cut = "substr(checkpoint, 1, 20)" if is_sqlite(database_url) else cut_json
    sql(database_url, f"UPDATE checkpoints SET checkpoint = {cut}")
    with pytest.raises(StoreError, match="damaged record"):
        graph.invoke(says("hello"), on())
    graph.invoke(says("hello"), on("other"))
    store.delete_thread("t")
    assert reply(graph.invoke(says("hello"), on())) == "Heard: hello"


@pytest.mark.parametrize("where", ["", ".", "mysql://ann:secret@127.0.0.1/x", "postgresql://ann:secret@[x"])
def test_what_is_no_store_is_refused_without_its_password(where):
    with pytest.raises(StoreError) as refusal:
        open_checkpointer(where)
    assert "secret" not in str(refusal.value)


def test_new_files_are_their_owners_alone(home):
    modes = {}
    umask = os.umask(0)
    try:
        for _ in refund_desk(None, None).stream(says(ASKS), CONFIG):
            modes |= {path: stat.S_IMODE(path.stat().st_mode) for path in [home, *home.rglob("*")]}
    finally:
        os.umask(umask)
    assert {"threads.db", "threads.db-wal", "shop.db"} < {path.name for path in modes}
    assert [path for path, mode in modes.items() if mode & 0o077] == []
