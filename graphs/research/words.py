"""Words, sentences and noun phrases, in English and Chinese."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from retinue.graphs.research.vocabulary import cue
from retinue.nodes.text.language import HAN

TEXTS_KEPT = 8_192
YEAR = re.compile(r"(?<![\d.,$€£¥])(?:19|20)\d\d(?![\d%]|[.,]\d|\s?[元亿万台家个])")
_TOKEN = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\W_])+")
_SENTENCE_END = re.compile(
    r"(?<=[。！？])(?![”’）」])|(?<=[。！？][”’）」])|(?:(?<=[.!?])|(?<=[.!?][\"”’)]))"
    r"(?<!\b[A-Z]\.[A-Z]\.)(?<!\b(?:Co|vs|No|Mr|Ms|Dr|St)\.)(?<!\b(?:Inc|Ltd|e\.g|i\.e)\.)(?<!Corp\.)\s+(?![a-z]+\b)"
)
_BETWEEN_PHRASES = re.compile(
    r"['’]s\b|(?<![A-Za-z\d])\d[\d.,]*+(?![A-Za-z])(?:\s?(?:年[底末初]?|%))?|[^\w\s-]|_|(?<![A-Za-z\d])-|-(?![A-Za-z\d])"
    r"|^[一二三四五六七八九十]+(?=、)|[一二两三四五十几]年[内间]?"
)
_COMMON = ("filler", "and", "market", "turnover", "size", "growth", "regions", "players")
_ASPECTS = ("trend", "risk", "price", "share", "strength")


class Span(NamedTuple):
    text: str
    start: int
    end: int


def tokens(text: str) -> list[str]:
    """Each Chinese character is one, so a word of any length is a run of them. English plurals lose their ending."""
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    return [re.sub(r"(?<=..)ies$", "y", re.sub(r"(?<=..[^se])s$|(?<=.[^i]e)s$|(?<=^ev)s$", "", word)) for word in words]


@lru_cache(maxsize=TEXTS_KEPT)
def key(text: str) -> str:
    """Equal for "E-bikes" and "ebike"."""
    return "".join(tokens(text))


@lru_cache(maxsize=TEXTS_KEPT)
def terms(text: str) -> Sequence[str]:
    """The telling words of a text. Chinese has no spaces, so each pair of characters stands for a word."""
    found = []
    for part in re.findall(
        rf"{HAN.pattern}+|[^\W\d_\u3400-\u9fff][^\W_\u3400-\u9fff]*", cue("filler", "and").sub(" ", text)
    ):
        found += [part[at : at + 2] for at in range(max(1, len(part) - 1))] if HAN.match(part) else [key(part)]
    return tuple(dict.fromkeys(found))


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


@lru_cache(maxsize=TEXTS_KEPT)
def noun_phrases(text: str) -> Sequence[Span]:
    """What is left between punctuation, figures and the general words of research."""
    blanked = text.replace("’", "'")
    for pattern in (cue(*_COMMON, *_ASPECTS), _BETWEEN_PHRASES):
        blanked = pattern.sub(lambda match: "\0" * len(match[0]), blanked)
    found = re.finditer(r"[^\0\s](?:[^\0]*[^\0\s])?", blanked)
    return tuple(Span(match[0], *match.span()) for match in found if len(match[0]) > 1)
