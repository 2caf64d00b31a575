"""`retinue shop`: import and export the support desk's data, and list its tickets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retinue.cli.options import (
    JsonOption,
)
from retinue.cli.output import print_stderr, print_stdout
from retinue.nodes.spec.errors import InputError

if TYPE_CHECKING:
    from retinue.graphs.support.shop import Shop

group = typer.Typer(help="The support desk's shop.", rich_markup_mode=None)


@group.command("import")
def import_shop(
    file: Path, replace: Annotated[bool, typer.Option("--replace", help="Remove what the shop holds.")] = False
) -> None:
    """Load a shop from JSON, all or nothing."""
    from retinue.graphs.support.shop_file import read_shop

    data = read_shop(file)
    if not _open_shop().fill(data, replace=replace):
        raise InputError("The shop already holds data, so nothing was imported. To replace it, add --replace.")
    print_stdout(
        f"Imported {len(data.products):,} products, {len(data.users):,} users and {len(data.orders):,} orders."
    )


@group.command("tickets")
def list_tickets(as_json: JsonOption = False) -> None:
    """List complaints and hand-overs, oldest first."""
    from retinue.nodes.text.plain_json import dumps

    found = _open_shop().tickets()
    if as_json:
        print_stdout(dumps(found))
    elif not found:
        print_stderr("There are no tickets.")
    else:
        for ticket in found:
            facts = [
                ticket.number,
                ticket.opened.astimezone().strftime("%Y-%m-%d %H:%M"),
                f"{ticket.urgency} urgency",
                ticket.category,
                f"customer {ticket.user_id or 'unknown'}",
                *([f"order {ticket.order_id}"] if ticket.order_id else []),
                f"thread {ticket.thread_id}",
                *(["WAITS FOR A PERSON"] if ticket.needs_person else []),
            ]
            print_stdout(f"{' '.join(', '.join(facts).split())}\n    {ticket.summary}")


@group.command("export")
def export_shop() -> None:
    """Print the shop's products, users and orders as JSON."""
    print_stdout(_open_shop().export().model_dump_json(indent=2, exclude_defaults=True))


def _open_shop() -> "Shop":
    from retinue.graphs.support.shop import Shop
    from retinue.settings import read_settings

    return Shop(read_settings().shop)
