"""Where sentences end, in text that may still be growing."""

import re
from collections.abc import Iterator

_CLOSERS = r"\"'”’»)\]*_」』）"
_END = re.compile(
    rf"[.!?…।؟۔][{_CLOSERS}]{{0,4}}(?=[ \t]|\s+\S)"
    rf"|[。！？][{_CLOSERS}]{{0,4}}(?=\s*[^\s。！？{_CLOSERS}])"
    r"|\S(?=[ \t\r]*\n\s*\S)"
    r"|[\u0e00-\u0e7f](?= [\u0e00-\u0e7f])"  # Thai ends a sentence with a space.
)
_NO_END = re.compile(r"(?:\n\W{0,6}\d{1,2}|\b(?:[A-Za-z]|Mrs?|Ms|Dr|St|Nr|Rs|vs|approx|ca))\.$")


def sentences(text: str) -> Iterator[str]:
    """Pieces that join to give the text. The space between two sentences goes with the second."""
    start = 0
    for end in sentence_ends(text):
        yield text[start:end]
        start = end
    if text[start:]:
        yield text[start:]


def sentence_ends(text: str) -> Iterator[int]:
    for found in _END.finditer(text):
        end = found.end()
        if not _NO_END.search(f"\n{text[:end]}" if end <= 10 else text[end - 10 : end]):
            yield end
