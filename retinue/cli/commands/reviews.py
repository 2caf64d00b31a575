"""`retinue reviews`: list and decide the calls that wait for staff."""

import getpass
import sys
from contextlib import redirect_stdout
from datetime import datetime
from typing import Annotated, Any

import typer

from retinue.cli.options import AppOption, JsonOption
from retinue.cli.output import print_stderr, print_stdout
from retinue.inert import inert_line

ReviewArgument = Annotated[str, typer.Argument(metavar="ID", help="A review's id, from: retinue reviews list")]
ByOption = Annotated[str | None, typer.Option("--by", help="Who decides. The default is your login name.")]

_LISTED = ("id", "thread_id", "user_id", "tool", "arguments", "description", "created", "expires")

group = typer.Typer(help="Decide the calls that wait for staff.", rich_markup_mode=None)


@group.command("list")
def list_reviews(app: AppOption = None, as_json: JsonOption = False) -> None:
    """List the reviews that wait, oldest first."""
    from retinue.checkpoints.reviews import pending_reviews
    from retinue.cli.session import staff_graph
    from retinue.nodes.text.plain_json import dumps

    reviews = pending_reviews(staff_graph(app))
    if as_json:
        print_stdout(dumps([{name: getattr(review, name) for name in _LISTED} for review in reviews]))
        return
    if not reviews:
        print_stderr("No review waits." + ("" if app else " For an application of your own, add --app."))
    for review in reviews:
        asked = datetime.fromtimestamp(review.created).strftime("%Y-%m-%d %H:%M")
        print_stdout(inert_line(f"{review.id}  {asked}  user {review.user_id or '-'}  thread {review.thread_id}"))
        for line in review.description.splitlines():
            print_stdout(f"    {inert_line(line)}")


@group.command()
def approve(
    review: ReviewArgument,
    reason: Annotated[str | None, typer.Option(help="For the transcript.")] = None,
    by: ByOption = None,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the call, and tell the user. The exit status is 1 if it did not succeed."""
    if not _decide(review, {"type": "approve", "message": reason}, by, app, as_json):
        raise typer.Exit(1)


@group.command()
def reject(
    review: ReviewArgument,
    reason: Annotated[str | None, typer.Option(help="The user reads this.")] = None,
    by: ByOption = None,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Refuse the call, and tell the user."""
    _decide(review, {"type": "reject", "message": reason}, by, app, as_json)


def _decide(review: str, decision: dict[str, Any], by: str | None, app: str | None, as_json: bool) -> bool:
    from retinue.checkpoints.reviews import decide
    from retinue.cli.session import staff_graph

    graph = staff_graph(app)
    with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the result.
        result = decide(graph, review.strip(), decision, by=getpass.getuser() if by is None else by)
    print_stdout(result.to_json() if as_json or not result.message else result.message)
    return result.status == "success"
