"""Limits hold over all the servers on one store. The model is scripted."""

from contextlib import contextmanager

from retinue import open_checkpointer
from tests.kit import web_app
from tests.kit.web import Client, serving


@contextmanager
def two_servers(url, **settings):
    with (
        open_checkpointer(url) as one,
        open_checkpointer(url) as other,
        serving(web_app.till(one), **settings) as first,
        serving(web_app.till(other), **settings) as second,
    ):
        yield first, second


def test_a_long_message_or_body_gets_413_and_is_not_stored(till):
    ann = till.client("ann")
    assert ann.sends("字" * 10_000).status_code == 200
    refused = ann.sends("x" * 10_001)
    assert (refused.status_code, "10,000" in refused.json()["detail"]) == (413, True)
    assert ann.sends("x" * 2_100_000).status_code == 413
    assert len(ann.history()) == 2


def test_a_users_rate_is_shared_between_servers_and_is_their_own(database_url):
    with two_servers(database_url, messages_per_minute=3) as servers:
        answers = [servers[number % 2].client("ann").sends("hello", f"t{number}") for number in range(4)]
        assert [each.status_code for each in answers] == [200, 200, 200, 429]
        assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
        assert servers[0].client("bob").sends("hello").status_code == 200


def test_a_days_tokens_are_shared_between_servers_and_stop_no_approval(database_url):
    with two_servers(database_url, tokens_per_day=10) as (first, second):
        (approval,) = first.client("ann").says("pay 5")["approvals"]
        refused = second.client("ann").sends("hello", "other")
        assert (refused.status_code, refused.json()["code"]) == (429, "daily_limit")
        assert second.client("ann").decides(approval).json()["reply"] == "Paid $5."
        assert second.client("bob").sends("hello", "bob's").status_code == 200


def test_becoming_a_new_guest_gets_round_no_limit(database_url):
    with two_servers(database_url, guest_tokens_per_day=10, guests_per_hour=2) as servers:
        guests = [Client(each.url, each.client().post("/api/guests").json()["token"]) for each in servers]
        assert [each.sends("hello", f"t{number}").status_code for number, each in enumerate(guests)] == [200, 429]
        assert servers[0].client().post("/api/guests").status_code == 429
        assert servers[0].client("ann").sends("hello").status_code == 200
