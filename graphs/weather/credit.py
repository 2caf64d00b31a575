"""Open-Meteo's licence asks for a credit with a link wherever its data is shown."""

from langchain_core.messages import ToolMessage

from retinue.graphs.weather.sky import WEATHER_WORDS
from retinue.nodes.guards.base import Guard, GuardContext
from retinue.nodes.text.phrases import Phrase

LINK = "https://open-meteo.com"
CREDIT = Phrase(f"Weather data by Open-Meteo.com: {LINK}/", f"天气数据来自 Open-Meteo.com：{LINK}/")


class Credit(Guard):
    """Puts the credit back where a language model has passed on a forecast without it."""

    inline = True

    def on_answer(self, text: str, context: GuardContext) -> str | None:
        if context.written_by != "model" or LINK in text:
            return None
        forecasts = [each for each in context.messages if isinstance(each, ToolMessage) and LINK in each.text]
        is_fresh = any(each in forecasts for each in context.messages[-2:])
        if is_fresh or (forecasts and WEATHER_WORDS.search(text)):
            return f"{text}\n{CREDIT.say(context.caller.language)}"
        return None
