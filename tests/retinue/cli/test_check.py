import sys
from importlib import invalidate_caches
from types import ModuleType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from retinue import Result, SubAgent, action, open_checkpointer, pipeline, transcript
from retinue.advice.from_declarations import advise
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, lookup, team, then, worker
from tests.kit.turns import on, says


def tool_named(name, description):
    def function(item: str = "") -> str:
        return "Done."

    function.__name__, function.__doc__ = name, description
    return function


def described(*descriptions):
    return team([SubAgent(f"agent_{number}", text, "Work.") for number, text in enumerate(descriptions)])


@pytest.fixture
def planted(monkeypatch):
    """Makes a graph importable as `planted:graph`."""
    module = ModuleType("planted")
    monkeypatch.setitem(sys.modules, "planted", module)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def plant(graph):
        module.graph = graph
        return "planted:graph"

    return plant


@pytest.fixture
def advice(terminal, planted):
    return lambda graph: terminal.json("check", "--app", planted(graph), "--json")["advice"]


def points(advice):
    return [(each["kind"], each["about"]) for each in advice]


@pytest.mark.parametrize("app", ["support", "research", "report", "weather"])
def test_a_shipped_application_gets_no_advice_and_no_thread_store_is_made(terminal, home, app):
    assert "No advice." in terminal.out("check", "--app", app, "--strict")
    assert not (home / "threads.db").exists()


@pytest.mark.parametrize(
    ("description", "fix"),
    [
        ("A helpful agent.", "Use when the user asks"),
        ("Use when needed.", "Use when the user asks"),
        ("You are an expert. Use when asked about invoices.", '"Use when asked about invoices."'),
        ("智能助手。", "当用户询问"),
        ("需要时使用。", "当用户询问"),
        ("你是账单专家。当用户询问发票时使用。", '"当用户询问发票时使用。"'),
    ],
)
def test_a_first_sentence_that_gives_no_occasion_is_named(advice, description, fix):
    (point,) = advice(described(description))
    assert (point["kind"], point["about"]) == ("description", "agent_0") and fix in point["fix"]


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("Use when asked about invoices or charges.", "Use for questions on charges, invoices and payments.", True),
        ("Use when the user wants to book a flight.", "Use when the user wants to book a hotel.", False),
        ("当用户询问订单物流时使用。", "当用户询问订单的物流状态时使用。", True),
        ("你是一个专业的账单助手。当用户询问发票或扣费时使用。", "用户咨询发票、扣费问题时调用。", True),
        ("当用户想预订机票时使用。", "当用户想预订酒店时使用。", False),
    ],
)
def test_descriptions_overlap_only_where_they_share_their_subject(advice, one, other, overlap):
    assert (("overlap", "agent_0, agent_1") in points(advice(described(one, other)))) == overlap


def test_too_many_tools_are_named_with_words_to_group_them_by(advice):
    things = ("laptop", "ticket", "licence", "printer")
    tools = [
        tool_named(f"{verb}_{thing}", f"{verb} {thing}s.") for verb in ("get", "list", "count") for thing in things
    ]
    assert not advice(team([worker(tools=tools[:10])]))
    (point,) = advice(team([worker(tools=tools[:11])]))
    assert (point["kind"], point["about"]) == ("too many tools", "worker") and "laptop (3)" in point["fix"]


@pytest.mark.parametrize("words", ["The name of a city. " * 200, "城市的名字。" * 200], ids=["en", "zh"])
def test_a_large_schema_is_named(advice, words):
    class Wordy(BaseModel):
        request: str = Field(description=words)

    (point,) = advice(team([worker(input=Wordy), lookup]))
    assert point["kind"] == "schema size" and "The largest: worker" in point["finding"]


WRITERS = [
    ("sendEmail", "Emails the customer."),
    ("issue_credit", "Give the customer a credit."),
    ("return_item", "Return an item for a refund."),
    ("write_file", "Write text to a path."),
    ("tui", "给用户退款。"),
    ("gai", "把订单状态改为已发货"),
]
READERS = [
    ("write_poem", "Write a poem."),
    ("book_author", "Name of a book's author."),
    ("refund_policy", "Refunds, explained."),
    ("cha", "查询退款记录。"),
    ("zc", "退款政策说明。"),
]


@pytest.mark.parametrize("declared", [*WRITERS, *READERS], ids=lambda declared: declared[0])
def test_a_tool_that_seems_to_write_is_named_and_one_that_reads_is_not(advice, declared):
    expected = [("unguarded write", f"worker/{declared[0]}")] if declared in WRITERS else []
    assert points(advice(team([worker(tools=[tool_named(*declared)])]))) == expected


def test_an_action_needs_approval_or_a_key_in_a_pipeline_too(advice):
    def keyed(request: str, idempotency_key: str) -> str: ...
    def bare(request: str) -> str: ...

    assert points(advice(pipeline([action(keyed), action(bare)]))) == [("unguarded write", "pipeline/bare")]
    assert not advice(pipeline([action(keyed), action(bare, approval=True)]))


def test_a_write_inside_another_graph_needs_that_graph_s_own_approval(advice):
    def calendar(*middleware):
        graph = create_agent(ScriptedModel(), [tool_named("delete_event", "Delete an event.")], middleware=middleware)
        return team([SubAgent("calendar", "Use for events.", graph=graph)])

    assert points(advice(calendar())) == [("unguarded write", "calendar/delete_event")]
    assert not advice(calendar(HumanInTheLoopMiddleware({"delete_event": True})))
    assert points(advice(calendar(HumanInTheLoopMiddleware({"another": True})))) == points(advice(calendar()))


def after_turns(path, *rounds):
    """A graph whose sub-agent made each of these rounds of calls, in a thread of its own."""
    agent = worker(*(step for calls in rounds for step in (calls, "Found.")), tools=[lookup])
    graph = team([agent], then(ask()), repeat=True, checkpointer=open_checkpointer(path))
    for thread in range(len(rounds)):
        graph.invoke(says("Go."), on(str(thread)))
    return graph


def test_a_subagent_that_always_makes_one_call_is_named_with_what_its_model_cost(advice, tmp_path):
    graph = after_turns(tmp_path / "t.db", *[call("lookup")] * 3)
    spent = sum(event.tokens for thread in "012" for event in transcript(graph, thread) if event.agent == "worker")
    (point,) = advice(graph)
    assert (point["kind"], point["about"]) == ("single call", "worker")
    assert f"saved 6 model calls, {spent:,} tokens" in point["finding"]


@pytest.mark.parametrize("last", [[], [[call("lookup"), call("lookup", order_id="1")]]], ids=["too few", "varied"])
def test_too_few_runs_or_one_that_differs_say_nothing(advice, tmp_path, last):
    assert not advice(after_turns(tmp_path / "t.db", *[call("lookup")] * (2 + len(last)), *last))


class Parcel(BaseModel):
    request: str
    number: int | None = None


def after_requests(path, *pairs, tools=(lookup,), **options):
    """Each pair is the `number` that the sub-agent is given, and what its model does first."""
    steps = (step for _, first in pairs for step in ([first, "Found."] if first else ["Which?"]))
    agent = worker(*steps, tools=tools, input=Parcel, **options)
    graph = team(
        [agent],
        *(step for number, _ in pairs for step in (ask(number=number), "Done.")),
        checkpointer=open_checkpointer(path),
    )
    for thread in range(len(pairs)):
        graph.invoke(says("Go."), on(str(thread)))
    return graph


COPIED = [(number, call("lookup", order_id=str(number))) for number in (1, 2, 3)]


@pytest.mark.parametrize(("others", "kind"), [([(None, None)], "shortcut"), ([], "single call")])
def test_a_model_that_only_copies_an_argument_gets_a_shortcut_that_works(advice, tmp_path, others, kind):
    def track(order_id: int) -> Result:
        """Track an order."""
        return Result.success(f"Order {order_id} is in Leeds.")

    (point,) = advice(after_requests(tmp_path / "t.db", *COPIED, *others))
    assert (point["kind"], point["about"]) == (kind, "worker")
    track.__name__ = "lookup"
    agent = worker("Which?", tools=[track], input=Parcel, shortcut=eval(point["fix"].partition("shortcut=")[2]))
    assert agent.invoke({"request": "Where?", "number": 7}).message == "Order 7 is in Leeds."
    assert agent.invoke({"request": "Where?"}).message == "Which?"


@pytest.mark.parametrize(
    ("pairs", "options"),
    [
        (COPIED[:2], {}),
        ([*COPIED, (4, call("lookup", order_id="5"))], {}),
        ([*COPIED, (4, None)], {}),
        (COPIED, {"tools": [action(tool(lookup))]}),
        (COPIED, {"shortcut": lambda: None}),
    ],
    ids=["too few", "once another value", "once no call", "an action", "has one"],
)
def test_no_shortcut_is_suggested(advice, tmp_path, pairs, options):
    assert "shortcut" not in str(advice(after_requests(tmp_path / "t.db", *pairs, (None, None), **options)))


def test_only_the_threads_of_that_application_are_read(terminal, planted):
    app = planted(team([worker(then(call("lookup")), repeat=True, tools=[lookup])], then(ask()), repeat=True))
    for _ in range(3):
        terminal.out("ask", "--app", app, "Go.")
    assert "1. Single call: worker" in terminal.out("check", "--app", app)
    assert terminal.json("check", "--app", "weather", "--json")["threads_read"] == 0


def test_strict_fails_on_advice_and_a_description_stays_text(terminal, planted):
    app = planted(described("\x1b[2JA helper."))
    assert "\x1b" not in terminal.out("check", "--app", app)
    assert terminal.run("check", "--app", app, "--strict")[0] == 1


def test_an_application_s_own_prints_stay_out_of_the_json(terminal, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "chatty_app.py").write_text("from tests.kit.teams import *\nprint('Hi')\ngraph = team([lookup])\n")
    invalidate_caches()
    (agent,) = terminal.json("check", "--app", "chatty_app:graph", "--json")["agents"]
    assert agent["tools"] == 1 and agent["schema_tokens"] > 0


@settings(max_examples=15)
@given(st.text(st.sampled_from("ab .?。当时用\n") | st.characters(codec="utf-8"), min_size=1).filter(str.strip))
def test_any_description_overlaps_with_itself(text):
    assert "overlap" in [each.kind for each in advise(described(text, text).builder.agent)]
