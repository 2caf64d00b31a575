"""Loops, cost, concurrency and size."""

import itertools
import threading

import pytest

from retinue import Limits, Result, usage
from retinue.testing import ScriptedModel, call
from tests.kit.teams import PATIENCE, Gauge, ask, costing, delegated, events, lookup, results, team, then, worker
from tests.kit.turns import on, reply, says


def ever_new():
    numbers = itertools.count(1000)
    return lambda request: call("lookup", order_id=str(next(numbers)))


def test_a_subagent_ends_at_its_round_limit_with_what_it_learned(run):
    agent = worker(ever_new(), repeat=True, tools=[lookup], limits=Limits(max_tool_rounds=4))
    result, _ = delegated(run, agent)
    assert result.status == "failed"
    assert [each["result"]["order_id"] for each in result.data["learned"]] == ["1000", "1001", "1002", "1003"]


def test_the_last_round_allowed_may_still_be_answered_from(run):
    agent = worker(call("lookup"), "Found.", tools=[lookup], limits=Limits(max_tool_rounds=1))
    assert delegated(run, agent)[0] == Result.success("Found.")


@pytest.mark.parametrize("step", [call("lookup"), call("nothing"), call("lookup", order_id=[])], ids=range(3))
def test_the_same_call_with_the_same_result_ends_sooner(run, step):
    agent = worker(step, repeat=True, tools=[lookup])
    assert delegated(run, agent)[0].status == "failed"
    assert len(agent.model.requests) == 3


def test_polling_that_changes_is_no_loop(run):
    states = iter("abcde")

    def poll() -> str:
        """Poll."""
        return next(states)

    assert delegated(run, worker(*[call("poll")] * 5, "Ready.", tools=[poll]))[0] == Result.success("Ready.")


@pytest.mark.parametrize(("step", "rounds"), [(ever_new(), 5), (call("lookup"), 3)], ids=["limit", "repeat"])
def test_the_supervisors_loop_ends_in_a_reply_and_the_next_turn_starts_afresh(run, step, rounds):
    graph = team([lookup], step, repeat=True, limits=Limits(max_tool_rounds=5))
    for turn in (1, 2):
        assert "limit of steps" in reply(run(graph, says("Go."), on()))
        assert len(events(graph, "result")) == rounds * turn


def test_the_token_budget_holds_for_the_whole_tree_and_each_turn_anew(run):
    step = ever_new()
    inner = worker(lambda request: costing(100, step(request)), repeat=True, tools=[lookup])
    head = worker(costing(100, ask()), repeat=True, name="head", tools=[inner])
    graph = team([head], costing(100, ask("head")), repeat=True, limits=Limits(max_tokens=450))
    for turn in (1, 2):
        assert "token budget" in reply(run(graph, says("Go."), on()))
        assert usage(graph, "t").total_tokens == 500 * turn


def test_the_budget_is_overshot_by_the_calls_in_flight_at_most(run):
    agent = worker(costing(100, "Fine."), repeat=True)
    model = ScriptedModel(costing(100, ask()).model_copy(update={"tool_calls": ask().tool_calls * 10}))
    graph = team([agent], model=model, limits=Limits(max_tokens=250, max_concurrency=2))
    assert reply(run(graph, says("Go."), on())).startswith("Fine.\n\nI stopped")
    assert len(agent.model.requests) in (2, 3)


def test_usage_equals_the_bill_by_agent_with_repairs_included(run):
    inner = worker(costing(7, call("lookup")), costing(20, "It is $55."), costing(300, "Found."), tools=[lookup])
    head = worker(costing(4000, ask(final=True)), name="head", tools=[inner])
    graph = team([head], costing(50_000, ask("head", final=True)))
    run(graph, says("Go."), on())
    bill = usage(graph, "t")
    assert bill.by_agent == {"supervisor": 50_000, "head": 4000, "worker": 327}
    assert (bill.total_tokens, bill.model_calls, bill.estimated) == (54_327, 5, False)


@pytest.mark.parametrize(("limit", "depth"), [(5, 0), (5, 1), (2, 2), (1, 2), (10, 1)])
def test_exactly_max_concurrency_of_ten_calls_run_together(run, limit, depth):
    gauge, together = Gauge(), threading.Barrier(limit)

    def work(request: str) -> Result:
        """Finish only in full company, and linger so that one too many would be seen."""
        with gauge.held():
            together.wait(PATIENCE)
            threading.Event().wait(0.005)
        return Result.success("Worked.")

    callee, calls = work, [ask("work")] * 10
    if depth >= 1:
        callee, calls = worker(ask("work"), repeat=True, tools=[work]), [ask(final=True)] * 10
    if depth == 2:
        callee, calls = worker(calls[:2], repeat=True, name="head", tools=[callee]), [ask("head")] * 5
    state = run(team([callee], then(calls), repeat=True, limits=Limits(max_concurrency=limit)), says("Go."), on())
    assert sum(result.message.count("Worked.") for result in results(state)) == 10
    assert gauge.peak == limit


def test_a_message_past_the_size_limit_is_refused_with_no_model_call_and_kept(run):
    with ScriptedModel("Hello.", "That is long.") as model:
        graph = team([], model=model)
        assert "100,000" in reply(run(graph, says("x" * 100_001), on()))
        assert events(graph, "user")[0].message == "x" * 100_001
        assert reply(run(graph, says("Hello"), on())) == "Hello."
        assert sum(len(message.text) for message in model.requests[0].messages) < 2000
        assert reply(run(graph, says("x" * 100_000), on())) == "That is long."


def test_a_round_with_too_many_calls_runs_none_and_answers_each(run):
    agent = worker("Fine.", "Fine.")
    graph = team([agent], [ask()] * 3, [ask()] * 2, "Done.", limits=Limits(max_calls_per_round=2))
    messages = [result.message for result in results(run(graph, says("Go."), on()))]
    assert messages == ["Not run: too many calls in one round. The limit is 2."] * 3 + ["Fine."] * 2
