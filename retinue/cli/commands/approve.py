"""`retinue approve` and `retinue reject`: decide on the actions that wait for approval."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from retinue.cli.options import AppOption, JsonOption, UserOption
from retinue.cli.output import print_stderr

PendingThreadOption = Annotated[str, typer.Option("--thread", help="The thread that waits.")]


def approve(
    thread: PendingThreadOption, app: AppOption = None, user: UserOption = None, as_json: JsonOption = False
) -> None:
    """Approve what waits on a thread."""
    _send_decision({"type": "approve"}, app, thread, user, as_json)


def reject(
    thread: PendingThreadOption,
    reason: Annotated[str | None, typer.Option(help="Passed on with the rejection.")] = None,
    app: AppOption = None,
    user: UserOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reject what waits on a thread."""
    _send_decision({"type": "reject", "message": reason}, app, thread, user, as_json)


def _send_decision(decision: dict[str, Any], app: str | None, thread: str, user: str | None, as_json: bool) -> None:
    from retinue.cli.session import open_conversation, print_answer

    with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the answer.
        conversation = open_conversation(app, thread, user, {}, as_owner=True)
        finished = conversation.finish_interrupted_turn()
        if finished:
            print_stderr("The last turn was cut short, and is now finished. No decision was applied.")
        answer = finished or conversation.decide(decision)
    print_answer(answer, as_json)
