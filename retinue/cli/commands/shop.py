"""`shop`."""

from pathlib import Path

from retinue.cli.output import remark, show
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.shop_file import read_shop
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.plain_json import dumps
from retinue.settings import read_settings


def import_(path: Path, replace: bool) -> None:
    data = read_shop(path)
    if not _shop().fill(data, replace=replace):
        raise InputError("The shop already holds data, so nothing was imported. To replace it, add --replace.")
    show(f"Imported {len(data.products):,} products, {len(data.users):,} users and {len(data.orders):,} orders.")


def export() -> None:
    show(_shop().export().model_dump_json(indent=2, exclude_defaults=True))


def tickets(as_json: bool) -> None:
    found = _shop().tickets()
    if as_json:
        show(dumps(found))
    elif not found:
        remark("There are no tickets.")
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
            show(f"{' '.join(', '.join(facts).split())}\n    {ticket.summary}")


def _shop() -> Shop:
    return Shop(read_settings().shop)
