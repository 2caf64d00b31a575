"""Wait for a thread's lock."""

import random
import time
from collections.abc import Callable

from retinue.nodes.errors import ThreadBusyError
from retinue.nodes.records import Records
from retinue.nodes.runners import Runner

LOCK_SECONDS = 300
LONGEST_PAUSE = 0.05


async def acquire(runner: Runner, records: Records, thread: str, seconds: float) -> Callable[[], None]:
    """Polls, since a task that blocked in a worker thread could starve the very turn that it waits for."""
    deadline = time.monotonic() + seconds
    while (release := await runner.wait_for(lambda: records.try_lock(thread))) is None:
        if time.monotonic() >= deadline:
            raise ThreadBusyError(
                f"Another turn is still running on this thread after {seconds:g} seconds, so nothing was sent. "
                "Try again, or raise lock_seconds."
            )
        await runner.sleep(random.uniform(0, LONGEST_PAUSE))
    return release
