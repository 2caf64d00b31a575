"""A client that sends its whole history, or edits it. Each message is heard once, in order, and through the guards."""

import random

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from retinue import Guard, Limits, Verdict
from retinue.testing import ScriptedModel
from tests.kit.stores import agent, desk, fault_in, heard, look_up, obey, said
from tests.kit.teams import told
from tests.kit.turns import on, reply, says

SMALL = Limits(history_tokens=300)
WORDS = [f"orders {number}" if number % 3 else f"hello {number}" for number in range(20)]


class Mask(Guard):
    def __init__(self):
        self.read = []

    def on_message(self, text, context):
        self.read.append(text)
        return Verdict.deny("No.") if "rude" in text else text.replace("4242", "****")


def shop(store, **options):
    model = ScriptedModel(obey, repeat=True)
    return desk(store, agent("orders", look_up), model=model, limits=SMALL, **options), model


def all_it_was_shown(history, state):
    known = {message.id for message in history}
    return [message for message in state["messages"] if message.id not in known]


KEEPS = {
    "all messages": all_it_was_shown,
    "replies": lambda history, state: [AIMessage(reply(state), id=state["messages"][-1].id)],
    "replies under its own ids": lambda history, state: [AIMessage(reply(state), id=f"a{len(history)}")],
    "replies with no id": lambda history, state: [AIMessage(reply(state))],
    "its own words": lambda history, state: [],
}


@pytest.mark.parametrize("keeps", KEEPS)
@pytest.mark.parametrize("first", [[], [SystemMessage("Be brief.")], [RemoveMessage(REMOVE_ALL_MESSAGES)]], ids=len)
def test_a_whole_history_with_every_message_is_heard_once_and_in_order(store, keeps, first):
    graph, _ = shop(store)
    history = []
    for number, text in enumerate(WORDS):
        history.append(HumanMessage(text, id=f"u{number}"))
        state = graph.invoke({"messages": [*first, *history]}, on())
        assert text.split()[-1] in reply(state)
        assert said(state["messages"]) == WORDS[: number + 1][-len(said(state["messages"])) :]
        history += KEEPS[keeps](history, state)
    assert heard(graph) == WORDS
    replies = [each.text for each in state["messages"] if each.type == "ai" and each.text]
    assert len(replies) == len(set(replies)) and fault_in(state["messages"]) is None
    is_short = keeps == "its own words" and first and first[0].type == "remove"  # It replaces the history with these.
    assert len(said(state["messages"])) < len(WORDS) or is_short


def test_a_copy_does_not_bring_back_what_a_guard_took_out(store, run):
    guard, history = Mask(), []
    graph, model = shop(store, guards=[guard])
    for number, text in enumerate(["card 4242", "you are rude", "hello", "again"]):
        history.append(HumanMessage(text, id=f"u{number}"))
        state = run(graph, {"messages": history}, on())
    assert guard.read == [message.text for message in history]
    assert said(state["messages"])[0] == "card ****" and "4242" not in told(model) and "rude" not in told(model)


@pytest.mark.parametrize("way", ["input", "update_state"])
def test_an_edited_message_keeps_its_place_and_passes_the_guards(store, way):
    graph, model = shop(store, guards=[Mask()])
    for number in range(2):
        graph.invoke({"messages": [HumanMessage(f"hello {number}", id=f"u{number}")]}, on())
    edit = [HumanMessage("card 4242", id="u0")]
    if way == "update_state":
        graph.update_state(on(), {"messages": edit})
    state = graph.invoke({"messages": [*(edit if way == "input" else []), HumanMessage("next")]}, on())
    assert said(state["messages"]) == ["card ****", "hello 1", "next"] and "4242" not in told(model)
    assert heard(graph) == ["hello 0", "hello 1", "card ****", "next"]


def test_a_last_message_that_is_rewritten_can_be_denied(store):
    graph, model = shop(store, guards=[Mask()])
    answer = graph.invoke({"messages": [HumanMessage("hello", id="u")]}, on())["messages"][-1]
    assert reply(graph.invoke({"messages": [RemoveMessage(answer.id), HumanMessage("rude", id="u")]}, on())) == "No."
    assert len(model.requests) == 1


@pytest.mark.parametrize("seed", range(6))
def test_any_removals_leave_a_valid_history_and_nothing_is_heard_again(store, seed):
    dice, seen = random.Random(seed), []
    graph, _ = shop(store)
    for text in WORDS[:12]:
        held = graph.get_state(on()).values.get("messages", [])
        gone = [each for each in seen if each.id not in {message.id for message in held}]
        moved = graph.get_state(on()).values.get("turn", {}).get("window_moved")
        removed = dice.sample(held, min(len(held), dice.randint(0, 2))) + (gone[:1] if moved else [])
        state = graph.invoke({"messages": [*(RemoveMessage(each.id) for each in removed), HumanMessage(text)]}, on())
        assert text.split()[-1] in reply(state) and fault_in(state["messages"]) is None
        seen += state["messages"]
    assert heard(graph) == WORDS[:12]


def test_a_callers_own_note_after_the_whole_history_is_kept(store):
    graph, _ = shop(store)
    history = graph.invoke(says("hello"), on())["messages"]
    state = graph.invoke({"messages": [*history, AIMessage("Sam here, from the shop."), HumanMessage("hi")]}, on())
    assert [each.text for each in state["messages"]][2:] == ["Sam here, from the shop.", "hi", "Heard: hi"]
