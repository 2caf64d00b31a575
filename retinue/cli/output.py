"""Writing to a terminal. Users', tools' and models' text stays text."""

import re
import sys

# Escape sequences, other control characters, and the marks that reorder what is shown.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """The escapes are JSON's, so a JSON text keeps its value."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def show(text: str = "") -> None:
    print(inert(text), flush=True)


def remark(text: str) -> None:
    """Standard error, so that standard output holds only the answer."""
    print(inert(text), file=sys.stderr, flush=True)
