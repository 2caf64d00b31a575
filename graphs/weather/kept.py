"""What a thread keeps between turns, so that a follow-up needs no look-up, even in another process."""

from dataclasses import dataclass

from pydantic import BaseModel

from retinue.graphs.weather.mentions import Mention
from retinue.graphs.weather.open_meteo import Forecast, OpenMeteo, Place
from retinue.graphs.weather.places import locate, plain
from retinue.graphs.weather.wishes import Style
from retinue.nodes.spec.caller import Caller

FRESH_SECONDS = 3_600


class Topic(BaseModel):
    """What the conversation is about so far."""

    places: list[Place] = []
    days: tuple[str, ...] = ()
    days_asked_at: float = 0
    """After midnight, "tomorrow" is no longer the day that was meant."""
    style: Style | None = None
    warmth: int = 0
    unit: str = "C"
    unanswered: list[Mention] = []
    """The names that an outage kept from being looked up."""


@dataclass(frozen=True)
class Kept:
    service: OpenMeteo
    caller: Caller
    now: float

    def topic(self) -> Topic:
        return Topic.model_validate(self.caller.notes.get("weather topic") or {})

    def keep(self, topic: Topic) -> None:
        self.caller.notes.set("weather topic", topic.model_dump(mode="json"))

    def place(self, mention: Mention) -> Place | None:
        if known := self.caller.notes.get(f"place {plain(mention.name)}"):
            return Place.model_validate(known)
        if place := locate(self.service, mention, self.caller.language):
            self.caller.notes.set(f"place {plain(mention.name)}", place.model_dump())
        return place

    def forecast(self, place: Place) -> tuple[Forecast, bool]:
        """The forecast, and whether it is the one from before. It is stale after an hour, or the place's midnight."""
        name, now = f"forecast {place.latitude},{place.longitude}", self.now
        if kept := self.caller.notes.get(name):
            forecast = Forecast.model_validate(kept["forecast"])
            if abs(now - kept["at"]) < FRESH_SECONDS and forecast.is_same_day(kept["at"], now):
                return forecast, True
        forecast = self.service.forecast(place)
        self.caller.notes.set(name, {"at": now, "forecast": forecast.model_dump(mode="json")})
        return forecast, False
