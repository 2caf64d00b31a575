"""`trace` and `threads`."""

import re
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from rich.console import Console

from retinue.applications import APPLICATIONS
from retinue.checkpoints.saver import ThreadStore, open_checkpointer
from retinue.cli.app_loader import graph_named
from retinue.cli.output import remark, show
from retinue.inert import inert_line
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.plain_json import dumps
from retinue.settings import read_settings
from retinue.thread_app import remembered_app
from retinue.trace.page import page
from retinue.trace.terminal import plain_lines, print_tree
from retinue.trace.tree import turns_of

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_AGE = re.compile(r"(\d+(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)?")


def unknown_thread(thread: str, app: str | None) -> InputError:
    where = f" --app {shlex.quote(app)}" if app and ":" in app else ""
    return InputError(f"There is no thread {thread!r}. To see those that exist, run: retinue threads list{where}")


def trace(thread: str, app: str | None, html: Path | None, last: int | None) -> None:
    turns = turns_of(_events(thread, app), last)
    if not turns:
        raise unknown_thread(thread, app)
    if html:
        _write_page(html, page(thread, turns))
    elif sys.stdout.isatty():
        print_tree(turns, Console())
    else:
        show("\n".join(plain_lines(turns)))


def list_threads(app: str | None, as_json: bool) -> None:
    threads = _store(app).threads()
    if as_json:
        show(dumps([asdict(thread) for thread in threads]))
    elif not threads:
        remark("There are no threads." + ("" if app else " For a graph with its own checkpointer, add --app."))
    else:
        for thread in threads:
            show("  ".join(map(inert_line, (thread.id, _when(thread.updated), thread.owner or "-"))))


def export(thread: str | None, app: str | None) -> None:
    store = _store(app) if thread is None else _store_with(thread, app)
    for each in [info.id for info in store.threads()] if thread is None else [thread]:
        for event in store.retinue_records.events(each):
            show(dumps({"thread": each, **asdict(event)}))


def delete(thread: str, app: str | None) -> None:
    _store_with(thread, app).delete_thread(thread)
    show(f"Deleted thread {thread}.")


def prune(older_than: str, app: str | None) -> None:
    if not (age := _AGE.fullmatch(older_than.strip().lower())):
        raise InputError(f"--older-than {older_than!r} is no age. Write a number and a unit, such as 30d, 12h or 2w.")
    deleted = _store(app).delete_idle_threads(float(age[1]) * _SECONDS_IN[(age[2] or "d")[0]])
    show(f"Deleted {len(deleted)} thread{'' if len(deleted) == 1 else 's'}.")


def _store(app: str | None = None) -> ThreadStore:
    """The application's own, or else the command line's."""
    store = open_checkpointer(read_settings().threads)
    if app is None or app in APPLICATIONS:
        return store
    with redirect_stdout(sys.stderr):
        own = graph_named(app, store).checkpointer
    if not isinstance(own, ThreadStore):
        raise InputError(f"--app {app} keeps its threads in a {type(own).__name__}. This needs open_checkpointer().")
    return own


def _store_with(thread: str, app: str | None) -> ThreadStore:
    store = _store(app)
    if store.retinue_records.thread(thread) or store.get_tuple({"configurable": {"thread_id": thread}}):
        return store
    if app is None and (remembered := remembered_app(store, thread)):
        return _store_with(thread, remembered)
    raise unknown_thread(thread, app)


def _events(thread: str, app: str | None) -> list[Event]:
    store = _store()
    if app is None and (events := store.retinue_records.events(thread)):
        return events
    # An application with a checkpointer of its own leaves only its name in the command line's store.
    app = app or remembered_app(store, thread)
    with redirect_stdout(sys.stderr):
        return (graph_named(app, store).records if app and ":" in app else store.retinue_records).events(thread)


def _write_page(path: Path, html: str) -> None:
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Name a file in a folder that exists.") from None
    show(f"Wrote {path}")


def _when(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M:%S")
