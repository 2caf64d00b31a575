"""Text stays text on its way through a pipeline, however much it looks like JSON."""

from typing import Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.tools import tool
from pydantic import BaseModel

from retinue import Result, action, open_checkpointer, pipeline
from tests.kit.turns import on, reply, says

LIKE_JSON = ["123", "1.10", "null", "true", '"quoted"', "[1]", '{"a": 1}', "NaN", ""]


def handed_on(value, hint):
    got = []

    def give(request: str):
        return value

    def take(give):
        got.append(give)

    if hint is not None:
        give.__annotations__["return"] = hint
    result = pipeline([give, take]).invoke(says("Go."))["result"]
    return got[0] if got else Result(**result)


@pytest.mark.parametrize("hint", [None, str, str | None, int | str, Literal[tuple(LIKE_JSON)]], ids=str)
def test_a_string_that_looks_like_json_stays_a_string(hint):
    assert [handed_on(text, hint) for text in LIKE_JSON] == LIKE_JSON


@settings(max_examples=25)
@given(
    st.recursive(st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from(LIKE_JSON), st.lists, max_leaves=3)
)
def test_any_value_reaches_the_next_step_as_it_was_returned(value):
    assert repr(handed_on(value, Any)) == repr(value)


@pytest.mark.parametrize(("value", "hint"), [(123, str), (None, str), ("[1]", list[int])])
def test_text_and_data_do_not_pass_for_each_other(value, hint):
    assert handed_on(value, hint).status == "failed"


def test_a_langchain_tool_s_data_is_read_back_from_its_text():
    @tool
    def count(request: str) -> dict:
        """Count."""
        return {"boxes": 3}

    assert pipeline([count]).invoke(says("Go."))["result"]["data"] == {"boxes": 3}


def test_an_action_s_string_is_still_one_when_it_is_read_back_from_the_record(tmp_path):
    booked = []

    @action
    def book(request: str) -> str | None:
        booked.append(request)
        return "123"

    graph = pipeline([book], checkpointer=open_checkpointer(tmp_path / "t.db"))
    graph.invoke(says("Go."), on(), interrupt_before=["run_tool"])
    before_it_ran = graph.get_state(on()).config
    assert [graph.invoke(None, config)["result"]["data"] for config in (on(), before_it_ran)] == ["123", "123"]
    assert booked == ["Go."]


def echo(request: str) -> str:
    return f"<{request}>"


class Question(BaseModel):
    request: str


@pytest.mark.parametrize("shape", [None, Question])
@pytest.mark.parametrize("text", ["hello", 'two\n"lines"', "123", "你好"])
def test_text_as_the_input_is_the_user_s_message(run, shape, text):
    state = run(pipeline([echo], input=shape), {"input": text})
    assert [message.text for message in state["messages"]] == [text, f"<{text}>"]


def test_text_as_the_input_answers_a_question(tmp_path):
    def order(request: str, boxes: int | None = None) -> str | Result:
        return Result.ask("How many?", missing=["boxes"]) if boxes is None else f"{request}: {boxes}"

    graph = pipeline([order], checkpointer=open_checkpointer(tmp_path / "t.db"))
    assert [reply(graph.invoke({"input": text}, on())) for text in ("Tea", "3")] == ["How many?", "Tea: 3"]
