"""Threads for calls that may hang. Python joins a thread pool's at exit, so one such call would keep it alive."""

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

IDLE_SECONDS = 30

Inbox = SimpleQueue[Callable[[], object]]

_idle: list[Inbox] = []


def run(work: Callable[[], object]) -> None:
    """Start at once, on the thread that last fell idle or on a new one. `work` must not raise."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="retinue-call", daemon=True).start()
    inbox.put(work)


def _serve(inbox: Inbox) -> None:
    while True:
        try:
            inbox.get(timeout=IDLE_SECONDS)()
        except Empty:
            try:
                return _idle.remove(inbox)
            except ValueError:  # Taken just now, so its work is on the way.
                continue
        _idle.append(inbox)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
