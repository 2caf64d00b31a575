"""Why a file is skipped."""

from typing import Literal

MAX_TEXT_CHARS = 2_000_000

Flaw = Literal["unsupported", "too large", "encrypted", "damaged", "unreadable", "empty", "scanned", "partly scanned"]


class SkippedError(Exception):
    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


def bounded(text: str) -> str:
    if len(text) > MAX_TEXT_CHARS:
        raise SkippedError("too large")
    return text
