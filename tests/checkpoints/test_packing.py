"""A checkpoint is stored as its difference from its parent. None of that may show."""

import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from retinue import InputError, open_checkpointer
from retinue.checkpoints.dictionaries import CHECKPOINT, EVENT
from tests.kit.stores import agent, contents, desk, look_up, said, sql, stored_bytes
from tests.kit.turns import on, reply, says

NOISE = random.Random(0).randbytes(6_000).hex()
"""It does not compress, so a thread that holds it is large from its first turn."""


def large_thread(store, turns):
    """The graph, and the state at the end of each turn."""
    graph, ends = desk(store, agent("orders", look_up)), []
    for text in (NOISE, *(f"orders {turn}" for turn in range(1, turns))):
        graph.invoke(says(text), on())
        ends.append(graph.get_state(on()))
    return graph, ends


def test_a_large_thread_shows_its_kept_turns_and_no_more(store):
    graph, ends = large_thread(store, 6)
    history = [*graph.get_state_history(on())]
    assert history[-1].metadata["source"] == "input" and history[-1].values == ends[-4].values
    assert [each for each in ends if each in history] == ends[-3:]
    with pytest.raises(InputError, match="keep_turns"):
        graph.invoke(says("too late"), ends[-4].config)


def test_a_fork_outlives_the_turns_that_it_was_forked_from(store, open_store):
    graph, ends = large_thread(store, 6)
    graph.invoke(says("fork"), ends[-3].config)
    for text in "abcd":
        state = desk(open_store(keep_turns=1)).invoke(says(text), on())
    assert said(state["messages"]) == [*said(ends[-3].values["messages"]), "fork", *"abcd"]


def test_the_rows_that_old_turns_leave_behind_do_not_pile_up(database_url, store):
    large_thread(store, 25)
    assert sql(database_url, "SELECT COUNT(*) FROM checkpoints")[0][0] < 60
    assert len(str(contents(database_url)["checkpoints"])) < 20 * len(NOISE)


def test_an_update_and_an_unbuffered_run_keep_all_of_the_state(store):
    graph, ends = large_thread(store, 2)
    graph.update_state(on(), {"correction": []})
    assert graph.get_state(on()).values == ends[-1].values | {"correction": []}
    graph.invoke(says("a"), on(), durability="exit")
    state = graph.invoke(says("b"), on())
    assert (said(state["messages"]), reply(state)) == ([NOISE, "orders 1", "a", "b"], "Heard: b")


def test_a_new_input_by_update_does_not_prune_under_a_running_turn(open_store):
    def interfere(order: str) -> str:
        """Look."""
        other_worker = partial(desk(open_store(keep_turns=1)).update_state, on(), says("meanwhile"), "__input__")
        with ThreadPoolExecutor() as pool:
            pool.submit(other_worker).result()
        return "shipped"

    graph = desk(open_store(keep_turns=1), interfere)
    graph.invoke(says("hello"), on())
    assert reply(graph.invoke(says("interfere 1"), on())) == "Done: shipped"
    assert said(graph.get_state(on()).values["messages"]) == ["hello", "interfere 1"]


def test_a_thread_of_five_look_ups_takes_at_most_40_kb():
    url, threads = "sqlite:///threads.db", 10
    open_checkpointer(url).close()
    empty = stored_bytes(url)
    with open_checkpointer(url) as store:
        graph = desk(store, agent("orders", look_up))
        for number in range(5 * threads):
            graph.invoke(says(f"orders {1000 + number}"), on(str(number % threads)))
    assert (stored_bytes(url) - empty) / threads <= 40_000


def test_the_dictionaries_are_those_that_stored_threads_need():
    assert zlib.crc32(CHECKPOINT + b"|" + EVENT) == 866494967
