"""`retinue report`: write a sales report from spreadsheets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from retinue.cli.output import print_stderr, print_stdout
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.language import language_of

if TYPE_CHECKING:
    from retinue.graphs.report.sales import Sales

DEFAULT_REQUEST = "Analyse these sales and write a report."
_FOLLOW_UP = {"en": "Which region sold most?", "zh": "哪个地区卖得最好？"}


def report(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...", help="CSV, TSV or XLSX files, or folders. The default is a fictional sample."
        ),
    ] = None,
    request: Annotated[
        str, typer.Option("--request", "-r", help='Sets the language and the period, as in "Write a weekly report".')
    ] = DEFAULT_REQUEST,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write report.md, its charts and report.html there.")
    ] = None,
    figures: Annotated[bool, typer.Option("--figures", help="Print the figures as JSON, with no model.")] = False,
    thread: Annotated[str | None, typer.Option(help="The thread for follow-ups. The default is a new one.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="Which column is the quantity, price, amount, date, order, product, customer, region, status, "
            "discount, refund or currency. Repeatable.",
        ),
    ] = None,
    date_order: Annotated[str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 01/02/2024.")] = None,
    decimal: Annotated[str | None, typer.Option(metavar="point|comma", help="The decimal mark in 1.234.")] = None,
    sheet: Annotated[str | None, typer.Option(help="Read only this sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The text's encoding, such as big5.")] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Leave out and count unreadable rows, in place of stopping.")
    ] = False,
    status: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD=MEANING", help="A status means paid, unpaid, cancelled, refunded or credit. Repeatable."
        ),
    ] = None,
    currency: Annotated[str | None, typer.Option(metavar="CODE", help="Only the rows in this currency.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column to neither use nor warn of. Repeatable.")
    ] = None,
) -> None:
    """Write a sales report from spreadsheets."""
    from retinue.nodes.spec.extras import needing

    with needing("report"):
        from retinue.graphs.report.analysis import figures_of
        from retinue.graphs.report.figures import as_json
        from retinue.graphs.report.problems import DataError
        from retinue.graphs.report.reading import Reading
        from retinue.graphs.report.sales import Sales

    if figures and (out or thread):
        raise InputError("--figures only prints JSON. Leave it out to write a report with --out or --thread.")
    reading: dict[str, Any] = {
        "columns": _parse_columns(column or []),
        "date_order": date_order,
        "decimal": decimal,
        "sheet": sheet,
        "encoding": encoding,
        "skip_bad_rows": skip_bad_rows,
        "statuses": _parse_statuses(status or []),
        "currency": currency,
        "ignore": ignore or [],
    }
    sales, language = Sales(files or None, Reading(**reading)), language_of(request)
    try:
        with sales.ledger() as ledger:
            if figures:
                table = ledger.tables[0]
                used = {role: table.header[at].strip() for role, at in table.roles.items()}
                warnings = [note.say(language) for note in ledger.warnings]
                notes = warnings + [note.say(language) for note in ledger.notes]
                print_stdout(as_json(figures_of(ledger), columns=used, notes=notes, warnings=warnings))
                return
    except DataError as error:
        raise InputError(error.note.say(language)) from None
    paths = [str(file.absolute()) for file in files] if files else None
    _write_report(sales, request, out, thread, {"files": paths, **reading})


def _write_report(sales: "Sales", request: str, out: Path | None, thread: str | None, options: dict[str, Any]) -> None:
    """Run the report pipeline on a stored thread, so that `retinue ask --thread` can answer follow-up questions."""
    import shlex
    import uuid

    from retinue.apps.report import desk_for
    from retinue.checkpoints.saver import open_checkpointer
    from retinue.cli.app_loader import print_model
    from retinue.cli.conversation import validate_message
    from retinue.graphs.report.document import Document
    from retinue.graphs.report.pipeline import report_pipeline
    from retinue.graphs.report.publishing import publish
    from retinue.models import model_for
    from retinue.settings import read_settings
    from retinue.thread_app import remember_app, remembered_app

    validate_message(request)
    if thread == "":
        raise InputError("The thread id is empty. Give one, or leave --thread out to start a new thread.")
    settings, thread = read_settings(), thread or uuid.uuid4().hex[:8]
    store, model = open_checkpointer(settings.threads), model_for(settings)
    if (app := remembered_app(store, thread)) not in (None, "report"):
        raise InputError(f"Thread {thread} belongs to the application {app}. Use another, or leave --thread out.")
    print_model("report")
    graph = report_pipeline(desk_for(settings, model, sales), settings.limits, model=model, checkpointer=store)
    result = graph.invoke({"messages": [("user", request)]}, {"configurable": {"thread_id": thread}})["result"]
    remember_app(store, thread, "report", options)
    if result["status"] != "success":
        raise InputError(f"{result['message']} (retinue trace {shlex.quote(thread)})")
    print_stdout(result["message"])
    if out:
        try:
            written = publish(Document.model_validate(result["data"]), out)
        except OSError as error:
            raise InputError(
                f"{error.filename or out} cannot be written: {error.strerror}. Choose another --out."
            ) from None
        print_stderr(f"Written: {', '.join(map(str, written))}")
    print_stderr(f'For follow-ups: retinue ask --thread {shlex.quote(thread)} "{_FOLLOW_UP[language_of(request)]}"')


def _parse_statuses(pairs: list[str]) -> dict[str, str]:
    if bare := next((pair for pair in pairs if "=" not in pair), None):
        raise InputError(f"--status {bare} gives no meaning. Write WORD=MEANING, as in --status Open=unpaid.")
    return {word: meaning.strip().lower() for word, _, meaning in (pair.rpartition("=") for pair in pairs)}


def _parse_columns(pairs: list[str]) -> dict[str, str]:
    chosen = {}
    for pair in pairs:
        role, _, name = pair.partition("=")
        if not name.strip():
            raise InputError(f'--column {pair} names no column. Write ROLE=NAME, as in --column price="Net price".')
        chosen[role.strip().lower()] = name
    return chosen
