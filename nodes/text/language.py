"""Which language a text is in, and what it costs in tokens."""

import re
from typing import Literal

Language = Literal["en", "zh"]

HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"(?<![\w@.#-])[A-Za-z]{2,}(?![\w@])", re.ASCII)
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+", re.ASCII)
_SAID_IN_ANY_LANGUAGE = {"ok", "okay"}
_HAN_RUN = re.compile(f"{HAN.pattern}+")
_ENGLISH_GRAMMAR = {"and", "or", "the", "of", "is", "are", "in", "for", "with", "to", "from", "about", "does", "my"}
_CHINESE_GRAMMAR = re.compile(r"[的了吗呢吧我你请帮是在要想把这那哪怎什，。？！]")
_WIDE = re.compile(r"[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef\U00010000-\U0010ffff]+")


def language_of(text: str, otherwise: Language = "en") -> Language:
    """An email address, a number, or names beside a number, as in a postal address, give `otherwise`."""
    han = len(HAN.findall(text))
    words = [word for word in _WORD.findall(EMAIL.sub(" ", text)) if word.lower() not in _SAID_IN_ANY_LANGUAGE]
    only_names = not any(map(str.islower, words)) and len(words) > 1 and any(map(str.isdigit, text))
    if not han and (not words or only_names):
        return otherwise
    if _ENGLISH_GRAMMAR.intersection(words) and not _CHINESE_GRAMMAR.search(text):  # Chinese names, English sentence.
        han = len(_HAN_RUN.findall(text)) - 1
    return "zh" if han >= len(words) else "en"


def estimate_tokens(text: str) -> int:
    """About four characters to a token, but one token for each Chinese, Japanese or Korean character."""
    narrow = len(text) if text.isascii() else len(_WIDE.sub("", text))
    return len(text) - narrow + (narrow + 3) // 4
