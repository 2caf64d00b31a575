"""A figure that is true always has a way through the engine. The check's own rules are in test_worked_figures.py."""

import asyncio
import threading

import pytest
from langchain_core.messages import AIMessage

from retinue import Guard, Limits, Verdict, action
from retinue.nodes.grounding import records
from retinue.testing import call
from tests.kit.teams import PATIENCE, ask, events, lookup, refund_tool, team, worker
from tests.kit.turns import decides, on, pending, reply, says

IMAGE = {"type": "image", "base64": "aGk=", "mime_type": "image/png"}


def tariff() -> dict:
    """Give the tariff."""
    return {"day_rate": 61.3, "night_rate": 47.15, "fee": 13.45, "levy": 2.9}


def saying(words, step):
    return AIMessage(words, tool_calls=step.tool_calls)


FAR_FETCHED = "7 × $61.30 + 5 × $47.15 − 3 × $13.45 + $2.90 = $627.40"


def test_the_repair_asks_for_the_working_and_a_right_answer_then_passes(run):
    agent = worker(call("tariff"), "It is $627.40.", f"It is {FAR_FETCHED}.", tools=[tariff])
    assert reply(run(team([agent], ask(final=True)), says("How much?"), on())) == f"It is {FAR_FETCHED}."
    assert "working" in agent.model.requests[2].last


def test_working_beside_a_call_supports_its_argument(run):
    paid, pay = [], call("refund", amount=627.4)
    graph = team([tariff, refund_tool(paid)], call("tariff"), pay, saying(FAR_FETCHED, pay), "I paid $627.40.")
    assert (reply(run(graph, says("Pay."), on())), paid) == ("I paid $627.40.", [627.4])


def test_wrong_working_beside_a_call_supports_nothing(run):
    paid, pay = [], saying(FAR_FETCHED.replace("627", "672"), call("refund", amount=672.4))
    run(team([tariff, refund_tool(paid)], call("tariff"), pay, pay), says("Pay."), on())
    assert paid == []


def test_a_figure_that_passed_is_evidence_in_later_turns_even_past_the_window(run):
    paid = []
    steps = call("tariff"), FAR_FETCHED, "Hello.", call("refund", amount=627.4), "I paid $627.40."
    graph = team([tariff, refund_tool(paid)], *steps, limits=Limits(history_tokens=1))
    answers = [reply(run(graph, says(text), on())) for text in ("How much?", "Hi.", "Pay it.")]
    assert (answers[-1], paid) == ("I paid $627.40.", [627.4])


def test_a_date_that_a_look_up_was_asked_about_may_be_repeated(run):
    def free_rooms(day: str) -> list[str]:
        """List the free rooms."""
        return []

    graph = team([free_rooms], call("free_rooms", day="2026-07-19"), "Nothing is free on July 19.")
    assert reply(run(graph, says("Any room on the third Sunday of July?"), on())) == "Nothing is free on July 19."


@pytest.mark.parametrize(("decision", "payments"), [("approve", [98.9]), ("reject", [])])
def test_the_approver_of_an_unconfirmed_amount_is_told_and_decides(run, decision, payments):
    paid = []
    graph = team([refund_tool(paid, approval=True)], call("refund", amount=98.9), "Done.")
    (waiting,) = pending(run(graph, says("Refund me."), on()))
    assert waiting["description"].count("Nothing in the conversation confirms: 98.9") == 1
    run(graph, decides(decision), on())
    assert paid == payments


def test_an_invented_id_does_not_reach_an_approver(run):
    @action(approval=True)
    def cancel(order_id: str) -> str:
        """Cancel an order."""
        raise AssertionError

    state = run(team([cancel], call("cancel", order_id="W123456"), repeat=True), says("Cancel it."), on())
    assert not pending(state) and "did not run" in reply(state)


@pytest.mark.parametrize(
    "mark", [{"grounding": False}, {"preview": lambda amount: f"Pay {amount}."}], ids=["switched off", "preview"]
)
def test_an_action_may_vouch_for_its_own_arguments(run, mark):
    paid = []
    graph = team([refund_tool(paid, **mark)], call("refund", amount=98.9), "I paid $98.90.")
    assert (reply(run(graph, says("Refund me."), on())), paid) == ("I paid $98.90.", [98.9])


class Window(Guard):
    def before_call(self, call, context):
        return Verdict.allow() if call.is_subagent else Verdict.deny("refunds are only within 30 days.")


@pytest.mark.parametrize("denier", [{"guards": [Window()]}, {"policy": lambda call: Window().before_call(call, None)}])
@pytest.mark.parametrize("is_delegated", [False, True])
def test_the_words_of_a_denial_are_evidence(run, denier, is_delegated):
    steps = [call("lookup"), "Sorry, refunds are only within 30 days."]
    tools, steps = ([worker(*steps, tools=[lookup])], [ask(), steps[-1]]) if is_delegated else ([lookup], steps)
    assert reply(run(team(tools, *steps, **denier), says("Refund me."), on())) == steps[-1]


def test_a_figure_that_a_denial_only_repeats_is_no_evidence(run):
    def policy(request):
        return Verdict.deny(f"order {request.arguments['order_id']} is not yours.")

    graph = team([lookup], call("lookup", order_id="77120"), *["Order 77120 is yours."] * 2, policy=policy)
    assert reply(run(graph, says("Hello."), on())) == "I could not confirm that."


def shows(text):
    return {"messages": [{"role": "user", "content": [{"type": "text", "text": text}, IMAGE]}]}


def test_a_figure_from_an_image_is_not_withheld_and_the_reply_is_marked(run):
    graph = team([lookup], call("lookup"), "The receipt says $131.25.", call("lookup"), "The order was $89.90.")
    assert reply(run(graph, shows("What is on it?"), on())) == "The receipt says $131.25."
    run(graph, says("And my order?"), on())
    assert [each.data["checked"] for each in events(graph, "reply")] == [False, True]


def test_an_image_makes_no_wrong_working_right(run):
    graph = team([lookup], call("lookup"), "$131 + $20 = $161.", "$131 + $20 = $151.")
    assert reply(run(graph, shows("Add them up."), on())) == "$131 + $20 = $151."


def test_an_amount_from_an_image_is_paid_only_once_a_person_has_compared_it(run):
    paid = []
    graph = team([refund_tool(paid)], call("refund", amount=131.25), "Done.")
    assert "131.25" in pending(run(graph, shows("Refund this."), on()))[0]["description"] and not paid
    run(graph, decides("approve"), on())
    assert paid == [131.25]


def test_a_long_message_is_read_while_the_event_loop_serves_others(monkeypatch):
    began, served = threading.Event(), threading.Event()
    read_figures = records.read_figures

    def slow_reader(text, *details):
        if len(text) > 50_000:
            began.set()
            assert served.wait(PATIENCE)
        return read_figures(text, *details)

    monkeypatch.setattr(records, "read_figures", slow_reader)
    graph = team([], "Hello.", repeat=True)

    async def two_users():
        long_turn = asyncio.create_task(graph.ainvoke(says("1," * 49_000), on("long")))
        await asyncio.to_thread(began.wait, PATIENCE)
        await graph.ainvoke(says("Hi."), on("short"))
        served.set()
        return await long_turn

    assert reply(asyncio.run(two_users())) == "Hello." and began.is_set()
