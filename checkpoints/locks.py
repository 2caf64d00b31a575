"""Wait for a thread's lock: in order of arrival within a process, and with no process shut out by a busier one."""

import random
import threading
import time
from typing import Self

from retinue.nodes.runtime.records import Records, Release
from retinue.nodes.runtime.runners import Runner
from retinue.nodes.spec.errors import ThreadBusyError

LOCK_SECONDS = 300
LONGEST_PAUSE = 0.02

_lines: dict[tuple[Records, str], list["Place"]] = {}
_lines_lock = threading.RLock()


class Place:
    """A place in this process's line for one thread, kept from entering the `with` block to leaving it."""

    def __init__(self, records: Records, thread: str, seconds: float) -> None:
        self._records, self._thread, self._seconds = records, thread, seconds
        self._door = f"{thread}\0door"
        self._deadline = time.monotonic() + seconds

    def __enter__(self) -> Self:
        with _lines_lock:
            self._line = _lines.setdefault((self._records, self._thread), [])
            self._line.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        with _lines_lock:
            self._line.remove(self)
            if not self._line:
                del _lines[self._records, self._thread]

    async def acquire(self, runner: Runner) -> Release:
        while self._line[0] is not self:
            await self._pause(runner)
        # Whoever waits holds the door, so a process that has just let the thread go cannot take it straight back.
        if release := await runner.blocking(self._take_if_nobody_waits):
            return release
        leave_door = await self._take(runner, self._door)
        try:
            return await self._take(runner, self._thread)
        finally:
            await runner.shielded(leave_door)

    def _take_if_nobody_waits(self) -> Release | None:
        return None if self._records.may_be_locked(self._door) else self._records.try_lock(self._thread)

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
