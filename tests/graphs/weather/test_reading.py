import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue.graphs.weather.keyless.place_extraction import MOST_NAMES, mentions_in
from retinue.graphs.weather.keyless.wish_extraction import wishes_in
from retinue.graphs.weather.mentions import LIKELY
from retinue.graphs.weather.wishes import Wishes


def names(text):
    return [each.name for each in mentions_in(text) if each.weight >= LIKELY]


@pytest.mark.parametrize(
    ("sentence", "cities"),
    [
        *(
            (sentence, ["Oslo", "salt lake city", "Rio de Janeiro", "St. Louis", "Xi'an", "Nice", "Hot Springs"])
            for sentence in ("{}", "I'm John. Is it cold in {} today?", "how about {}", "Going from Rome to {}")
        ),
        *(
            (sentence, ["昆明", "天津", "上海市", "日照", "大同", "呼和浩特", "那曲", "雷克雅未克", "Cape Town"])
            for sentence in ("{}", "帮我查下{}天气", "那{}呢？", "{}明天冷不冷", "今天{}的气温适合穿什么")
        ),
    ],
)  # fmt: skip
def test_the_city_is_found_in_a_sentence(sentence, cities):
    assert [names(sentence.format(city)) for city in cities] == [[city] for city in cities]


@pytest.mark.parametrize(
    "text",
    [
        *("What Should I Wear On Monday?", "something more bohemian", "what about a poncho?", "in Celsius please"),
        *(
            "more formal, I am seeing investors",
            "今天天气怎么样",
            "文艺一点",
            "高跟鞋呢",
            "英伦风的",
            "我是北京人，怕冷",
        ),
    ],
)
def test_other_words_are_not_taken_for_a_city(text):
    assert names(text) == []


@pytest.mark.parametrize(
    ("text", "wishes"),
    [
        ("business casual", Wishes(style="smart casual")),
        ("less formal", Wishes(style="casual")),
        ("sporty, not formal", Wishes(style="sport")),
        ("太正式了", Wishes(style="casual")),
        ("能不能正式一点", Wishes(style="formal")),
        ("有没有运动一点的", Wishes(style="sport")),
        ("I'm always cold", Wishes(warmth=1)),
        ("that is too warm", Wishes(warmth=-1)),
        ("不要太厚", Wishes(warmth=-1)),
        ("is it warmer tomorrow?", Wishes(days=("+1",))),
        ("明天会暖和一点吗", Wishes(days=("+1",))),
        ("May I wear shorts at 20 degrees?", Wishes()),
        ("坐2号线", Wishes()),
        ("昆明天气", Wishes()),
        ("三明天气怎么样", Wishes()),
        ("昆明明天气温", Wishes(days=("+1",))),
        ("当前天气", Wishes(days=("+0",))),
    ],
)
def test_a_wish_is_read(text, wishes):
    assert wishes_in(text) == wishes


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            ["in ", "那", "市", "天气", "Paris", ", ", "苏州", "'s", " and ", "12", "月", "十", "号", "/", "May "]
        )
        | st.text(max_size=4)
    )
)
def test_any_text_gives_a_few_names_that_stand_in_it(pieces):
    text = "".join(pieces)
    found = mentions_in(text)
    assert all(wishes_in(text).days)
    assert len(found) <= MOST_NAMES and all(each.name in text.replace("’", "'") for each in found)
