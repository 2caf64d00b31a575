"""The event loop on which async tools, guards and middleware run under `invoke`.

It lasts as long as the process, because a client that they share, such as `httpx.AsyncClient`, keeps its connections
on the loop that opened them. While a coroutine blocks it, new work goes to a spare one.
"""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent import futures
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 1.0
"""A loop that takes longer to start a coroutine counts as blocked."""


class _Loop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[None]] = set()  # A loop holds its tasks only weakly.
        self._missed: threading.Event | None = None
        """Set when the loop reaches the last work that it was too late for."""
        threading.Thread(target=self._serve, name="retinue-loop", daemon=True).start()

    def _serve(self) -> None:
        while True:
            with suppress(BaseException):  # A task's `SystemExit` also leaves `run_forever`.
                self._loop.run_forever()

    def start(self, work: Callable[[], Coroutine[Any, Any, T]], patience: float) -> futures.Future[T] | None:
        """`None` where the loop is blocked. It will then never start the work."""
        if self._missed and not self._missed.is_set():
            return None
        outcome: futures.Future[T] = futures.Future()
        reached = threading.Event()

        async def run() -> None:
            try:
                outcome.set_result(await work())
            except BaseException as error:
                outcome.set_exception(error)

        def begin() -> None:
            if outcome.set_running_or_notify_cancel():
                self._tasks.add(task := self._loop.create_task(run()))
                task.add_done_callback(self._tasks.discard)
            reached.set()

        self._loop.call_soon_threadsafe(begin)
        if reached.wait(patience) or not outcome.cancel():
            return outcome
        self._missed = reached
        return None


_loops: dict[int, _Loop] = {}
_lock = threading.Lock()


def run(work: Callable[[], Coroutine[Any, Any, T]], seconds: float) -> T:
    """Wait for a coroutine, which gets this thread's context variables. `seconds` is all the time that it has."""
    patience = max(0.05, min(PATIENCE_SECONDS, seconds / 4))
    places = count()
    while (outcome := _loop_at(next(places)).start(work, patience)) is None:
        pass
    return outcome.result()


def _loop_at(place: int) -> _Loop:
    with _lock:
        if place not in _loops:
            _loops[place] = _Loop()
        return _loops[place]


def _forget_loops() -> None:
    """Their threads do not exist in the child of a fork."""
    global _loops, _lock
    _loops, _lock = {}, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loops)
