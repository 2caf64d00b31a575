"""A customer's messages and decisions over HTTP. The model is scripted."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from retinue import open_checkpointer
from tests.kit import web_app
from tests.kit.web import APPROVE, REJECT, events_of, eventually, serving
from tests.kit.web_app import ledger

OPENED = "The gate is open. Come in."


def test_a_turn_gives_its_reply_and_the_thread_its_history(till):
    ann = till.client("ann")
    assert ann.says("你好") == {"reply": "Heard: 你好", "approvals": [], "choices": []}
    assert [each["label"] for each in ann.says("pick red,blue")["choices"]] == ["red", "blue"]
    assert ann.history()[:3] == [("user", "你好"), ("assistant", "Heard: 你好"), ("user", "pick red,blue")]
    assert ann.reads("me")["threads"] == ["t"]


def test_a_stream_has_the_progress_before_the_turn_ends_and_then_the_sentences(till):
    with till.client("ann").streams("wait gate") as response:
        events = events_of(response)
        assert next(events)["tool"] == "wait"
        Path("gate").touch()
        *rest, done = events
    assert "".join(each["text"] for each in rest if each["event"] == "delta") == done["reply"] == OPENED
    assert done["event"] == "done"


def test_a_turn_goes_on_when_its_connection_drops(till):
    ann = till.client("ann")
    with ann.streams("wait gate"):
        eventually(ledger)
    waiting = ann.reads("threads/t")
    assert (waiting["is_running"], waiting["working_on"]) == (True, "wait")
    Path("gate").touch()
    eventually(lambda: not ann.reads("threads/t")["is_running"])
    assert (ann.history(), ledger()) == ([("user", "wait gate"), ("assistant", OPENED)], ["at gate"])


def test_a_message_that_is_sent_twice_is_heard_once(till):
    ann = till.client("ann")
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(ann.says, "wait gate", id="1") for _ in range(2)]
        eventually(ledger)
        Path("gate").touch()
    ann.says("later")
    with ann.streams("wait gate", id="1") as response:
        streamed = list(events_of(response))[-1]
    answers = [*(each.result() for each in both), ann.says("wait gate", id="1"), streamed]
    assert [each["reply"] for each in answers] == [OPENED] * 4
    assert (len(ann.history()), ledger()) == (4, ["at gate"])


def test_a_message_that_is_sent_again_keeps_its_approval(till):
    ann = till.client("ann")
    first, again = ann.says("pay 5", id="1"), ann.says("pay 5", id="1")
    assert first == again
    assert ann.decides(first["approvals"][0]).json()["reply"] == "Paid $5."
    assert ann.says("pay 5", id="1")["approvals"] == []
    assert ledger() == ["paid 5"]


def test_an_approval_that_is_clicked_many_times_pays_once(till):
    ann = till.client("ann")
    (approval,) = ann.says("pay 5")["approvals"]
    assert approval["description"] == "Pay $5."
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(ann.decides, [approval] * 4))
    assert (sorted(each.status_code for each in answers), ledger()) == ([200, 409, 409, 409], ["paid 5"])


def test_an_old_card_cannot_approve_a_newer_action(till):
    ann = till.client("ann")
    (old,), (new,) = ann.says("pay 5")["approvals"], ann.says("pay 500")["approvals"]
    assert (ann.decides(old).status_code, ann.decides(new, REJECT).status_code, ledger()) == (409, 200, [])
    cards = [each["status"] for each in ann.reads("threads/t")["messages"] if each["role"] == "approval"]
    assert cards[0] in ("lapsed", "reject") and cards[1] == "reject"


def test_the_actions_of_one_approval_can_be_decided_one_by_one(till):
    ann = till.client("ann")
    (approval,) = ann.says("pay 5 & pay 6")["approvals"]
    reply = ann.decides(approval, {"decisions": [REJECT, APPROVE]}).json()["reply"]
    assert (ledger(), "“Pay $5.” The request was rejected" in reply) == (["paid 6"], True)


@pytest.mark.parametrize(("is_allowed", "status", "paid"), [(False, 403, []), (True, 200, ["paid 9999"])])
def test_a_customer_may_edit_a_call_only_where_the_settings_say_so(store, is_allowed, status, paid):
    edit = {"type": "edit", "edited_action": {"args": {"amount": "9999"}}}
    with serving(web_app.till(store), **({"customer_edits": True} if is_allowed else {})) as server:
        (approval,) = server.client("ann").says("pay 5")["approvals"]
        assert (server.client("ann").decides(approval, edit).status_code, ledger()) == (status, paid)


@pytest.mark.parametrize("decision", [{}, {"type": "yes"}, {"type": "edit"}, {"decisions": []}, [APPROVE], "approve"])
def test_what_is_no_decision_is_refused_and_the_approval_still_waits(till, decision):
    ann = till.client("ann")
    (approval,) = ann.says("pay 5")["approvals"]
    assert ann.decides(approval, decision).status_code == 422
    assert (ann.reads("threads/t")["approvals"], ledger()) == ([approval], [])


def test_a_models_failure_is_a_status_or_an_event_and_the_message_can_be_sent_again(till):
    ann = till.client("ann")
    failed = ann.sends("fail", id="1")
    with ann.streams("fail", id="1") as response:
        (event,) = events_of(response)
    assert (failed.status_code, event["event"], event["code"]) == (502, "error", "model")
    assert "models.internal" not in failed.text
    Path("mended").touch()
    assert ann.says("fail", id="1")["reply"] == "Heard: fail"
    assert ann.history() == [("user", "fail"), ("assistant", "Heard: fail")]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b'{"id": "1"}', b'{"id": "1", "text": " "}', b'{"text": "hi"}', b"\xff", b"[" * 100_000],
    ids=lambda body: repr(body[:20]),
)
def test_a_bad_body_is_refused_before_any_stream_opens(till, body):
    headers = {"Accept": "text/event-stream", "Content-Type": "application/json"}
    response = till.client("ann").post("/api/threads/t/messages", content=body, headers=headers)
    assert (response.status_code in (400, 422), response.json()["code"]) == (True, "invalid")


def test_text_that_a_database_cannot_hold_breaks_nothing(till):
    ann = till.client("ann")
    for text in (rb"a\u0000b", rb"half \ud83d"):
        body, headers = b'{"id": "%s", "text": "%s"}' % (text, text), {"Content-Type": "application/json"}
        assert ann.post("/api/threads/t/messages", content=body, headers=headers).status_code in (200, 422)
    assert ann.says("hello")["reply"] == ann.history()[-1][1] == "Heard: hello"
    assert till.client("sam", staff=True).reads("conversations", q="a\0b")["is_indexing"] is False


def test_an_unchanged_thread_is_not_sent_again(till):
    ann = till.client("ann")
    ann.says("one")

    def asked_again():
        return ann.get("/api/threads/t", headers={"If-None-Match": ann.get("/api/threads/t").headers["ETag"]})

    known = eventually(lambda: (answer := asked_again()).status_code == 304 and answer.headers["ETag"])
    ann.says("two")
    assert ann.get("/api/threads/t", headers={"If-None-Match": known}).status_code == 200


def test_the_history_is_whole_after_the_models_window_has_moved():
    with open_checkpointer("threads.db") as store, serving(web_app.till(store), messages_per_minute=99) as server:
        ann, texts = server.client("ann"), [f"{'word ' * 400}{number}" for number in range(40)]
        for text in texts:
            ann.says(text)
        assert [text for role, text in ann.history() if role == "user"] == texts
        end = ann.reads("threads/t", last=2)
        assert (len(end["messages"]), end["has_earlier"]) == (2, True)
