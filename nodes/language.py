"""Which language a text is in, and what it costs in tokens."""

import re
from typing import Literal

Language = Literal["en", "zh"]

HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"(?<![\w@.#-])[A-Za-z]{2,}(?![\w@])", re.ASCII)
_SAID_IN_ANY_LANGUAGE = {"ok", "okay"}
_WIDE = re.compile(r"[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef\U00010000-\U0010ffff]+")


def language_of(text: str, otherwise: Language = "en") -> Language:
    """A text with no words, such as a bare number, gives `otherwise`."""
    han = len(HAN.findall(text))
    words = sum(word.lower() not in _SAID_IN_ANY_LANGUAGE for word in _WORD.findall(text))
    if not han and not words:
        return otherwise
    return "zh" if han >= words else "en"


def estimate_tokens(text: str) -> int:
    """About four characters to a token, but one token for each Chinese, Japanese or Korean character."""
    narrow = len(text) if text.isascii() else len(_WIDE.sub("", text))
    return len(text) - narrow + (narrow + 3) // 4
