"""The day, the style and the warmth that the user wants."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

from retinue.graphs.weather.open_meteo import Forecast

Style = Literal["casual", "smart casual", "business", "formal", "sport", "outdoor"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

WEEKDAYS: tuple[str, ...] = get_args(Weekday)


@dataclass(frozen=True)
class Wishes:
    """What is not said is empty, and then stays as it was."""

    days: tuple[str, ...] = ()
    """Each is "+1" for tomorrow and so on, a date such as "*-12-29", a weekday, "weekend", "week", "next week" or
    "other". They stay like this until the forecast tells which day it is at the place."""
    style: Style | None = None
    warmth: int = 0
    """1 for warmer, -1 for lighter."""
    unit: str | None = None
    asks_about_rain: bool = False


def days_meant(wanted: Sequence[str], forecast: Forecast) -> list[int]:
    """Counted from the place's own today, which is the forecast's first day."""
    weekdays = [WEEKDAYS[day.time.weekday()] for day in forecast.daily]
    days = {at for at, day in enumerate(forecast.daily) if any(fnmatchcase(str(day.time), each) for each in wanted)}
    is_dated = any("-" in each and not each.startswith("+") for each in wanted)
    days |= {int(each[1:]) for each in wanted if each.startswith("+")}
    names = {*wanted, *(WEEKDAYS[5:] if "weekend" in wanted else ())} & {*WEEKDAYS}
    next_monday = len(WEEKDAYS) - WEEKDAYS.index(weekdays[0]) if weekdays else 0
    first = next_monday if "next week" in wanted else 0
    # In "Friday, March 20" the weekday only describes the date.
    if not is_dated and (names or {"week", "next week"} & {*wanted}):
        last = next_monday if "weekend" in wanted and not first else len(weekdays)
        days |= {at for at, name in enumerate(weekdays) if first <= at < last and (name in names or not names)}
    if "other" in wanted:
        days.discard(0)
    return [at for at in sorted(days) if at == 0 or (0 < at < len(weekdays) and forecast.daily[at].span)]
