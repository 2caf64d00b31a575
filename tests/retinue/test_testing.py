import pytest

from retinue import Result, SubAgent
from retinue.testing import ScriptedModel, call


def test_each_kind_of_step_is_played_in_order():
    steps = ["Hi.", Result.ask("Which?"), [call("a", n=1), call("b")], lambda request: request.last.upper(), OSError()]
    with ScriptedModel(*steps) as model:
        assert model.invoke("").text == "Hi."
        assert Result.model_validate_json(model.invoke("").text) == Result.ask("Which?")
        assert [(each["name"], each["args"]) for each in model.invoke("").tool_calls] == [("a", {"n": 1}), ("b", {})]
        assert model.invoke("echo").text == "ECHO"
        with pytest.raises(OSError):
            model.invoke("")


def test_with_repeat_the_last_step_serves_on():
    with ScriptedModel("a", "b", repeat=True) as model:
        assert [model.invoke("").text for _ in range(3)] == ["a", "b", "b"]


def test_an_unused_step_fails_the_block():
    with pytest.raises(AssertionError, match="Step 2 of 2 was never used"), ScriptedModel("a", "b") as model:
        model.invoke("")


def test_an_unexpected_request_fails_the_block_even_where_a_guard_hid_it():
    with pytest.raises(AssertionError, match=r"Request 1 found no step: 'Go\.'"), ScriptedModel() as model:
        assert SubAgent("worker", "Use for work.", "Work.").invoke("Go.", model).status == "failed"
