"""Keep what supports a figure across turns, within a bound."""

from collections.abc import Iterable

CHARS_PER_WINDOW_TOKEN = 4
FEWEST_CHARS = 8_000


def merge_evidence(*groups: Iterable[str]) -> list[str]:
    """Without duplicates. A piece moves to the end when it is seen again, so `bounded` drops it last."""
    pieces = [piece for group in groups for piece in group if piece]
    return list(dict.fromkeys(reversed(pieces)))[::-1]


def bounded(evidence: list[str], history_tokens: int | None) -> list[str]:
    """The newest pieces that fit in a size which grows with the window."""
    if history_tokens is None:
        return evidence
    room = max(FEWEST_CHARS, history_tokens * CHARS_PER_WINDOW_TOKEN)
    kept: list[str] = []
    for piece in reversed(evidence):
        if len(piece) <= room:
            kept.append(piece)
            room -= len(piece)
    return kept[::-1]
