"""Print with control characters escaped, so that text from a user, tool or model cannot control the terminal."""

import sys

from retinue.inert import inert


def print_stdout(text: str = "") -> None:
    """Print a command's result."""
    print(inert(text), flush=True)


def print_stderr(text: str) -> None:
    """Print a hint, status or error. It stays off standard output so that the result can be piped."""
    print(inert(text), file=sys.stderr, flush=True)
