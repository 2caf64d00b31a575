"""The entry point: register the commands, and turn an exception into one line and an exit status."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from retinue.cli.commands import (
    approve,
    ask,
    chat,
    check,
    demo,
    desk,
    download,
    report,
    research,
    reviews,
    serve,
    shop,
    threads,
    tickets,
    trace,
)
from retinue.cli.commands.eval import evaluate
from retinue.cli.output import print_stderr
from retinue.nodes.spec.errors import RetinueError, one_line
from retinue.telemetry import export_spans

app = typer.Typer(help="A supervisor that calls sub-agents as tools.", add_completion=False, rich_markup_mode=None)

# `--help` lists the commands in this order.
app.command()(ask.ask)
app.command()(chat.chat)
app.command()(approve.approve)
app.command()(approve.reject)
app.command()(trace.trace)
app.command()(research.research)
app.command()(report.report)
app.command()(check.check)
app.command("eval")(evaluate)
app.command()(serve.serve)
app.command()(serve.token)
app.command()(demo.demo)
app.command()(download.download)
app.add_typer(reviews.group, name="reviews")
app.add_typer(tickets.group, name="tickets")
app.add_typer(threads.group, name="threads")
app.add_typer(shop.group, name="shop")
app.add_typer(desk.group, name="desk")


@app.callback()
def configure_telemetry(
    debug: Annotated[bool, typer.Option("--debug", help="Log every call, and tracebacks.")] = False,
) -> None:
    if debug:
        logging.basicConfig()
        logging.getLogger("retinue").setLevel(logging.INFO)
    export_spans()


def main() -> None:
    # Collect less often to start faster: importing LangGraph creates many objects, and almost none are garbage.
    gc.set_threshold(50_000)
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
    print_stderr(f"Error: {one_line(cause, 600)}")
    sys.exit(status)
