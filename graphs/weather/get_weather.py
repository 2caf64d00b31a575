"""The application's one tool.

Its steps are always the same: find the place, fetch the forecast, choose the clothes. A sub-agent in its place would
add a model call and its tokens to every turn, and would have nothing to decide.
"""

from collections.abc import Callable, Sequence
from time import time
from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from retinue.graphs.weather.credit import CREDIT
from retinue.graphs.weather.kept import Kept, Topic
from retinue.graphs.weather.mentions import LIKELY, Mention, named
from retinue.graphs.weather.open_meteo import DAYS, OpenMeteo, OutageError, Place
from retinue.graphs.weather.wishes import Style, Weekday, Wishes, days_meant
from retinue.graphs.weather.wording import Wording
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result, merge_results
from retinue.nodes.text.phrases import Phrase

DESCRIPTION = "Use when the user asks about the weather or what to wear, or follows up with another style, day or city."
MOST_WARMTH = 2
_WEEKS = {"this": "week", "next": "next week"}

_WHICH_CITY = Phrase("Which city are you asking about?", "请问您想查哪个城市的天气？")
_NOT_FOUND = Phrase(
    "I could not find a place named “{name}”, so I have no weather for it. Check the spelling, or name a city nearby.",
    "没有找到“{name}”这个地方，所以查不到它的天气。请核对名称，或换一个附近的城市。",
)
_NO_SUCH_DAY = Phrase(
    "I have no forecast for {name} on that day. The forecast starts today and covers at most {days} days.",
    "没有{name}那一天的预报。预报从今天起，最多 {days} 天。",
)
_OUTAGE = Phrase(
    "I cannot get the weather right now: the weather service {cause}. Please try again in a moment.",
    "暂时无法获取天气：天气服务{cause}。请稍后再试。",
)
_CAUSES = {
    "timeout": Phrase("did not answer in time", "响应超时"),
    "unreachable": Phrase("could not be reached", "连接不上"),
    "status": Phrase("is unavailable (HTTP {status})", "不可用（HTTP {status}）"),
    "malformed": Phrase("sent a reply that I could not read", "返回的内容无法识别"),
}
_OTHER_STYLES = Phrase(
    "I can adapt this: say business, casual, formal, sport, outdoor, warmer or lighter.",
    "想换个风格可以告诉我：商务、休闲、正式、运动、户外，或者暖和一点、轻薄一点。",
)

CalendarDay = Annotated[str, Field(pattern=r"^(\d{4}-)?\d\d-\d\d$")]


def weather_tool(
    service: OpenMeteo, read_request: Callable[[str], tuple[list[Mention], Wishes]]
) -> Callable[..., Result]:
    """For a language model. `read_request` serves older callers, which pass the user's words as `request`."""

    def get_weather(
        caller: Caller,
        city: Annotated[str, Field(description="The city's name alone.")] = "",
        days_ahead: Annotated[Sequence[int], Field(description="0 is today, 1 is tomorrow.")] = (),
        dates: Annotated[Sequence[CalendarDay], Field(description="MM-DD, or YYYY-MM-DD if a year was said.")] = (),
        weekdays: Sequence[Weekday | Literal["weekend"]] = (),
        week: Annotated[Literal["this", "next"] | None, Field(description="Alone, all of its days.")] = None,
        style: Style | None = None,
        warmth: Annotated[Literal["warmer", "lighter"] | None, Field(description="Than the last advice.")] = None,
        unit: Literal["C", "F"] | None = None,
        asks_about_rain: bool = False,
        request: SkipJsonSchema[str] = "",
    ) -> Result:
        mentions, said = read_request(request)
        days = (
            *(f"+{count}" for count in days_ahead),
            *(date if date.count("-") == 2 else f"*-{date}" for date in dates),
            *weekdays,
            *([_WEEKS[week]] if week else []),
        )
        wishes = Wishes(
            days=days or said.days,
            style=style or said.style,
            warmth={"warmer": 1, "lighter": -1, None: said.warmth}[warmth],
            unit=unit or said.unit,
            asks_about_rain=asks_about_rain or said.asks_about_rain,
        )
        return answer(service, caller, [named(city)] if city.strip() and city != request else mentions, wishes)

    get_weather.__doc__ = f"{DESCRIPTION} Give only what the user said now: what you leave out stays as it was."
    return get_weather


def answer(service: OpenMeteo, caller: Caller, mentions: list[Mention], wishes: Wishes) -> Result:
    kept = Kept(service, caller, time())
    before, language = kept.topic(), kept.caller.language
    topic = _updated(before, wishes, kept.now)
    # With a place at hand, a stray word is not worth a look-up.
    mentions = [each for each in mentions if each.weight >= LIKELY or not before.places] or before.unanswered
    topic.unanswered = mentions
    try:
        found = {mention: kept.place(mention) for mention in mentions}
        unknown = [mention.name for mention, place in found.items() if place is None and mention.is_sure]
        places = [place for place in found.values() if place]
        topic.unanswered, topic.places = [], places or ([] if unknown else before.places)
        results = [_advise(kept, place, topic, before, wishes) for place in topic.places]
    except OutageError as outage:
        cause = _CAUSES[outage.kind].say(language, status=outage.status)
        return Result.failed(_OUTAGE.say(language, cause=cause))
    finally:
        kept.keep(topic)
    for name in unknown:
        results.append(Result.ask(_NOT_FOUND.say(language, name=name), missing=["city"]))
    merged = merge_results(results or [Result.ask(_WHICH_CITY.say(language), missing=["city"])])
    if any(result.status == "success" for result in results):
        return merged.model_copy(update={"message": f"{merged.message}\n{CREDIT.say(language)}"})
    return merged


def _updated(topic: Topic, wishes: Wishes, now: float) -> Topic:
    return topic.model_copy(
        update={
            "days": wishes.days or topic.days,
            "days_asked_at": now if wishes.days else topic.days_asked_at,
            "style": wishes.style or topic.style,
            "warmth": max(-MOST_WARMTH, min(MOST_WARMTH, topic.warmth + wishes.warmth)),
            "unit": wishes.unit or topic.unit,
        }
    )


def _advise(kept: Kept, place: Place, topic: Topic, before: Topic, wishes: Wishes) -> Result:
    forecast, is_reused = kept.forecast(place)
    language = kept.caller.language
    days = days_meant(topic.days, forecast) if forecast.is_same_day(topic.days_asked_at, kept.now) else []
    if wishes.days and not days:
        return Result.failed(_NO_SUCH_DAY.say(language, name=place.name, days=DAYS))
    days = days or [0]

    words = Wording(language, topic.style, topic.warmth, topic.unit, wishes.asks_about_rain)
    is_same_weather = is_reused and place in before.places and topic.days == before.days
    if is_same_weather and len(days) == 1 and (wishes.style or wishes.warmth):
        message = words.in_brief(place, forecast, days[0])
    else:
        message = words.in_full(place, forecast, days)
    is_first = not (before.places or topic.style or topic.warmth)
    if (is_first or (is_same_weather and wishes == Wishes())) and place is topic.places[-1]:
        message += f"\n{_OTHER_STYLES.say(language)}"
    return Result.success(
        message, {"now": forecast.current, "days": [d for at in days for d in forecast.daily[at : at + 1]]}
    )
