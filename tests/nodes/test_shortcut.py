import json
from collections.abc import Mapping
from datetime import date
from functools import partial

import pytest
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from retinue import (
    BuildError,
    Caller,
    Guard,
    Limits,
    Result,
    SubAgent,
    Verdict,
    decide,
    department,
    open_checkpointer,
    pending_reviews,
    pipeline,
    transcript,
    usage,
)
from retinue.testing import ScriptedModel, call, replace_subagent
from retinue.trace.terminal import plain_lines
from retinue.trace.tree import turns_of
from tests.kit.cashier import Cashier, Killed
from tests.kit.endpoint import completion, tool_call
from tests.kit.teams import ask, events, hang, lookup, refund_tool, team, told, worker
from tests.kit.turns import decides, on, pending, reply, says

TRACKED = "Order 9527 is in Leeds."


class Parcel(BaseModel):
    request: str = ""
    order_id: str | None = None
    items: list[str] = []
    day: date = Field(default=date(2030, 1, 2), alias="on")


def track(order_id: str) -> Result:
    """Track an order."""
    return Result.success(f"Order {order_id} is in Leeds.")


def tracker(shortcut, *steps, **options):
    return worker(*steps, **{"tools": [track, lookup], "input": Parcel, "shortcut": shortcut} | options)


def by_id(order_id):
    return (track, {"order_id": order_id}) if order_id else None


def asked(run, agent, **options):
    graph = team([agent], ask(order_id="9527", final=True), **options)
    return reply(run(graph, says("Where is 9527?"), on())), graph


def test_a_call_that_ends_the_subagent_costs_no_model_call_of_its_own(run):
    agent = tracker(by_id)
    said, graph = asked(run, agent)
    assert said == TRACKED
    assert not agent.model.requests and usage(graph, "t").model_calls == 1
    kinds = [event.type for event in transcript(graph, "t")]
    assert kinds == ["user", "model", "call", "shortcut", "call", "result", "result", "reply"]
    assert "worker shortcut: calls track" in "\n".join(plain_lines(turns_of(transcript(graph, "t"))))


def test_none_asks_the_model(run):
    graph = team([tracker(by_id, call("track", order_id="9527"))], ask(final=True))
    assert reply(run(graph, says("Where is 9527?"), on())) == TRACKED
    assert not events(graph, "shortcut") and not events(graph, "error")


def test_the_model_goes_on_from_a_call_that_does_not_end_it_and_the_shortcut_is_asked_once(run, endpoint):
    asked_for = []

    def shortcut(order_id):
        asked_for.append(order_id)
        return lookup, {"order_id": order_id}

    endpoint.script = [completion("It cost $12.34."), completion("It cost $89.90.")]
    agent = SubAgent("worker", "Use.", "Work.", [lookup], Parcel, model=endpoint.model(), shortcut=shortcut)
    assert asked(run, agent, grounding="always")[0] == "It cost $89.90."
    assert [each["role"] for each in endpoint.requests[0]["messages"]] == ["system", "user", "assistant", "tool"]
    assert asked_for == ["9527"]


ARGUMENTS = {"order_id": "9527"}


@pytest.mark.parametrize(
    "written",
    [
        (track, ARGUMENTS),
        ("track", ARGUMENTS),
        ["track", ARGUMENTS],
        (tool(track), ARGUMENTS),
        (track, Parcel(order_id="9527")),
        {"name": "track", "args": ARGUMENTS},
        {"name": "track", "args": ARGUMENTS, "id": None, "type": "tool_call"},
        {"tool": track, "arguments": ARGUMENTS},
        tool_call("track", **ARGUMENTS),
        call("track", **ARGUMENTS),
        [call("track", **ARGUMENTS)],
    ],
    ids=range(11),
)
def test_each_way_to_write_the_call(written):
    assert tracker(lambda: written).invoke({}).message == TRACKED


def test_a_list_is_one_round_and_a_bare_tool_takes_no_arguments():
    assert tracker(lambda: [by_id("9527"), by_id("9528")]).invoke({}).message.count("Leeds") == 2
    assert tracker(lambda: lookup, lambda request: json.loads(request.last)["order_id"]).invoke({}).message == "9527"


def as_model(request: Parcel):
    return type(request) is Parcel and by_id(request.order_id)


def as_text_hint(request: "Parcel"):
    return type(request) is Parcel and by_id(request.order_id)


def as_mapping(request: Mapping[str, str]):
    return by_id(request["order_id"])


def with_caller(who: Caller, order_id: str, *, day: date):
    return who.user_id == "ann" and day.year == 2030 and by_id(order_id)


async def awaited(arguments, /):
    return by_id(arguments.order_id)


@pytest.mark.parametrize(
    "shortcut",
    [
        by_id,
        as_model,
        as_text_hint,
        as_mapping,
        with_caller,
        awaited,
        partial(lambda prefix, order_id: by_id(prefix + order_id), ""),
        lambda request, order_id=None: by_id(order_id),
        lambda order_id, unrelated=3: by_id(order_id),
        lambda **given: by_id(given["order_id"]),
        lambda *given: by_id(given[0].order_id),
        lambda caller: by_id(caller.arguments["order_id"]),
        lambda given, caller: by_id(given.get("order_id")),
        lambda given: given.items == [] and given.day.year == 2030 and by_id(given.order_id),
        lambda given: given["on"] == "2030-01-02" and by_id(given["order_id"]),
        lambda given: by_id(given.model_dump()["order_id"]),
    ],
    ids=range(16),
)
def test_each_way_to_take_the_arguments(run, shortcut):
    assert run(tracker(shortcut), ARGUMENTS, user_id="ann").message == TRACKED


def as_text(words: str):
    return by_id(words)


@pytest.mark.parametrize(
    "shortcut", [as_text, lambda request: by_id(request), lambda a: by_id(a.request), lambda a: by_id(a["request"])]
)
def test_with_no_input_the_argument_is_the_request(shortcut):
    assert tracker(shortcut, input=None).invoke("9527").message == TRACKED


def test_an_argument_that_was_left_out_is_none(run):
    graph = team([tracker(lambda given: by_id(given["order_id"]), "Which?")], ask(final=True))
    assert reply(run(graph, says("Where?"), on())) == "Which?"
    assert not events(graph, "error")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shortcut": "track"}, "must be a function"),
        ({"shortcut": lambda order_id, colour: None}, "takes colour, which is not among its arguments: request, "),
        ({"shortcut": by_id, "graph": pipeline([track]), "tools": (), "instructions": ""}, "cannot have a shortcut"),
    ],
)
def test_a_shortcut_that_could_never_run_is_refused_at_once(options, cause):
    with pytest.raises(BuildError, match=cause):
        tracker(**options)


def broken():
    raise OSError("secret path")


@pytest.mark.parametrize(
    ("shortcut", "recorded"),
    [
        (broken, "OSError: secret path"),
        (lambda: hang(), "The shortcut did not return in time."),
        (lambda: ("trace", ARGUMENTS), "calls trace, which is not among its tools: track, lookup."),
        (lambda: ARGUMENTS, "returned a dict that is no call"),
        (lambda: Result.success("Done."), "returned a Result that is no call"),
        (lambda: (track, "9527"), "gave track a str as its arguments"),
    ],
    ids=range(6),
)
def test_a_shortcut_that_fails_is_recorded_and_the_model_is_asked(run, shortcut, recorded):
    agent = tracker(shortcut, call("track", **ARGUMENTS), limits=Limits(subagent_timeout_seconds=2))
    said, graph = asked(run, agent)
    assert said == TRACKED
    assert any(recorded in event.message for event in transcript(graph, "t") if event.type in ("error", "guard"))
    assert [event.data for event in events(graph, "shortcut")] == [{"failed": True}]
    assert "secret" not in told(agent.model) and len(agent.model.requests[0].messages) == 2


def test_invalid_arguments_stop_at_the_gate_and_the_model_corrects_them(run):
    agent = tracker(lambda: (track, {"id": 1}), call("track", **ARGUMENTS))
    assert asked(run, agent)[0] == TRACKED
    assert "Its arguments are invalid" in agent.model.requests[0].last


def test_a_guard_denies_it(run):
    class NoTracking(Guard):
        def before_call(self, call, context):
            return Verdict.deny("Closed.") if call.tool == "track" else None

    agent = tracker(by_id, "Sorry.")
    assert asked(run, agent, guards=[NoTracking()])[0] == "Sorry."
    assert "Closed." in agent.model.requests[0].last and "Leeds" not in told(agent.model)


def refunding(paid, amount, *steps, store=None, **mark):
    agent = worker(*steps, tools=[refund_tool(paid, **mark)], shortcut=lambda: ("refund", {"amount": amount}))
    return team([agent], ask(final=True), **({"checkpointer": store} if store else {}))


@pytest.mark.parametrize(("decision", "expected"), [("approve", [25]), ("reject", [])])
def test_an_action_waits_for_approval(run, decision, expected):
    paid = []
    graph = refunding(paid, 25, "Noted.", approval=True)
    assert pending(run(graph, says("Refund $25."), on())) and not paid
    assert reply(run(graph, decides(decision), on())).startswith("Noted.")
    assert paid == expected and len(events(graph, "shortcut")) == 1


def test_an_action_waits_for_review(run, database_url):
    paid = []
    graph = refunding(paid, 25, store=open_checkpointer(database_url), review=True)
    run(graph, says("Refund $25."), on())
    (review,) = pending_reviews(graph)
    assert not paid
    decide(graph, review.id, "approve", by="sam")
    assert paid == [25]


def test_an_amount_that_nobody_gave_is_not_paid(run):
    paid = []
    graph = refunding(paid, 250, "I cannot.")
    run(graph, says("Refund $25."), on())
    assert not paid and events(graph, "guard")


@pytest.mark.parametrize("place", ["before", "after"])
def test_after_a_crash_the_action_takes_effect_once(database_url, place):
    shop = Cashier(open_checkpointer(database_url))
    graph = shop.desk(shop.tool(), clerk={"shortcut": lambda request: ("pay", {"order": request.split()[1]})})
    shop.dies = place
    with pytest.raises(Killed):
        graph.invoke(says("pay A100"), on())
    graph.invoke(None, on())
    assert shop.paid == ["Pay $10 for order A100."] and len(events(graph, "shortcut")) == 1


def test_the_model_remembers_the_call_in_a_later_turn(run):
    agent = tracker(by_id, "Leeds.", memory=True)
    graph = team([agent], ask(order_id="9527", final=True), ask(order_id="9528", final=True), ask(final=True))
    replies = [reply(run(graph, says(said), on())) for said in ("9527?", "9528?", "Where was that?")]
    assert replies == [TRACKED, "Order 9528 is in Leeds.", "Leeds."]
    calls = [each for message in agent.model.requests[0].messages for each in getattr(message, "tool_calls", ())]
    assert [each["args"]["order_id"] for each in calls] == ["9527", "9528"] and calls[0]["id"] != calls[1]["id"]


def test_its_success_is_cached(run):
    graph = team([tracker(by_id, cache_seconds=60)], ask(order_id="9527", final=True), repeat=True)
    assert [reply(run(graph, says("9527?"), on())) for _ in range(2)] == [TRACKED] * 2
    assert len(events(graph, "shortcut")) == len(events(graph, "cache")) == 1


def test_a_department_passes_a_request_down_with_no_model_call(run):
    below = tracker(by_id, name="parcels")

    def down(order_id):
        return below, {"order_id": order_id, "final": True}

    head = department("worker", "Use.", [below], input=Parcel, shortcut=down, model=ScriptedModel())
    said, graph = asked(run, head)
    assert said == TRACKED and usage(graph, "t").model_calls == 1


def test_in_a_pipeline_the_answer_to_its_question_goes_to_the_model(run):
    def find(words: str) -> Result:
        """Find an order."""
        return Result.ask("Which order?")

    agent = worker(call("track", **ARGUMENTS), tools=[find, track], shortcut=lambda request: (find, {"words": request}))
    graph = pipeline([agent], checkpointer=open_checkpointer("sqlite:///threads.db"))
    assert reply(run(graph, says("Where is it?"), on())) == "Which order?" and not agent.model.requests
    assert reply(run(graph, says("9527"), on())) == TRACKED


def test_a_fixed_result_stands_in_for_it(run):
    graph = replace_subagent(team([tracker(by_id)], ask(order_id="9527", final=True)), "worker", "Fixed.")
    assert reply(run(graph, says("9527?"), on())) == "Fixed."
