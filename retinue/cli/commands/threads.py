"""`retinue threads`: list, export, delete and prune stored threads, or erase one user's."""

import re
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from retinue.cli.options import (
    AppOption,
    JsonOption,
    ThreadArgument,
)
from retinue.cli.output import print_stderr, print_stdout
from retinue.inert import inert_line
from retinue.nodes.spec.errors import InputError

_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_AGE = re.compile(r"(\d+(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)?")

group = typer.Typer(help="Look after stored threads.", rich_markup_mode=None)


@group.command("list")
def list_threads(app: AppOption = None, as_json: JsonOption = False) -> None:
    """List the threads, the most recently used first."""
    from retinue.cli.thread_store import open_store
    from retinue.nodes.text.plain_json import dumps

    threads = open_store(app).threads()
    if as_json:
        print_stdout(dumps([asdict(thread) for thread in threads]))
    elif not threads:
        print_stderr("There are no threads." + ("" if app else " For a graph with its own checkpointer, add --app."))
    else:
        for thread in threads:
            user = thread.owner or thread.signed_in or "-"
            print_stdout("  ".join(map(inert_line, (thread.id, _format_time(thread.updated), user))))


@group.command("export")
def export_thread(
    thread: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    app: AppOption = None,
    as_case: Annotated[bool, typer.Option("--as-case", help="Print it as a conversation for retinue eval.")] = False,
) -> None:
    """Print a thread's transcript, or every thread's, as JSON Lines."""
    from retinue.cli.evaluation.from_thread import case_of
    from retinue.cli.thread_store import find_store, open_store
    from retinue.nodes.text.plain_json import dumps

    store = open_store(app) if thread is None else find_store(thread, app)
    for each in [info.id for info in store.threads()] if thread is None else [thread]:
        if not as_case:
            for event in store.retinue_records.events(each):
                print_stdout(dumps({"thread": each, **asdict(event)}))
            continue
        try:
            print_stdout(dumps(case_of(store.retinue_records, each)))
        except InputError as error:
            if thread is not None:
                raise
            print_stderr(f"Left out: {inert_line(str(error))}")


@group.command("delete")
def delete_thread(thread: ThreadArgument, app: AppOption = None) -> None:
    """Delete a thread's checkpoints, transcript, memory, cache entries and reviews."""
    from retinue.cli.thread_store import find_store

    find_store(thread, app).delete_thread(thread)
    print_stdout(f"Deleted thread {thread}.")


@group.command("prune")
def prune_threads(
    older_than: Annotated[str, typer.Option(help="Such as 30d, 12h or 2w. A bare number is days.")],
    app: AppOption = None,
) -> None:
    """Delete the threads that have not been used for that long."""
    from retinue.cli.thread_store import open_store

    if not (age := _AGE.fullmatch(older_than.strip().lower())):
        raise InputError(f"--older-than {older_than!r} is no age. Write a number and a unit, such as 30d, 12h or 2w.")
    deleted = open_store(app).delete_idle_threads(float(age[1]) * _SECONDS_PER_UNIT[(age[2] or "d")[0]])
    print_stdout(f"Deleted {len(deleted)} thread{'' if len(deleted) == 1 else 's'}.")


@group.command("forget")
def forget_user(
    user: Annotated[str, typer.Option("--user", metavar="ID", help="The user to forget.")], app: AppOption = None
) -> None:
    """Erase a user's threads, cache entries, reviews and tickets' text."""
    from retinue.cli.forgetting import forget

    for line in forget(user, app):
        print_stdout(inert_line(line))


def _format_time(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M:%S")
