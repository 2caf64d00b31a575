import os

import pytest

from retinue import StoreError, open_checkpointer
from retinue.checkpoints import postgres as adapter
from tests.kit.processes import exit_codes, forks, start
from tests.kit.refunds import ASKS, CONFIG, EXPLAINS, THANKS, refund_desk, refunds_paid
from tests.kit.stores import desk, is_sqlite, said
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, reply, says


def serve(threads, shop, pipe):
    os.environ |= {"RETINUE_DATABASE_URL": threads, "RETINUE_SHOP_URL": shop}
    graph = refund_desk(None, None)
    while given := pipe.recv():
        pipe.send(graph.invoke(given, CONFIG)["messages"])


def test_two_workers_serve_one_conversation_in_turn(database_url):
    shop = "shop.db" if is_sqlite(database_url) else database_url
    pipes, theirs = zip(forks().Pipe(), forks().Pipe(), strict=True)
    workers = [start(serve, database_url, shop, pipe) for pipe in theirs]
    for pipe, given in zip(pipes * 2, [says(ASKS), says(EXPLAINS), decides("approve"), says(THANKS)], strict=True):
        pipe.send(given)
        assert pipe.poll(60)
        messages = pipe.recv()
    for pipe in pipes:
        pipe.send(None)
    assert exit_codes(*workers) == [0, 0]
    assert (said(messages), refunds_paid(shop)) == ([ASKS, EXPLAINS, THANKS], 1)


def test_an_approval_and_the_shop_outlast_a_restart_of_the_server(postgres, postgres_url, run):
    with open_checkpointer(postgres_url) as store:
        graph = refund_desk(store, postgres_url)
        run(graph, says(EXPLAINS), CONFIG)
        postgres.restart()
        run(graph, decides("approve"), CONFIG)
    assert refunds_paid(postgres_url) == 1


def test_a_turn_whose_lock_went_with_the_server_stops_and_can_be_finished(postgres, postgres_url):
    restarts = [postgres.restart]
    with open_checkpointer(postgres_url) as store:
        graph = till(store, lambda place: restarts and restarts.pop()())
        with pytest.raises(StoreError):
            graph.invoke(says("pay_agent 17"), on())
        assert ledger() == []
        assert reply(graph.invoke(None, on())) == "pay is done"
    assert ledger() == ["pay 17"]


def test_a_server_that_is_down_gives_a_clear_error_with_no_password(postgres, postgres_url, monkeypatch):
    monkeypatch.setattr(adapter, "CONNECT_SECONDS", 2)
    with open_checkpointer(postgres_url) as store:
        graph = desk(store)
        graph.invoke(says("a"), on())
        postgres.stop()
        try:
            for attempt in (lambda: graph.invoke(says("b"), on()), lambda: open_checkpointer(postgres_url)):
                with pytest.raises(StoreError, match="Check that the server runs") as error:
                    attempt()
                assert postgres.password not in str(error.value)
        finally:
            postgres.start()
        assert said(graph.invoke(says("c"), on())["messages"]) == ["a", "c"]
