"""Wait for a thread's lock: in order of arrival within a process, and with no process shut out by a busier one."""

import os
import random
import threading
import time
from typing import Self

from retinue.nodes.runtime.records import Records, Release
from retinue.nodes.runtime.runners import Runner
from retinue.nodes.spec.errors import ThreadBusyError

LOCK_SECONDS = 300
LONGEST_PAUSE = 0.02

_queues: dict[tuple[Records, str], list["LockQueue"]] = {}
_queues_lock = threading.RLock()


def _forget_queues() -> None:
    """A forked child would wait for ever behind the parent's turns, which do not run in it."""
    global _queues_lock
    _queues.clear()
    _queues_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_queues)


class LockQueue:
    """Queues for one thread's lock, behind this process's earlier arrivals, for as long as the `with` block lasts."""

    def __init__(self, records: Records, thread: str, seconds: float) -> None:
        self._records, self._thread, self._seconds = records, thread, seconds
        self._turnstile = f"{thread}\0door"
        self._deadline = time.monotonic() + seconds

    def __enter__(self) -> Self:
        with _queues_lock:
            self._queue = _queues.setdefault((self._records, self._thread), [])
            self._queue.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        with _queues_lock:
            self._queue.remove(self)
            if not self._queue:
                del _queues[self._records, self._thread]

    async def acquire(self, runner: Runner) -> Release:
        while self._queue[0] is not self:
            await self._pause(runner)
        # A waiter holds a second lock, the turnstile, so a process that frees the thread cannot take it right back.
        if release := await runner.blocking(self._take_if_nobody_waits):
            return release
        leave_turnstile = await self._take(runner, self._turnstile)
        try:
            return await self._take(runner, self._thread)
        finally:
            await runner.shielded(leave_turnstile)

    def _take_if_nobody_waits(self) -> Release | None:
        return None if self._records.may_be_locked(self._turnstile) else self._records.try_lock(self._thread)

    async def _take(self, runner: Runner, name: str) -> Release:
        """Polls, since a task that blocked in a worker thread could starve the very turn that it waits for."""
        while (release := await runner.blocking(lambda: self._records.try_lock(name))) is None:
            await self._pause(runner)
        return release

    async def _pause(self, runner: Runner) -> None:
        if time.monotonic() >= self._deadline:
            raise ThreadBusyError(
                f"Another turn is still running on this thread after {self._seconds:g} seconds, so nothing was sent. "
                "Try again, or raise lock_seconds."
            )
        await runner.sleep(random.uniform(0, LONGEST_PAUSE))
