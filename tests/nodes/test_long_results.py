import json

import pytest

from retinue import Limits, Result
from retinue.testing import call
from tests.kit.teams import ask, delegated, events, results, returns, team, worker
from tests.kit.turns import on, reply, says

SMALL = Limits(max_result_chars=600)
RAMBLING = "All is well. " * 200 + "The end."
ORDER = {"notes": "备注" * 5000, "scans": [{"scan": f"S{n:05}"} for n in range(500)], "id": "#W9527", "total": 1234.5}


def giving(value):
    def fetch() -> object:
        """Fetch."""
        return value

    return fetch


def test_a_long_result_is_cut_to_valid_json_with_its_short_fields_whole(run):
    agent = worker(Result.success(RAMBLING, ORDER))
    graph = team([agent], ask(final=True), "Here it is.", limits=SMALL)
    state = run(graph, says("Go."), on())
    (result,) = results(state)
    assert len(returns(state["messages"])[0]) <= 600
    assert (result.status, result.truncated) == ("success", True)
    assert (result.data["id"], result.data["total"]) == ("#W9527", 1234.5)
    assert result.data["scans"] == ORDER["scans"][: len(result.data["scans"])] != []
    assert reply(state).startswith("Here it is.\n\n(This answer is incomplete")
    assert json.loads(events(graph, "result")[0].message)["data"] == ORDER


def test_a_sentence_is_not_cut_to_make_room_for_list_items(run):
    sentence = "These are the orders that you placed this year, with the latest first and the cancelled ones left out."
    rows = [{f"field_{name}": "x" * 60 for name in "abcdefghijklmnopqrstuvwxyz"}] * 50
    result, _ = delegated(run, worker(Result.success(sentence, rows)))
    assert (result.message, result.truncated) == (sentence, True)


@pytest.mark.parametrize("value", [RAMBLING, ORDER, dict.fromkeys(range(900), 0)], ids=["text", "record", "wide"])
def test_a_plain_tools_huge_result_is_bounded(run, value):
    graph = team([giving(value)], call("fetch"), "Here it is.", limits=SMALL)
    state = run(graph, says("Go."), on())
    (shown,) = returns(state["messages"])
    assert len(shown) <= 600
    assert json.loads(shown)["truncated"] is True
    assert "incomplete" in reply(state)
    assert len(events(graph, "result")[0].message) >= len(RAMBLING)


@pytest.mark.parametrize("value", [RAMBLING, Result.success(RAMBLING)], ids=["value", "result"])
def test_an_answer_that_rests_on_a_cut_result_is_incomplete_at_every_level(run, value):
    agent = worker(call("fetch"), "All is well.", tools=[giving(value)], limits=SMALL)
    graph = team([worker(ask(), "Fine.", name="head", tools=[agent])], ask("head", final=True), "很好。", "你好。")
    assert "不完整" in reply(run(graph, says("查一下"), on()))
    assert reply(run(graph, says("你好"), on())) == "你好。"


def test_a_subagent_may_have_its_result_condensed(run):
    agent = worker(call("fetch"), "All is well.", tools=[giving(Result.success(RAMBLING))], condense=True, limits=SMALL)
    assert delegated(run, agent)[0] == Result.success("All is well.")
    assert "The end." in agent.model.requests[1].last


@pytest.mark.parametrize("summary", ["All 250 are well.", RuntimeError()], ids=["invents", "fails"])
def test_a_bad_summary_gives_way_to_the_cut(run, summary):
    result, _ = delegated(run, worker(RAMBLING, summary, condense=True, limits=SMALL))
    assert result.truncated
    assert RAMBLING.startswith(result.message.removesuffix("…"))
