from itertools import pairwise

import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from retinue import Limits, Result, transcript
from retinue.nodes.history.tokens import tokens_in
from retinue.testing import ScriptedModel
from tests.kit.stores import agent, desk, heard, look_up, obey, said
from tests.kit.till import till
from tests.kit.turns import decides, on, reply, says

SMALL = Limits(history_tokens=1)


def talk(graph, texts):
    return [graph.invoke(says(text), on())["messages"] for text in texts]


def test_the_window_and_memory_are_bounded_move_in_blocks_and_cost_no_model_call(store):
    model, limit, texts = ScriptedModel(obey, repeat=True), 900, [f"orders {1000 + n}" for n in range(18)]
    graph = desk(store, agent("orders", look_up, memory=True), model=model, limits=Limits(history_tokens=limit))
    windows = talk(graph, texts)
    assert len(model.requests) == 2 * len(texts)
    for requests in (model.requests[::2], model.requests[1::2]):
        assert max(tokens_in(request.messages[1:-1]) for request in requests) <= limit
        moves = sum(now.messages[: len(last.messages)] != last.messages for last, now in pairwise(requests))
        assert 1 <= moves <= len(texts) // 3
    assert all(said(window)[-2:] == texts[index : index + 2] for index, window in enumerate(windows[1:]))
    assert texts[0] not in said(windows[-1])
    assert heard(graph) == texts


def test_the_smallest_window_holds_this_turn_the_last_and_an_approval(store):
    graph = till(store, limits=SMALL)
    assert said(talk(graph, ["a", "b", "look_agent 17", "refund_agent 18"])[-1]) == ["look_agent 17", "refund_agent 18"]
    assert reply(graph.invoke(decides("approve"), on())) == "refund is done"


def test_all_messages_of_one_input_stay(store):
    graph = desk(store, limits=SMALL)
    talk(graph, ["a", "b"])
    assert said(graph.invoke({"messages": ["c", "d", "e"]}, on())["messages"]) == ["b", "c", "d", "e"]


@pytest.mark.parametrize("opening", ["returns vague", "returns vague & returns clear"])
def test_an_open_question_stays_until_its_agent_is_called_again(store, opening):
    def take_back(order: str) -> Result:
        """Take goods back."""
        return Result.ask("Which order?") if order == "vague" else Result.success("Taken.")

    graph = desk(store, agent("returns", take_back), limits=SMALL)
    assert said(talk(graph, [opening, "a", "b", "c"])[-1]) == [opening, "b", "c"]
    assert said(talk(graph, ["returns clear", "d"])[-1]) == ["returns clear", "d"]


def test_the_opening_system_message_stays_and_one_sent_every_turn_does_not_pile_up(store):
    graph = desk(store, limits=Limits(history_tokens=100))
    for turn in range(20):
        given = [SystemMessage(f"The customer is on page {turn} of the shop."), HumanMessage("hello")]
        messages = graph.invoke({"messages": given}, on())["messages"]
    assert "page 0 " in messages[0].text
    assert tokens_in(messages[:-1]) <= 100


def test_the_window_can_be_switched_off(store):
    model, texts = ScriptedModel("Noted.", repeat=True), [f"{letter} " * 4000 for letter in "abcd"]
    assert said(talk(desk(store, model=model, limits=Limits(history_tokens=None)), texts)[-1]) == texts
    assert not model.requests[-1].tools


def test_the_transcript_has_every_step_once_in_order_with_time_and_tokens(store, run):
    graph = till(store)
    for given in (says("refund_agent 17"), None, None, decides("approve"), None):
        run(graph, given, on())
    events = transcript(graph, "t")
    assert [(event.type, event.agent) for event in events] == [
        *((kind, "supervisor") for kind in ("user", "model", "call")),
        *((kind, "refund_agent") for kind in ("model", "call", "approval", "approval", "action", "result", "result")),
        ("reply", "supervisor"),
    ]
    assert [event.time for event in events] == sorted(event.time for event in events)
    assert all(bool(event.tokens) == (event.type == "model") for event in events)
