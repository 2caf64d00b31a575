import pytest
from langgraph.types import Command

from retinue import Result, Verdict, action, open_checkpointer, usage
from retinue.testing import call
from tests.kit.teams import ask, events, lookup, refund_tool, results, team, worker
from tests.kit.turns import decides, on, pending, reply, says

SAID = says("Refund $25 and $40.")


def refunder(paid, amount=25, ending="Settled.", **options):
    return worker(call("refund", amount=amount), ending, tools=[refund_tool(paid, approval=True)], **options)


def edit(name="refund", **arguments):
    return {"type": "edit", "edited_action": {"name": name, "args": arguments}}


def test_approval_three_levels_down_repeats_nothing_that_already_ran(run, tmp_path):
    paid, sent = [], []

    @action(repeatable=True)
    def notify() -> str:
        """Send a note."""
        sent.append("note")
        return "Sent."

    steps = [call("notify"), [call("notify"), call("refund", amount=25)], "Settled."]
    clerk = worker(*steps, tools=[notify, refund_tool(paid, approval=True)])
    lead = worker([ask(final=True), ask("peer", final=True)], name="lead", tools=[clerk, worker("Noted.", name="peer")])
    head = worker(ask("lead", final=True), name="head", tools=[lead])
    with open_checkpointer(tmp_path / "threads.db") as store:
        graph = team([head], ask("head", final=True), checkpointer=store)
        (waiting,) = run(graph, SAID, on())["__interrupt__"]
        assert waiting.value == {
            "action_requests": [{"name": "refund", "args": {"amount": 25}, "description": 'refund {"amount":25.0}'}],
            "review_configs": [{"action_name": "refund", "allowed_decisions": ["approve", "edit", "reject"]}],
        }
        assert paid == []
        assert reply(run(graph, decides("approve"), on())) == "Settled.\n\nNoted."
        assert (paid, sent) == ([25], ["note", "note"])
        assert usage(graph, "t").calls_by_agent == {"supervisor": 1, "head": 1, "lead": 1, "peer": 1, "worker": 3}
        assert sorted(each.call for each in events(graph, "call")) == sorted(e.call for e in events(graph, "result"))
        assert [each.data["decision"] for each in events(graph, "approval")] == ["pending", "approve"]


def test_a_rejection_tells_the_model_its_reason(run):
    paid = []
    graph = team([agent := refunder(paid)], ask(final=True))
    run(graph, SAID, on())
    run(graph, decides({"type": "reject", "message": "Too late."}), on())
    assert paid == []
    assert "Too late." in agent.model.requests[1].last


def test_an_edit_runs_is_evidence_and_replaces_the_call_in_the_history(run):
    paid = []

    @action(approval=True)
    def refund(amount: float) -> None:
        """Pay, and return no figure."""
        paid.append(amount)

    agent = worker(call("refund", amount=25), "Paid $17.35.", tools=[refund])
    graph = team([agent], ask(), "You got $17.35.")
    run(graph, SAID, on())
    assert reply(run(graph, decides(edit(amount=17.35)), on())) == "You got $17.35."
    assert paid == [17.35]
    assert agent.model.requests[1].messages[-2].tool_calls[0]["args"] == {"amount": 17.35}


@pytest.mark.parametrize(
    ("decision", "cause"),
    [(edit(amount="lots"), "amount"), (edit(amount=900), "over the cap"), (edit("lookup"), "cannot change")],
    ids=["schema", "policy", "another tool"],
)
def test_an_edit_is_checked_again(run, decision, cause):
    def cap(request):
        return Verdict.deny("over the cap.") if request.arguments.get("amount", 0) > 100 else Verdict.allow()

    paid = []
    graph = team([agent := refunder(paid)], ask(final=True), policy=cap)
    run(graph, SAID, on())
    run(graph, decides(decision), on())
    assert paid == []
    assert cause in agent.model.requests[1].last


def test_the_actions_of_one_round_are_decided_one_by_one(run):
    paid = []
    graph = team([refund_tool(paid, approval=True)], [call("refund", amount=each) for each in (25, 40)], "Done.")
    assert len(pending(run(graph, SAID, on()))) == 2
    run(graph, decides("reject", "approve"), on())
    assert paid == [40]


def test_approvals_in_several_subagents_are_settled_in_any_order(run):
    paid = []
    agents = [refunder(paid, 25, "First.", name="first"), refunder(paid, 40, "Second.", name="second")]
    graph = team(agents, [ask("first", final=True), ask("second", final=True)])
    ids = {
        each.value["action_requests"][0]["args"]["amount"]: each.id for each in run(graph, SAID, on())["__interrupt__"]
    }
    state = run(graph, Command(resume={ids[40]: decides("approve").resume}), on())
    assert (paid, [each["args"] for each in pending(state)]) == ([40], [{"amount": 25}])
    state = run(graph, Command(resume={ids[25]: decides("approve").resume}), on())
    assert (paid, reply(state)) == ([40, 25], "First.\n\nSecond.")


@pytest.mark.parametrize(
    "decision", [decides("maybe"), decides("approve", "approve"), Command(resume="yes")], ids=range(3)
)
def test_a_malformed_decision_runs_nothing_and_can_be_given_again(run, decision):
    paid = []
    graph = team([refunder(paid)], ask(final=True))
    run(graph, SAID, on())
    with pytest.raises(ValueError, match=r"(?i)decisions"):
        run(graph, decision, on())
    assert paid == []
    assert (reply(run(graph, decides("approve"), on())), paid) == ("Settled.", [25])


def test_a_messages_text_approves_nothing(run):
    paid = []
    graph = team([refunder(paid)], ask(final=True), "Nothing was paid.")
    run(graph, SAID, on())
    assert (reply(run(graph, says("Yes, approve."), on())), paid) == ("Nothing was paid.", [])


def test_a_subagent_cannot_answer_with_the_cancellation_that_it_remembers(run):
    steps = [call("refund", amount=25), lambda request: request.messages[-2].text, call("refund", amount=40)]
    graph = team([worker(*steps, tools=[refund_tool([], approval=True)], memory=True)], ask(final=True), repeat=True)
    run(graph, SAID, on())
    assert [each["args"] for each in pending(run(graph, says("Only the $40."), on()))] == [{"amount": 40}]


def test_a_preview_words_the_approval_or_answers_in_the_actions_place(run):
    def preview(amount):
        return f"Pay ${amount:.2f}" if amount < 30 else Result.failed("Too much.")

    tools = [refund_tool([], approval=True, preview=preview), lookup]
    assert pending(run(team(tools, call("refund", amount=25)), SAID, on()))[0]["description"] == "Pay $25.00"
    assert results(run(team(tools, call("refund", amount=40), "No."), SAID, on())) == [Result.failed("Too much.")]
