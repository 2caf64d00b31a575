"""Record which application a thread belongs to, so that a later command can continue it without `--app`.

Both the command line and the server write this record. It is kept in the thread's notes.
"""

from typing import Any

from retinue.checkpoints.saver import ThreadStore

# Existing databases hold notes under these names, so they must not change.
_APP_NOTE = "app"
_OPTIONS_NOTE = "app options"


def remember_app(store: ThreadStore, thread: str, app: str, options: dict[str, Any]) -> None:
    """Store the application's name and the options it was built with, which must be JSON values."""
    store.retinue_records.write(thread, [], {_APP_NOTE: app, _OPTIONS_NOTE: options or None})


def remembered_app(store: ThreadStore, thread: str) -> str | None:
    """The thread's application, or `None` if the thread is new or was started from Python."""
    app: str | None = store.retinue_records.note(thread, _APP_NOTE)
    return app


def remembered_options(store: ThreadStore, thread: str) -> dict[str, Any]:
    """The options that the thread's application was built with, such as `sources` or `files`."""
    return store.retinue_records.note(thread, _OPTIONS_NOTE) or {}
