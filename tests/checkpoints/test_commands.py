import json
import sys

import pytest

from retinue.cli.main import main
from tests.kit.stores import agent, contents, desk, file_of, is_sqlite, look_up, sql
from tests.kit.till import crash, ledger, till
from tests.kit.turns import decides, on, says

ON_THREAD = ("--thread", "t", "--app", "tests.kit.till:till")


@pytest.fixture
def retinue(database_url, monkeypatch, capsys):
    def command(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["retinue", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert (ending.value.code or 0) == status, printed.err
        return printed

    monkeypatch.setenv("RETINUE_DATABASE_URL", database_url)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return command


@pytest.fixture
def two_threads(store):
    graph = desk(store, agent("orders", look_up, memory=True), agent("prices", look_up, cache_seconds=60))
    graph.invoke(says("orders PRIVATE & prices PRIVATE"), on("old", "ann"))
    graph.invoke(says("你好"), on("new", "bob"))


def test_list_and_export_show_every_thread(retinue, two_threads):
    assert [line.split()[::3] for line in retinue("threads", "list").out.splitlines()] == [
        ["new", "bob"],
        ["old", "ann"],
    ]
    events = [json.loads(line) for line in retinue("threads", "export", "new").out.splitlines()]
    assert [(event["type"], event["message"]) for event in events[::2]] == [("user", "你好"), ("reply", "Heard: 你好")]
    assert {json.loads(line)["thread"] for line in retinue("threads", "export").out.splitlines()} == {"old", "new"}


def test_delete_leaves_nothing_of_the_thread_and_all_of_the_others(database_url, retinue, two_threads):
    others = {table: [row for row in rows if "'old'" not in row] for table, rows in contents(database_url).items()}
    retinue("threads", "delete", "old")
    assert contents(database_url) == others
    assert "PRIVATE" not in str(others)
    if is_sqlite(database_url):
        files = [path for path in file_of(database_url).parent.iterdir() if path.is_file()]
        assert not any(b"PRIVATE" in path.read_bytes() for path in files)


def test_prune_deletes_only_threads_idle_for_that_long(database_url, store, retinue, two_threads):
    sql(database_url, "UPDATE retinue_threads SET updated = updated - 3 * 86400 WHERE thread_id = 'old'")
    assert "0 threads" in retinue("threads", "prune", "--older-than", "1w").out
    assert "1 thread." in retinue("threads", "prune", "--older-than", "2").out
    assert [thread.id for thread in store.threads()] == ["new"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["delete", "x"], "threads list"), (["export", "x"], "threads list"), (["prune", "--older-than=-1"], "30d")],
)
def test_a_mistake_gets_advice(retinue, arguments, advice):
    assert advice in retinue("threads", *arguments, status=1).err


def test_ask_first_finishes_a_turn_that_was_cut_short(database_url, retinue):
    crash(database_url, says("book_agent 17"), at="book")
    printed = retinue("ask", "hello", "--json", *ON_THREAD)
    assert "now finished:\nbook is done" in printed.err
    assert json.loads(printed.out)["reply"] == "Heard: hello"
    assert "cut short" not in retinue("ask", "hello", *ON_THREAD).err


def test_a_yes_does_not_settle_an_approval_that_only_the_recovery_raised(database_url, retinue):
    crash(database_url, says("refund_agent 17"), at="model")
    assert "needs your approval" in retinue("ask", "yes", *ON_THREAD).out
    assert ledger() == []
    assert "refund is done" in retinue("ask", "yes", *ON_THREAD).out


def test_reject_says_so_when_the_approval_was_given_before_a_kill(database_url, store, retinue):
    till(store).invoke(says("refund_agent 17"), on())
    crash(database_url, decides("approve"), at="refund")
    assert "No decision was applied" in retinue("reject", *ON_THREAD).err
    assert ledger() == ["refund 17"]
