"""Open-Meteo's geocoding and forecast APIs."""

import datetime
import logging
import ssl
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

import httpx
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from retinue.nodes.spec.errors import BuildError, one_line

TIMEOUT_SECONDS = 10
DAYS = 7
_DAY_SECONDS = 86_400

logger = logging.getLogger("retinue")

Celsius = Annotated[float, Field(ge=-120, le=80)]
Percent = Annotated[float, Field(ge=0, le=100)]
Amount = Annotated[float, Field(ge=0)]


class OutageError(Exception):
    """The service gave no usable answer."""

    def __init__(self, kind: Literal["timeout", "unreachable", "status", "malformed"], status: int = 0) -> None:
        super().__init__(kind)
        self.kind, self.status = kind, status


class _Reply(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Place(_Reply):
    """The API leaves out a field that is empty or zero."""

    name: str
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(default=0, ge=-180, le=180)
    admin1: str = ""
    country: str = ""
    country_code: str = ""
    feature_code: str = ""
    population: int = 0


class _Places(_Reply):
    results: list[Place] = []
    error: Literal[False] = False


class Now(_Reply):
    """The fields have the API's names, and are what is asked for. A weather model that lacks one gives null."""

    temperature_2m: Celsius
    apparent_temperature: Celsius | None = None
    relative_humidity_2m: Percent | None = None
    weather_code: int | None = None
    wind_speed_10m: Amount | None = None


class Day(_Reply):
    time: datetime.date
    temperature_2m_min: Celsius | None = None
    temperature_2m_max: Celsius | None = None
    weather_code: int | None = None
    precipitation_probability_max: Percent | None = None
    wind_speed_10m_max: Amount | None = None
    uv_index_max: Amount | None = None

    @property
    def span(self) -> tuple[float, float] | None:
        low, high = self.temperature_2m_min, self.temperature_2m_max
        return None if low is None or high is None else (low, high)


class Forecast(_Reply):
    current: Now
    daily: list[Day] = []
    """From today, in the place's own time zone."""
    utc_offset_seconds: int = 0

    def is_same_day(self, *moments: float) -> bool:
        """Whether these Unix times fall on one date at the place."""
        return len({(moment + self.utc_offset_seconds) // _DAY_SECONDS for moment in moments}) == 1

    @field_validator("daily", mode="before")
    @classmethod
    def _as_rows(cls, daily: Any) -> Any:
        if not (isinstance(daily, dict) and all(isinstance(column, list) for column in daily.values())):
            return daily
        return [dict(zip(daily, row, strict=True)) for row in zip(*daily.values(), strict=True)]


R = TypeVar("R", bound=_Reply)


@dataclass(frozen=True)
class OpenMeteo:
    """Each URL is a host, with or without the API's own path. Both methods raise `OutageError`."""

    geocoding_url: str
    forecast_url: str
    timeout_seconds: float = TIMEOUT_SECONDS

    def __post_init__(self) -> None:
        for name, url in (("geocoding_url", self.geocoding_url), ("forecast_url", self.forecast_url)):
            if not _is_http(url):
                raise BuildError(f"{name} is not valid. Write a URL such as http://localhost:8080.")

    def search(self, name: str, language: str) -> list[Place]:
        """The best match comes first. Two characters match only a whole name, and more match a name's start."""
        return self._get(_Places, self.geocoding_url, "search", name=name, count=10, language=language).results

    def forecast(self, place: Place) -> Forecast:
        return self._get(
            Forecast,
            self.forecast_url,
            "forecast",
            latitude=place.latitude,
            longitude=place.longitude,
            current=",".join(Now.model_fields),
            daily=",".join(name for name in Day.model_fields if name != "time"),
            timezone="auto",
            forecast_days=DAYS,
        )

    def _get(self, shape: type[R], base: str, api: str, **parameters: str | float) -> R:
        url = httpx.URL(base).copy_merge_params(parameters)
        root = url.path.rstrip("/").removesuffix(f"/v1/{api}").removesuffix("/v1")
        try:
            reply = httpx.get(url.copy_with(path=f"{root}/v1/{api}"), timeout=self.timeout_seconds, verify=_trusted())
        except httpx.HTTPError as error:
            logger.warning("Open-Meteo's %s API gave no reply: %r", api, error)
            raise OutageError("timeout" if isinstance(error, httpx.TimeoutException) else "unreachable") from error
        if not reply.is_success:
            logger.warning("Open-Meteo's %s API said %d: %r", api, reply.status_code, one_line(reply.text))
            raise OutageError("status", reply.status_code)
        try:
            return shape.model_validate_json(reply.content)
        except ValidationError as error:
            logger.warning("Open-Meteo's %s API sent what cannot be read: %r", api, one_line(error))
            raise OutageError("malformed") from error


def _is_http(url: str) -> bool:
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, TypeError):
        return False
    return parsed.scheme in ("http", "https") and bool(parsed.host)


@cache
def _trusted() -> ssl.SSLContext:
    """Reading the certificates costs more than a request does."""
    return httpx.create_ssl_context()
