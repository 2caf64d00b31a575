import sys
import time
from pathlib import Path

import pytest

from retinue import InputError, open_checkpointer
from retinue.graphs.support.shop import Shop
from retinue.nodes.runtime.reviews import Review
from tests.kit.desk import Desk
from tests.kit.shops import EMAIL, JING, OwnSystem, imported_shop
from tests.kit.stores import contents, file_of, is_sqlite


@pytest.fixture
def store(database_url, monkeypatch):
    monkeypatch.setenv("RETINUE_DATABASE_URL", database_url)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with open_checkpointer(database_url) as opened:
        yield opened


@pytest.fixture
def shop(database_url, store, monkeypatch):
    """Jing has a thread of her own and one that she signed in to. All that she wrote says PRIVATE."""
    where = "shop.db" if is_sqlite(database_url) else database_url
    monkeypatch.setenv("RETINUE_SHOP_URL", where)
    desk = Desk(imported_shop(where), store)
    desk.asks("open_ticket", {"summary": "PRIVATE, before signing in"}, thread="signed in " * 30)
    desk.asks("sign_in_by_email", EMAIL, thread="signed in " * 30)
    desk.asks("open_ticket", {"summary": "A stranger's words"}, thread="stranger")
    for user, words in ((JING, "PRIVATE " * 200), ("demo", "Lin's words")):
        desk.asks("open_ticket", {"summary": words}, thread=user, user=user)
        desk.asks("lookup_profile", thread=user, user=user)
        review = Review(user, user, user, "refund", {}, words, time.time(), time.time() + 600, subject=user)
        store.retinue_records.reviews.add(review)
    return desk.shop


def own_desk():
    return Desk(OwnSystem(Shop("own.db"))).graph


def test_it_erases_one_users_data_and_says_what_the_shop_keeps(database_url, store, shop, terminal):
    records = shop.export()
    said = terminal.out("threads", "forget", "--user", JING)
    assert "2 threads, 1 cache entry, 1 review." in said and "text of 2 tickets" in said
    assert "keeps their name, email, address and payment methods, and 1 order " in said
    assert {thread.id for thread in store.threads()} == {"stranger", "demo"}
    assert [ticket.summary for ticket in shop.tickets()] == [
        "(erased)",
        "A stranger's words",
        "(erased)",
        "Lin's words",
    ]
    assert [review.id for review in store.retinue_records.reviews.waiting("")] == ["demo"]
    assert shop.export() == records
    left = contents(database_url)
    assert "PRIVATE" not in str(left)
    assert EMAIL["email"] not in str(left["retinue_cache"]) and "Willow Lane" in str(left["retinue_cache"])
    if is_sqlite(database_url):
        assert not any(
            b"PRIVATE" in path.read_bytes() for path in file_of(database_url).parent.glob("*.db*") if path.is_file()
        )
    again = terminal.out("threads", "forget", "--user", JING)
    assert "0 threads, 0 cache entries, 0 reviews." in again and "text of 0 tickets" in again


def test_the_store_forgets_a_user_by_itself(store, shop):
    assert {thread.owner or thread.signed_in for thread in store.threads()} == {JING, "demo", None}
    forgotten = store.forget_user(JING)
    assert (len(forgotten.threads), forgotten.cache_entries, forgotten.reviews) == (2, 1, 1)
    with pytest.raises(InputError):
        store.forget_user(None)
    assert {thread.id for thread in store.threads()} == {"stranger", "demo"}


def test_the_list_says_who_signed_in(shop, terminal):
    assert [line.split()[-1] for line in terminal.out("threads", "list").splitlines()] == ["demo", JING, "-", JING]


def test_an_order_system_that_cannot_erase_is_told_which_tickets(store, shop, terminal):
    Desk(OwnSystem(Shop("own.db")), store).asks("open_ticket", {"summary": "Late"}, thread="own", user="ann")
    tickets = shop.tickets()
    said = terminal.out("threads", "forget", "--user", "ann", "--app", f"{__name__}:own_desk")
    assert "1 thread," in said and "NOT erased: the text of their tickets (T1001)" in said
    assert shop.tickets() == tickets


def test_an_application_with_no_shop_leaves_the_desks_tickets(shop, terminal):
    tickets = shop.tickets()
    assert "No shop was changed" in terminal.out("threads", "forget", "--user", JING, "--app", "tests.kit.till:till")
    assert shop.tickets() == tickets


def test_it_creates_no_shop(database_url, store, terminal, monkeypatch):
    monkeypatch.setenv("RETINUE_SHOP_URL", "shop.db" if is_sqlite(database_url) else database_url)
    before = contents(database_url)
    assert "0 threads" in terminal.out("threads", "forget", "--user", "demo")
    assert contents(database_url) == before and not Path("shop.db").exists()


@pytest.mark.parametrize("arguments", [[], ["--user", ""]])
def test_it_needs_a_user(terminal, arguments):
    assert "--user" in terminal.error("threads", "forget", *arguments)
