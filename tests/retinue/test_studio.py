"""The real `langgraph dev`, driven through langgraph-sdk. It raises on any blocking call on its event loop."""

import json
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager

import httpx
import pytest

from retinue.applications import APPLICATIONS
from retinue.graphs.support.shop import Shop
from tests.kit.desk import AGENT_OF, Terminal
from tests.kit.endpoint import LoopbackEndpoint, completion, streamed, tool_call
from tests.kit.refunds import refunds_paid
from tests.kit.server import PATIENCE_SECONDS, Server
from tests.kit.turns import says

pytestmark = pytest.mark.slow

WHERE = "Where is order 9527?"
REFUND = "I want a refund for order 9527. It has arrived, and it is the wrong size."
SLOWLY = "Take your time."
APPROVE = {"decisions": [{"type": "approve"}]}


class Model:
    """Decides from the last message. It holds its answer to `SLOWLY` until it is let go."""

    def __init__(self):
        self.held, self.let_go = threading.Event(), threading.Event()

    def __call__(self, request):
        reply = self._decide(request["messages"][-1], {tool["function"]["name"] for tool in request.get("tools", ())})
        return streamed(reply) if request.get("stream") else reply

    def _decide(self, last, tools):
        text = last["content"]
        if last["role"] == "tool":
            return completion("Done.")
        if text == SLOWLY:
            self.held.set()
            self.let_go.wait(PATIENCE_SECONDS)
        if text == "Break.":
            return {"status": 401, "body": {"error": {"message": "Incorrect API key"}}}
        if text.startswith("Recall "):
            return completion(calls=[tool_call("recall", query=text.removeprefix("Recall "))])
        if "9527" not in text:
            return completion("Glad to help.")
        if "refund_agent" in tools:
            agent = "refund_agent" if "refund" in text else "order_agent"
            return completion(calls=[tool_call(agent, request=text, final=True)])
        if "request_refund" in tools:
            return completion(calls=[tool_call("request_refund", order_id="9527", reason="wrong size", received=True)])
        return completion(calls=[tool_call("lookup_order", order_id="9527")])


class Thread:
    def __init__(self, server, graph="support", id=None):
        self.client, self.graph = server.client, graph
        self.id = id or self.client.threads.create()["thread_id"]

    def run(self, **options):
        if "config" not in options:
            options.setdefault("context", {"user_id": "demo"})
        return self.client.runs.wait(self.id, self.graph, **options)

    def say(self, text, **options):
        return self.run(input=says(text), **options)

    def start(self, text, **options):
        run = self.client.runs.create(self.id, self.graph, input=says(text), context={"user_id": "demo"}, **options)
        return run["run_id"]

    def resume(self, value, **options):
        return self.run(command={"resume": value}, **options)

    def state(self, **options):
        return self.client.threads.get_state(self.id, **options)

    def said(self):
        return [message["content"] for message in self.state()["values"]["messages"] if message["type"] == "human"]


def reply(state):
    return state["messages"][-1]["content"]


@pytest.fixture(scope="module")
def endpoint():
    with LoopbackEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def running(tmp_path_factory, endpoint):
    with Server(tmp_path_factory.mktemp("server"), OPENAI_BASE_URL=endpoint.url) as server:
        yield server
    assert "Blocking call" not in server.log


@pytest.fixture
def server(running, endpoint, home, monkeypatch):
    """With the shop as new, and the command line on the same store and model."""
    endpoint.answer = Model()
    monkeypatch.setenv("RETINUE_HOME", str(running.home))
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    Shop(home / "shop.db").default_customer()
    with closing(sqlite3.connect(home / "shop.db")) as new, closing(sqlite3.connect(running.home / "shop.db")) as used:
        new.backup(used)
    yield running
    endpoint.answer.let_go.set()


@pytest.fixture
def terminal(server, monkeypatch, capsys):
    return Terminal(monkeypatch, capsys)


@contextmanager
def in_mid_turn(thread, endpoint):
    run = thread.start(SLOWLY)
    assert endpoint.answer.held.wait(PATIENCE_SECONDS)
    yield run
    endpoint.answer.let_go.set()


def refunds(server):
    return refunds_paid(server.home / "shop.db")


def test_each_application_is_offered_under_its_name_with_messages_and_a_user_id(server):
    assistants = server.client.assistants.search()
    assert sorted(each["name"] for each in assistants) == sorted(APPLICATIONS)
    for assistant in assistants:
        schemas = server.client.assistants.get_schemas(assistant["assistant_id"])
        assert list(schemas["input_schema"]["properties"]) == ["messages"]
        assert "messages" in schemas["output_schema"]["properties"]
        for schema in (schemas["config_schema"], schemas["context_schema"]):
            assert "user_id" in schema["properties"] and "user_id" not in schema.get("required", ())


def test_sub_agents_are_listed_and_drawn_as_subgraphs(server):
    found = {}
    for assistant in server.client.assistants.search():
        subgraphs = server.client.assistants.get_subgraphs(assistant["assistant_id"], recurse=True)
        drawn = server.client.assistants.get_graph(assistant["assistant_id"], xray=True)["nodes"]
        assert {f"{name.replace('|', ':')}:model" for name in subgraphs} <= {node["id"] for node in drawn}
        found[assistant["graph_id"]] = set(subgraphs)
    assert found["support"] == set(AGENT_OF) and found["research"] and found["report"]


@pytest.mark.parametrize("user", [{"context": {"user_id": "demo"}}, {"config": {"configurable": {"user_id": "demo"}}}])
def test_a_refund_is_approved_in_a_two_turn_thread_that_the_command_line_then_reads(server, terminal, user):
    thread = Thread(server)
    assert "9527" in reply(thread.say(WHERE, **user))
    (waiting,) = thread.say(REFUND, **user)["__interrupt__"]
    assert [action["name"] for action in waiting["value"]["action_requests"]] == ["request_refund"]
    (task,) = thread.state(subgraphs=True)["tasks"]
    assert (task["name"], task["state"]["next"], refunds(server)) == ("refund_agent", ["approval"], 0)

    answer = reply(thread.resume(APPROVE, **user))
    assert refunds(server) == 1 and thread.said() == [WHERE, REFUND]
    trace = terminal.out("trace", thread.id)
    assert all(part in trace for part in (WHERE, "lookup_order", "request_refund", "approved", answer[:30]))
    assert {each["id"]: each["owner"] for each in terminal.json("threads", "list", "--json")}[thread.id] == "demo"


def test_the_user_may_be_set_once_on_an_assistant(server, terminal):
    assistant = server.client.assistants.create("support", context={"user_id": "ann"})["assistant_id"]
    thread = Thread(server, assistant)
    thread.say("Hello", context=None)
    server.client.assistants.delete(assistant)
    assert {each["id"]: each["owner"] for each in terminal.json("threads", "list", "--json")}[thread.id] == "ann"


def test_what_is_no_decision_leaves_the_approval_waiting_for_one_typed_as_text(server):
    thread = Thread(server)
    (waiting,) = thread.say(REFUND)["__interrupt__"]
    with pytest.raises(Exception, match="approval still waits"):
        thread.resume("maybe")
    assert refunds(server) == 0
    thread.resume({waiting["id"]: json.dumps(APPROVE)})
    thread.resume(APPROVE)  # A second click.
    assert refunds(server) == 1


def test_a_queued_decision_does_not_settle_an_approval_that_came_up_later(server, endpoint):
    thread = Thread(server)
    with in_mid_turn(thread, endpoint):
        thread.start(REFUND)
        early = server.client.runs.create(
            thread.id, "support", command={"resume": APPROVE}, context={"user_id": "demo"}
        )
    assert "came up after" in str(server.client.runs.join(thread.id, early["run_id"]))
    assert refunds(server) == 0 and thread.state()["interrupts"]


def test_a_new_message_cancels_a_pending_approval(server):
    thread = Thread(server)
    thread.say(REFUND)
    assert reply(thread.say("yes")) == "Glad to help."
    thread.resume(APPROVE)
    assert refunds(server) == 0


def test_the_command_line_settles_and_continues_a_thread_of_the_server(server, terminal, endpoint):
    desk, weather = Thread(server), Thread(server, "weather")
    desk.say(REFUND)
    terminal.out("approve", "--thread", desk.id)
    assert refunds(server) == 1 and not desk.state()["next"]

    weather.say("Hello")
    offered = endpoint.requests[-1]["tools"]
    terminal.out("ask", "--thread", weather.id, "--user", "demo", "Thanks")
    assert endpoint.requests[-1]["tools"] == offered and weather.said() == ["Hello", "Thanks"]


def test_another_users_run_and_a_refused_key_are_explained_to_the_client(server):
    thread = Thread(server)
    thread.say("Hello")
    with pytest.raises(Exception, match="belongs to another user"):
        thread.say("Mine now", context={"user_id": "bob"})
    assert thread.said() == ["Hello"]
    with pytest.raises(Exception, match="OPENAI_API_KEY"):
        thread.say("Break.")


def test_history_has_every_turn_and_recall_finds_what_left_the_window(server, endpoint):
    thread = Thread(server)
    for text in ["My parrot is called Ottoline.", *["Some padding. " * 2000] * 4]:
        thread.say(text)
    history = server.client.threads.get_history(thread.id, limit=100)
    assert sum(each["metadata"]["source"] == "input" for each in history) == 5
    assert history[-1]["parent_checkpoint"] is None and "Ottoline" not in str(thread.said())
    thread.say("Recall parrot")
    assert "Ottoline" in endpoint.requests[-1]["messages"][-1]["content"]


def test_a_message_is_edited_by_running_from_an_earlier_checkpoint(server):
    thread = Thread(server)
    thread.say("One")
    fork = thread.state()["checkpoint"]
    thread.say("Two")
    assert "9527" in reply(thread.say(WHERE, checkpoint=fork))
    assert thread.said() == ["One", WHERE]


def test_a_copy_keeps_its_owner_and_transcript_and_cannot_pay_a_refund_again(server, terminal):
    thread = Thread(server)
    thread.say(REFUND)
    copy = Thread(server, id=server.client.threads.copy(thread.id)["thread_id"])
    with pytest.raises(Exception, match="belongs to another user"):
        copy.resume(APPROVE, context={"user_id": "bob"})
    assert "is booked" in reply(copy.resume(APPROVE))
    assert "has a refund requested" in reply(thread.resume(APPROVE)) and refunds(server) == 1

    server.client.threads.delete(thread.id)
    assert "no thread" in terminal.error("trace", thread.id)
    assert REFUND in terminal.out("trace", copy.id) and copy.said() == [REFUND]


def test_runs_on_one_thread_queue(server, endpoint):
    thread = Thread(server)
    with in_mid_turn(thread, endpoint):
        runs = [thread.start(text) for text in ("Two", "Three")]
    server.client.runs.join(thread.id, runs[-1])
    assert thread.said() == [SLOWLY, "Two", "Three"]


@pytest.mark.parametrize(("strategy", "kept"), [("interrupt", [SLOWLY]), ("rollback", [])])
def test_a_run_that_is_cut_short_frees_its_thread(server, endpoint, strategy, kept):
    thread = Thread(server)
    thread.say("One")
    with in_mid_turn(thread, endpoint):
        assert "9527" in reply(thread.say(WHERE, multitask_strategy=strategy))
    assert thread.said() == ["One", *kept, WHERE]


def test_a_run_with_no_thread_is_answered_and_leaves_nothing(server, terminal):
    before = terminal.json("threads", "list", "--json")
    assert "9527" in reply(server.client.runs.wait(None, "support", input=says(WHERE)))
    assert terminal.json("threads", "list", "--json") == before


@pytest.mark.parametrize("modes", [["messages-tuple", "values", "custom", "debug"], ["events", "messages", "values"]])
def test_a_turn_streams_in_the_modes_that_front_ends_use(server, modes):
    options = {"input": says(WHERE), "stream_mode": modes, "stream_subgraphs": True}
    parts = list(server.client.runs.stream(Thread(server).id, "support", **options))
    assert "error" not in {part.event for part in parts}
    assert any(part.event.startswith("values|order_agent:") for part in parts)
    assert "9527" in reply([part.data for part in parts if part.event == "values"][-1])


def test_only_studio_may_call_the_server_from_a_browser(server):
    def allowed(origin):
        headers = httpx.get(f"{server.url}/ok", headers={"Origin": origin}, trust_env=False).headers
        return "access-control-allow-origin" in headers

    assert allowed("https://smith.langchain.com") and not allowed("https://example.com")


def test_an_approval_outlives_a_kill_and_a_restart_on_the_embedded_model(tmp_path):
    with Server(tmp_path) as server:
        thread = Thread(server)
        assert thread.say(REFUND)["__interrupt__"]
        server.stop(signal.SIGKILL)
        server.start()
        # The server writes its own list of threads every ten seconds, so a kill may have lost this one's entry.
        assert "9527" in reply(thread.resume("approve", if_not_exists="create"))
        assert refunds(server) == 1 and thread.said() == [REFUND]
    assert "Blocking call" not in server.log
