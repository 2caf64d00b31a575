"""The weather and the advice in words. Every figure comes from the forecast, and one that it lacks is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retinue.graphs.weather import sky
from retinue.graphs.weather.open_meteo import Day, Forecast, Now, Place
from retinue.graphs.weather.outfits import outfit
from retinue.graphs.weather.places import plain
from retinue.graphs.weather.wishes import WEEKDAYS, Style
from retinue.nodes.text.language import HAN, Language
from retinue.nodes.text.phrases import Phrase

UMBRELLA_PERCENT = 40
WINDY_KMH = 30
STRONG_UV = 6
LAYERS_SPREAD_CELSIUS = 10

_COMMA, _COLON, _STOP = Phrase(", ", "，"), Phrase(": ", "："), Phrase(".", "。")
_NOW = Phrase("{place} now: {facts}", "{place}现在：{facts}")
_STILL = Phrase("Going by the same weather in {place} {when}: {facts}", "还是按{place}{when}的天气：{facts}")
_FEELS = Phrase("feels like {value}", "体感 {value}")
_HUMIDITY = Phrase("humidity {value:.0f}%", "湿度 {value:.0f}%")
_WIND = Phrase("wind {value:.0f} km/h", "风速 {value:.0f} km/h")
_WIND_UP_TO = Phrase("wind up to {value:.0f} km/h", "最大风速 {value:.0f} km/h")
_CHANCE = Phrase("{value:.0f}% chance of precipitation", "降水概率 {value:.0f}%")
_RANGE = Phrase("{low} to {high}", "{low} 至 {high}")
_WITHIN = Phrase("{name} ({where})", "{name}（{where}）")
_DAY_NAMES = (Phrase("today", "今天"), Phrase("tomorrow", "明天"))
_STYLES: dict[Style | None, Phrase] = {
    None: Phrase("What to wear", "穿衣建议"),
    "casual": Phrase("Casual", "休闲穿搭"),
    "smart casual": Phrase("Smart casual", "商务休闲穿搭"),
    "business": Phrase("For business", "商务穿搭"),
    "formal": Phrase("Formal", "正式场合穿搭"),
    "sport": Phrase("For sport", "运动穿搭"),
    "outdoor": Phrase("For the outdoors", "户外穿搭"),
}
_WARMER, _LIGHTER = Phrase(" (warmer)", "（更保暖）"), Phrase(" (lighter)", "（更轻薄）")
_UMBRELLA = Phrase("Take an umbrella, and wear shoes that keep water out.", "记得带伞，鞋子选防水的。")
_RAINCOAT = Phrase("Take a waterproof jacket for the rain.", "可能淋雨，带一件防水外套。")
_NO_UMBRELLA = Phrase("Rain is unlikely, so you can leave the umbrella.", "下雨的可能不大，可以不带伞。")
_THUNDER = Phrase("Keep off open ground while it thunders.", "打雷时不要在空旷处停留。")
_SLIPPERY = Phrase("It may be slippery, so choose soles that grip.", "路面可能湿滑，穿防滑的鞋。")
_WINDY = Phrase("It is windy, so make the outer layer windproof.", "风比较大，外层选防风的。")
_SUN = Phrase("The sun is strong, so use sunscreen.", "紫外线较强，注意防晒。")
_LAYERS = Phrase("Morning and night are much cooler, so take a spare layer.", "昼夜温差大，早晚多备一件。")


@dataclass(frozen=True)
class Wording:
    language: Language
    style: Style | None
    warmth: int
    unit: str
    asks_about_rain: bool

    def in_full(self, place: Place, forecast: Forecast, days: Sequence[int]) -> str:
        lines = []
        if days[0] == 0:
            lines.append(self._say(_NOW, place=self._place(place), facts=self._now(forecast.current)))
        for index in (index for index in days if index < len(forecast.daily)):
            when = self._when(forecast, index)
            head = when[0].upper() + when[1:] if lines else self._join(self._place(place), when, zh="")
            if facts := self._day(forecast.daily[index]):
                lines.append(f"{head}{self._say(_COLON)}{facts}")
        return "\n".join([*(line + self._say(_STOP) for line in lines), self._advice(forecast, days)])

    def in_brief(self, place: Place, forecast: Forecast, day: int) -> str:
        """For a follow-up that changes only the clothes."""
        if day == 0:
            now = forecast.current
            when, facts = self._say(Phrase("now", "现在")), (self._degrees(now.temperature_2m), self._sky(now))
        else:
            when, facts = self._when(forecast, day), (self._range(forecast.daily[day]), self._sky(forecast.daily[day]))
        name = f" {place.name} " if self.language == "zh" and not HAN.search(place.name) else place.name
        lead = self._say(_STILL, place=name, when=when, facts=self._join(*facts))
        return f"{lead}{self._say(_STOP)}\n{self._advice(forecast, [day])}"

    def _advice(self, forecast: Forecast, days: Sequence[int]) -> str:
        """Several days are dressed for by the coldest."""
        now = forecast.current if 0 in days else None
        daily = [forecast.daily[index] for index in days if index < len(forecast.daily)]
        felt = [sum(span) / 2 for index in days if index and (span := forecast.daily[index].span)]
        if now:
            felt.append(now.temperature_2m if now.apparent_temperature is None else now.apparent_temperature)
        clothes = outfit(min(felt), self.style, self.warmth)
        shift = self._say(_WARMER if self.warmth > 0 else _LIGHTER) if self.warmth else ""
        advice = f"{self._say(_STYLES[self.style])}{shift}{self._say(_COLON)}{self._say(clothes)}{self._say(_STOP)}"
        return self._join(advice, *map(self._say, self._cautions(now, daily)), en=" ", zh="")

    def _cautions(self, now: Now | None, daily: list[Day]) -> Iterator[Phrase]:
        codes = {each.weather_code for each in (now, *daily) if each}
        chance = max((day.precipitation_probability_max or 0 for day in daily), default=0)
        winds = [now and now.wind_speed_10m, *(day.wind_speed_10m_max for day in daily)]
        if codes & sky.RAIN or (chance >= UMBRELLA_PERCENT and not codes & sky.SLIPPERY):
            yield _RAINCOAT if self.style in ("sport", "outdoor") else _UMBRELLA
        elif self.asks_about_rain and codes & sky.SKIES.keys():
            yield _NO_UMBRELLA
        if codes & sky.THUNDER:
            yield _THUNDER
        if codes & sky.SLIPPERY:
            yield _SLIPPERY
        if any(wind and wind >= WINDY_KMH for wind in winds):
            yield _WINDY
        if any((day.uv_index_max or 0) >= STRONG_UV for day in daily):
            yield _SUN
        if any(day.span and day.span[1] - day.span[0] >= LAYERS_SPREAD_CELSIUS for day in daily):
            yield _LAYERS

    def _now(self, now: Now) -> str:
        felt = None if now.apparent_temperature is None else self._degrees(now.apparent_temperature)
        return self._join(
            self._degrees(now.temperature_2m),
            self._sky(now),
            self._fact(_FEELS, felt),
            self._fact(_HUMIDITY, now.relative_humidity_2m),
            self._fact(_WIND, now.wind_speed_10m),
        )

    def _day(self, day: Day) -> str:
        chance = self._fact(_CHANCE, day.precipitation_probability_max)
        return self._join(self._range(day), self._sky(day), chance, self._fact(_WIND_UP_TO, day.wind_speed_10m_max))

    def _when(self, forecast: Forecast, index: int) -> str:
        if index < len(_DAY_NAMES):
            return self._say(_DAY_NAMES[index])
        date = forecast.daily[index].time
        weekday = Phrase(WEEKDAYS[date.weekday()].title(), f"周{'一二三四五六日'[date.weekday()]}")
        return self._say(Phrase(f"{weekday.en} {date}", f"{weekday.zh}（{date.month}月{date.day}日）"))

    def _place(self, place: Place) -> str:
        around = [each for each in dict.fromkeys((place.admin1, place.country)) if plain(each) != plain(place.name)]
        where = self._join(*around)
        return self._say(_WITHIN, name=place.name, where=where) if where else place.name

    def _range(self, day: Day) -> str:
        return self._say(_RANGE, low=self._degrees(day.span[0]), high=self._degrees(day.span[1])) if day.span else ""

    def _degrees(self, celsius: float) -> str:
        return f"{round(celsius * 9 / 5 + 32 if self.unit == 'F' else celsius, 1) + 0:g}°{self.unit}"

    def _sky(self, weather: Now | Day) -> str:
        return self._say(sky.SKIES[weather.weather_code]) if weather.weather_code in sky.SKIES else ""

    def _fact(self, phrase: Phrase, value: object) -> str:
        return "" if value is None else self._say(phrase, value=value)

    def _join(self, *parts: str, en: str = _COMMA.en, zh: str = _COMMA.zh) -> str:
        return self._say(Phrase(en, zh)).join(filter(None, parts))

    def _say(self, phrase: Phrase, **values: object) -> str:
        return phrase.say(self.language, **values)
