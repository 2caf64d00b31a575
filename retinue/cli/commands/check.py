"""`retinue check`."""

from typing import Annotated

import typer


def check(
    app: Annotated[
        str, typer.Option("--app", help="support, research, report, weather, or module:attribute.")
    ] = "support",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else on standard output.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with status 1 if there is any advice.")] = False,
) -> None:
    """Give advice on an application's design, with no model."""
    from retinue.cli import advice_report

    if advice_report.check(app, as_json) and strict:
        raise typer.Exit(1)
