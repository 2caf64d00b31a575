"""However a model or a replay repeats an action, it happens once."""

import pytest
from langchain_core.tools import ToolException, tool

from retinue import BuildError, action, transcript
from tests.kit.cashier import BOAST, Cashier
from tests.kit.turns import decides, on, pending, reply, says


@pytest.fixture
def cashier(open_store):
    return Cashier(open_store(keep_turns=None))


@pytest.mark.parametrize("repeats", [{"copies": 3}, {"rounds": 2}, {"names": ("clerk", "teller")}], ids=str)
def test_a_repeat_within_a_turn_gets_the_first_result(run, cashier, repeats):
    graph = cashier.desk(cashier.tool(), **repeats)
    assert reply(run(graph, says("pay A"), on())) == BOAST
    results = [each.message for each in transcript(graph, "t") if each.type == "result" and each.data["tool"] == "pay"]
    assert len(results) > 1 and set(results) == {"Receipt 7001."}
    assert len(cashier.paid) == 1
    run(graph, says("pay A"), on())
    assert len(cashier.paid) == 2


def test_repeats_need_one_approval(run, cashier):
    graph = cashier.desk(copies=2, rounds=2)
    assert len(pending(run(graph, says("pay A"), on()))) == 1
    assert reply(run(graph, decides("approve"), on())) == BOAST
    assert len(cashier.paid) == 1


def test_a_repeatable_action_runs_each_time(run, cashier):
    run(cashier.desk(cashier.tool(repeatable=True), copies=2, rounds=2), says("pay A"), on())
    assert len(cashier.paid) == 4


def test_an_action_that_said_no_may_be_tried_again(cashier):
    def refuse_once():
        cashier.before_paying = lambda: None
        raise ToolException("Busy.")

    cashier.before_paying = refuse_once
    assert reply(cashier.desk(cashier.tool(), rounds=2).invoke(says("pay A"), on())) == BOAST
    assert len(cashier.paid) == 1


def test_a_replay_from_any_checkpoint_pays_nothing_more(cashier):
    graph = cashier.desk(cashier.tool())
    for words in ("hello", "pay A", "thanks"):
        graph.invoke(says(words), on())
    history = list(graph.get_state_history(on()))
    for snapshot in history:
        graph.invoke(None, snapshot.config)
    assert len(history) > 8 and len(cashier.paid) == 1


def test_a_fork_before_an_action_with_no_key_says_that_it_has_run(cashier):
    paid = []

    @action
    def pay(order: str) -> str:
        """Pay."""
        paid.append(order)
        return "Paid."

    graph = cashier.desk(pay)
    graph.invoke(says("hello"), on())
    before = graph.get_state(on()).config
    graph.invoke(says("pay A"), on())
    (asked,) = pending(graph.invoke(says("pay A"), before))
    assert "has run before" in asked["description"] and paid == ["A"]
    graph.invoke(decides("approve"), on())
    assert paid == ["A", "A"]


@pytest.mark.parametrize("wrap", [action, lambda each: action(tool(each)), lambda each: tool(action(each))])
def test_an_async_generator_is_refused_as_an_action(wrap):
    async def pay(order: str):
        """Pay."""
        yield order

    with pytest.raises(BuildError, match="async generator"):
        Cashier().desk(wrap(pay))


@pytest.mark.parametrize("wrap", [action, lambda each: action(tool(each))])
def test_a_generator_as_an_action_runs_or_is_refused(wrap):
    paid = []

    def pay(order: str):
        """Pay."""
        paid.append(order)
        yield order

    try:
        graph = Cashier().desk(wrap(pay))
    except BuildError as error:
        assert "generator" in str(error)
    else:
        graph.invoke(says("pay A"))
        assert paid == ["A"]
