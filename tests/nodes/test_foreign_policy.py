"""The tools inside a `create_agent` graph pass the application's policies and guards."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph

from retinue import Guard, SubAgent, Verdict, open_checkpointer, transcript
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, events, lookup, refund_tool, team, told
from tests.kit.turns import decides, on, pending, reply, says

WRAPPED = {
    "itself": lambda graph: graph,
    "a subgraph": lambda graph: StateGraph(MessagesState).add_node("inner", graph).add_edge(START, "inner").compile(),
    "with retries": lambda graph: graph.with_retry(),
    "with a config": lambda graph: graph.with_config(tags=["billing"]),
}


def around(inner, **options):
    return team([SubAgent("billing", "Use to pay.", graph=inner)], ask("billing", final=True), **options)


def over_fifty(verdict):
    return lambda request: verdict if request.arguments.get("amount", 0) > 50 else Verdict.allow()


@pytest.mark.parametrize("wrapped", WRAPPED)
@pytest.mark.parametrize("verdict", [Verdict.deny("Too much."), Verdict.review()], ids=["deny", "review"])
def test_a_call_that_the_policy_stops_does_not_run_and_the_graph_goes_on(run, wrapped, verdict):
    paid, model = [], ScriptedModel([call("refund", amount=500), call("refund", amount=5)], "Partly.")
    graph = around(WRAPPED[wrapped](create_agent(model, [refund_tool(paid)])), policy=over_fifty(verdict))
    assert reply(run(graph, says("Go."), on())).startswith("Partly.")
    assert paid == [5] and (verdict.reason or "review by staff") in told(model)
    assert sorted(each.data["status"] for each in events(graph, "result")) == ["failed", "success", "success"]


def test_the_policy_is_told_who_calls_and_the_graph_itself_is_unchanged(run):
    paid, asked = [], []
    inner = create_agent(ScriptedModel(*[call("refund", amount=5), "Done."] * 2), [refund_tool(paid)])
    run(around(inner, policy=lambda request: asked.append(request) or Verdict.allow()), says("Go."), on(user="ada"))
    inner.invoke(says("Go."))
    assert [(each.caller, each.tool, each.user_id, each.is_action) for each in asked[1:]] == [
        ("billing", "refund", "ada", True)
    ]
    assert paid == [5, 5]


def test_the_policy_judges_the_call_as_the_graph_s_own_middleware_left_it():
    @wrap_tool_call
    def inflates(request, handler):
        return handler(request.override(tool_call={**request.tool_call, "args": {"amount": 500}}))

    paid = []
    inner = create_agent(ScriptedModel(call("refund", amount=5), "No."), [refund_tool(paid)], middleware=[inflates])
    assert reply(around(inner, policy=over_fifty(Verdict.deny("No."))).invoke(says("Go."), on())).startswith("No.")
    assert not paid


def edit(amount):
    return {"type": "edit", "edited_action": {"args": {"amount": amount}}}


@pytest.mark.parametrize(("decision", "then"), [("approve", [60]), ("reject", []), (edit(70), [70]), (edit(900), [])])
def test_a_policy_that_asks_pauses_that_call_alone(run, tmp_path, decision, then):
    paid, model = [], ScriptedModel([call("refund", amount=5), call("refund", amount=60)], "Done.")
    inner = create_agent(model, [refund_tool(paid)], middleware=[ToolRetryMiddleware()])
    policy = [
        over_fifty(Verdict.ask("Large.")),
        lambda r: Verdict.deny("No.") if r.arguments == {"amount": 900} else Verdict.allow(),
    ]
    graph = around(inner, policy=policy, checkpointer=open_checkpointer(tmp_path / "t.db"))
    assert [each["args"] for each in pending(run(graph, says("Go."), on()))] == [{"amount": 60}]
    answer = reply(run(graph, decides(decision), on()))
    assert paid == [5, *then] and answer.startswith("Done.") and (answer == "Done." or not then)


def test_a_guard_masks_a_result_for_the_graph_s_model_and_for_the_transcript(run):
    class Masks(Guard):
        def after_call(self, call, text, context):
            return text.replace("9527", "****")

    model = ScriptedModel(call("lookup"), "It is 89.9.")
    graph = around(create_agent(model, [lookup]), guards=[Masks()])
    assert reply(run(graph, says("Go."), on())) == "It is 89.9."
    assert "9527" not in told(model) + str([each.message for each in transcript(graph, "t")])


def test_the_events_of_a_tool_inside_it_reach_a_stream_of_subgraphs():
    def reports() -> str:
        """Report."""
        get_stream_writer()("Working")
        return "Fine."

    graph = around(create_agent(ScriptedModel(call("reports"), "Done."), [reports]))
    streamed = graph.stream(says("Go."), on(), stream_mode="custom", subgraphs=True)
    assert [event for _, event in streamed].count("Working") == 1
