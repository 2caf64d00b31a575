"""Count the calls that were given up on and still hold a thread, which Python has no way to stop."""

import os
from concurrent.futures import Future
from typing import Any

from langchain_core.tools import ToolException

MAX_HUNG_CALLS = 32
"""For each name, so that one tool which hangs stops no other."""

_hung: dict[str, set[Future[Any]]] = {}


class NotStartedError(ToolException):
    """The call was refused before any of its code ran, so it had no effect."""


def check_room(name: str) -> None:
    if (count := len(_hung.get(name, ()))) >= MAX_HUNG_CALLS:
        raise NotStartedError(f"{name} was not started: {count} earlier calls to it still hang. Try again later.")


def abandon(name: str, call: Future[Any]) -> None:
    """Nobody waits for this call any more. It counts until it returns."""
    if not call.done():
        calls = _hung.setdefault(name, set())
        calls.add(call)
        call.add_done_callback(calls.discard)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_hung.clear)
