"""Run turns so that Ctrl-C stops one at once. Under `invoke` it would wait for the round's calls to end."""

import asyncio
import signal
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

GRACE_SECONDS = 2
"""A turn that outlasts its Ctrl-C by this much is blocking the loop, and another Ctrl-C ends the program."""


class TurnStoppedError(Exception):
    """The person pressed Ctrl-C, and the turn has wound down."""


class TurnRunner:
    """One loop for all turns, since a model's async client keeps its connections on the loop that opened them.

    It handles Ctrl-C itself. With asyncio's handling, a quick second press would break off the winding down.
    """

    def __init__(self, *, ignore_between_turns: bool) -> None:
        self._ignore_between_turns = ignore_between_turns
        self._runner = asyncio.Runner()
        self._turn: asyncio.Task[Any] | None = None
        self._stopped_at: float | None = None

    @contextmanager
    def handling_ctrl_c(self) -> Iterator[None]:
        with self._runner:
            previous = signal.signal(signal.SIGINT, self._on_ctrl_c)
            try:
                yield
            finally:
                signal.signal(signal.SIGINT, previous)

    def run(self, turn: Coroutine[Any, Any, T]) -> T:
        loop = self._runner.get_loop()
        self._turn = task = loop.create_task(turn)
        try:
            return loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise TurnStoppedError from None
        finally:
            self._turn = self._stopped_at = None

    def _on_ctrl_c(self, *_: object) -> None:
        if self._turn is None:
            if not self._ignore_between_turns:
                raise KeyboardInterrupt
        elif self._stopped_at is None:
            self._stopped_at = time.monotonic()
            self._turn.get_loop().call_soon_threadsafe(self._turn.cancel)
        elif time.monotonic() - self._stopped_at > GRACE_SECONDS:
            raise KeyboardInterrupt
