"""Staff take a thread over, write to its user, and give it back. Meanwhile no model answers."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig

from retinue.checkpoints.locks import LOCK_SECONDS, LockQueue
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.history.staff_messages import HOLDER
from retinue.nodes.runtime.records import Event, EventType
from retinue.nodes.runtime.runners import SyncRunner, run_sync
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.plain_json import digest, encodable

STAFF = "staff"


def take_over(graph: Any, thread_id: str, *, by: str) -> None:
    """From now on the user's messages are stored and get no answer. An approval that waits is cancelled.

    Raises:
        InputError: There is no such thread, or someone else has it.
    """
    with _locked(graph, thread_id, by) as thread:
        _hold(graph, thread, by)


def staff_reply(graph: Any, thread_id: str, text: str, *, by: str, message_id: str | None = None) -> None:
    """Write to the user, taking the thread over if nobody has. It passes no guard, and its figures become evidence.

    A reply that is sent again with the same `message_id` and words is added once.
    """
    limit = graph.builder.agent.limits.max_message_chars if isinstance(graph, ThreadGraph) else len(text)
    if not text.strip() or len(text) > limit:
        raise InputError(f"A reply must have from 1 to {limit:,} characters.")
    with _locked(graph, thread_id, by) as thread:
        event = _event("reply", encodable(text), by, message_id)
        if graph.records.event(str(thread_id), event.key):
            return
        if taken_over_by(graph, thread_id) is None:
            _hold(graph, thread, by)
        message = AIMessage(event.message, id=event.key, response_metadata={"written_by": STAFF, "by": by})
        evidence = merge_evidence(graph.get_state(thread).values.get("evidence", []), [figures_only(event.message)])
        graph.update_state(thread, {"messages": [message], "evidence": evidence}, as_node="tools")
        graph.records.write(str(thread_id), [event], {})


def give_back(graph: Any, thread_id: str, *, by: str) -> None:
    """The next message is answered again. Any member of staff may do this."""
    with _locked(graph, thread_id, by):
        if taken_over_by(graph, thread_id) is not None:
            graph.records.write(str(thread_id), [_event("staff", f"Given back by {by}.", by)], {HOLDER: None})


def taken_over_by(graph: Any, thread_id: str) -> str | None:
    """Who has the thread, if staff do."""
    holder: str | None = graph.records.note(str(thread_id), HOLDER)
    return holder


def _hold(graph: ThreadGraph, thread: RunnableConfig, by: str) -> None:
    thread_id = thread["configurable"]["thread_id"]
    if (holder := taken_over_by(graph, thread_id)) not in (None, by):
        raise InputError(f"{holder} has already taken this conversation over.")
    if graph.get_state(thread).tasks:  # Or the user could still approve a refund that staff are making by hand.
        graph.update_state(thread, {"calls": graph.get_state(thread).values.get("calls")}, as_node="tools")
    if holder is None:
        graph.records.write(thread_id, [_event("staff", f"Taken over by {by}.", by)], {HOLDER: by})


@contextmanager
def _locked(graph: Any, thread_id: str, by: str) -> Iterator[RunnableConfig]:
    """It waits for a turn that is running."""
    if not isinstance(graph, ThreadGraph) or not graph.checkpointer or "supervisor" not in graph.nodes:
        raise InputError("Staff can join only a graph from supervisor() or load() that has a checkpointer.")
    if not isinstance(by, str) or not by.strip():
        raise InputError("by must name the member of staff.")
    name = str(thread_id)
    with LockQueue(graph.records, name, getattr(graph.checkpointer, "lock_seconds", LOCK_SECONDS)) as queue:
        release = run_sync(queue.acquire(SyncRunner()))
    try:
        thread: RunnableConfig = {"configurable": {"thread_id": name, "user_id": graph.records.owner(name)}}
        if not graph.get_state(thread).values:
            raise InputError(f"There is no thread {name!r}.")
        yield thread
    finally:
        release()


def _event(kind: EventType, message: str, by: str, message_id: str | None = None) -> Event:
    """Each is a turn of its own in the transcript."""
    key = digest(STAFF, message, message_id or uuid.uuid4().hex)
    return Event(
        kind, STAFF, message, turn=key, key=key, data={"by": by} | ({"checked": True} if kind == "reply" else {})
    )
