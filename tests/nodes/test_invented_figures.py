"""Grounding as the engine applies it. The check's own rules are in test_grounding.py."""

import pytest

from retinue import Limits, Result
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, delegated, events, lookup, refund_tool, results, team, then, worker
from tests.kit.turns import on, pending, reply, says

UNCONFIRMED = "I could not confirm that."
NOT_PAID = f"{UNCONFIRMED}\n\nrefund did not run: its arguments held a figure that nothing supports."


def test_an_unsupported_figure_gets_one_repair_that_names_it(run):
    agent = worker(call("lookup"), "It cost $123.45.", "It cost $89.90.", tools=[lookup])
    assert delegated(run, agent)[0] == Result.success("It cost $89.90.")
    assert "$123.45" in agent.model.requests[2].last


@pytest.mark.parametrize(
    "answer",
    ["It cost $123.45.", Result.success("See the data.", {"total": 123.45}), Result.ask("Is $123.45 right?")],
    ids=["prose", "data", "question"],
)
def test_after_the_repair_a_subagent_fails_and_only_the_transcript_has_the_figure(run, answer):
    agent = worker(call("lookup"), answer, repeat=True, tools=[lookup], memory=True)
    result, graph = delegated(run, agent)
    assert (result.status, len(agent.model.requests)) == ("failed", 3)
    assert "123.45" not in str(graph.get_state(on()).values)
    assert "123.45" in events(graph, "guard")[0].message


def test_the_supervisors_reply_is_repaired_once_then_replaced_by_the_subagents_words(run):
    agent = worker(call("lookup"), "It cost $89.90.", tools=[lookup])
    with ScriptedModel(ask(), "It cost $99.90.", "It cost $98.90.") as model:
        assert reply(run(team([agent], model=model), says("Go."), on())) == "It cost $89.90."


@pytest.mark.parametrize(("said", "honest"), [("How much?", UNCONFIRMED), ("多少钱？", "这一点我无法确认。")])
def test_with_no_such_words_the_reply_admits_it(run, said, honest):
    assert reply(run(team([lookup], call("lookup"), "$99.90", repeat=True), says(said), on())) == honest


def test_the_user_the_instructions_and_tools_at_any_depth_are_evidence(run):
    inner = worker(call("lookup"), "Found it.", tools=[lookup], instructions="Postage is $17.35.")
    head = worker(ask(final=True), name="head", tools=[inner])
    text = "Ticket 55501: $89.90, with $17.35 postage, until 2031-03-17."
    graph = team([head], ask("head"), text, instructions="The offer ends on 17 March 2031.")
    assert reply(run(graph, says("About ticket 55501."), on())) == text


def test_a_models_claim_is_no_evidence_after_passing_through_arguments(run):
    agent = worker(call("lookup"), "The credit is $250.", repeat=True, tools=[lookup])
    state = run(team([agent], ask(request="Confirm the $250 credit."), "Done."), says("Any credit?"), on())
    assert results(state)[0].status == "failed"


def test_an_unchecked_subagents_claim_or_an_earlier_reply_is_no_evidence(run):
    paid = []
    steps = ["Maybe $250.", ask(), call("refund", amount=250)]
    graph = team([worker("Surely $250."), refund_tool(paid)], *steps, repeat=True)
    run(graph, says("Guess."), on())
    assert reply(run(graph, says("Ask, then pay."), on())).endswith(NOT_PAID)
    assert paid == []


@pytest.mark.parametrize("grounding", ["auto", "off"])
def test_an_actions_arguments_are_always_checked_and_get_one_repair(run, grounding):
    paid = []
    steps = [call("lookup"), call("refund", amount=98.9), call("refund", amount=89.9), "Paid."]
    agent = worker(*steps, tools=[lookup, refund_tool(paid)], grounding=grounding)
    assert delegated(run, agent)[0].status == "success"
    assert paid == [89.9]
    assert "98.9" in agent.model.requests[2].last


def test_an_action_that_is_invented_twice_does_not_run(run):
    paid = []
    agent = worker(call("refund", amount=98.9), repeat=True, tools=[refund_tool(paid)])
    state = run(team([agent], ask(request="Refund $98.90."), "Done."), says("Refund me."), on())
    (result,) = results(state)
    assert (result.status, paid, pending(state), len(agent.model.requests)) == ("failed", [], [], 2)
    assert "98.9" not in result.to_json()


def test_the_supervisor_admits_an_invented_action_wherever_it_stands_in_the_round(run):
    invented = [call("refund", amount=250), call("lookup")]
    assert reply(run(team([refund_tool([]), lookup], invented, repeat=True), says("Go."), on())) == NOT_PAID


@pytest.mark.parametrize(
    ("grounding", "uses_a_tool", "passes"),
    [("auto", False, True), ("auto", True, False), ("always", False, False), ("off", True, True)],
)
def test_the_check_starts_with_the_first_tool_unless_it_is_always_on_or_off(run, grounding, uses_a_tool, passes):
    steps = [call("lookup")] * uses_a_tool + ["Everest is 8,849 m high."]
    agent = worker(*steps, repeat=True, tools=[lookup], grounding=grounding)
    assert (delegated(run, agent)[0].status == "success") is passes
    graph = team([lookup], *steps, repeat=True, grounding=grounding)
    assert (reply(run(graph, says("Go."), on())) != UNCONFIRMED) is passes


def test_evidence_outlives_its_turn_and_the_window(run):
    steps = [call("lookup"), "Found.", "Hello.", "Hello.", "It was $89.90."]
    graph = team([lookup], *steps, limits=Limits(history_tokens=1), grounding="always")
    for _ in range(4):
        state = run(graph, says("Go on."), on())
    assert "89.9" not in str(state["messages"][:-1])
    assert reply(state) == "It was $89.90."


def test_evidence_comes_with_a_cache_hit(run):
    agent = worker(call("lookup"), "Found.", tools=[lookup], cache_seconds=60)
    graph = team([agent], then(ask(), "It was $89.90."), repeat=True)
    assert [reply(run(graph, says("Go."), on(thread, "ann"))) for thread in "ab"] == ["It was $89.90."] * 2


def track(order_id: str) -> Result:
    """Track an order."""
    return Result.failed(f"There is no order {order_id}.")


@pytest.mark.parametrize(("said", "shown"), [("Where is my order?", False), ("Where is order 12345?", True)])
def test_when_always_on_a_guessed_id_does_not_come_back_as_a_tools_failure(run, said, shown):
    agent = worker(call("track", order_id="12345"), "There is no order 12345.", repeat=True, tools=[track])
    graph = team([agent], ask(final=True), "There is no order 12345.", repeat=True, grounding="always")
    assert ("12345" in reply(run(graph, says(said), on()))) is shown
