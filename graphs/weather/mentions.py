"""A place name as the user gave it, split into words for the geocoder's fallback searches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from retinue.nodes.text.language import HAN

LONGEST_NAME = 60
LIKELY, SURE = 1, 2
PLACE_TAG = "ns"
"""jieba's part-of-speech tag for a place name."""

_LETTER = rf"(?:(?!{HAN.pattern})[^\W\d_])"
_WORD = re.compile(rf"{HAN.pattern}+|(?i:st|ft|mt)\.|(?:[A-Za-z]\.){{2,}}|{_LETTER}+(?:(?:-|'(?!s\b)){_LETTER}+)*")
_WHAT_ABOUT = re.compile("那(?![么边里个])..+呢")


@dataclass(frozen=True)
class Mention:
    name: str
    words: tuple[str, ...]
    weight: int
    """How likely it is to be a place, from 0 for a guess. At `SURE` and above, a failed search is reported."""

    @property
    def is_sure(self) -> bool:
        return self.weight >= SURE


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    tag: str = ""
    """The part of speech. Only a Chinese word has one."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def named(name: str) -> Mention:
    """A name that a language model has already picked out."""
    name = " ".join(name.split())[:LONGEST_NAME]
    return Mention(name, tuple(name.split(", ") if ", " in name else (word.text for word in tokenize(name))), SURE)


def tokenize(text: str) -> Iterator[Token]:
    for match in _WORD.finditer(text):
        if not HAN.match(match[0]):
            yield Token(match[0], match.start())
            continue
        import rjieba  # Importing it loads its dictionary.

        start = match.start()
        tagged = rjieba.tag(match[0])
        if _WHAT_ABOUT.fullmatch(match[0]) and tagged[0][1] != PLACE_TAG:  # 那 is otherwise read as a name's start.
            tagged = [("那", "r"), *rjieba.tag(match[0][1:])]
        for word, tag in tagged:
            yield Token(word, start, tag)
            start += len(word)
