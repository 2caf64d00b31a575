"""`retinue serve`, which runs the chat and the staff console, and `retinue token`, which lets someone in."""

from typing import Annotated

import typer

from retinue.cli.options import AppOption, FilesOption, SourcesOption, app_options
from retinue.cli.output import print_stdout
from retinue.nodes.spec.errors import InputError
from retinue.nodes.spec.extras import needing


def serve(
    app: AppOption = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs RETINUE_SECRET.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Processes that serve.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Serve a scratch shop, and print links that sign in.")] = False,
    sources: SourcesOption = None,
    files: FilesOption = None,
) -> None:
    """Serve the chat, its script for your site, and the staff console."""
    with needing("web"):
        from retinue.cli.serving import run_server

    if demo and app not in (None, "support"):
        raise InputError("--demo serves the support desk. Leave out --demo or --app.")
    run_server(app, app_options(sources, files), host, port, workers, is_demo=demo)


def token(
    user: Annotated[str | None, typer.Option("--user", help="A customer's id, or a member of staff's name.")] = None,
    staff: Annotated[bool, typer.Option("--staff", help="For the staff console.")] = False,
    hours: Annotated[float, typer.Option(min=0.01, max=8_784, help="How long it is valid.")] = 12,
    new_secret: Annotated[bool, typer.Option("--new-secret", help="Print a new key for RETINUE_SECRET.")] = False,
) -> None:
    """Print a token that signs someone in to the server."""
    with needing("web"):
        from retinue.web import tokens

    if new_secret:
        print_stdout(tokens.new_secret())
    elif user is None:
        raise InputError("Say whom the token is for, as in: retinue token --user ann@example.com")
    else:
        print_stdout(tokens.issue(tokens.secret_in_use(), user, "staff" if staff else "customer", hours * 3_600))
