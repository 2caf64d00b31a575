import datetime
import json

import pytest
from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from retinue import BuildError, Result, SubAgent, open_checkpointer
from retinue.testing import call
from tests.kit.teams import ask, delegated, lookup, team, worker
from tests.kit.turns import on, reply, says


class Bill(BaseModel):
    total: float
    due: datetime.date | None = None


RIGHT = Result.success("It is $89.90.", {"total": 89.9}).to_json()


def test_the_answer_is_typed_wherever_it_is_read_and_stored_as_json(run):
    answer = json.dumps({"total": 5, "due": "2027-01-02"})
    given, bill = {"messages": [HumanMessage("Bill?", id="1")]}, Bill(total=5, due=datetime.date(2027, 1, 2))
    with open_checkpointer("threads.db") as store:
        graph = team([], answer, output=Bill, checkpointer=store)
        state = run(graph, given, on())
        assert state["structured_response"] == bill == Bill.model_validate_json(reply(state))
        assert (
            graph.get_state(on()).values["structured_response"]
            == bill
            == run(graph, given, on())["structured_response"]
        )
        assert store.get(on())["channel_values"]["structured_response"] == {"total": 5, "due": "2027-01-02"}
    assert "Bill" in json.dumps(graph.get_output_jsonschema())


@pytest.mark.parametrize("wrong", ["It is $89.90.", '{"total": "much"}', '{"total": 98.9}'])
def test_prose_a_misfit_and_an_invented_figure_each_get_a_repair(run, wrong):
    state = run(team([lookup], call("lookup"), wrong, RIGHT, output=Bill), says("Total?"), on())
    assert (state["structured_response"], reply(state)) == (Bill(total=89.9), "It is $89.90.")


@pytest.mark.parametrize(
    ("steps", "told"), [([Result.ask("Which order?").to_json()], "Which order?"), (["No.", "No."], "could not confirm")]
)
def test_a_turn_without_such_an_answer_does_not_return_the_last_one(run, steps, told):
    graph = team([], RIGHT, *steps, output=Bill)
    run(graph, says("Total?"), on())
    state = run(graph, says("And the other?"), on())
    assert state["structured_response"] is None and told in reply(state)


def test_a_subagents_message_is_not_relayed_in_its_place(run):
    graph = team([worker(call("lookup"), "It is $89.90.", tools=[lookup])], ask(final=True), RIGHT, output=Bill)
    assert run(graph, says("Total?"), on())["structured_response"] == Bill(total=89.9)


def test_as_a_subagent_it_keeps_its_output(run):
    result, _ = delegated(run, SubAgent("billing", "Use for bills.", graph=team([], "Hm.", RIGHT, output=Bill)))
    assert result.data == {"total": 89.9, "due": None}


def test_only_a_pydantic_model_is_taken_and_without_one_the_state_is_as_before(run):
    with pytest.raises(BuildError, match="pydantic model"):
        team([], output={"type": "object"})
    assert list(run(team([], "Hi."), says("Hi."), on())) == ["messages"]
