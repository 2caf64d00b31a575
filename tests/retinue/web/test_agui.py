"""`/api/agui`, with AG-UI's own client in Node. The model is scripted."""

import json
import subprocess
from contextlib import ExitStack

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.kit import node, web_app
from tests.kit.web import serving, token
from tests.kit.web_app import ledger

pytestmark = pytest.mark.slow


@pytest.fixture
def server():
    with serving(web_app.till(InMemorySaver())) as address:
        yield address


@pytest.fixture
def connect(server):
    node.package("@ag-ui/client")
    with ExitStack() as clients:

        def connect(user="ann"):
            command = ["node", node.FOLDER / "agui_client.js", f"{server.url}/api/agui", token(user)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
            client = clients.enter_context(subprocess.Popen(command, **pipes))

            def run(text=None, resume=None):
                print(json.dumps({"text": text} | ({"resume": [resume]} if resume else {})), file=client.stdin)
                client.stdin.flush()
                return json.loads(client.stdout.readline())

            return run

        yield connect


def answer(run, **payload):
    (interrupt,) = run["interrupts"]
    return {"interruptId": interrupt["id"], "status": "resolved", "payload": payload}


def test_a_conversation_streams_and_is_heard_once(server, connect):
    run = connect()
    first, second = run("echo One. Two."), run("你好")
    assert (first["failure"], first["events"][-1]) == (None, "RUN_FINISHED")
    assert "TEXT_MESSAGE_CONTENT" in first["events"]
    said = [["user", "echo One. Two."], ["assistant", "One. Two."], ["user", "你好"], ["assistant", "Heard: 你好"]]
    assert second["messages"] == [list(each) for each in server.client("ann").history()] == said


@pytest.mark.parametrize(("approved", "paid"), [(True, ["paid 5"]), (False, [])])
def test_an_approval_is_an_interrupt_that_the_next_run_answers(connect, approved, paid):
    run = connect()
    asked = run("pay 5")
    assert ([each["message"] for each in asked["interrupts"]], ledger()) == (["Pay $5."], [])
    done = run(resume=answer(asked, approved=approved))
    assert (done["failure"], done["interrupts"], ledger()) == (None, [], paid)
    assert done["messages"][-1][0] == "assistant"
    assert (run("hello")["messages"][-1], ledger()) == (["assistant", "Heard: hello"], paid)


def test_a_cancelled_interrupt_lets_the_conversation_go_on(connect):
    run = connect()
    (interrupt,) = run("pay 5")["interrupts"]
    done = run("hello", {"interruptId": interrupt["id"], "status": "cancelled"})
    assert (done["failure"], done["messages"][-1], ledger()) == (None, ["assistant", "Heard: hello"], [])


def test_a_new_client_fetches_the_history_with_staffs_words_and_what_waits(server, connect):
    server.client("ann").says("hello")
    sam = server.client("Sam", staff=True)
    sam.post("/api/conversations/t/replies", json={"text": "Sam here."})
    sam.post("/api/conversations/t/give-back")
    server.client("ann").says("pay 5")
    run = connect()
    fetched = run()
    assert [text for _, text in fetched["messages"]] == ["hello", "Heard: hello", "Sam here.", "pay 5"]
    assert run(resume=answer(fetched, approved=True))["messages"][-1] == ["assistant", "Paid $5."]


def test_failures_reach_the_client(connect):
    assert connect()("fail")["events"][-1] == "RUN_ERROR"
    assert "404" in connect("bob")("hello")["failure"]
