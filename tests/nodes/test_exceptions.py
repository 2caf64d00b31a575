import asyncio

import pytest
from langchain_core import exceptions
from langchain_core.tools import ToolException, tool
from langgraph.types import Command, interrupt

from retinue import ModelError, Result, action
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, delegated, events, lookup, refund_tool, results, returns, team, told, worker
from tests.kit.turns import on, pending, reply, says


def raising(error, kind="sync"):
    def query() -> str:
        """Query the database."""
        raise error

    async def aquery() -> str:
        """Query the database."""
        raise error

    aquery.__name__ = "query"
    return {"sync": query, "async": aquery, "langchain": tool(query)}[kind]


@pytest.mark.parametrize("kind", ["sync", "async", "langchain"])
def test_an_exceptions_text_goes_to_the_transcript_and_the_log_only(run, kind, caplog):
    agent = worker(call("query"), "The database is down.", tools=[raising(OSError("password=hunter2"), kind)])
    result, graph = delegated(run, agent)
    assert "The tool query failed." in agent.model.requests[1].last
    assert result.message == "The database is down."
    assert "hunter2" not in told(agent.model) + str(graph.get_state(on()).values)
    assert [event.message for event in events(graph, "error")] == ["OSError: password=hunter2"]
    assert "hunter2" in caplog.text


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (SystemExit(1), "sync"),
        (asyncio.CancelledError(), "async"),
        (StopIteration(), "sync"),
        (TimeoutError(), "async"),
    ],
    ids=repr,
)
def test_no_kind_of_exception_from_a_tool_ends_the_turn(run, error, kind):
    state = run(team([raising(error, kind)], call("query"), "Done."), says("Go."), on())
    assert results(state) == [Result.failed("The tool query failed.")]


@pytest.mark.parametrize("kind", ["sync", "langchain"])
def test_a_tool_exception_tells_the_model_more(run, kind):
    state = run(team([raising(ToolException("Name a table."), kind)], call("query"), "Done."), says("Go."), on())
    assert results(state) == [Result.failed("Name a table.")]


def test_an_action_that_said_no_may_be_tried_again_whatever_its_words(run):
    declined = action(raising(ToolException("The tool query failed.")))
    state = run(team([declined], call("query"), call("query"), "Done."), says("Go."), on())
    assert (pending(state), reply(state)) == ([], "Done.\n\nThe tool query failed.")


def test_a_subagents_model_that_raises_fails_that_subagent(run):
    result, graph = delegated(run, worker(RuntimeError("key=hunter2")))
    assert result == Result.failed("worker got no usable reply from its model.")
    assert "hunter2" in events(graph, "error")[0].message


@pytest.mark.parametrize("ending", [RuntimeError(), ""], ids=["model fails", "answer is rejected"])
def test_a_subagent_that_fails_after_an_action_tells_what_it_did(run, ending):
    agent = worker([call("lookup"), call("refund", amount=5)], ending, tools=[lookup, refund_tool([])])
    result, _ = delegated(run, agent, "Refund $5.")
    assert (result.status, result.data) == ("failed", {"learned": [{"tool": "refund", "result": "Refunded 5.0."}]})


@pytest.mark.parametrize(
    ("error", "named"),
    [
        (exceptions.ModelAuthenticationError("Bad key hunter2"), "api_key"),
        (exceptions.ModelNotFoundError("404"), "model's name"),
        (exceptions.ModelConnectionError("refused"), "base_url"),
        (exceptions.ModelRateLimitError("Slow\ndown."), "Slow down"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_providers_error_is_one_line_and_leaves_the_thread_usable(run, error, named):
    graph = team([], error, "Hello.")
    with pytest.raises(ModelError, match=named) as raised:
        run(graph, says("Hello"), on())
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)
    assert reply(run(graph, says("Hello?"), on())) == "Hello."


def test_what_a_subagent_did_is_told_when_the_supervisors_provider_then_fails(run):
    graph = team([worker("The refund is booked.")], ask(), exceptions.ModelAPIError("500"))
    assert reply(run(graph, says("Go."), on())).startswith("The refund is booked.")


def confirm() -> str:
    """Ask the user."""
    return f"They said {interrupt('Sure?')}."


@pytest.mark.parametrize("declared", [confirm, action(confirm)], ids=["plain", "action"])
def test_a_tool_may_call_langgraphs_own_interrupt(run, declared):
    agent = worker(call("confirm"), "Confirmed.", tools=[declared])
    graph = team([agent], ask(final=True))
    assert [each.value for each in run(graph, says("Go."), on())["__interrupt__"]] == ["Sure?"]
    assert reply(run(graph, Command(resume="yes"), on())) == "Confirmed."
    assert returns(agent.model.requests[1].messages) == ["They said yes."]


def test_a_subagent_run_alone_fails_on_such_an_interrupt():
    assert worker(call("confirm"), tools=[confirm]).invoke("Go.").status == "failed"


def test_a_retry_after_an_overflow_keeps_the_turn_that_a_repair_is_about(run):
    overflow = exceptions.ContextOverflowError("Too long.")
    model = ScriptedModel("Hi.", call("lookup"), "It is $55.", overflow, "It is $89.90.")
    graph = team([lookup], model=model)
    run(graph, says("Hello"), on())
    assert reply(run(graph, says("How much?"), on())) == "It is $89.90."
    assert [each.type for each in model.requests[-1].messages] == ["system", "human", "ai", "tool", "ai", "human"]
