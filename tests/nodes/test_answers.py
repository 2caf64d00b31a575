import pytest
from pydantic import BaseModel, field_validator

from retinue import Result
from retinue.testing import call
from tests.kit.teams import ask, delegated, team, worker
from tests.kit.turns import on, reply, says


class Status(BaseModel):
    state: str
    parcels: int


GOOD = Result.success("Shipped.", {"state": "shipped", "parcels": 1})
MISFIT = Result.success("Shipped.", {"state": "shipped"})


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        (MISFIT, "parcels"),
        (MISFIT.model_copy(update={"truncated": True}), "parcels"),
        ("It has shipped.", "JSON"),
        ('{"status": "success", "data": {', "JSON"),
    ],
    ids=["field", "claims to be cut", "prose", "broken"],
)
def test_output_that_misses_the_schema_gets_a_repair_that_names_the_fault(run, first, fault):
    agent = worker(first, GOOD, output=Status)
    assert delegated(run, agent)[0] == GOOD
    assert fault in agent.model.requests[1].last


def test_output_that_misses_the_schema_twice_fails(run):
    agent = worker(MISFIT, repeat=True, output=Status)
    result, _ = delegated(run, agent)
    assert (result.status, result.data, len(agent.model.requests)) == ("failed", None, 2)
    assert "parcels" in result.message


def test_a_tools_result_is_held_to_the_schema_too(run):
    def status() -> Result:
        """Give the status."""
        return MISFIT

    assert delegated(run, worker(call("status"), GOOD, tools=[status], output=Status))[0] == GOOD


def test_an_output_validator_that_crashes_fails_only_its_subagent(run):
    class Fragile(Status):
        @field_validator("state")
        @classmethod
        def known(cls, state):
            raise KeyError("hunter2")

    result, _ = delegated(run, worker(GOOD, repeat=True, output=Fragile))
    assert result.status == "failed"
    assert "hunter2" not in result.message


@pytest.mark.parametrize("result", [Result.ask("Which order?"), Result.failed("No such order.")], ids=["ask", "fail"])
def test_a_question_or_a_failure_needs_no_output_data(run, result):
    assert delegated(run, worker(result, output=Status))[0] == result


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (" \n", "empty"),
        (Result.success(""), "empty"),
        ("I will look.\n<tool_response>\n{}", "markup"),
        ("对不起，我无法完成", "refusal"),
        ("抱歉，我无法完成这个任务，请稍后再试。", "refusal"),
        ("I'm sorry, but I can't help with that.", "refusal"),
        (Result.success("As an AI, I cannot assist with this request."), "refusal"),
    ],
)
def test_a_hollow_answer_fails_with_its_cause(run, answer, cause):
    result, _ = delegated(run, worker(answer))
    assert result.status == "failed"
    assert cause in result.message


@pytest.mark.parametrize(
    "answer", ["Sorry, I can't find that order.", "对不起，没有找到这个订单。", "无法完成退款，因为尚未发货。", "好"]
)
def test_an_honest_no_and_a_short_answer_are_answers(run, answer):
    assert delegated(run, worker(answer))[0] == Result.success(answer)


def test_an_answer_below_the_subagents_own_minimum_fails(run):
    assert "minimum length" in delegated(run, worker("Yes.", min_length=5))[0].message
    assert delegated(run, worker("Sure.", min_length=5))[0].status == "success"


def test_a_subagents_own_checks_fail_an_answer(run):
    def polite(result):
        return None if "please" in result.message else "it is rude."

    assert delegated(run, worker("Wait.", checks=[polite]))[0] == Result.failed(
        "worker gave no usable answer: it is rude."
    )
    assert delegated(run, worker("Wait, please.", checks=[polite]))[0].status == "success"
    assert delegated(run, worker("Wait.", checks=[lambda result: 1 / 0]))[0].status == "failed"


@pytest.mark.parametrize("text", ["", f"<tool_response>\n{GOOD.to_json()}\n</tool_response>"], ids=["empty", "markup"])
def test_a_reply_with_no_words_for_the_user_is_replaced(run, text):
    assert reply(run(team([worker("Shipped.")], ask(), text), says("Go."), on())) == "Shipped."
    assert "换一种说法" in reply(run(team([], text), says("你好"), on()))
