import datetime
import re

import pytest

from tests.kit.weather import City


def apis(weather):
    return [api for api, _ in weather.requests]


def clothes(answer):
    return next(line for line in answer.splitlines() if "°" not in line)


@pytest.mark.parametrize(
    ("first", "second", "city", "suit"),
    [
        ("看看苏州的天气，今天穿什么？", "想要商务一些的", "苏州", "西装"),
        ("What should I wear in Suzhou?", "Make it fit for the office", "Suzhou", "suit"),
    ],
)
def test_a_follow_up_builds_on_the_first_answer_with_no_look_up(say, weather, first, second, city, suit):
    before, after = say(first), say(second)
    assert apis(weather) == ["search", "forecast"]
    assert all(city in answer and "12.4°C" in answer for answer in (before, after))
    assert suit in after and suit not in before


def test_each_style_has_clothes_of_its_own(say, weather):
    say("weather in shanghai")
    styles = ["business", "casual", "smart casual", "formal", "sporty", "for hiking", "warmer", "even warmer"]
    assert len({clothes(say(style)).partition(":")[2] for style in styles}) == len(styles)
    assert apis(weather) == ["search", "forecast"]


def test_the_advice_follows_the_weather(say):
    assert re.search("down coat.*soles that grip", say("Harbin"))
    assert re.search("sandals.*umbrella.*thunders.*sunscreen", say("Singapore"))
    assert "windproof" in say("Beijing") and "umbrella" not in say("Beijing")
    assert "leave the umbrella" in say("Will it rain?")


def test_it_asks_for_the_city_and_keeps_the_day_and_style_for_the_answer(say, weather):
    assert say("明天面试穿什么") == "请问您想查哪个城市的天气？"
    assert not weather.requests
    assert re.match("上海.*明天：9.8°C 至 15.8°C.*\n商务", say("上海市"))


def test_another_city_keeps_the_day_and_style(say):
    say("What do I wear to a wedding in London tomorrow?")
    assert re.match("Beijing.*tomorrow: -9.5°C to -3.5°C.*\nFormal", say("what about beijing?"))


def test_two_cities_are_both_answered(say):
    assert re.findall(r"^\w+(?= \()", say("compare paris and london"), re.MULTILINE) == ["Paris", "London"]


def test_threads_share_nothing(say):
    say("weather in Paris", "one")
    assert say("more formal", "two") == "Which city are you asking about?"


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("北京天气", "北京市（中国）"),
        ("江苏省苏州市的天气", "苏州（江苏，中国）"),
        ("查一下New York的天气", "纽约"),
        ("weather in Paris", "Paris (Île-de-France, France)"),
        ("weather in Paris, Texas", "Paris (Texas, United States)"),
        ("paris texas", "Paris (Texas, United States)"),
        ("new york city weather", "New York (United States)"),
        ("is sao paulo hot", "São Paulo (Brazil)"),
    ],
)
def test_a_name_finds_the_place_that_was_meant(say, text, place):
    assert say(text).startswith(place)


def test_a_stray_word_is_not_taken_for_a_hamlet_of_that_name(say, weather):
    weather.cities.append(City(("Church", ""), ("", ""), ("", ""), "GB", 53.7, -2.4, 0, 0, 5.0, 0))
    assert say("I am going to church, what should I wear?") == "Which city are you asking about?"


@pytest.mark.parametrize(("text", "name"), [("weather in zzyzxville", "zzyzxville"), ("那瓦坎达呢", "瓦坎达")])
def test_an_unknown_city_is_named_and_the_last_one_does_not_stand_in(say, text, name):
    say("weather in Paris")
    answer = say(text)
    assert f"“{name}”" in answer and "°" not in answer
    assert "°" not in say("more formal")


@pytest.mark.parametrize(
    ("text", "highs"),
    [
        ("the day after tomorrow", ["8.4"]),
        ("on Friday", ["8.4"]),
        ("周末", ["5.4", "2.4"]),
        ("下周一", ["-0.6"]),
        ("today and tomorrow", ["14.4", "11.4"]),
        ("下周五", []),
        ("yesterday", []),
        *((text, ["8.4"]) for text in ("March 6", "on the 6th", "6th of March", "2026-03-06", "3/6", "6/3")),
        *((text, ["8.4"]) for text in ("3月6日", "三月六号呢", "6号", "2026年3月6日", "两天以后", "Friday, Mar. 6")),
        *((text, ["2.4"]) for text in ("in four days", "4 days from now", "四天后", "过4天")),
        *((text, []) for text in ("December 29", "12月29日", "十二月二十九", "March 6, 2025", "Friday, March 20")),
        *((text, []) for text in ("in ten days", "in a week", "2 days ago", "三天前", "February 30", "45号")),
    ],
)
def test_a_day_is_counted_from_the_places_own_today(say, weather, text, highs):
    weather.today = datetime.date(2026, 3, 4)  # A Wednesday.
    say("Suzhou")
    answer = say(text)
    assert re.findall(r"(?:to|至) (-?[\d.]+)°C", answer) == highs
    assert highs or re.match("I have no forecast|没有", answer)


@pytest.mark.parametrize(
    "text",
    ["Weather in Suzhou on March 8", "Suzhou in four days?", "March 8 Suzhou", "3月8日苏州天气", "苏州四天后穿什么"],
)
def test_a_date_beside_the_city_is_no_part_of_its_name(say, weather, text):
    weather.today = datetime.date(2026, 3, 4)
    assert re.findall(r"(?:to|至) (-?[\d.]+)°C", say(text)) == ["2.4"]
    assert apis(weather) == ["search", "forecast"]


def test_every_answer_with_weather_credits_its_source_once(say):
    answers = [say(text) for text in ("compare paris and london", "more formal", "北京天气")]
    assert [answer.count("https://open-meteo.com") for answer in answers] == [1, 1, 1]
    assert "open-meteo" not in say("weather in zzyzxville")


def test_fahrenheit_is_worked_out_and_kept(say):
    say("weather in Suzhou in Fahrenheit")
    assert "54.3°F" in say("more casual")


def test_hours_later_the_forecast_is_fetched_again_for_the_same_place(say, weather, clock):
    say("weather in Suzhou")
    weather.change("Suzhou", celsius=25.5, code=0)
    clock.now += 3 * 3_600
    assert re.match("Suzhou.*now: 25.5°C, clear(.*\n)+For business: a thin shirt", say("for the office"))
    assert apis(weather) == ["search", "forecast", "forecast"]


def test_after_the_places_midnight_tomorrow_has_become_today(say, weather, clock):
    clock.now += 12 * 3_600 - 60
    say("Suzhou tomorrow")
    clock.now += 120
    assert "now:" in say("more formal") and apis(weather).count("forecast") == 2


def test_a_stale_forecast_does_not_cover_for_an_outage(say, weather, clock):
    say("weather in Suzhou")
    clock.now += 3 * 3_600
    weather.faults["forecast"] = (503, b"")
    assert re.fullmatch("I cannot get the weather[^°]*", say("more formal"))


@pytest.mark.parametrize("wish", ["我比较怕冷", "开会想厚一点", "我会多穿", "这天气穿厚一点"])
def test_a_wish_for_warmth_is_not_taken_for_a_question_about_the_weather(say, wish):
    say("Weather in Suzhou?")
    answer = say(wish)
    assert answer.startswith("还是按 Suzhou 现在") and "暖" in answer.splitlines()[1].partition("：")[0]
