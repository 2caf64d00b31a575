"""An approval covers what was shown, under the rules and the application of the moment at which it runs."""

import pytest
from pydantic import BaseModel

from retinue import RateLimit, Result, SubAgent, Verdict, action, supervisor
from retinue.testing import ScriptedModel, call
from tests.kit.cashier import BOAST, Cashier, Killed
from tests.kit.turns import decides, on, pending, reply, says


@pytest.fixture
def cashier(store):
    return Cashier(store)


def shown(state):
    return [each["description"] for each in pending(state)]


@pytest.mark.parametrize("names", [(), ("clerk",)])
def test_a_changed_preview_is_asked_again(run, cashier, names):
    graph = cashier.desk(names=names)
    assert shown(run(graph, says("pay A"), on())) == ["Pay $10 for order A."]
    cashier.price = 325
    assert shown(run(graph, decides("approve"), on())) == ["Pay $325 for order A."]
    assert cashier.paid == []
    assert reply(run(graph, decides("approve"), on())) == BOAST
    assert cashier.paid == ["Pay $325 for order A."]


def test_a_preview_that_loses_a_line_is_asked_again(cashier):
    cashier.describe = lambda order: "Pay $10." + ("\nWith a voucher." if cashier.price else "")
    graph = cashier.desk()
    graph.invoke(says("pay A"), on())
    cashier.price = 0
    assert shown(graph.invoke(decides("approve"), on())) == ["Pay $10."]


def test_an_action_that_sees_a_change_after_the_preview_has_the_user_asked_again(run, cashier):
    graph = cashier.desk()
    run(graph, says("pay A"), on())
    cashier.before_paying = lambda: setattr(cashier, "price", 99)
    assert shown(run(graph, decides("approve"), on())) == ["Pay $99 for order A."]
    assert reply(run(graph, decides("approve"), on())) == BOAST
    assert cashier.paid == ["Pay $99 for order A."]


@pytest.mark.parametrize(("dies", "price"), [("before", 99), ("after", 10)])
def test_a_change_between_a_crash_and_its_recovery_is_asked_again_under_the_same_key(cashier, dies, price):
    graph = cashier.desk()
    graph.invoke(says("pay A"), on())
    cashier.dies = dies
    with pytest.raises(Killed):
        graph.invoke(decides("approve"), on())
    cashier.price = 99
    assert shown(graph.invoke(None, on())) == ["Pay $99 for order A."]
    graph.invoke(decides("approve"), on())
    assert cashier.paid == [f"Pay ${price} for order A."]


def test_a_preview_that_now_refuses_answers_in_the_actions_place(cashier):
    cashier.describe = lambda order: "Pay $10." if cashier.price else Result.failed("The order is closed.")
    graph = cashier.desk()
    graph.invoke(says("pay A"), on())
    cashier.price = 0
    assert reply(graph.invoke(decides("approve"), on())) == f"{BOAST}\n\nThe order is closed."
    assert cashier.paid == []


def test_policies_are_asked_again_and_the_reply_says_what_they_denied(run, cashier):
    verdicts = [Verdict.allow()]
    graph = cashier.desk(policy=lambda call: verdicts[-1] if call.is_action else Verdict.allow())
    run(graph, says("pay A"), on())
    verdicts.append(Verdict.ask("The account is new."))
    assert shown(run(graph, decides("approve"), on())) == ["Pay $10 for order A.\nThe account is new."]
    verdicts.append(Verdict.deny("the account is frozen."))
    denied = "pay is not allowed here: the account is frozen."
    assert reply(run(graph, decides("approve"), on())) == f"{BOAST}\n\n{denied}"
    assert cashier.paid == []


def test_an_approved_call_to_a_subagent_is_judged_again_too(cashier):
    verdicts = [Verdict.ask()]
    graph = cashier.desk(cashier.tool(), policy=lambda call: verdicts[-1] if call.is_subagent else Verdict.allow())
    graph.invoke(says("pay A"), on())
    verdicts.append(Verdict.deny("closed."))
    assert reply(graph.invoke(decides("approve"), on())) == f"{BOAST}\n\nclerk is not allowed here: closed."
    assert cashier.paid == []


def test_a_rate_limit_counts_an_approved_call_once(cashier):
    graph = cashier.desk(policy=RateLimit(1, 600))
    graph.invoke(says("pay A"), on())
    assert reply(graph.invoke(decides("approve"), on())) == BOAST
    assert len(cashier.paid) == 1


def test_a_rejection_is_told_whatever_the_model_wrote(run, cashier):
    graph = cashier.desk()
    run(graph, says("pay 订单"), on())
    assert reply(run(graph, decides("reject"), on())) == f"{BOAST}\n\n该请求未获批准，没有做任何更改。"


def test_a_call_that_the_model_repaired_gets_no_notice(cashier):
    def desk(*steps):
        return supervisor([cashier.tool()], model=ScriptedModel(*steps, BOAST), instructions="Serve.")

    assert reply(desk(call("pay"), call("pay", order="A")).invoke(says("pay A"))) == BOAST
    assert reply(desk(call("pay")).invoke(says("pay A"))).endswith("pay did not run: its arguments were not accepted.")


UPDATED = "did not run, because the application was updated"


def test_after_a_deploy_that_added_a_parameter_the_reply_says_that_nothing_ran(run, cashier):
    @action(approval=True)
    def pay(order: str, currency: str) -> str:
        """Pay."""
        raise AssertionError

    run(cashier.desk(), says("pay A"), on())
    assert f"pay {UPDATED}" in reply(run(cashier.desk(pay), decides("approve"), on()))


def test_after_a_deploy_that_changed_a_subagents_input_the_reply_says_that_nothing_ran(run, cashier):
    class Payment(BaseModel):
        currency: str

    run(cashier.desk(), says("pay A"), on())
    assert f"pay {UPDATED}" in reply(run(cashier.desk(clerk={"input": Payment}), decides("approve"), on()))
    assert cashier.paid == []


@pytest.mark.parametrize("nested", [False, True])
def test_after_a_deploy_that_renamed_a_subagent_the_reply_says_that_nothing_ran(run, cashier, nested):
    def desk(name):
        graph = cashier.desk(names=[name])
        return cashier.desk(SubAgent(name, "Use to pay.", graph=graph), names=["office"]) if nested else graph

    run(desk("clerk"), says("pay A"), on())
    assert f"pay {UPDATED}" in reply(run(desk("teller"), decides("approve"), on()))
    assert cashier.paid == []
