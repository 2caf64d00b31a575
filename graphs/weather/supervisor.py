"""The weather application's supervisor."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.supervisor import supervisor
from retinue.graphs.weather.credit import Credit
from retinue.graphs.weather.get_weather import weather_tool
from retinue.graphs.weather.keyless.routing import out_of_scope
from retinue.graphs.weather.keyless.tool import keyless_tool, read_request
from retinue.graphs.weather.open_meteo import OpenMeteo
from retinue.graphs.weather.sky import WEATHER_WORDS
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result

INSTRUCTIONS = (
    "You give advice on what to wear for the weather. Call get_weather for every such request, follow-ups too, once "
    "for each city: it remembers the city, the day and the style, and fetches a forecast only when it has no fresh "
    "one. Never guess a city. Answer from what it returns, and build on your earlier advice. If it fails, say why "
    "and describe no weather. Answer greetings, and briefly decline anything else, yourself."
)


def weather_adviser(service: OpenMeteo, **options: Any) -> ThreadGraph:
    """`options` go to `supervisor`."""
    requests = (files(__package__) / "examples" / "get_weather.txt").read_text(encoding="utf-8").splitlines()
    tool = keyless_tool(service) if is_keyless(options["model"]) else weather_tool(service, read_request)
    options["guards"] = [*options.get("guards", ()), Credit()]
    return supervisor(
        [examples(*requests)(tool)],
        instructions=INSTRUCTIONS,
        grounding="always",
        checks=[_no_weather_without_a_forecast],
        out_of_scope=out_of_scope(),
        **options,
    )


def _no_weather_without_a_forecast(text: str, results: Sequence[Result]) -> str | None:
    """The grounding guard sees only figures, and lets small ones pass."""
    if results and results[-1].status != "success" and WEATHER_WORDS.search(text):
        return "get_weather gave no forecast. Say why, and describe no weather."
    return None
