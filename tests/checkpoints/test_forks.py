"""A store that is opened and then forked, as under `gunicorn --preload`. Each test forks from a process of its own."""

import gc
import os
import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import create_engine, text

from retinue import StoreError, ThreadBusyError, open_checkpointer
from retinue.graphs.support.engine_forks import EngineForks
from retinue.graphs.support.shop import Shop
from tests.kit.processes import die, exit_codes, run_until_killed, start
from tests.kit.refunds import CONFIG, EXPLAINS, refund_desk, refunds_paid
from tests.kit.stores import desk, heard, said, sql
from tests.kit.till import till, wait_until
from tests.kit.turns import decides, on, reply, says

SESSIONS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


def fork(work, *arguments):
    if pid := os.fork():
        return pid
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(120)  # A child that hangs fails its test and does not outlive it.
        work(*arguments)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def succeed(*children):
    return [os.waitpid(child, 0)[1] for child in children] == [0] * len(children)


def converse(graph, user, turns=8):
    words = [f"{user} {turn}" for turn in range(turns)]
    for count, each in enumerate(words, 1):
        assert said(graph.invoke(says(each), on(user, user))["messages"]) == words[:count]


def serve_from_workers(url):
    graph = desk(open_checkpointer(url))
    converse(graph, "first", 1)
    workers = [fork(converse, graph, user) for user in ("ann", "bob", "eve")]
    converse(graph, "parent")
    assert succeed(*workers)
    assert len(heard(graph, "ann")) == 8


def test_forked_workers_and_their_parent_each_get_their_own_users_messages(database_url):
    assert exit_codes(start(serve_from_workers, database_url)) == [0]


def fork_while_busy(url):
    graph = desk(open_checkpointer(url))
    with ThreadPoolExecutor() as pool:
        converse(graph, "first", 1)
        busy = pool.submit(converse, graph, "parent", 20)
        for number in range(6):
            assert succeed(fork(converse, graph, f"child {number}", 1))
        busy.result()


def test_a_fork_harms_no_turn_that_is_running(database_url):
    assert exit_codes(start(fork_while_busy, database_url)) == [0]


def fork_in_mid_turn(url):
    store, inside, go_on = open_checkpointer(url, lock_seconds=0.2), threading.Event(), threading.Event()
    graph = till(store, lambda place: place == "look" and (inside.set(), go_on.wait(60)))

    def is_shut_out():
        with pytest.raises(ThreadBusyError):
            graph.invoke(says("too early"), on())

    def leave():
        is_shut_out()
        store.close()
        gc.collect()

    def follow():
        wait_until(Path("finished").exists)
        assert said(graph.invoke(says("next"), on())["messages"]) == ["look_agent 1", "next"]

    with ThreadPoolExecutor() as pool:
        turn = pool.submit(graph.invoke, says("look_agent 1"), on())
        assert inside.wait(60)
        follower = fork(follow)
        assert succeed(fork(leave)) and succeed(fork(is_shut_out))
        go_on.set()
        assert reply(turn.result()) == "look is done"
    Path("finished").touch()
    assert succeed(follower)


def test_a_child_neither_shares_nor_frees_its_parents_lock_and_gets_it_afterwards(database_url):
    assert exit_codes(start(fork_in_mid_turn, database_url)) == [0]


def outlive(graph, parent):
    wait_until(lambda: os.getppid() != parent)
    Path("answer.tmp").write_text(reply(graph.invoke(says("hello"), on())))
    Path("answer.tmp").rename("answer")


def die_after_forking(url):
    store = open_checkpointer(url, lock_seconds=30)

    def reached(place):
        if place == "look":
            forker = threading.Thread(target=fork, args=(outlive, desk(store), os.getpid()))
            forker.start()
            forker.join()
            die()

    till(store, reached).invoke(says("look_agent 1"), on())


def test_a_child_does_not_keep_the_lock_of_a_parent_that_was_killed(database_url):
    run_until_killed(die_after_forking, database_url)
    wait_until(Path("answer").exists)
    assert Path("answer").read_text() == "Heard: hello"


def close_under_a_worker(url):
    store = open_checkpointer(url)
    graph = desk(store)
    graph.invoke(says("a"), on())

    def work():
        graph.invoke(says("b"), on())
        Path("working").touch()
        wait_until(Path("closed").exists)
        graph.invoke(says("c"), on())

    worker = fork(work)
    wait_until(Path("working").exists)
    store.close()
    Path("closed").touch()
    assert succeed(worker)
    with pytest.raises(StoreError):
        graph.invoke(says("d"), on())


def test_what_a_worker_stores_after_its_parent_closed_the_store_is_kept(database_url, open_store):
    assert exit_codes(start(close_under_a_worker, database_url)) == [0]
    assert heard(desk(open_store())) == ["a", "b", "c"]


def close_in_a_child(url):
    store = open_checkpointer(url)
    converse(desk(store), "first", 1)
    before = set(sql(url, f"{SESSIONS} AND query NOT LIKE '%pg_stat_activity%' AND backend_type = 'client backend'"))
    assert succeed(fork(store.close), fork(lambda: (converse(desk(store), "child", 1), store.close())))
    assert len(before) >= 2 and before <= set(sql(url, SESSIONS))


def test_a_child_that_closes_the_store_ends_none_of_its_parents_sessions(postgres_url):
    assert exit_codes(start(close_in_a_child, postgres_url)) == [0]


def fork_in_memory():
    graph = desk(open_checkpointer(":memory:"))
    graph.invoke(says("a"), on())

    def go_on(word):
        assert said(graph.invoke(says(word), on())["messages"]) == ["a", word]

    assert succeed(fork(go_on, "child"))
    go_on("parent")


def test_a_store_in_memory_is_copied():
    assert exit_codes(start(fork_in_memory)) == [0]


def fork_an_engine(url):
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    watcher = EngineForks(engine)

    def note_process():
        with engine.begin() as connection:
            assert connection.info.setdefault("process", os.getpid()) == os.getpid()
            connection.execute(text(f"INSERT INTO processes VALUES ({os.getpid()})"))

    note_process()
    assert succeed(fork(note_process), fork(note_process))
    note_process()
    del watcher


def test_a_shops_engine_gives_no_connection_to_two_processes(database_url):
    sql(database_url, "CREATE TABLE processes (id INTEGER)")
    assert exit_codes(start(fork_an_engine, database_url)) == [0]
    assert sql(database_url, "SELECT COUNT(*), COUNT(DISTINCT id) FROM processes") == [(4, 3)]


def refund_in_a_worker(url):
    shop = Shop(url)
    graph, before = refund_desk(open_checkpointer("threads.db"), shop), shop.export()
    graph.invoke(says(EXPLAINS), CONFIG)

    def read():
        assert all(shop.export() == before for _ in range(10))

    assert succeed(fork(read), fork(read), fork(read))
    assert succeed(fork(graph.invoke, decides("approve"), CONFIG))


def test_forked_workers_share_a_shop(database_url):
    assert exit_codes(start(refund_in_a_worker, database_url)) == [0]
    assert refunds_paid(database_url) == 1
