"""Anthropic's cache marks, as its real client sends them."""

import json

import pytest
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool

from retinue import default_model
from tests.kit.providers import KEY, Fail, calls
from tests.kit.teams import lookup, team
from tests.kit.turns import on, says

MARK = {"type": "ephemeral"}
AN_HOUR = {"type": "ephemeral", "ttl": "1h"}


def marks(request):
    return json.dumps(request).count('"cache_control"')


def hours(day: str) -> str:
    """When the shop is open."""
    return "All day."


@pytest.mark.parametrize("streaming", [False, True])
def test_the_tools_the_prompt_and_the_end_are_marked_in_every_request_and_no_mark_is_stored(server, run, streaming):
    server.script += [calls("lookup", order_id="9527"), "Found.", "Bye.", "Bye."]
    graph = team([hours, lookup], model=server.model("anthropic", streaming=streaming))
    for _ in range(3):
        state = run(graph, says("Order 9527?"), on())
    for request in server.requests:
        places = [request["tools"][-1], request["system"][-1], request]
        assert [place["cache_control"] for place in places] == [MARK] * 3 and marks(request) == 3
    assert "cache_control" not in repr(state)
    assert json.dumps(server.requests[-1]).count('"signature"') == 3  # Its thinking is still sent back.


OWN_MARKS = {
    "instructions": {"instructions": SystemMessage([{"type": "text", "text": "Lead.", "cache_control": AN_HOUR}])},
    "middleware": {"middleware": [AnthropicPromptCachingMiddleware(ttl="1h")]},
}


@pytest.mark.parametrize("place", [*OWN_MARKS, "tool", "message", "model", "binding"])
def test_a_request_with_a_mark_of_its_own_gets_no_other(server, place):
    server.script.append("Hello.")
    model = server.model("anthropic", model_kwargs={"cache_control": AN_HOUR} if place == "model" else {})
    model = model.bind(cache_control=AN_HOUR) if place == "binding" else model
    tools = [tool(extras={"cache_control": AN_HOUR})(hours) if place == "tool" else hours, lookup]
    said = [{"type": "text", "text": "Hi.", "cache_control": AN_HOUR}] * 4 if place == "message" else "Hi."
    team(tools, model=model, **OWN_MARKS.get(place, {})).invoke({"messages": [HumanMessage(said)]}, on())
    (request,) = server.requests
    assert 1 <= marks(request) == json.dumps(request).count('"ttl": "1h"') <= 4


def test_a_tool_that_is_loaded_later_is_not_marked(server):
    server.script.append("Hello.")
    team([lookup, tool(extras={"defer_loading": True})(hours)], model=server.model("anthropic")).invoke(
        says("Hi."), on()
    )
    assert ["cache_control" in each for each in server.requests[0]["tools"]] == [True, False]


@pytest.mark.parametrize(
    ("provider", "options"),
    [
        ("openai", {"model": "anthropic/claude-sonnet-5-6"}),
        ("responses", {}),
        ("deepseek", {}),
        ("ollama", {}),
        ("anthropic", {"model": "qwen3"}),
        ("anthropic", {"model_kwargs": {"cache_control": None}}),
    ],
)
def test_no_mark_goes_to_another_provider_or_where_they_are_switched_off(server, provider, options):
    server.script.append("Hello.")
    team([lookup], model=server.model(provider, **options)).invoke(says("Hi."), on())
    assert marks(server.requests[0]) == 0


def test_a_fallback_gets_no_mark_from_the_model_before_it(server):
    server.script += [Fail(500, "Down."), "Hello."]
    team([lookup], model=server.model("anthropic").with_fallbacks([server.model("openai")])).invoke(says("Hi."), on())
    assert [*map(marks, server.requests)] == [3, 0]


@pytest.mark.parametrize(("setting", "expected"), [("", 3), ("false", 0)])
def test_a_setting_switches_them_off(server, monkeypatch, setting, expected):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("RETINUE_MODEL", "anthropic:claude-sonnet-5-6")
    monkeypatch.setenv("RETINUE_CACHE_MARKS", setting)
    server.script.append("Hello.")
    team([lookup], model=default_model()).invoke(says("Hi."), on())
    assert marks(server.requests[0]) == expected


def test_a_gateway_that_rejects_marks_is_sent_no_more(server, run):
    server.script += [Fail(400, "cache_control: Extra inputs are not permitted"), "Hello.", "Again."]
    graph = team([lookup], model=server.model("anthropic"))
    assert [run(graph, says("Hi."), on())["messages"][-1].text for _ in range(2)] == ["Hello.", "Again."]
    assert [*map(marks, server.requests)] == [3, 0, 0]
