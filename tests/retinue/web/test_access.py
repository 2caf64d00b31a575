"""Identity comes from the token alone. The model is scripted."""

import time
from dataclasses import make_dataclass

import jwt
import pytest
from fastapi import FastAPI
from langchain.tools import ToolRuntime
from langgraph.checkpoint.memory import InMemorySaver

from retinue import BuildError, supervisor
from retinue.testing import ScriptedModel, call
from retinue.web import create_app
from tests.kit import web_app
from tests.kit.turns import on, says
from tests.kit.web import APPROVE, SECRET, Client, running, serving, token


@pytest.fixture(scope="module")
def server():
    with serving(web_app.till(InMemorySaver()), allowed_origins="https://Shop.example:443/cart") as address:
        yield address


def api_routes(server, *tags):
    paths = server.client().get("/openapi.json").json()["paths"]
    return [
        (method, path.replace("{", "").replace("}", ""))
        for path, methods in paths.items()
        for method, operation in methods.items()
        if operation["tags"][0] in tags and path != "/api/guests"
    ]


def test_every_route_of_the_api_needs_a_token(server):
    routes = api_routes(server, "chat", "staff")
    assert len(routes) > 12
    assert {server.client().request(*route, json={}).status_code for route in routes} == {401}


def test_every_staff_route_refuses_a_customer(server):
    assert {server.client("ann").request(*route, json={}).status_code for route in api_routes(server, "staff")} == {403}


@pytest.mark.parametrize(
    ("bearer", "cause"),
    [
        ("nonsense", "not valid"),
        (token("ann", seconds=-5), "expired"),
        (token("ann", secret="another secret, which is just as long as ours"), "not valid"),
        (jwt.encode({"sub": "ann", "exp": 2**33}, None, "none"), "not valid"),
        (jwt.encode({"sub": "ann"}, SECRET), "no exp"),
        (jwt.encode({"exp": 2**33}, SECRET), "no sub"),
        (jwt.encode({"sub": " ", "exp": 2**33}, SECRET), "sub must be"),
        (jwt.encode({"sub": ["ann"], "exp": 2**33}, SECRET), "sub must be"),
        (jwt.encode({"sub": "ann", "exp": 2**33, "aud": "billing"}, SECRET), "another service"),
    ],
    ids=lambda each: each[:16],
)
def test_a_bad_token_gets_401_and_its_cause(server, bearer, cause):
    response = Client(server.url, bearer).get("/api/me")
    assert (response.status_code, cause in response.json()["detail"]) == (401, True)


def test_a_numbered_customer_and_a_clock_that_is_ahead_are_accepted(server):
    bearer = jwt.encode({"sub": 17, "exp": 2**33, "iat": time.time() + 30}, SECRET)
    assert Client(server.url, bearer).reads("me")["user_id"] == "17"


def test_a_token_in_the_address_or_a_cookie_is_not_read(server):
    staff = token("sam", staff=True)
    response = server.client().get("/api/reviews", params={"token": staff}, headers={"Cookie": f"token={staff}"})
    assert response.status_code == 401


def test_someone_elses_thread_looks_like_no_thread(till):
    (approval,) = till.client("ann").says("pay 5")["approvals"]
    bob = till.client("bob")
    answers = [bob.get("/api/threads/t"), bob.sends("hello"), bob.decides(approval), bob.get("/api/threads/none")]
    assert {(each.status_code, each.text) for each in answers} == {(404, answers[-1].text)}
    assert (web_app.ledger(), bob.reads("me")["threads"]) == ([], [])
    assert till.client("ann").reads("threads/t")["approvals"] == [approval]


def test_staff_read_a_thread_and_cannot_speak_or_approve_as_its_customer(till):
    (approval,) = till.client("ann").says("pay 5")["approvals"]
    sam = till.client("sam", staff=True)
    assert sam.history()[0] == ("user", "pay 5")
    assert (sam.sends("hello").status_code, sam.decides(approval, APPROVE).status_code) == (404, 404)


def test_a_thread_from_the_command_line_is_not_for_the_first_comer(store, till):
    web_app.till(store).invoke(says("my own notes"), on("t"))
    ann = till.client("ann")
    assert (ann.get("/api/threads/t").status_code, ann.sends("hello").status_code) == (404, 404)


def test_the_body_cannot_name_a_user(till):
    body = {"id": "1", "text": "hello", "user_id": "bob", "configurable": {"user_id": "bob"}}
    till.client("ann").post("/api/threads/t/messages", json=body).raise_for_status()
    assert till.client("sam", staff=True).reads("threads/t")["user_id"] == "ann"


def test_a_graphs_context_gets_the_tokens_user_and_may_need_nothing_else():
    def whoami(runtime: ToolRuntime) -> str:
        """Name the customer."""
        return f"{runtime.context.user_id}, {runtime.context.tier}"

    def graph(*tier):
        schema = make_dataclass("Customer", [("user_id", str), ("tier", str, *tier)])
        model = ScriptedModel(call("whoami"), lambda request: request.last)
        return supervisor(
            [whoami], model=model, instructions="Help.", context_schema=schema, checkpointer=InMemorySaver()
        )

    with serving(graph("plain")) as server:
        assert server.client("ann").says("Who am I?")["reply"] == "ann, plain"
    with pytest.raises(BuildError, match="tier"):
        create_app(graph(), secret=SECRET)


def test_a_guest_gets_help_pages_and_a_ticket_and_no_order(desk):
    guest = Client(desk.url, desk.client().post("/api/guests").json()["token"])
    assert "We ship to Canada." in guest.says("Do you ship abroad?")["reply"]
    for text in ("Show order 9527", "I want a refund for order 9526"):
        answer = guest.says(text)
        assert ("sign in on our site" in answer["reply"], answer["approvals"]) == (True, [])
    assert "T1001" in guest.says("Get me a person")["reply"]
    assert "89.90" in desk.client("demo").says("Show order 9527", "own")["reply"]


def test_guests_can_be_kept_out():
    with serving(web_app.till(InMemorySaver()), guests=False) as server:
        assert server.client().post("/api/guests").status_code == 403
        assert server.client("guest:1").sends("hello").status_code == 401


@pytest.mark.parametrize(("origin", "is_allowed"), [("https://shop.example", True), ("https://other.example", False)])
def test_only_an_allowed_origin_may_call_from_a_browser(server, origin, is_allowed):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    response = server.client().options("/api/threads/t/messages", headers={"Origin": origin, **asked})
    assert (response.headers.get("Access-Control-Allow-Origin") == origin) == is_allowed == response.is_success


def test_allowed_origins_may_frame_the_chat_and_none_the_console(server):
    chat, staff = (server.client().get(page).headers["Content-Security-Policy"] for page in ("/", "/staff"))
    assert chat.endswith("frame-ancestors 'self' https://shop.example")
    assert staff.endswith("frame-ancestors 'none'")
    assert "unsafe" not in chat + staff


def test_it_works_mounted_in_another_application():
    outer = FastAPI()
    outer.mount("/help", create_app(web_app.till(InMemorySaver()), secret=SECRET))
    with running(outer) as server:
        ann = Client(f"{server.url}/help", token("ann"))
        assert ann.says("hello")["reply"] == "Heard: hello"
        assert ann.get("/widget.js").is_success


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "RETINUE_SECRET"),
        ({"secret": SECRET, "allowed_origins": "shop.example"}, "as in https://shop.example"),
        ({"secret": SECRET, "messages_per_minute": 0}, "RETINUE_MESSAGES_PER_MINUTE"),
        ({"secret": SECRET, "origins": []}, "no setting 'origins'"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(BuildError, match=cause):
        create_app(web_app.till(InMemorySaver()), **settings)


def test_a_graph_that_keeps_no_threads_is_refused():
    with pytest.raises(BuildError, match="open_checkpointer"):
        create_app(web_app.till(), secret=SECRET)
