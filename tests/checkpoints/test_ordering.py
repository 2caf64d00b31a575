"""Workers whose clocks differ share a thread. Each turn runs in a process of its own, with its own clock."""

import time

from retinue import open_checkpointer
from tests.kit.processes import exit_codes, start
from tests.kit.stores import contents, said
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, reply, says

DAY = 86_400 * 10**9


def take_turn(url, days_ahead, given):
    time.time_ns = lambda now=time.time_ns: now() + days_ahead * DAY
    till(open_checkpointer(url)).invoke(given, on())


def take_turns(url, *turns):
    for days_ahead, given in turns:
        assert exit_codes(start(take_turn, url, days_ahead, given)) == [0]


def test_turns_approvals_and_pruning_follow_the_order_of_writing(database_url, store):
    given = [*map(says, ["a", "look_agent 1", "b", "refund_agent 2"]), decides("approve"), says("c")]
    take_turns(database_url, *zip([5, 4, 3, 2, 1, 0], given, strict=True))
    graph = till(store)
    history = [*graph.get_state_history(on())]
    assert said(history[0].values["messages"]) == ["a", "look_agent 1", "b", "refund_agent 2", "c"]
    assert [each.parent_config for each in history[:-1]] == [each.config for each in history[1:]]
    assert sum(each.metadata["source"] == "input" for each in history) == 3
    assert ledger() == ["look 1", "refund 2"] and "look_agent:" not in str(contents(database_url)["checkpoints"])
    assert [*graph.get_state_history(on(), before=history[1].config, limit=2)] == history[2:4]


def test_a_fork_from_a_worker_whose_clock_is_behind_becomes_the_latest(database_url, store):
    take_turns(database_url, (1, says("a")))
    graph = till(store)
    first = graph.get_state(on()).config
    take_turns(database_url, (2, says("b")))
    assert reply(graph.invoke(says("x"), first)) == "Heard: x"
    assert said(graph.get_state(on()).values["messages"]) == ["a", "x"]
