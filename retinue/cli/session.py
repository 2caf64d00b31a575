"""The start and end that `ask`, `chat`, `approve` and `reject` share: open a conversation, and print its answer."""

import shlex
import uuid
from dataclasses import asdict
from typing import Any

from retinue.checkpoints.saver import open_checkpointer
from retinue.cli.app_loader import DEFAULT_APP, graph_named, say_which_model
from retinue.cli.conversation import Answer, Conversation, nothing_waits
from retinue.cli.output import remark, show
from retinue.cli.thread_store import unknown_thread
from retinue.nodes.spec.errors import InputError, ThreadOwnerError
from retinue.nodes.text.plain_json import dumps
from retinue.settings import read_settings
from retinue.thread_app import remember_app, remembered_app, remembered_options

_APP_WITH = {"sources": "research", "files": "report"}


def open_conversation(
    app: str | None, thread: str | None, user: str | None, options: dict[str, Any], *, as_owner: bool = False
) -> Conversation:
    if thread == "":
        raise InputError("The thread id is empty. Give one, or leave --thread out to start a new thread.")
    store = open_checkpointer(read_settings().threads)
    thread = thread or uuid.uuid4().hex[:8]
    began_with = remembered_app(store, thread)
    app = app or began_with or next((_APP_WITH[name] for name in options if name in _APP_WITH), DEFAULT_APP)
    kept = remembered_options(store, thread) if app == began_with else {}
    graph = graph_named(app, store, **(kept | options))
    owner = graph.records.owner(thread)
    if as_owner:
        state = graph.get_state({"configurable": {"thread_id": thread}})
        if not state.tasks:
            raise nothing_waits(thread) if state.created_at else unknown_thread(thread, app)
        user = owner if user is None else user
    if owner not in (None, user):
        raise ThreadOwnerError(f"Thread {thread} belongs to another user. Pass its own --user, or use another thread.")
    if began_with is None or (options and app == began_with):
        remember_app(store, thread, app, kept | options)
    say_which_model(app, graph)
    return Conversation(graph, thread, user)


def print_answer(answer: Answer, as_json: bool) -> None:
    show(dumps(asdict(answer)) if as_json else answer.reply)
    if answer.pending and not as_json:
        thread = thread_flags(answer.thread, None)
        remark(f"To settle it: retinue approve {thread}, or retinue reject {thread}")


def thread_flags(thread: str, user: str | None) -> str:
    """The thread remembers its application and that one's options, so a later command needs only these."""
    return shlex.join(["--thread", thread, *(["--user", user] if user else [])])
