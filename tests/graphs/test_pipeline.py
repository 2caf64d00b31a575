import threading
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from retinue import (
    BuildError,
    Caller,
    Limits,
    Result,
    SubAgent,
    Verdict,
    action,
    open_checkpointer,
    parallel,
    pipeline,
    supervisor,
    transcript,
    usage,
    when,
)
from retinue.testing import ScriptedModel, call
from tests.kit.turns import decides, on, pending, reply, says


class Order(BaseModel):
    order_id: str
    total: float


class Risk(BaseModel):
    level: Literal["low", "high"]


def find(request: str) -> Order | Result:
    order_id = request.split()[-1]
    return Order(order_id=order_id, total=int(order_id) / 2) if order_id.isdigit() else Result.failed("No such order.")


def word(order: Order) -> str:
    return f"Order {order.order_id} cost {order.total}."


def assess(total: float) -> Risk:
    return Risk(level="high" if total > 100 else "low")


def test_each_output_feeds_the_next_step_with_no_model_call(run):
    graph = pipeline([find, word])
    state = run(graph, says("Order 84"), on())
    assert [message.content for message in state["messages"]] == ["Order 84", "Order 84 cost 42.0."]
    assert state["result"]["status"] == "success"
    assert usage(graph, "t").model_calls == 0
    assert [event.type for event in transcript(graph, "t")] == ["user", "call", "result", "call", "result", "reply"]


def test_a_subagent_gets_typed_input_and_gives_typed_output(run):
    def close(level: str, order: Order) -> str:
        return f"{order.order_id} is {level}"

    with ScriptedModel(Result.success("Fine.", {"level": "low"})) as model:
        judge = SubAgent("judge", "Use to judge.", "Judge it.", input=Order, output=Risk)
        assert reply(run(pipeline([find, judge, close], model=model), says("Order 84"))) == "84 is low"
    assert model.requests[0].last == '{"order_id":"84","total":42.0}'


def test_a_subagent_with_no_input_reads_words_alone_and_data_with_the_request():
    first, second = (SubAgent(name, "Use always.", "Work.") for name in ("first", "second"))
    with ScriptedModel("A draft.", "Better.") as model:
        assert reply(pipeline([find, first, second], model=model).invoke(says("Order 84"))) == "Better."
    assert [request.last for request in model.requests] == ['Order 84\n\n{"order_id":"84","total":42.0}', "A draft."]


def test_typed_input_comes_as_a_model_a_dictionary_or_json(run, tmp_path):
    graph = pipeline([assess], input=Order, checkpointer=open_checkpointer(tmp_path / "t.db"))
    order = Order(order_id="1", total=101)
    for each in ({"input": order}, {"input": order.model_dump()}, says(order.model_dump_json())):
        assert run(graph, each, on())["result"]["data"] == {"level": "high"}
    refused = run(graph, {"input": {"order_id": "1"}}, on())
    assert refused["result"]["status"] == "failed" and "total" in reply(refused)


def test_parallel_steps_overlap_and_both_feed_the_next(run):
    both = threading.Barrier(2, timeout=10)

    def left(total: float) -> float:
        both.wait()
        return total + 1

    def right(total: float) -> float:
        both.wait()
        return total + 2

    def add(left: float, right: float) -> float:
        return left + right

    assert run(pipeline([find, parallel(left, right), add]), says("Order 84"))["result"]["data"] == 87


@pytest.mark.parametrize(("order", "expected"), [("84", "Passed."), ("840", "Held.")])
@pytest.mark.parametrize("condition", [lambda risk: risk.level == "high", lambda total: total > 100])
def test_a_condition_chooses_a_branch(order, expected, condition):
    def hold() -> str:
        return "Held."

    def let_through() -> str:
        return "Passed."

    assert reply(pipeline([find, assess, when(condition, hold, let_through)]).invoke(says(order))) == expected


def test_a_skipped_step_gives_none_and_a_step_that_returns_nothing_passes_on():
    def note(order: Order) -> None:
        pass

    def close(risk: Risk | None) -> str:
        return risk.level if risk else "unassessed"

    graph = pipeline([find, note, when(lambda order: order.total > 50, assess), close, when(lambda: False, word)])
    assert [reply(graph.invoke(says(order))) for order in ("84", "840")] == ["unassessed", "high"]


def takes_a_count(total: int) -> str: ...
def takes_a_colour(order_id: str, colour: str) -> str: ...
def takes_a_risk(risk: Risk) -> str: ...
def takes_a_mild_level(level: Literal["low"]) -> str: ...
def also_finds(request: str) -> Order: ...
def gives_a_lock() -> threading.Event: ...


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([find, takes_a_count], "needs total as integer, but find gives it as number"),
        ([find, takes_a_colour], r"needs colour \(string\), which no earlier step gives"),
        ([find, takes_a_risk], r"needs risk \(Risk\)"),
        ([find, assess, takes_a_mild_level], "'low' or 'high'"),
        ([find, SubAgent("judge", "Use it.", "Judge.", input=Risk)], "judge needs level"),
        ([find, when(lambda: True, assess), takes_a_risk], "may be skipped"),
        ([parallel(find, also_finds), word], "from find or also_finds"),
        ([find, parallel(assess, takes_a_risk)], "needs risk"),
        ([find, when(lambda size, colour: True, word)], "The condition of word needs size"),
        ([gives_a_lock], "cannot be stored as JSON"),
        ([SubAgent("judge", "Use it.", "Judge.")], "judge has no model"),
        ([find, find], "two tools named"),
        ([], "one or more steps"),
    ],
)
def test_a_mismatch_is_an_error_when_it_is_built(steps, cause):
    with pytest.raises(BuildError, match=cause):
        pipeline(steps)


def raises(order: Order) -> Order:
    raise RuntimeError("secret")


def lies(order: Order) -> Order:
    return {"order_id": "1"}


def hangs(order: Order) -> Order:
    threading.Event().wait(5)


@pytest.mark.parametrize(
    ("middle", "told"),
    [(raises, "raises failed"), (lies, "total"), (hangs, "timed out"), (when(lambda: 1 / 0, assess), "condition")],
)
def test_a_step_that_fails_stops_it(run, middle, told):
    graph = pipeline([find, middle, word], limits=Limits(subagent_timeout_seconds=1 if middle is hangs else 60))
    state = run(graph, says("Order 84"), on())
    assert state["result"]["status"] == "failed" and told in reply(state) and "secret" not in reply(state)
    assert "word" not in [event.data.get("tool") for event in transcript(graph, "t")]


def test_an_output_larger_than_a_model_may_read_reaches_the_next_function_whole():
    def many() -> list[int]:
        return list(range(20_000))

    def count(numbers: list[int]) -> int:
        return len(numbers)

    assert reply(pipeline([many, count]).invoke(says("Go."))) == "20000"


def test_a_function_that_asks_pauses_it_and_the_answer_resumes_it_in_a_new_process(run, tmp_path):
    ran = []

    def first(request: str) -> Order:
        ran.append(request)
        return find(request)

    def count(order: Order, pieces: int | None = None) -> float | Result:
        return Result.ask("How many?", missing=["pieces"]) if pieces is None else order.total * pieces

    def turn(text):
        with open_checkpointer(tmp_path / "t.db") as store:
            return run(pipeline([first, count], checkpointer=store), says(text), on())

    assert turn("Order 84")["result"]["status"] == "needs_more_input"
    assert [reply(turn(text)) for text in ("a few", "3", "Order 2")] == ["How many?", "126.0", "How many?"]
    assert ran == ["Order 84", "Order 2"]


def test_a_subagent_that_asks_is_told_the_answer_and_forgets_it_afterwards(tmp_path):
    with ScriptedModel(Result.ask("Which colour?"), "Red it is.", "Again.") as model:
        painter = SubAgent("painter", "Use to paint.", "Paint.")
        graph = pipeline([painter], model=model, checkpointer=open_checkpointer(tmp_path / "t.db"))
        assert [reply(graph.invoke(says(text), on())) for text in ("Paint", "red", "More")][1] == "Red it is."
    assert [message.content for message in model.requests[1].messages[1::2]] == ["Paint", "red"]
    assert len(model.requests[2].messages) == 2


def refunds(paid):
    @action(approval=True)
    def refund(order: Order, caller: Caller, idempotency_key: str) -> str:
        paid.append((order.total, caller.user_id))
        return "Refunded."

    return refund


@pytest.mark.parametrize(("decision", "payments"), [("approve", [(42, "ann")]), ("reject", [])])
def test_an_action_waits_for_approval(run, tmp_path, decision, payments):
    paid = []
    graph = pipeline([find, refunds(paid)], checkpointer=open_checkpointer(tmp_path / "t.db"))
    assert pending(run(graph, says("Order 84"), on(user="ann")))[0]["name"] == "refund" and not paid
    state = run(graph, decides(decision), on(user="ann"))
    assert paid == payments and state["result"]["status"] == ("success" if payments else "failed")


def test_an_invented_amount_reaches_an_action_only_past_a_warned_approver():
    paid = []
    guesser = SubAgent("guesser", "Use it.", "Guess.", output=Order)
    graph = pipeline(
        [guesser, refunds(paid)], model=ScriptedModel(Result.success("", {"order_id": "84", "total": 977.5}))
    )
    state = graph.invoke(says("Order 84"))
    assert "Nothing in the conversation confirms: 977.5" in pending(state)[0]["description"] and not paid


def test_as_a_subagent_it_keeps_its_approval_and_comes_under_its_caller_s_policy(run, tmp_path):
    paid, seen = [], []
    inner = SubAgent("refunds", "Use for refunds.", graph=pipeline([find, refunds(paid)]))
    graph = supervisor(
        [inner],
        model=ScriptedModel(call("refunds", request="Order 84", final=True)),
        instructions="Route.",
        checkpointer=open_checkpointer(tmp_path / "t.db"),
        policy=lambda request: seen.append(request.tool) or Verdict.allow(),
    )
    assert pending(run(graph, says("Refund order 84"), on()))
    assert reply(run(graph, decides("approve"), on())) == "Refunded."
    assert (paid, seen) == ([(42, None)], ["refunds", "find", "refund", "refund"])
    assert [event.type for event in transcript(graph, "t")].count("user") == 1
    with pytest.raises(BuildError, match="cannot be cached"):
        SubAgent("refunds", "Use for refunds.", graph=inner.graph, cache_seconds=5)


def test_a_pipeline_inside_a_pipeline_goes_on_where_it_asked(tmp_path):
    def sign(order: Order, answer: str | None = None) -> str | Result:
        return f"{order.order_id} signed by {answer}" if answer else Result.ask("Who signs?")

    def shout(text: str) -> str:
        return text.upper()

    inner = SubAgent("inner", "Use it.", graph=pipeline([find, sign]))
    graph = pipeline([inner, shout], checkpointer=open_checkpointer(tmp_path / "t.db"))
    replies = [reply(graph.invoke(says(text), on())) for text in ("Order 84", "Ann", "Order 6")]
    assert replies == ["Who signs?", "84 SIGNED BY ANN", "Who signs?"]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(-9, 9), st.sampled_from([None, 2, 3])), min_size=1, max_size=6))
def test_any_chain_gives_what_plain_code_gives(stages):
    def adding(index, amount):
        def add(number: int) -> int:
            return number * 2 + amount

        add.__name__ = f"add_{index}"
        return add

    def start(request: str) -> int:
        return int(request)

    def divides(by):
        return lambda number: number % by == 0

    steps, expected = [start], 6
    for index, (amount, by) in enumerate(stages):
        steps.append(when(divides(by), adding(index, amount)) if by else adding(index, amount))
        expected = expected * 2 + amount if not by or expected % by == 0 else expected
    assert reply(pipeline(steps).invoke(says("6"))) == str(expected)
