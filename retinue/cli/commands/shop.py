"""`retinue shop`: import and export the support desk's data, list its tickets, and send its events."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retinue.cli.commands.tickets import print_tickets
from retinue.cli.options import (
    AppOption,
    JsonOption,
)
from retinue.cli.output import print_stderr, print_stdout
from retinue.nodes.spec.errors import InputError

if TYPE_CHECKING:
    from retinue.graphs.support.shop import Shop

group = typer.Typer(help="The support desk's shop.", rich_markup_mode=None)


@group.command("import")
def import_shop(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Remove what the shop holds.")] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Add JSON to what it holds, as an export always is.")
    ] = False,
) -> None:
    """Load Shopify's or WooCommerce's order export, or a shop as JSON. All or nothing."""
    from retinue.graphs.support.order_exports import is_order_export, read_order_export
    from retinue.graphs.support.shop_file import read_shop

    if replace and update:
        raise InputError("Give --replace or --update, not both.")
    is_export = is_order_export(file)
    data = read_order_export(file) if is_export else read_shop(file)
    if update or (is_export and not replace):
        for order_id in _open_shop().update(data):
            print_stderr(f"Check order {order_id}: the desk cancelled it, but this file shows it as shipped.")
    elif not _open_shop().fill(data, replace=replace):
        raise InputError(
            "The shop already holds data, so nothing was imported. To replace it add --replace, or else --update."
        )
    print_stdout(
        f"Imported {len(data.products):,} products, {len(data.users):,} users and {len(data.orders):,} orders."
    )


@group.command("tickets")
def list_tickets(as_json: JsonOption = False) -> None:
    """List all complaints and hand-overs, oldest first."""
    print_tickets(_open_shop().tickets(), as_json)


@group.command("webhooks")
def send_webhooks(
    watch: Annotated[bool, typer.Option("--watch", help="Go on sending until Ctrl-C.")] = False, app: AppOption = None
) -> None:
    """Send every event that has not arrived. The exit status is 1 if some still have not."""
    from retinue.cli.session import staff_graph
    from retinue.graphs.support.supervisor import webhooks_of

    if (webhooks := webhooks_of(staff_graph(app))) is None:
        raise InputError(
            "The desk has no webhook. Set webhook.url in its desk.toml, and name its folder in RETINUE_DESK."
        )
    print_stdout(f"Sent: {webhooks.send(early=True):,}")
    if watch:
        webhooks.start()
        threading.Event().wait()
    if unsent := webhooks.unsent():
        print_stdout("\n".join(unsent))
        raise typer.Exit(1)


@group.command("export")
def export_shop() -> None:
    """Print the shop's products, users and orders as JSON."""
    print_stdout(_open_shop().export().model_dump_json(indent=2, exclude_defaults=True))


def _open_shop() -> "Shop":
    from retinue.graphs.support.shop import Shop
    from retinue.settings import read_settings

    return Shop(read_settings().shop)
