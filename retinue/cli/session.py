"""The start and end that `ask`, `chat`, `approve` and `reject` share: open a conversation, and print its answer."""

import shlex
import sys
import uuid
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any

from retinue.checkpoints.saver import open_checkpointer
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.app_loader import DEFAULT_APP, load_graph, print_model
from retinue.cli.conversation import Answer, Conversation, no_pending_approval_error
from retinue.cli.output import print_stderr, print_stdout
from retinue.cli.thread_store import open_store, unknown_thread_error
from retinue.nodes.spec.errors import InputError, ThreadOwnerError
from retinue.nodes.text.plain_json import dumps
from retinue.settings import read_settings
from retinue.thread_app import remember_app, remembered_app, remembered_options

# Without --app, --sources or --file selects the application that takes it.
_APP_FOR_OPTION = {"sources": "research", "files": "report"}


def open_conversation(
    app: str | None, thread: str | None, user: str | None, options: dict[str, Any], *, as_owner: bool = False
) -> Conversation:
    """Load the application and open a thread on it, or a new thread if `thread` is `None`.

    Args:
        app: The default is the application that the thread was started with.
        options: Keyword arguments that build the application. The thread stores them, so they must be JSON values.
        as_owner: For `approve` and `reject`. The thread must have an unfinished turn, and `user` defaults to its owner.
    """
    if thread == "":
        raise InputError("The thread id is empty. Give one, or leave --thread out to start a new thread.")
    store = open_checkpointer(read_settings().threads)
    thread = thread or uuid.uuid4().hex[:8]
    stored_app = remembered_app(store, thread)
    app = app or stored_app or next((_APP_FOR_OPTION[name] for name in options if name in _APP_FOR_OPTION), DEFAULT_APP)
    stored_options = remembered_options(store, thread) if app == stored_app else {}
    graph = load_graph(app, store, **(stored_options | options))
    owner = graph.records.owner(thread)
    if as_owner:
        state = graph.get_state({"configurable": {"thread_id": thread}})
        if not state.tasks:
            raise no_pending_approval_error(thread) if state.created_at else unknown_thread_error(thread, app)
        user = owner if user is None else user
    if (owner if user is None else graph.records.holder(thread)) not in (None, user):
        raise ThreadOwnerError(f"Thread {thread} belongs to another user. Pass its own --user, or use another thread.")
    if stored_app is None or (options and app == stored_app):
        remember_app(store, thread, app, stored_options | options)
    print_model(app, graph)
    return Conversation(graph, thread, user)


def print_answer(answer: Answer, as_json: bool) -> None:
    print_stdout(dumps(asdict(answer)) if as_json else answer.reply)
    if answer.pending and not as_json:
        thread = thread_flags(answer.thread, None)
        print_stderr(f"To settle it: retinue approve {thread}, or retinue reject {thread}")


def thread_flags(thread: str, user: str | None) -> str:
    """The flags that continue a thread. `--app` is not needed, because the thread stores its application."""
    return shlex.join(["--thread", thread, *(["--user", user] if user else [])])


def staff_graph(app: str | None) -> ThreadGraph:
    """For a command that names no thread. An application's own prints must not mix with the command's."""
    with redirect_stdout(sys.stderr):
        return load_graph(app or DEFAULT_APP, open_store())
