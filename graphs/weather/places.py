"""Settle which place a name means, by asking the geocoder."""

import unicodedata
from collections.abc import Iterator

from retinue.graphs.weather.mentions import Mention
from retinue.graphs.weather.open_meteo import OpenMeteo, Place
from retinue.nodes.text.language import HAN, Language

TOWN_POPULATION = 15_000
_SUFFIXES = "市县区镇省"
_COUNTRY_CODES = {"uk": "gb", "britain": "gb", "usa": "us", "america": "us"}


def locate(service: OpenMeteo, mention: Mention, language: Language) -> Place | None:
    """Some hamlet bears nearly any word as its name, so a word that may be no place at all must name a town."""
    found = _search(service, mention.name, language)
    if place := next((each for each in found if mention.is_sure or _is_town_named(each, mention.name)), None):
        return place
    for name, rest in _parts(mention) if mention.is_sure else ():
        found = _search(service, name, language)
        fitting = [each for each in found if _lies_in(each, rest)]
        if fitting := fitting or [each for each in found if _is_town_named(each, name)]:
            return fitting[0]
    return None


def plain(name: str) -> str:
    """One spelling for "São Paulo" and "sao paulo", and one for 苏州市 and 苏州."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
    return letters[:-1] if len(letters) > 2 and letters[-1] in _SUFFIXES else letters


def _search(service: OpenMeteo, name: str, language: Language) -> list[Place]:
    if not HAN.search(name):
        return service.search(name, language)
    # A Chinese city is listed with its 市 or without, and 北京 alone has been known to match only villages.
    short = plain(name)
    found = service.search(short, "zh")
    if found and (found[0].population >= TOWN_POPULATION or found[0].feature_code == "PPLC"):
        return found
    return sorted(found + service.search(f"{short}市" if short == name else name, "zh"), key=lambda p: -p.population)


def _parts(mention: Mention) -> Iterator[tuple[str, str]]:
    """The name without its last word and without its first, as for "paris france" and 江苏苏州, each with that word."""
    words, is_chinese = mention.words, bool(HAN.search(mention.name))
    if len(words) > 1:
        join = ("" if is_chinese else " ").join
        parts = [(join(words[:-1]), words[-1]), (join(words[1:]), words[0])]
        yield from (
            part for part in (reversed(parts) if is_chinese else parts) if plain(part[0]) != plain(mention.name)
        )


def _is_town_named(place: Place, name: str) -> bool:
    return plain(place.name) == plain(name) and place.population >= TOWN_POPULATION


def _lies_in(place: Place, region: str) -> bool:
    region = _COUNTRY_CODES.get(plain(region), plain(region))
    return region in map(plain, filter(None, (place.admin1, place.country, place.country_code)))
