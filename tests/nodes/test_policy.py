import logging

import pytest

from retinue import CallRequest, RateLimit, Result, Verdict
from retinue.testing import call
from tests.kit.teams import ask, costing, lookup, refund_tool, results, returns, team, then, worker
from tests.kit.turns import decides, on, pending, reply, says


def test_the_policy_sees_every_call_at_every_depth(run):
    seen = []

    async def watch(request):
        seen.append(request)
        return Verdict.allow()

    inner = worker(call("refund", amount=5), "Paid.", tools=[refund_tool([])])
    head = worker(ask(final=True), name="head", tools=[inner])
    run(team([head], ask("head", final=True), policy=watch), says("Refund $5."), on(user="ann"))
    assert seen == [
        CallRequest("supervisor", "head", {"request": "Go."}, "ann", "t"),
        CallRequest("head", "worker", {"request": "Go."}, "ann", "t"),
        CallRequest("worker", "refund", {"amount": 5}, "ann", "t", is_action=True),
    ]


@pytest.mark.parametrize(
    ("verdict", "reason"),
    [(lambda: Verdict.deny("staff only."), "staff only."), (lambda: 1 / 0, "policy failed"), (bool, "policy failed")],
    ids=["denies", "raises", "gives no verdict"],
)
def test_a_call_runs_only_if_every_policy_allows_it(run, verdict, reason):
    paid = []
    policies = [lambda request: Verdict.allow(), lambda request: verdict() if request.is_action else Verdict.allow()]
    agent = worker(call("refund", amount=5), "Not paid.", tools=[refund_tool(paid, approval=True)])
    state = run(team([agent], ask(final=True), policy=policies), says("Refund $5."), on())
    assert paid == []
    assert reply(state).startswith("Not paid.\n\nrefund is not allowed here: ") and reason in reply(state)
    assert reason in agent.model.requests[1].last


def test_a_policy_can_ask_for_approval_of_a_subagent_and_the_user_is_asked_once(run):
    seen, agent = [], worker("Fine.")
    graph = team([agent], ask(final=True), policy=lambda request: seen.append(request) or Verdict.ask("It is costly."))
    (waiting,) = pending(run(graph, says("Go."), on()))
    assert "It is costly." in waiting["description"]
    assert not agent.model.requests
    assert (reply(run(graph, decides("approve"), on())), len(seen)) == ("Fine.", 2)


def test_the_rate_limit_counts_by_user_and_tool_across_threads(run):
    graph = team(
        [lookup, worker("Fine.", repeat=True)],
        then([call("lookup")] * 2 + [ask()]),
        repeat=True,
        policy=RateLimit(3, 3600),
    )

    def denied(thread, user):
        return ["rate limit" in each for each in returns(run(graph, says("Go."), on(thread, user))["messages"])]

    assert denied("a", "ann") == [False, False, False]
    assert denied("b", "ann") == [False, True, False]
    assert denied("c", "bob") == [False, False, False]


def test_the_rate_limit_forgets_old_calls_and_covers_only_the_tools_named(monkeypatch):
    limit, request = RateLimit(1, 60, tools=["refund"]), CallRequest("worker", "refund", {}, "ann", "t")
    decisions = []
    for now in (0, 59, 60):
        with monkeypatch.context() as clock:
            clock.setattr("time.monotonic", lambda now=now: now)
            decisions.append(limit(request).decision)
    assert decisions == ["allow", "deny", "allow"]
    assert {limit(CallRequest("worker", "lookup", {}, "ann", "t")).decision for _ in range(2)} == {"allow"}


def test_every_call_leaves_one_log_record_even_across_an_approval(run, caplog):
    caplog.set_level(logging.INFO, "retinue.calls")
    steps = [costing(30, call("nothing")), costing(10, call("refund", amount=5)), costing(2, "Paid.")]
    graph = team([worker(*steps, tools=[refund_tool([], approval=True)])], ask(final=True))
    run(graph, says("Refund $5."), on(user="ann"))
    assert results(run(graph, decides("approve"), on(user="ann"))) == [Result.success("Paid.")]
    assert [(each.caller, each.tool, each.outcome, each.tokens) for each in caplog.records] == [
        ("worker", "nothing", "failed", 0),
        ("worker", "refund", "success", 0),
        ("supervisor", "worker", "success", 42),
    ]
    assert {(each.user_id, each.thread_id, type(each.seconds)) for each in caplog.records} == {("ann", "t", float)}
