"""Everyday words for goods, colours and materials, in English and Chinese. A shop's own translations come first."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

from retinue.nodes.text.language import HAN, Language

_WORD = re.compile(rf"{HAN.pattern}+|[a-z\d]+(?:\.\d+[a-z]*)?")


@cache
def _entries() -> list[list[str]]:
    """A line holds the ways to say one thing, the first in each language to be shown. `+` marks a wider term for it."""
    return [line.split("|") for line in (files(__package__) / "glossary.txt").read_text(encoding="utf-8").splitlines()]


@cache
def _by_saying() -> dict[str, list[str]]:
    return {saying.lower(): entry for entry in _entries() for saying in entry if saying[0] != "+"}


@cache
def _any_saying() -> re.Pattern[str]:
    longest_first = sorted(_by_saying(), key=len, reverse=True)
    chinese = "|".join(re.escape(saying) for saying in longest_first if HAN.search(saying))
    english = "|".join(re.escape(saying) for saying in longest_first if not HAN.search(saying))
    return re.compile(rf"({chinese})|(?<![a-z])({english})(?:e?s)?(?![a-z])")


def translated(word: str, language: Language) -> str:
    """The whole word in that language, or as it is where the glossary does not have it."""
    if bool(HAN.search(word)) == (language == "zh"):
        return word
    sayings = _by_saying().get(word.lower(), ())
    return next((saying for saying in sayings if bool(HAN.search(saying)) == (language == "zh")), word)


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """What a text mentions, spelled the same whichever language it is in."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = _any_saying().sub(_in_english, text)
    found: set[str] = set()
    for word in _WORD.findall(text):
        if HAN.match(word):
            found.update(word[start : start + 2] for start in range(len(word) - 1))
        else:
            found.add(word.removesuffix("s") if len(word) > 3 else word)
    return frozenset(found)


def _in_english(saying: re.Match[str]) -> str:
    name, *others = _by_saying()[saying[1] or saying[2]]
    return f" {name} {' '.join(other for other in others if other[0] == '+')} "
