import datetime
import json
import subprocess
import sys

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import load
from tests.kit.endpoint import completion, tool_call
from tests.kit.turns import on, reply, says

CREDIT = "\nWeather data by Open-Meteo.com: https://open-meteo.com/"


def looks_up(**arguments):
    return completion(calls=[tool_call("get_weather", **arguments)])


def test_a_language_model_names_the_city_and_words_the_advice(endpoint, weather, run, clock):
    endpoint.script = [
        *(looks_up(city="Suzhou"), completion("It is 12.4°C with light rain: take a jacket.")),
        *(looks_up(style="formal"), completion("At 12.4°C, add a dark suit.")),
    ]
    graph = load("weather", model=endpoint.model(), checkpointer=InMemorySaver())
    assert reply(run(graph, says("What do I wear where the classical gardens are?"), on())).endswith(f"jacket.{CREDIT}")
    assert reply(run(graph, says("dressier"), on())) == f"At 12.4°C, add a dark suit.{CREDIT}"
    assert "Formal" in json.loads(endpoint.requests[-1]["messages"][-1]["content"])["message"]
    assert len(weather.requests) == 2


@pytest.mark.parametrize(
    ("arguments", "days"),
    [
        ({"days_ahead": [0, 4]}, ["04", "08"]),
        ({"dates": ["03-06", "2026-03-07"]}, ["06", "07"]),
        ({"weekdays": ["weekend"]}, ["07", "08"]),
        ({"weekdays": ["monday"], "week": "next"}, ["09"]),
        ({"dates": ["12-29"]}, []),
        ({"days_ahead": [-1]}, []),
    ],
)
def test_a_language_model_chooses_the_day_by_typed_arguments(endpoint, weather, arguments, days):
    weather.today = datetime.date(2026, 3, 4)
    endpoint.script = [looks_up(city="Suzhou", **arguments), completion("Here you are."), completion("Any time.")]
    graph = load("weather", model=endpoint.model(), checkpointer=InMemorySaver())
    assert reply(graph.invoke(says("Suzhou, on my birthday"), on())) == "Here you are." + CREDIT * bool(days)
    result = json.loads(endpoint.requests[-1]["messages"][-1]["content"])
    assert [day["time"][-2:] for day in (result.get("data") or {}).get("days", [])] == days
    assert "request" not in endpoint.requests[0]["tools"][0]["function"]["parameters"]["properties"]
    assert reply(graph.invoke(says("Thanks"), on())) == "Any time."


@pytest.mark.parametrize("invented", ["It is 23°C and sunny.", "It is about 9 degrees.", "巴黎今天晴，适合穿短袖。"])
def test_a_language_model_cannot_paper_over_an_outage(endpoint, weather, invented):
    weather.faults["forecast"] = (503, b"")
    endpoint.script = [looks_up(city="Paris"), completion(invented), completion(invented)]
    answer = reply(load("weather", model=endpoint.model(), checkpointer=False).invoke(says("Weather in Paris?")))
    assert answer.startswith("I cannot get the weather")


def test_a_language_model_may_word_an_outage_itself(endpoint, weather):
    weather.faults["forecast"] = (503, b"")
    endpoint.script = [looks_up(city="Paris"), completion("Sorry, the weather service is down.")]
    graph = load("weather", model=endpoint.model(), checkpointer=False)
    assert reply(graph.invoke(says("Weather in Paris?"))) == "Sorry, the weather service is down."


@pytest.mark.slow
def test_the_embedded_model_holds_a_conversation(clock):
    graph = load("weather", checkpointer=InMemorySaver())
    for text, expected in [
        ("What should I put on for a job interview?", "Which city"),
        ("new york", "For business"),
        ("what about Harbin?", "-18.2°C"),
        ("a little more relaxed", "Casual"),
        ("thanks", "anything else"),
        ("那大理明天呢", "明天：15.6°C"),
        ("and in four days?", "°C to"),
        ("Who wrote Hamlet? Tell me a story", "You can ask"),
    ]:
        assert expected in reply(graph.invoke(says(text), on()))


@pytest.mark.slow
def test_a_follow_up_in_a_new_process_makes_no_second_look_up(weather):
    def ask(*arguments):
        command = [sys.executable, "-m", "retinue", "ask", "--thread", "w", *arguments]
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout

    first, second = ask("--app", "weather", "根据当前苏州的天气，给我一些穿衣建议。"), ask("偏商务一点")
    assert "12.4°C" in first and "12.4°C" in second and "西装" in second
    assert [api for api, _ in weather.requests] == ["search", "forecast"]
