"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from retinue.cli.commands import check, report, research
from retinue.cli.output import remark
from retinue.nodes.spec.errors import RetinueError, one_line

app = typer.Typer(help="A supervisor that calls sub-agents as tools.", add_completion=False, rich_markup_mode=None)
threads = typer.Typer(help="Look after stored threads.", rich_markup_mode=None)
shop = typer.Typer(help="The support desk's shop.", rich_markup_mode=None)
app.add_typer(threads, name="threads")
app.add_typer(shop, name="shop")

App = Annotated[
    str | None, typer.Option("--app", help="support (the default), research, report, weather, or module:attribute.")
]
Sources = Annotated[
    Path | None, typer.Option("--sources", metavar="DIR", exists=True, help="The documents that research reads.")
]
Files = Annotated[
    list[Path] | None, typer.Option("--file", metavar="FILE", exists=True, help="A table for report. Repeatable.")
]
NewThread = Annotated[str | None, typer.Option("--thread", help="The thread to continue. The default is a new one.")]
Thread = Annotated[str, typer.Option("--thread", help="The thread that waits.")]
ThreadId = Annotated[str, typer.Argument(metavar="ID", help="A thread's id.")]
User = Annotated[str | None, typer.Option("--user", help="Who is asking.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else on standard output.")]


@app.callback()
def options(debug: Annotated[bool, typer.Option("--debug", help="Log every call, and tracebacks.")] = False) -> None:
    if debug:
        logging.basicConfig()
        logging.getLogger("retinue").setLevel(logging.INFO)


@app.command()
def ask(
    text: str,
    app: App = None,
    thread: NewThread = None,
    user: User = None,
    sources: Sources = None,
    files: Files = None,
    as_json: AsJson = False,
) -> None:
    """Send one message and print the reply."""
    from retinue.cli import session

    session.ask(text, app, thread, user, as_json, **_app_options(sources, files))


@app.command()
def chat(
    app: App = None, thread: NewThread = None, user: User = None, sources: Sources = None, files: Files = None
) -> None:
    """Hold a conversation."""
    from retinue.cli import session

    session.chat(app, thread, user, **_app_options(sources, files))


@app.command()
def approve(thread: Thread, app: App = None, user: User = None, as_json: AsJson = False) -> None:
    """Approve what waits on a thread."""
    from retinue.cli import session

    session.settle({"type": "approve"}, app, thread, user, as_json)


@app.command()
def reject(
    thread: Thread,
    reason: Annotated[str | None, typer.Option(help="Passed on with the rejection.")] = None,
    app: App = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Reject what waits on a thread."""
    from retinue.cli import session

    session.settle({"type": "reject", "message": reason}, app, thread, user, as_json)


@app.command()
def trace(
    thread: ThreadId,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page with a timeline instead.")] = None,
    last: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the last N turns.")] = None,
    app: App = None,
) -> None:
    """Show a thread as a tree: who called whom, with what, and at what cost."""
    from retinue.cli import thread_store

    thread_store.trace(thread, app, html, last)


app.command()(research.research)
app.command()(report.report)
app.command()(check.check)


@app.command("eval")
def evaluate(file: Path, app: App = None, as_json: AsJson = False) -> None:
    """Score the supervisor's first choice on labelled requests (JSON Lines with text and accept)."""
    from retinue.cli import evaluation

    evaluation.evaluate(file, app, as_json)


@app.command()
def demo() -> None:
    """Play sample conversations on a scratch shop, then open the chat."""
    from retinue.cli.commands import demo

    demo.play()


@app.command()
def download() -> None:
    """Fetch the embedded model now, to work offline later."""
    from retinue.embedded.files import model_folder
    from retinue.settings import read_settings

    remark(f"The embedded model is in {model_folder(read_settings().retinue_embedded_model)}")


@threads.command("list")
def list_threads(app: App = None, as_json: AsJson = False) -> None:
    """List the threads, the most recently used first."""
    from retinue.cli import thread_store

    thread_store.list_threads(app, as_json)


@threads.command("export")
def export_thread(thread: Annotated[str | None, typer.Argument(metavar="[ID]")] = None, app: App = None) -> None:
    """Print a thread's transcript, or every thread's, as JSON Lines."""
    from retinue.cli import thread_store

    thread_store.export(thread, app)


@threads.command("delete")
def delete_thread(thread: ThreadId, app: App = None) -> None:
    """Delete a thread's checkpoints, transcript, memory and cache entries."""
    from retinue.cli import thread_store

    thread_store.delete(thread, app)


@threads.command("prune")
def prune_threads(
    older_than: Annotated[str, typer.Option(help="Such as 30d, 12h or 2w. A bare number is days.")],
    app: App = None,
) -> None:
    """Delete the threads that have not been used for that long."""
    from retinue.cli import thread_store

    thread_store.prune(older_than, app)


@shop.command("import")
def import_shop(
    file: Path, replace: Annotated[bool, typer.Option("--replace", help="Remove what the shop holds.")] = False
) -> None:
    """Load a shop from JSON, all or nothing."""
    from retinue.cli.commands import shop

    shop.import_(file, replace)


@shop.command("tickets")
def list_tickets(as_json: AsJson = False) -> None:
    """List complaints and hand-overs, oldest first."""
    from retinue.cli.commands import shop

    shop.tickets(as_json)


@shop.command("export")
def export_shop() -> None:
    """Print the shop's products, users and orders as JSON."""
    from retinue.cli.commands import shop

    shop.export()


def _app_options(sources: Path | None, files: list[Path] | None) -> dict[str, str | list[str]]:
    """Absolute, because the thread remembers them for commands that run in another folder."""
    given = {"sources": sources and str(sources.absolute()), "files": [str(file.absolute()) for file in files or ()]}
    return {name: value for name, value in given.items() if value}


def main() -> None:
    gc.set_threshold(50_000)  # Importing LangGraph makes many objects and no garbage, and each collection walks them.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        sys.exit(app(args=sys.argv[1:] or ["--help"], prog_name="retinue", standalone_mode=False))
    except typer.TyperException as error:
        cause, status = f"{error.format_message()} See retinue --help.", 2
    except RetinueError as error:
        cause, status = str(error), 1
    except Exception as error:
        logging.getLogger("retinue").exception("Unexpected error")
        cause, status = f"{type(error).__name__}: {one_line(error)} (retinue --debug … shows where)", 1
    remark(f"Error: {one_line(cause, 600)}")
    sys.exit(status)
