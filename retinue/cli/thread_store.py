"""Find the store that holds a thread.

Most threads are in the default store, which the settings name. A user's graph may have a checkpointer of its own, and
the default store then holds only the name of that application.
"""

import shlex
import sys
from contextlib import redirect_stdout

from retinue.applications import APPLICATIONS
from retinue.checkpoints.saver import ThreadStore, open_checkpointer
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.app_loader import load_graph
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.errors import InputError
from retinue.settings import read_settings
from retinue.thread_app import remembered_app


def unknown_thread_error(thread: str, app: str | None) -> InputError:
    where = f" --app {shlex.quote(app)}" if app and ":" in app else ""
    return InputError(f"There is no thread {thread!r}. To see those that exist, run: retinue threads list{where}")


def open_store(app: str | None = None) -> ThreadStore:
    """The application's own store if it has one, or else the default store."""
    return open_store_and_graph(app)[0]


def open_store_and_graph(app: str | None) -> tuple[ThreadStore, ThreadGraph | None]:
    """Only a user's own graph is loaded."""
    store = open_checkpointer(read_settings().threads)
    if app is None or app in APPLICATIONS:
        return store, None
    with redirect_stdout(sys.stderr):
        graph = load_graph(app, store)
    own = graph.checkpointer
    if not isinstance(own, ThreadStore):
        raise InputError(f"--app {app} keeps its threads in a {type(own).__name__}. This needs open_checkpointer().")
    return own, graph


def find_store(thread: str, app: str | None) -> ThreadStore:
    """The store that holds `thread`. Without `app`, the application recorded for the thread is tried too."""
    store = open_store(app)
    if store.retinue_records.thread(thread) or store.get_tuple({"configurable": {"thread_id": thread}}):
        return store
    if app is None and (remembered := remembered_app(store, thread)):
        return find_store(thread, remembered)
    raise unknown_thread_error(thread, app)


def read_events(thread: str, app: str | None) -> list[Event]:
    """The thread's transcript, which is empty if the thread is unknown."""
    store = open_store()
    if app is None and (events := store.retinue_records.events(thread)):
        return events
    # An application with a checkpointer of its own leaves only its name in the default store.
    app = app or remembered_app(store, thread)
    with redirect_stdout(sys.stderr):
        return (load_graph(app, store).records if app and ":" in app else store.retinue_records).events(thread)
