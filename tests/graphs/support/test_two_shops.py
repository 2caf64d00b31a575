import subprocess
import sys
from pathlib import Path

import pytest

from retinue import Verdict, decide, load, open_checkpointer, pending_reviews
from retinue.graphs.support.shop import Shop
from retinue.testing import ScriptedModel
from tests.kit.desk import Desk
from tests.kit.refunds import CONFIG, EXPLAINS, refund_desk, refunds_paid
from tests.kit.shops import OwnSystem, imported_shop
from tests.kit.teams import events
from tests.kit.turns import decides, says


@pytest.fixture
def store(database_url):
    with open_checkpointer(database_url) as opened:
        yield opened


def name_of(shop, **options):
    graph = load("support", model=ScriptedModel(), checkpointer=False, shop=shop, **options)
    return graph.builder.agent.tree.application


def shop_of(email, where):
    shop = Shop(where)
    data = shop.export()
    data.users["demo"].email = email
    shop.fill(data, replace=True)
    return shop


@pytest.mark.parametrize(
    "made",
    [
        lambda email: shop_of(email, f"{email}.db"),
        lambda email: shop_of(email, "sqlite://"),
        lambda email: OwnSystem(shop_of(email, f"{email}.db")),
    ],
    ids=["files", "in memory", "own systems"],
)
def test_each_shop_answers_with_its_own_customer(store, made):
    for email in ("east@example.com", "west@example.com"):
        shop = made(email)
        for thread in (email, f"{email} again"):
            desk = Desk(shop, store)
            assert email in desk.asks("lookup_profile", thread=thread, user="demo")
        assert events(desk.graph, "cache", thread)


def test_a_stored_shop_has_the_same_name_in_another_process(database_url):
    code = (
        "import sys, retinue, retinue.testing as t; print(retinue.load('support', model=t.ScriptedModel(), "
        "checkpointer=False, shop=sys.argv[1]).builder.agent.tree.application)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, database_url], text=True).strip() == name_of(
        database_url
    )


def test_a_file_has_one_name_however_it_is_reached_and_naming_does_not_create_it(tmp_path):
    Path("current").symlink_to(tmp_path)
    ways = ["shop.db", tmp_path / "shop.db", "sqlite:///shop.db", "current/shop.db"]
    assert len({name_of(way) for way in ways}) == 1
    assert not Path("shop.db").exists()


def test_a_name_holds_no_password_and_outlasts_a_new_one():
    spellings = [
        "postgresql://desk:SECRET@db.invalid/shop",
        "postgres://desk@DB.invalid:5432/shop?password=SECRET&sslpassword=SECRET&sslmode=require",
    ]
    (name,) = set(map(name_of, spellings))
    assert "SECRET" not in name
    others = ["db.invalid/other", "db.invalid:5433/shop", "db.invalid/shop?options=-csearch_path%3Dwest"]
    assert len({name, *(name_of(f"postgresql://desk@{other}") for other in others)}) == 4


def test_a_shop_keeps_a_name_that_it_is_given_wherever_it_is():
    assert name_of("here.db", application="east") == name_of("there.db", application="east") == "east"
    one, other = (OwnSystem(Shop("shop.db")) for _ in range(2))
    one.shop_id = other.shop_id = "east"
    assert name_of(one) == name_of(other) != name_of(OwnSystem(Shop("shop.db")))


def test_workers_whose_order_system_has_no_id_still_count_wrong_postcodes_together(store):
    shop = imported_shop("shop.db")
    for guess in map(str, range(609990, 610001)):
        desk = Desk(OwnSystem(shop), store)
        assert "match no" in desk.asks("sign_in_by_name", {"name": "Jing Chen", "postcode": guess}, thread=guess)


def test_a_review_outlives_a_desk_whose_order_system_has_no_id_and_no_named_shop_sees_it(store):
    def reviewing(shop):
        return refund_desk(store, shop, policy=lambda call: Verdict.review() if call.is_action else Verdict.allow())

    before = reviewing(OwnSystem(Shop("shop.db")))
    for given in (says(EXPLAINS), decides("approve")):
        before.invoke(given, CONFIG)
    assert pending_reviews(reviewing("other.db")) == []
    after = reviewing(OwnSystem(Shop("shop.db")))
    (review,) = pending_reviews(after)
    assert decide(after, review.id, {"type": "approve"}, by="sam").status == "success"
    assert refunds_paid("shop.db") == 1
