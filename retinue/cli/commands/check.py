"""`retinue check`: give advice on an application's design. The report is built in `cli/advice_report.py`."""

from typing import Annotated

import typer

from retinue.cli.options import (
    JsonOption,
)


def check(
    app: Annotated[
        str, typer.Option("--app", help="support, research, report, weather, or module:attribute.")
    ] = "support",
    as_json: JsonOption = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with status 1 if there is any advice.")] = False,
) -> None:
    """Give advice on an application's design, with no model."""
    from retinue.cli.advice_report import print_advice

    if print_advice(app, as_json) and strict:
        raise typer.Exit(1)
