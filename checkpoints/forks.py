"""Tell whatever holds connections or locks that the process forks, as it does under `gunicorn --preload`."""

import os
import threading
from contextlib import AbstractContextManager, ExitStack, nullcontext
from weakref import WeakSet


class ForkAware:
    def watch_forks(self) -> None:
        """Call this once the object is ready for the two methods below."""
        with _lock:
            _watchers.add(self)

    def paused_for_fork(self) -> AbstractContextManager[object]:
        """Entered before a fork, and left after it in both processes."""
        return nullcontext()

    def reset_in_child(self) -> None:
        """Runs in the child before any other code, while it has only one Python thread."""


_watchers: WeakSet[ForkAware] = WeakSet()
_lock = threading.RLock()
_paused = ExitStack()


def _pause() -> None:
    _lock.acquire()
    for watcher in list(_watchers):
        _paused.enter_context(watcher.paused_for_fork())


def _resume() -> None:
    try:
        _paused.close()
    finally:
        _lock.release()


def _resume_in_child() -> None:
    _resume()
    with ExitStack() as resets:  # One that fails must not leave the others with the parent's connections.
        for watcher in list(_watchers):
            resets.callback(watcher.reset_in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume_in_child)
