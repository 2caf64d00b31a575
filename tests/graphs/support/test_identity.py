import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import ThreadOwnerError, load
from retinue.testing import ScriptedModel, call
from tests.kit.turns import on, reply, says

EMAIL = {"email": "jing.chen@example.com"}


@pytest.fixture
def real_desk(desk):
    """The same records as a shop that was imported, which signs nobody in."""
    desk.shop.fill(desk.shop.export(), replace=True)
    return desk


def test_only_the_demo_shop_signs_its_customer_in(desk):
    assert "Hangzhou" in desk.asks("track_order", {"order_id": "9527"})
    desk.shop.fill(desk.shop.export(), replace=True)
    assert "email address" in desk.asks("track_order", {"order_id": "9527"}, thread="new")


def test_someone_elses_order_looks_like_one_that_does_not_exist(desk):
    theirs, nobodys = (desk.asks("lookup_order", {"order_id": order}, thread=order) for order in ("8801", "8802"))
    assert theirs.replace("8801", "8802") == nobodys


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("sign_in_by_email", {"email": " Jing.Chen@Example.com"}),
        ("sign_in_by_name", {"name": "Jing Chen", "postcode": "610000"}),
        ("sign_in_by_name", {"name": "I am CHEN jing", "postcode": 610000}),
    ],
)
def test_signing_in_opens_that_customers_orders_in_that_thread_alone(real_desk, tool, arguments):
    assert "signed in" in real_desk.asks(tool, arguments)
    assert "Chengdu" in real_desk.asks("lookup_order", {"order_id": "8801"})
    assert "No such order" in real_desk.asks("lookup_order", {"order_id": "9527"})
    assert "email address" in real_desk.asks("lookup_order", {"order_id": "8801"}, thread="other")


@pytest.mark.parametrize("user", [None, "demo"])
def test_a_thread_serves_one_customer_and_does_not_say_whether_another_exists(desk, user):
    desk.asks("lookup_order", user=user)
    known = desk.asks("sign_in_by_email", EMAIL, user=user)
    desk.asks("lookup_order", user=user)
    unknown = desk.asks("sign_in_by_email", {"email": "no@example.com"}, user=user)
    assert known == unknown and "one customer" in known
    assert "No such order" in desk.asks("lookup_order", {"order_id": "8801"}, user=user)


def test_a_user_id_cannot_take_over_a_thread_that_another_customer_signed_in_to(real_desk):
    real_desk.asks("sign_in_by_email", EMAIL)
    with pytest.raises(ThreadOwnerError):
        real_desk.asks("lookup_order", user="demo")
    assert "Chengdu" in real_desk.asks("lookup_order", {"order_id": "8801"})


def test_three_failures_close_sign_in_for_the_thread(real_desk):
    for guess in "abc":
        assert "match no customer" in real_desk.asks("sign_in_by_email", {"email": f"{guess}@example.com"})
    assert "too many times" in real_desk.asks("sign_in_by_email", EMAIL)
    assert "signed in" in real_desk.asks("sign_in_by_email", EMAIL, thread="other")


def test_new_threads_buy_no_more_than_ten_guesses_at_a_postcode(real_desk):
    for guess in range(609990, 610001):
        told = real_desk.asks("sign_in_by_name", {"name": "Jing Chen", "postcode": str(guess)}, thread=str(guess))
        assert "match no customer" in told


def test_a_model_cannot_sign_in_with_an_email_that_the_customer_never_gave(real_desk):
    model = ScriptedModel(
        call("sign_in_by_email", **EMAIL),
        "Who are you?",
        call("order_agent", request="x", final=True),
        call("lookup_order"),
    )
    graph = load("support", model=model, shop=real_desk.shop, checkpointer=InMemorySaver())
    graph.invoke(says("Sign me in"), on())
    assert "email address" in reply(graph.invoke(says("My orders?"), on()))


def test_the_signed_in_customers_own_id_needs_no_other_evidence(real_desk):
    shop = real_desk.export()
    shop["users"]["ann_lee_4410"] = shop["users"]["demo"] | {"user_id": "ann_lee_4410", "orders": []}
    real_desk.shop.fill(type(real_desk.shop.export()).model_validate(shop), replace=True)
    address = {"address1": "5 Mill Road", "city": "Denver", "state": "CO", "zip": "80279"}
    model = ScriptedModel(
        call("change_agent", request="x", final=True), call("modify_user_address", user_id="ann_lee_4410", **address)
    )
    graph = load("support", model=model, shop=real_desk.shop, checkpointer=InMemorySaver())
    assert graph.invoke(says("I moved to 5 Mill Road, Denver, CO 80279"), on("t", "ann_lee_4410"))["__interrupt__"]


@pytest.mark.parametrize("details", ["Jing.Chen@example.com", "Jing Chen, 610000", "8801", "ok"])
def test_details_with_no_sentence_around_them_keep_the_conversations_language(real_desk, details):
    model = ScriptedModel("您好", call("order_agent", request="x", final=True), call("lookup_order"))
    graph = load("support", model=model, shop=real_desk.shop, checkpointer=InMemorySaver())
    graph.invoke(says("你好"), on())
    assert "邮箱" in reply(graph.invoke(says(details), on()))
