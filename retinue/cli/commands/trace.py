"""`retinue trace`: show what happened on a thread, in the terminal or as an HTML page."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from retinue.cli.options import AppOption, ThreadArgument
from retinue.cli.output import print_stdout
from retinue.nodes.spec.errors import InputError


def trace(
    thread: ThreadArgument,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page with a timeline instead.")] = None,
    last: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the last N turns.")] = None,
    app: AppOption = None,
) -> None:
    """Show a thread as a tree: who called whom, with what, and at what cost."""
    from rich.console import Console

    from retinue.cli.thread_store import read_events, unknown_thread_error
    from retinue.trace.page import page
    from retinue.trace.terminal import plain_lines, print_tree
    from retinue.trace.tree import turns_of

    turns = turns_of(read_events(thread, app), last)
    if not turns:
        raise unknown_thread_error(thread, app)
    if html:
        _write_page(html, page(thread, turns))
    elif sys.stdout.isatty():
        print_tree(turns, Console())
    else:
        print_stdout("\n".join(plain_lines(turns)))


def _write_page(path: Path, html: str) -> None:
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Name a file in a folder that exists.") from None
    print_stdout(f"Wrote {path}")
