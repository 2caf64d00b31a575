import json

import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, HumanMessage

from retinue import Limits, usage
from retinue.testing import ScriptedModel, call
from tests.kit.endpoint import completion
from tests.kit.stores import said
from tests.kit.teams import ask, team, then, worker
from tests.kit.turns import on, says

PAGE = "word " * 400


def talk(graph, turns):
    return [graph.invoke(says(f"{turn} {PAGE}"), on())["messages"] for turn in range(turns)]


def chars_in(request):
    return sum(len(message.text) for message in request.messages)


def with_context(model, tokens):
    model.profile = {"max_input_tokens": tokens}
    return model


def test_the_default_holds_a_long_conversation_whole():
    def record(number: int) -> str:
        """Read a record."""
        return f"{number} {PAGE}"

    graph = team([record], then(call("record", number=1)), repeat=True)
    assert len(said(talk(graph, 14)[-1])) == 14  # 56,000 characters.


def test_past_the_default_requests_stop_growing():
    model = ScriptedModel("Noted.", repeat=True)
    talk(team([], model=model), 90)
    sizes = [chars_in(request) for request in model.requests]
    assert max(sizes[45:]) <= 1.01 * max(sizes[:45]) < 66_000


@pytest.mark.parametrize("limits", [None, Limits(history_tokens=50_000)])
def test_requests_stay_within_the_context_in_the_models_profile(limits):
    model = with_context(ScriptedModel("Noted.", repeat=True), 6_000)
    windows = talk(team([], model=model, instructions=PAGE * 4, limits=limits), 14)
    assert max(map(chars_in, model.requests)) < 4 * 6_000 * 3 // 4
    assert max(len(said(window)) for window in windows) > 2


def test_a_size_that_was_chosen_stands_where_it_fits():
    model = with_context(ScriptedModel("Noted.", repeat=True), 6_000)
    assert len(said(talk(team([], model=model, limits=Limits(history_tokens=5_000)), 9)[-1])) == 9


def test_a_subagents_memory_stays_within_its_own_models_context():
    agent = worker("Noted.", repeat=True, memory=True)
    with_context(agent.model, 4_000)
    talk(team([agent], ask(request=PAGE, final=True), repeat=True), 10)
    assert 4_000 < max(map(chars_in, agent.model.requests)) < 4 * 4_000 * 3 // 4


def test_a_model_with_no_profile_gets_its_history_back_after_an_overflow():
    model = ScriptedModel(lambda sent: ContextOverflowError("") if chars_in(sent) > 16_000 else "Noted.", repeat=True)
    talk(team([], model=model), 24)
    overflows = [index for index, request in enumerate(model.requests) if chars_in(request) > 16_000]
    assert 1 <= len(overflows) <= 5
    assert all(chars_in(model.requests[index + 2]) > 4_000 for index in overflows[:-1])


def test_reasoning_that_is_sent_back_moves_the_window(endpoint):
    endpoint.answer = lambda request: completion("Noted.", reasoning_content="think " * 2_000)
    graph = team([], model=endpoint.model())
    for _ in range(12):
        graph.invoke(says("Hello"), on())
    assert 36_000 < max(len(json.dumps(request)) for request in endpoint.requests) < 66_000


@pytest.mark.parametrize(
    "thought",
    [
        {"content": [{"type": "thinking", "thinking": PAGE * 10, "signature": "s"}, {"type": "text", "text": "Hi."}]},
        {"content": [{"type": "reasoning", "summary": [{"text": PAGE * 10}]}, {"type": "text", "text": "Hi."}]},
        {"content": "Hi.", "additional_kwargs": {"reasoning_details": [{"data": PAGE * 10}]}},
    ],
)
def test_reasoning_counts_in_every_providers_form(thought):
    graph = team([], AIMessage(**thought))
    graph.invoke(says("Hello"), on())
    assert 5_000 < usage(graph, "t").total_tokens < 5_300


def test_an_image_does_not_count_by_its_bytes():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 200_000}}
    graph = team([], "Noted.", repeat=True)
    graph.invoke({"messages": [HumanMessage([{"type": "text", "text": "Look."}, image])]}, on())
    assert said(talk(graph, 3)[-1])[0] == "Look."
