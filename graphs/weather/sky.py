"""The WMO weather codes that Open-Meteo uses."""

import re

from retinue.nodes.text.phrases import Phrase

SKIES = {
    0: Phrase("clear", "晴"),
    1: Phrase("mainly clear", "晴间多云"),
    2: Phrase("partly cloudy", "多云"),
    3: Phrase("overcast", "阴"),
    45: Phrase("fog", "雾"),
    48: Phrase("freezing fog", "冻雾"),
    51: Phrase("light drizzle", "小毛毛雨"),
    53: Phrase("drizzle", "毛毛雨"),
    55: Phrase("dense drizzle", "浓密的毛毛雨"),
    56: Phrase("light freezing drizzle", "轻微冻毛毛雨"),
    57: Phrase("dense freezing drizzle", "冻毛毛雨"),
    61: Phrase("light rain", "小雨"),
    63: Phrase("moderate rain", "中雨"),
    65: Phrase("heavy rain", "大雨"),
    66: Phrase("light freezing rain", "小冻雨"),
    67: Phrase("heavy freezing rain", "强冻雨"),
    71: Phrase("light snow", "小雪"),
    73: Phrase("moderate snow", "中雪"),
    75: Phrase("heavy snow", "大雪"),
    77: Phrase("snow grains", "米雪"),
    80: Phrase("light rain showers", "小阵雨"),
    81: Phrase("rain showers", "阵雨"),
    82: Phrase("violent rain showers", "强阵雨"),
    85: Phrase("light snow showers", "小阵雪"),
    86: Phrase("heavy snow showers", "强阵雪"),
    95: Phrase("thunderstorms", "雷雨"),
    96: Phrase("thunderstorms with hail", "雷雨伴有冰雹"),
    99: Phrase("thunderstorms with heavy hail", "雷雨伴有强冰雹"),
}
THUNDER = frozenset({95, 96, 99})
RAIN = frozenset({51, 53, 55, 56, 57, 61, 63, 65, 66, 67, 80, 81, 82}) | THUNDER
SLIPPERY = frozenset({56, 57, 66, 67, 71, 73, 75, 77, 85, 86})

WEATHER_WORDS = re.compile(
    r"[°℃℉]|\b(?:degrees|sunny|cloudy|overcast|rain\w+|snow\w+|windy|mild|chilly|warm|cold|hot)\b"
    r"|[\d十零]\s?度|晴|多云|阴天|[下有小中大阵][雨雪]|[寒较很偏][冷热]|温暖|凉爽",
    re.IGNORECASE,
)
