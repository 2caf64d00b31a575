from datetime import date
from functools import wraps
from typing import Annotated

import pytest
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool, tool
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from retinue import Caller, action
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, delegated, lookup, results, returns, team, told, worker
from tests.kit.turns import on, says


class Parcel(BaseModel):
    order_id: str
    count: int = Field(ge=1)


@pytest.mark.parametrize(
    ("arguments", "field"),
    [({"count": 1}, "order_id"), ({"order_id": "A", "count": 0}, "count")],
    ids=["absent", "low"],
)
def test_a_subagent_does_not_run_on_arguments_that_miss_its_schema(run, arguments, field):
    agent = worker(input=Parcel)
    (result,) = results(run(team([agent], call("worker", **arguments), "Done."), says("Go."), on()))
    assert result.status == "failed"
    assert field in result.message
    assert not agent.model.requests


@pytest.mark.parametrize("kind", ["function", "langchain", "json schema"])
def test_a_tool_runs_only_once_its_arguments_fit(run, kind):
    ran = []

    def ship(count: int) -> str:
        """Ship parcels."""
        ran.append(count)
        return "Shipped."

    schema = {"type": "object", "properties": {"count": {"type": "integer"}}}
    declared = {
        "function": ship,
        "langchain": tool(ship),
        "json schema": StructuredTool(name="ship", description="Ship parcels.", args_schema=schema, func=ship),
    }[kind]
    agent = worker(call("ship", count="many"), call("ship", count=2), "Shipped.", tools=[declared])
    result, _ = delegated(run, agent)
    assert "count" in agent.model.requests[1].last
    assert (ran, result.status) == ([2], "success")


def test_an_unknown_name_is_answered_with_those_that_exist_at_that_level(run):
    agent = worker(call("worker"), "Nothing found.", tools=[lookup])
    state = run(team([agent], [call("lookup"), ask()], "Done."), says("Go."), on())
    assert results(state)[0].message == "There is no tool named lookup. The tools are: worker."
    assert "The tools are: lookup." in agent.model.requests[1].last


def test_a_validator_that_crashes_fails_the_call_and_keeps_its_text_from_the_model(run):
    def crash(value):
        raise KeyError("hunter2")

    def ship(code: Annotated[str, AfterValidator(crash)]) -> str:
        """Ship."""

    model = ScriptedModel(call("ship", code="x"), "Done.")
    assert results(run(team([ship], model=model), says("Go."), on()))[0].status == "failed"
    assert "hunter2" not in told(model)


def test_a_tool_gets_each_argument_parsed_once_and_under_any_name(run):
    got = {}

    def book(
        day: date, pin: SecretStr, seat: Annotated[str, AfterValidator("#{}".format)], config: str, callbacks: int
    ) -> None:
        """Book a seat."""
        got.update(day=day, pin=pin.get_secret_value(), seat=seat, config=config, callbacks=callbacks)

    booking = call("book", day="2026-06-10", pin="abc", seat="7", config="aisle", callbacks=2)
    run(team([book], booking, "Done."), says("Go."), on())
    assert got == {"day": date(2026, 6, 10), "pin": "abc", "seat": "#7", "config": "aisle", "callbacks": 2}


def test_the_model_neither_sees_nor_sets_what_the_engine_fills(run):
    got = []

    @action
    async def pay(caller: Caller, idempotency_key: str, settings: RunnableConfig) -> str:
        """Pay."""
        got.append((caller.user_id, settings["configurable"]["user_id"], idempotency_key != "mine"))
        return "Paid."

    model = ScriptedModel(call("pay", caller="eve", idempotency_key="mine"), "Done.")
    run(team([pay], model=model), says("Go."), on(user="ann"))
    assert model.requests[0].tools[0]["function"]["parameters"]["properties"] == {}
    assert got == [("ann", "ann", True)]


def test_hints_for_the_embedded_model_are_not_sent_to_another(run):
    def ship(code: Annotated[str, Field(json_schema_extra={"x-looks-like": "A"})]) -> str:
        """Ship."""

    model = ScriptedModel("Hello.")
    run(team([ship], model=model), says("Hello"), on())
    assert model.requests[0].tools[0]["function"]["parameters"]["properties"] == {"code": {"type": "string"}}


@pytest.mark.parametrize(
    ("value", "shown"),
    [("", '""'), (None, "null"), ({date(2026, 6, 10): float("nan")}, '{"2026-06-10":"NaN"}'), (["a\ud800"], '["a?"]')],
    ids=["blank", "none", "no json", "lone surrogate"],
)
def test_whatever_a_tool_returns_reaches_the_model_as_text_that_a_provider_accepts(run, value, shown):
    def read() -> object:
        """Read."""
        return value

    assert returns(run(team([read], call("read"), "Done."), says("Go."), on())["messages"]) == [shown]


def test_an_async_tool_behind_a_plain_decorator_is_awaited(run):
    async def read() -> str:
        """Read."""
        return "Read."

    wrapped = wraps(read)(lambda: read())
    assert returns(run(team([wrapped], call("read"), "Done."), says("Go."), on())["messages"]) == ["Read."]


def test_a_blank_request_is_not_sent_as_a_blank_message(run):
    agent = worker("What for?")
    run(team([agent], ask(request=""), "Done."), says("Go."), on())
    assert agent.model.requests[0].last.strip()
