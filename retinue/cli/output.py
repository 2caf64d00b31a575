"""Writing to a terminal. Users', tools' and models' text stays text."""

import sys

from retinue.inert import inert


def print_stdout(text: str = "") -> None:
    print(inert(text), flush=True)


def print_stderr(text: str) -> None:
    """Standard error, so that standard output holds only the answer."""
    print(inert(text), file=sys.stderr, flush=True)
