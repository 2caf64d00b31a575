"""Run each turn as an asyncio task, so that Ctrl-C cancels it at once. `invoke` would wait for running tool calls."""

import asyncio
import signal
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

GRACE_SECONDS = 2
"""How long a cancelled turn may take to stop. After that it is taken to be stuck, and another Ctrl-C exits."""


class TurnStoppedError(Exception):
    """The user pressed Ctrl-C, and the turn has finished cancelling."""


class TurnRunner:
    """Runs all turns on one event loop, because a model's async connections only work on the loop that opened them.

    It installs its own Ctrl-C handler. With asyncio's, a quick second press would interrupt the turn's cleanup.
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
