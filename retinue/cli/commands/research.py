"""`retinue research`: answer a question from a folder of documents."""

from typing import Annotated

import typer

from retinue.cli.commands.ask import send_message
from retinue.cli.options import (
    JsonOption,
    ThreadOption,
    UserOption,
)
from retinue.cli.output import print_stderr


def research(
    question: Annotated[str, typer.Argument(help="A question that your documents may answer.")],
    sources: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="A folder of Markdown, text, HTML, PDF and DOCX files. The default is a sample."
        ),
    ] = None,
    thread: ThreadOption = None,
    user: UserOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from your documents, with sources and confidence."""
    from retinue.cli.conversation import validate_message
    from retinue.nodes.spec.extras import needing
    from retinue.settings import read_settings

    with needing("research"):
        from retinue.apps.research import folder_of, indexes_of
        from retinue.graphs.research.index import Index

    validate_message(question)
    if sources is None:
        if thread is None:
            print_stderr("Sources: the bundled sample, which is fictional. For your own, pass --sources DIR.")
        send_message(question, "research", thread, user, as_json)
        return
    folder = folder_of(sources)
    # Index before the turn starts, because reading a large folder could exceed a sub-agent's timeout.
    if read := Index(folder, indexes_of(read_settings())).refresh():
        print_stderr(f"Files indexed: {len(read):,}")
    send_message(question, "research", thread, user, as_json, sources=str(folder))
