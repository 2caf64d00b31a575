"""`get_weather` for the embedded model, which hands over the whole message."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from retinue.graphs.weather.get_weather import DESCRIPTION, answer
from retinue.graphs.weather.keyless.place_extraction import mentions_in
from retinue.graphs.weather.keyless.wish_extraction import wishes_in
from retinue.graphs.weather.mentions import Mention
from retinue.graphs.weather.open_meteo import OpenMeteo
from retinue.graphs.weather.wishes import Wishes
from retinue.nodes.keyless.hints import whole_message
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result

CHARS_READ = 2_000

Words = Annotated[str, Field(description="The user's words.", json_schema_extra=whole_message())]


def read_request(request: str) -> tuple[list[Mention], Wishes]:
    return mentions_in(request[:CHARS_READ]), wishes_in(request[:CHARS_READ])


def keyless_tool(service: OpenMeteo) -> Callable[..., Result]:
    def get_weather(caller: Caller, request: Words = "") -> Result:
        return answer(service, caller, *read_request(request))

    get_weather.__doc__ = DESCRIPTION
    return get_weather
