"""What counts as evidence, and how it is kept across turns within a bound."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage

from retinue.nodes.grounding.arguments import read_arguments
from retinue.nodes.grounding.check import check_text
from retinue.nodes.grounding.figures import NUMERIC, Figure, read_figures
from retinue.nodes.grounding.records import Record, facts_of, short_form

CHARS_PER_WINDOW_TOKEN = 4
FEWEST_CHARS = 8_000
MOST_PIECES = 600
QUICK_CHARS = 4_000
"""A longer text may take long enough to read that it must not be done on an event loop."""
UNREADABLE = "(a file that code cannot read)"
"""Stands among the evidence while a model can see an image or such a file. No short form looks like it."""

_MEDIA = {
    "image",
    "image_url",
    "input_image",
    "file",
    "input_file",
    "document",
    "audio",
    "input_audio",
    "video",
    "media",
}


def merge_evidence(*groups: Iterable[str]) -> list[str]:
    """Without duplicates. A piece moves to the end when it is seen again, so `bounded` drops it last."""
    pieces = [piece for group in groups for piece in group if piece]
    return list(dict.fromkeys(reversed(pieces)))[::-1]


def bounded(evidence: list[str], history_tokens: int | None) -> list[str]:
    """The newest pieces that fit in a size which grows with the window. `UNREADABLE` lasts for one turn."""
    evidence = [piece for piece in evidence if piece != UNREADABLE]
    if history_tokens is None:
        return evidence
    room = max(FEWEST_CHARS, history_tokens * CHARS_PER_WINDOW_TOKEN)
    kept: list[str] = []
    for piece in reversed(evidence):
        if len(piece) <= room and len(kept) < max(MOST_PIECES, history_tokens // 40):
            kept.append(piece)
            room -= len(piece)
    return kept[::-1]


def is_quick(*texts: str) -> bool:
    return all(len(text) <= QUICK_CHARS for text in texts)


def texts_in(message: BaseMessage) -> list[str]:
    """Return its words and those of its text files, with `UNREADABLE` for each other thing that it shows a model."""
    texts = [str(message.text)]
    for block in message.content if isinstance(message.content, list) else ():
        if isinstance(block, dict) and block.get("type") in (*_MEDIA, "text-plain"):
            texts.append(block["text"] if isinstance(block.get("text"), str) else UNREADABLE)
    return texts


def guards_words(words: str, judged: str, evidence: Iterable[str]) -> str:
    """Return the figures that a guard itself gave. One that it repeats from what it judged is no truer for that."""
    if not (figures := [figure for figure in read_figures(words[:QUICK_CHARS]) if figure.kind != "numbering"]):
        return ""
    invented = check_text(judged, evidence).unsupported
    values, names = {each.value for each in invented if each.value}, {name for each in invented for name in each.names}
    return _short_form(each for each in figures if each.value not in values and names.isdisjoint(each.names))


def arguments_given(arguments: Mapping[str, Any], *, has_acted: bool) -> str:
    """Return the dates that a call was about, which its result seldom repeats, and the amounts of a done action."""
    kinds = ("date", "time", *NUMERIC) if has_acted else ("date", "time")
    return _short_form(each for each in read_arguments(arguments, QUICK_CHARS)[1] if each.kind in kinds)


def _short_form(figures: Iterable[Figure]) -> str:
    return short_form(Record(list(dict.fromkeys(fact for figure in figures for fact in facts_of(figure)))))
