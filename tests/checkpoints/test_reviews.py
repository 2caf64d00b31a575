"""Calls that wait for staff."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import InputError, Limits, NotWaitingError, Verdict, decide, pending_reviews, transcript
from tests.kit.cashier import BOAST, Cashier, Killed
from tests.kit.desk import Terminal
from tests.kit.stores import fault_in
from tests.kit.turns import decides, on, pending, reply, says

APPROVE = {"type": "approve"}
ANN = on("t", "ann")
WAITS = "This request waits for staff to review it, and nothing has changed yet: Pay $10 for order A."
TOLD = "Staff have reviewed this request: Pay $10 for order A.\n\n"


@pytest.fixture
def cashier(store):
    return Cashier(store)


@pytest.fixture
def graph(cashier):
    return cashier.desk(cashier.tool(review=True))


@pytest.fixture
def review(graph):
    graph.invoke(says("pay A"), ANN)
    (waiting,) = pending_reviews(graph)
    return waiting


def last_words(graph, config=ANN):
    return reply(graph.get_state(config).values)


def test_a_review_outlives_messages_and_restarts_and_only_staff_settle_it(run, cashier, graph, open_store):
    assert reply(run(graph, says("pay A"), ANN)) == f"{BOAST}\n\n{WAITS}"
    run(graph, says("ok thanks"), ANN)
    run(graph, decides("approve"), ANN)
    cashier.store = open_store()
    graph = cashier.desk(cashier.tool(review=True))
    (review,) = pending_reviews(graph)
    assert (review.thread_id, review.user_id, review.tool, review.arguments) == ("t", "ann", "pay", {"order": "A"})
    assert review.description == "Pay $10 for order A." and cashier.paid == []

    result = decide(graph, review.id, APPROVE | {"message": "A regular."}, by="sam")
    assert (result.status, result.message) == ("success", "Receipt 7001.")
    assert cashier.paid == [review.description] and pending_reviews(graph) == []
    assert last_words(graph) == f"{TOLD}Receipt 7001."
    *_, decided = (event for event in transcript(graph, "t") if event.type == "review")
    assert decided.data == {"decision": "approve", "review": review.id, "by": "sam", "reason": "A regular."}
    run(graph, says("well?"), ANN)
    assert cashier.model.requests[-1].messages[-2].text == f"{TOLD}Receipt 7001."
    with pytest.raises(NotWaitingError, match="sam has already decided"):
        decide(graph, review.id, APPROVE, by="kim")


def test_a_rejection_reaches_the_user_in_their_language(cashier, graph):
    graph.invoke(says("pay 我的订单"), ANN)
    result = decide(graph, pending_reviews(graph)[0].id, {"type": "reject", "message": "已过期"}, by="sam")
    assert result.status == "failed" and cashier.paid == []
    assert last_words(graph).endswith("该请求未获批准，没有做任何更改。原因：已过期")


def test_staff_may_edit_the_call(cashier, graph, review):
    decide(graph, review.id, {"type": "edit", "edited_action": {"args": {"order": "B"}}}, by="sam")
    assert cashier.paid == ["Pay $10 for order B."] and "order: B" in last_words(graph)


@pytest.mark.parametrize(
    ("decision", "by"),
    [
        ({"type": "yes"}, "sam"),
        (APPROVE, " "),
        ({"type": "edit", "edited_action": {"args": {"ordre": "B"}}}, "sam"),
        ({"type": "edit", "edited_action": {"name": "steal", "args": {"order": "B"}}}, "sam"),
    ],
)
def test_a_bad_decision_leaves_the_review_waiting(graph, review, decision, by):
    with pytest.raises(InputError):
        decide(graph, review.id, decision, by=by)
    assert pending_reviews(graph) == [review]


def test_asking_again_queues_no_second_review_but_another_user_does(graph, review):
    for config in (ANN, on("other", "ann"), on("third", "bob")):
        assert reply(graph.invoke(says("pay A"), config)).endswith(WAITS)
    assert [each.user_id for each in pending_reviews(graph)] == ["ann", "bob"]


def test_of_many_who_decide_at_once_one_does(cashier, review, open_store):
    def settle(name):
        cashier.store = open_store()
        try:
            return decide(cashier.desk(cashier.tool(review=True)), review.id, APPROVE, by=name).status
        except NotWaitingError:
            return "late"

    with ThreadPoolExecutor(5) as pool:
        assert sorted(pool.map(settle, "abcde")) == ["late"] * 4 + ["success"]
    assert len(cashier.paid) == 1


@pytest.mark.parametrize("dies", ["before", "after"])
def test_a_decision_that_was_cut_short_is_finished_by_the_next(cashier, graph, review, dies):
    cashier.dies = dies
    with pytest.raises(Killed):
        decide(graph, review.id, APPROVE, by="sam")
    assert [each.decision["by"] for each in pending_reviews(graph)] == ["sam"]
    with pytest.raises(NotWaitingError, match="sam had already decided"):
        decide(graph, review.id, "reject", by="kim")
    assert len(cashier.paid) == 1 and last_words(graph) == f"{TOLD}Receipt 7001."


def test_a_changed_preview_becomes_a_new_review(cashier, graph, review):
    cashier.price = 325
    assert decide(graph, review.id, APPROVE, by="sam").status == "failed"
    (again,) = pending_reviews(graph)
    assert again.id != review.id and again.description == "Pay $325 for order A." and cashier.paid == []
    decide(graph, again.id, APPROVE, by="sam")
    assert cashier.paid == [again.description]


@pytest.mark.parametrize("price", [10, 325])
def test_the_user_approves_first_and_staff_cannot_approve_other_words_for_them(cashier, price):
    graph = cashier.desk(cashier.tool(approval=True, review=True))
    assert pending(graph.invoke(says("pay A"), ANN)) and not pending_reviews(graph)
    assert reply(graph.invoke(decides("approve"), ANN)).endswith(WAITS)
    cashier.price = price
    decide(graph, pending_reviews(graph)[0].id, APPROVE, by="sam")
    assert pending_reviews(graph) == []
    assert cashier.paid == (["Pay $10 for order A."] if price == 10 else [])
    assert ("no longer those that you approved" in last_words(graph)) == (price != 10)


def test_a_policy_sees_the_preview_and_is_asked_again(cashier):
    frozen = []

    def policy(call):
        if call.is_action and frozen:
            return Verdict.deny("frozen.")
        return Verdict.review("Large.") if "$325" in (call.preview or "") else Verdict.allow()

    graph = cashier.desk(cashier.tool(), policy=policy)
    graph.invoke(says("pay A"), ANN)
    cashier.price = 325
    assert "Large" not in reply(graph.invoke(says("pay B"), ANN))
    (review,) = pending_reviews(graph)
    assert review.description == "Pay $325 for order B.\nLarge."
    frozen.append(True)
    assert decide(graph, review.id, APPROVE, by="sam").message == "pay is not allowed here: frozen."
    assert cashier.paid == ["Pay $10 for order A."]


def test_a_decision_leaves_a_waiting_approval_alone_and_is_told_at_the_next_turn(cashier):
    graph = cashier.desk(cashier.tool(approval=True, review=True))
    for given in (says("pay A"), decides("approve"), says("pay B")):
        graph.invoke(given, ANN)
    decide(graph, pending_reviews(graph)[0].id, APPROVE, by="sam")
    assert len(graph.get_state(ANN).interrupts) == 1
    for words in ("well?", "bye"):
        messages = graph.invoke(says(words), ANN)["messages"]
    assert [message.text for message in messages[-5:]] == [f"{TOLD}Receipt 7001.", "well?", BOAST, "bye", BOAST]
    assert fault_in(messages) is None


def test_a_review_expires_and_can_be_asked_for_again(cashier, monkeypatch):
    graph = cashier.desk(cashier.tool(review=True), limits=Limits(review_seconds=3600))
    graph.invoke(says("pay A"), ANN)
    (review,) = pending_reviews(graph)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3601)
    assert pending_reviews(graph) == []
    with pytest.raises(NotWaitingError, match="expired"):
        decide(graph, review.id, APPROVE, by="sam")
    graph.invoke(says("pay A"), ANN)
    assert len(pending_reviews(graph)) == 1 and cashier.paid == []


def test_a_review_whose_subagent_is_gone_does_not_run(cashier, review):
    graph = cashier.desk(cashier.tool(review=True), names=["teller"])
    assert "application was updated" in decide(graph, review.id, APPROVE, by="sam").message
    assert cashier.paid == []


def test_a_review_goes_with_its_thread(store, graph, review):
    store.delete_thread("t")
    assert pending_reviews(graph) == []


def test_another_checkpointer_keeps_reviews_in_the_process_and_none_refuses_the_call():
    cashier = Cashier()
    assert "needs a review by staff" in reply(cashier.desk(cashier.tool(review=True)).invoke(says("pay A")))
    cashier.store = InMemorySaver()
    graph = cashier.desk(cashier.tool(review=True))
    graph.invoke(says("pay A"), ANN)
    assert decide(graph, pending_reviews(graph)[0].id, APPROVE, by="sam").status == "success"
    assert len(cashier.paid) == 1


def shop_app():
    cashier = Cashier()
    return cashier.desk(cashier.tool(review=True))


def test_staff_decide_from_the_command_line(monkeypatch, capsys):
    terminal, app = Terminal(monkeypatch, capsys), ("--app", f"{__name__}:shop_app")
    for order in "AB":
        terminal.out("ask", f"pay {order}", "--thread", "t", "--user", "ann", *app)
    assert "    Pay $10 for order A.\n" in terminal.out("reviews", "list", *app)
    first, second = (each["id"] for each in terminal.json("reviews", "list", "--json", *app))
    assert terminal.out("reviews", "approve", first, "--by", "sam", *app) == "Receipt 7001.\n"
    assert "Reason: Too late." in terminal.out("reviews", "reject", second, "--reason", "Too late.", *app)
    assert "sam has already decided" in terminal.error("reviews", "approve", first, *app)
    assert "approved by sam" in terminal.out("trace", "t")
