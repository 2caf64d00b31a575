"""Who may read a thread that was signed in to, today or under the first release."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import Caller, ThreadOwnerError
from tests.kit.desk import Desk
from tests.kit.shops import EMAIL, JING, imported_shop
from tests.kit.sign_in import enter
from tests.kit.stores import contents, desk, sql
from tests.kit.turns import on, reply, says

LOOKS = [
    lambda graph, config: graph.get_state(config),
    lambda graph, config: next(graph.get_state_history(config)),
    lambda graph, config: graph.update_state(config, says("planted")),
    lambda graph, config: asyncio.run(graph.aget_state(config)),
    lambda graph, config: asyncio.run(graph.aupdate_state(config, says("planted"))),
]


def as_first_release(url):
    sql(url, "DELETE FROM retinue_notes WHERE name = 'signed in'")
    sql(url, "DROP TABLE retinue_reviews")
    sql(url, "UPDATE retinue_format SET version = 1")


@pytest.mark.parametrize("look", LOOKS)
def test_another_user_sees_and_changes_nothing(database_url, store, look):
    for graph in (desk(store, enter), desk(InMemorySaver(), enter)):
        graph.invoke(says("enter ann"), on())
        before = contents(database_url)
        with pytest.raises(ThreadOwnerError):
            look(graph, on(user="bob"))
        assert contents(database_url) == before
        assert look(graph, on()) and look(graph, on(user="ann"))


def test_the_demo_shops_own_sign_in_counts(store):
    Desk("shop.db", store).asks("lookup_profile")
    assert store.forget_user("demo").threads == ["t"]


@pytest.mark.parametrize("owner", ["NULL", "'\"demo\"'"], ids=["as it was", "taken over"])
def test_a_sign_in_under_the_first_release_holds(database_url, open_store, owner):
    shop = imported_shop("shop.db")
    Desk(shop, open_store()).asks("sign_in_by_email", EMAIL)
    as_first_release(database_url)
    sql(database_url, f"UPDATE retinue_threads SET owner = {owner}")
    today = Desk(shop, open_store())
    for look in (*LOOKS, lambda graph, config: graph.invoke(says("hello"), config)):
        with pytest.raises(ThreadOwnerError):
            look(today.graph, on(user="demo"))
    for user in (None, JING):
        assert "Chengdu" in today.asks("lookup_order", {"order_id": "8801"}, user=user)


def test_another_applications_note_of_a_customer_is_no_sign_in(database_url, open_store):
    def note(name: str, caller: Caller) -> str:
        """Note whom the call is about."""
        caller.notes.set("customer", name)
        return "Noted."

    desk(open_store(), note).invoke(says("note Acme"), on())
    as_first_release(database_url)
    assert reply(desk(open_store()).invoke(says("hello"), on(user="bob"))) == "Heard: hello"


def test_wrong_postcodes_at_one_shop_close_no_sign_in_at_another(store):
    east, west = (Desk(imported_shop(name), store) for name in ("east.db", "west.db"))
    for guess in map(str, range(609990, 610001)):
        assert "match no" in east.asks("sign_in_by_name", {"name": "Jing Chen", "postcode": guess}, thread=guess)
    assert "signed in" in west.asks("sign_in_by_name", {"name": "Jing Chen", "postcode": "610000"})
