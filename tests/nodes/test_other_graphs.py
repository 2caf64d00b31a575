"""A sub-agent in someone else's graph, and someone else's graph as a sub-agent."""

import operator
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from retinue import (
    BuildError,
    Limits,
    Result,
    SubAgent,
    Verdict,
    action,
    open_checkpointer,
    supervisor,
    transcript,
    usage,
)
from retinue.testing import ScriptedModel, call
from tests.kit.turns import decides, on, pending, reply, says


class Quote(BaseModel):
    price: float


class Item(BaseModel):
    item: str


class Shopping(TypedDict, total=False):
    item: str
    price: float
    result: dict


def price_of(item: str) -> str:
    """Give a price."""
    return f"{item} costs $12.50"


def asks(tool="price_of", number=1, tokens=10):
    used = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    return AIMessage("", tool_calls=[{"name": tool, "args": {"item": "tea"}, "id": f"c{number}"}], usage_metadata=used)


def around(node, state=MessagesState, **options):
    return StateGraph(state).add_node("inner", node).add_edge(START, "inner").compile(**options)


def above(graph, *, checkpointer=None, **options):
    """A supervisor that relays a success, and else repeats the result that it was shown."""
    agent = SubAgent("other", "Use for prices.", graph=graph, **options)
    model = ScriptedModel(call("other", request="Tea?", final=True), lambda request: request.last, repeat=True)
    return supervisor([agent], model=model, instructions="Route.", checkpointer=checkpointer, grounding="auto")


def test_a_node_takes_its_arguments_from_the_state_and_writes_its_output_there(run):
    agent = SubAgent("pricer", "Use for prices.", "Price it.", [price_of], input=Item, output=Quote)
    graph = around(agent.as_node(ScriptedModel(asks(), Result.success("Cheap.", {"price": 12.5}))), Shopping)
    state = run(graph, {"item": "tea"})
    assert (state["price"], state["result"]["message"]) == (12.5, "Cheap.")
    assert any("pricer" in name for name, _ in graph.get_subgraphs(recurse=True))


def test_a_node_keeps_its_guards(run):
    agent = SubAgent("pricer", "Use it.", "Price it.", [price_of], model=ScriptedModel(asks(), "$99.10", repeat=True))
    assert "nothing supports" in reply(run(around(agent), says("Tea?")))


def test_a_node_waits_for_approval_and_remembers_across_turns(run, tmp_path):
    bought = []

    @action(approval=True)
    def buy(item: str) -> Result:
        """Buy."""
        bought.append(item)
        return Result.success("Bought.")

    def graph(model):
        agent = SubAgent("buyer", "Use to buy.", "Buy it.", [buy], memory=True)
        return around(agent.as_node(model), checkpointer=open_checkpointer(tmp_path / "t.db"))

    assert pending(run(graph(ScriptedModel(asks("buy"))), says("Buy tea"), on())) and not bought
    assert reply(run(graph(ScriptedModel()), decides("approve"), on())) == "Bought." and bought == ["tea"]
    with ScriptedModel("Tea.") as model:
        run(graph(model), says("What did I buy?"), on())
    assert model.requests[0].messages[1].content == "Buy tea"


def test_create_agent_is_a_subagent_whose_steps_and_tokens_are_recorded(run):
    graph = above(create_agent(ScriptedModel(asks(), "It is $12.50."), [price_of]))
    assert reply(run(graph, says("Tea?"), on())) == "It is $12.50."
    assert usage(graph, "t").calls_by_agent == {"supervisor": 1, "other": 2}
    assert "tea costs $12.50" in [event.message for event in transcript(graph, "t") if event.type == "result"]
    assert "other:graph:model" in graph.get_graph(xray=True).nodes


def endless(tokens=10):
    numbers = iter(range(10_000))
    return ScriptedModel(lambda _: asks(number=next(numbers), tokens=tokens), repeat=True)


@pytest.mark.parametrize(
    ("model", "guard", "most_requests"),
    [
        (lambda: ScriptedModel(asks(), "It is $99.10."), "grounding", 2),
        (lambda: ScriptedModel(""), "answer", 1),
        (endless, "loop", 11),
        (lambda: endless(90_000), "budget", 3),
    ],
)
def test_the_guards_hold_around_it(run, model, guard, most_requests):
    graph = above(create_agent(inner := model(), [price_of]))
    assert "99.10" not in reply(run(graph, says("Tea?"), on()))
    assert guard in [event.data["guard"] for event in transcript(graph, "t") if event.type == "guard"]
    assert len(inner.requests) == most_requests


def test_a_graph_that_raises_fails_without_its_text(run):
    def breaks(state):
        raise RuntimeError("secret")

    answer = reply(run(above(around(breaks)), says("Tea?")))
    assert '"failed"' in answer and "secret" not in answer


def test_a_graph_past_its_deadline_takes_no_further_step(run):
    later = []

    def slow(state):
        time.sleep(0.6)

    builder = StateGraph(MessagesState).add_sequence([slow, ("after", lambda state: later.append(1))])
    graph = above(builder.add_edge(START, "slow").compile(), limits=Limits(subagent_timeout_seconds=0.2))
    assert "timed out" in reply(run(graph, says("Tea?")))
    time.sleep(0.7)
    assert not later


HUNG = '''
import time
from tests.nodes.test_other_graphs import *

def price_of(item: str) -> str:
    """Hang."""
    time.sleep(600)

graph = above(create_agent(ScriptedModel(asks()), [price_of]), limits=Limits(subagent_timeout_seconds=1))
print(reply(graph.invoke(says("Tea?"))))
'''


@pytest.mark.slow
def test_a_hung_tool_inside_it_does_not_keep_the_process_alive():
    done = subprocess.run(
        [sys.executable, "-c", HUNG], cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=120
    )
    assert "timed out" in done.stdout


def test_its_own_approval_reaches_the_user(run, tmp_path):
    inner = create_agent(
        ScriptedModel(asks(), "It is $12.50."), [price_of], middleware=[HumanInTheLoopMiddleware({"price_of": True})]
    )
    graph = above(inner, checkpointer=open_checkpointer(tmp_path / "t.db"))
    assert pending(run(graph, says("Tea?"), on()))[0]["name"] == "price_of"
    assert reply(run(graph, decides("approve"), on())) == "It is $12.50."


@pytest.mark.parametrize(("price", "status"), [(4, "success"), ("dear", "failed")])
def test_a_graph_with_no_messages_gets_the_arguments_and_is_held_to_the_output(price, status):
    inner = around(lambda state: {"price": price if state["item"] == "tea" else 0}, Shopping)
    result = SubAgent("pricer", "Use it.", graph=inner, input=Item, output=Quote).invoke({"item": "tea"})
    assert (result.status, result.data) == (status, {"price": 4} if status == "success" else None)


def test_a_supervisor_is_a_subagent_with_its_own_model_and_instructions(run):
    with ScriptedModel(asks(), "It is $12.50.") as model:
        graph = above(supervisor([price_of], model=model, instructions="You know prices."))
        assert reply(run(graph, says("Tea?"), on())) == "It is $12.50."
    assert model.requests[0].messages[0].content.startswith("You know prices.")
    assert [event.type for event in transcript(graph, "t")].count("reply") == 1


@pytest.mark.parametrize(
    "options", [{"graph": StateGraph(MessagesState)}, {"graph": around(lambda _: {}), "tools": [price_of]}]
)
def test_a_graph_must_be_compiled_and_come_alone(options):
    with pytest.raises(BuildError, match="must be compiled"):
        SubAgent("other", "Use it.", **options)


@pytest.mark.parametrize("message", [("ai", "Cheap."), {"role": "assistant", "content": "Cheap."}, AIMessage("Cheap.")])
def test_a_graph_may_write_its_messages_in_any_of_langchain_s_forms(message):
    class Plain(TypedDict):
        messages: Annotated[list, operator.add]

    assert reply(above(around(lambda _: {"messages": [message]}, Plain)).invoke(says("Tea?"))) == "Cheap."


def test_a_structured_response_needs_no_message():
    class Structured(TypedDict):
        request: str
        structured_response: dict

    inner = around(lambda _: {"structured_response": {"price": 4}}, Structured)
    assert SubAgent("pricer", "Use it.", graph=inner, output=Quote).invoke("Tea?").data == {"price": 4}


def test_create_agent_plays_a_script_of_plain_calls_and_gives_its_structured_response(run):
    looks = call("price_of", item="tea")
    with ScriptedModel(looks, looks, call("Quote", price=12.5)) as model:
        graph = above(create_agent(model, [price_of], response_format=Quote), output=Quote)
        assert Result.model_validate_json(reply(run(graph, says("Tea?")))).data == {"price": 12.5}


def test_the_policy_sees_the_call_to_it_and_the_tools_inside_a_create_agent():
    seen = []
    inner = SubAgent("other", "Use it.", graph=create_agent(ScriptedModel(asks(), "It is $12.50."), [price_of]))
    model = ScriptedModel(call("other", request="Tea?", final=True))
    graph = supervisor([inner], model=model, instructions="", policy=lambda r: seen.append(r.tool) or Verdict.allow())
    assert reply(graph.invoke(says("Tea?"))) == "It is $12.50." and seen == ["other", "price_of"]


@pytest.mark.parametrize(("answer", "status"), [("Shelves 101 and 102.", "success"), ("Shelf 101102.", "failed")])
def test_the_blocks_that_a_tool_inside_it_returns_are_not_run_together(answer, status):
    def shelves() -> list[dict]:
        """List the shelves, as an MCP tool does."""
        return [{"type": "text", "text": "101"}, {"type": "text", "text": "102"}]

    inner = create_agent(ScriptedModel(call("shelves"), answer), [shelves])
    assert SubAgent("other", "Use it.", graph=inner).invoke("Shelves?").status == status


def test_a_node_that_is_given_no_name_takes_the_subagent_s(run):
    first, second, third = (SubAgent(name, "Use it.", model=ScriptedModel(f"From {name}.")) for name in "abc")
    builder = StateGraph(MessagesState).add_node(first).add_sequence([second, third.as_node()])
    graph = builder.add_edge(START, "a").add_edge("a", "b").compile()
    assert list(builder.nodes) == ["a", "b", "c"] and reply(run(graph, says("Go."))) == "From c."
