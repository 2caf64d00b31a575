"""Tell which language a user writes in, and whether a reply is in another. Where a text is too short, it says nothing.

Chinese, Japanese and Korean are told by their scripts, and the rest by CLD2, which loads in milliseconds.
"""

import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from retinue.nodes.text.language import HAN, HANGUL, KANA, japanese_or_korean, language_of, may_be_japanese

SAMPLE_CHARS = 600
WORDS_TO_TELL = 2
WORDS_TO_SWITCH = 3
"""A conversation keeps its language through "ok thanks" or a name."""

_SCRIPTS = {"zh": HAN, "ja": KANA, "ko": HANGUL}
_EAST_ASIAN = re.compile("|".join(script.pattern for script in _SCRIPTS.values()))
_CODE = re.compile(r"[\d_@/\\=`]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{3}")  # Thai, Lao, Burmese and Khmer.
_IN_NAMES = {"de", "la", "del", "di", "da", "do", "dos", "du", "des", "van", "von", "der", "den", "ok", "okay"}
_NAMED = "english|chinese|mandarin|spanish|french|german|italian|portuguese|japanese|korean|russian|arabic|hindi|dutch"
_ASKS_FOR_LANGUAGE = re.compile(
    rf"\b(?:in|into|to|speak|use|write)\s+(?:{_NAMED})\b|\b(?:{_NAMED}),?\s+please|translat|tradu[cizt]|übersetz"
    r"|перев[ео]д|(?:auf|ins) \w+isch\b|\b(?:en|em|in|al) (?:ingl[eéê]s|anglais)|английск"
    r"|翻[译譯訳]|[用成说說].{1,3}[文语語]|[英中]文(?:回|版)|語[でに]|번역|(?:영|국|본)어로",
    re.IGNORECASE,
)


def spoken_language(text: str, before: str | None = None) -> str | None:
    """The code of the language of a user's message, such as `de`, or `before` where the message does not show it."""
    text = text[:SAMPLE_CHARS]
    if east_asian := _east_asian(text):
        return "ja" if east_asian == "zh" and before == "ja" and may_be_japanese(text) else east_asian
    prose, words = _prose(text)
    if words < (WORDS_TO_SWITCH if before else WORDS_TO_TELL):
        return before
    if sure := _detect(prose):
        return sure
    # CLD2's guesses are good for English and for text with letters that English lacks. Typing errors mislead the rest.
    guess = None if before and before not in _SCRIPTS else _detect(prose, guess=True)
    return guess if guess and (guess == "en" or not prose.isascii()) else before


def is_in(text: str, language: str) -> bool | None:
    """Whether a reply is in this language. `None` where it is too short or too mixed to say."""
    text = text[:SAMPLE_CHARS]
    east_asian = _east_asian(text)
    prose, words = _prose(_EAST_ASIAN.sub(" ", text) if not text.isascii() else text)
    if east_asian == language:
        return True
    if east_asian:
        is_kanji = (east_asian, language) == ("zh", "ja") and may_be_japanese(text)
        return None if is_kanji or len(_EAST_ASIAN.findall(text)) <= 4 * words else False
    if words < WORDS_TO_TELL:
        return None
    if language in _SCRIPTS:  # It may quote another language at length.
        return None if len(_SCRIPTS[language].findall(text)) * 4 >= words else False
    if sure := _detect(prose):
        return sure == language or _detect(prose, expected=language) == language
    guess = _detect(prose, guess=True)
    return True if guess == language else False if guess == "en" else None


def asks_for_a_language(text: str) -> bool:
    """Whether the user may want a reply in another language than their own, as for a translation."""
    return bool(_ASKS_FOR_LANGUAGE.search(text))


def _east_asian(text: str) -> str | None:
    if text.isascii() or not (characters := len(_EAST_ASIAN.findall(text))):
        return None
    _, words = _prose(_EAST_ASIAN.sub(" ", text))
    if other := japanese_or_korean(text):
        return other if characters > 2 * words else None
    is_a_name = words >= WORDS_TO_SWITCH and characters <= words
    return "zh" if language_of(text) == "zh" and not is_a_name else None


def _prose(text: str) -> tuple[str, int]:
    """The text without ids and addresses, and how many of its words are no names."""
    words = [word for word in text.split() if word.isalpha() or not _CODE.search(word)]
    if not all(map(str.isprintable, words)):  # CLD2 refuses control characters.
        words = ["".join(filter(str.isprintable, word)) for word in words]
    prose = " ".join(words)
    plain = [word for place, word in enumerate(words) if not (place and word.istitle()) and word not in _IN_NAMES]
    unspaced = 0 if prose.isascii() else len(_UNSPACED.findall(prose))
    return prose, unspaced + sum(any(map(str.isalpha, word)) for word in plain)


def _detect(prose: str, *, guess: bool = False, expected: str | None = None) -> str | None:
    if (cld2 := _cld2()) is None:
        return None
    try:
        hint = {"hintLanguage": expected} if expected else {}
        is_reliable, _, ((_, code, *_), *_) = cld2.detect(prose, isPlainText=True, bestEffort=guess, **hint)
    except cld2.error:
        return None
    return str(code) if is_reliable and code != "un" else None


@cache
def _cld2() -> Any:
    """It has no wheel for Linux on ARM, and so is not installed there unasked."""
    return import_module("pycld2") if find_spec("pycld2") else None
