"""`trace` and `threads`."""

import re
from dataclasses import asdict
from datetime import datetime

from retinue.checkpoints.saver import ThreadStore, open_checkpointer
from retinue.checkpoints.transcripts import Usage
from retinue.cli.graphs import graph_named
from retinue.cli.output import remark, show
from retinue.nodes.errors import InputError
from retinue.nodes.plain_json import dumps
from retinue.nodes.records import Event
from retinue.settings import read_settings

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_AGE = re.compile(r"(\d+(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)?")


def unknown_thread(thread: str) -> InputError:
    return InputError(f"There is no thread {thread!r}. To see those that exist, run: retinue threads list")


def trace(thread: str, app: str | None) -> None:
    records = graph_named(app, _store()).records if app else _store().retinue_records
    events = records.events(thread)
    if not events:
        raise unknown_thread(thread)
    callees = {event.call: event.data["tool"] for event in events if event.type == "call"}
    for event in events:
        if event.type == "user":
            show(f"\n{_when(event.time)}")
        show(_line(event, callees))
    used = Usage.of(events)
    by_agent = ", ".join(f"{agent} {tokens:,}" for agent, tokens in used.by_agent.items())
    about = "about " if used.estimated else ""
    show(f"\n{used.model_calls} model calls, {about}{used.total_tokens:,} tokens ({by_agent})")


def list_threads(as_json: bool) -> None:
    threads = _store().threads()
    if as_json:
        show(dumps([asdict(thread) for thread in threads]))
    elif not threads:
        remark("There are no threads.")
    else:
        for thread in threads:
            show("  ".join(map(_on_one_line, (thread.id, _when(thread.updated), thread.owner or "-"))))


def export(thread: str | None) -> None:
    store = _store()
    for each in [info.id for info in store.threads()] if thread is None else [_known(store, thread)]:
        for event in store.retinue_records.events(each):
            show(dumps({"thread": each, **asdict(event)}))


def delete(thread: str) -> None:
    store = _store()
    store.delete_thread(_known(store, thread))
    show(f"Deleted thread {thread}.")


def prune(older_than: str) -> None:
    if not (age := _AGE.fullmatch(older_than.strip().lower())):
        raise InputError(f"--older-than {older_than!r} is no age. Write a number and a unit, such as 30d, 12h or 2w.")
    deleted = _store().delete_idle_threads(float(age[1]) * _SECONDS_IN[(age[2] or "d")[0]])
    show(f"Deleted {len(deleted)} thread{'' if len(deleted) == 1 else 's'}.")


def _store() -> ThreadStore:
    return open_checkpointer(read_settings().threads)


def _known(store: ThreadStore, thread: str) -> str:
    if not (store.retinue_records.thread(thread) or store.get_tuple({"configurable": {"thread_id": thread}})):
        raise unknown_thread(thread)
    return thread


def _line(event: Event, callees: dict[str, str]) -> str:
    is_inside = event.type != "result" and callees.get(event.call) == event.agent
    depth = event.call.count("/") + is_inside
    label = {"user": "user", "reply": "reply", "result": f"{event.data.get('tool')} returns"}.get(event.type)
    label = label or " ".join(filter(None, [event.agent, event.data.get("guard"), event.type]))
    cost = ", ".join(
        [f"{event.seconds:.2f} s"] * bool(event.seconds) + [f"{event.tokens:,} tokens"] * bool(event.tokens)
    )
    return f"{'    ' * depth}{label}: {_on_one_line(event.message)}{f'  [{cost}]' if cost else ''}"


def _on_one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def _when(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M:%S")
