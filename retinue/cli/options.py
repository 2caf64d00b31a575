"""The options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AppOption = Annotated[
    str | None, typer.Option("--app", help="support (the default), research, report, weather, or module:attribute.")
]
SourcesOption = Annotated[
    Path | None, typer.Option("--sources", metavar="DIR", exists=True, help="The documents that research reads.")
]
FilesOption = Annotated[
    list[Path] | None, typer.Option("--file", metavar="FILE", exists=True, help="A table for report. Repeatable.")
]
ThreadOption = Annotated[str | None, typer.Option("--thread", help="The thread to continue. The default is a new one.")]
ThreadArgument = Annotated[str, typer.Argument(metavar="ID", help="A thread's id.")]
UserOption = Annotated[str | None, typer.Option("--user", help="Who is asking.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else on standard output.")]


def app_options(sources: Path | None, files: list[Path] | None) -> dict[str, str | list[str]]:
    """Turn `--sources` and `--file` into the keyword arguments that build an application.

    Paths are made absolute, because the thread stores them and a later command may run in another folder.
    """
    given = {"sources": sources and str(sources.absolute()), "files": [str(file.absolute()) for file in files or ()]}
    return {name: value for name, value in given.items() if value}
