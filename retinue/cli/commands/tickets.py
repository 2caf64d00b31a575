"""`retinue tickets`: what staff do with complaints and hand-overs."""

import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from retinue.cli.options import AppOption, JsonOption
from retinue.cli.output import print_stderr, print_stdout

if TYPE_CHECKING:
    from retinue.graphs.support.records import Ticket
    from retinue.graphs.support.staff import Staff

Number = Annotated[str, typer.Argument(metavar="TICKET", help="Its number, such as T1001.")]
ByOption = Annotated[str | None, typer.Option("--by", help="Who you are. The default is your login name.")]

group = typer.Typer(help="Answer and close tickets.", rich_markup_mode=None)


@group.command("list")
def list_open(app: AppOption = None, as_json: JsonOption = False) -> None:
    """List the open tickets, the most urgent first."""
    print_tickets(_staff(app, None).open_tickets(), as_json)


@group.command()
def show(number: Number, app: AppOption = None) -> None:
    """Print a ticket, and its conversation as it is now."""
    staff = _staff(app, None)
    ticket = staff.shop.ticket(number)
    print_tickets([ticket.model_copy(update={"summary": ticket.summary.partition("\n")[0]})], as_json=False)
    for event in staff.conversation(ticket):
        speaker = {"user": "Customer", "reply": event.data.get("by", "Desk")}.get(event.type, f"({event.type})")
        print_stdout(f"{speaker}: {event.message}".replace("\n", "\n    "))


@group.command()
def take(number: Number, by: ByOption = None, app: AppOption = None) -> None:
    """Take its conversation over. The desk stays silent until you give it back."""
    _staff(app, by).take(number)
    print_stdout(f"You have {number}. The desk stays silent until: retinue tickets give-back {number}")


@group.command()
def reply(number: Number, text: str, by: ByOption = None, app: AppOption = None) -> None:
    """Write to the customer. This takes the conversation over."""
    _staff(app, by).reply(number, text)
    print_stdout("Sent. The desk stays silent until you give the conversation back, or close the ticket.")


@group.command("give-back")
def give_back(number: Number, by: ByOption = None, app: AppOption = None) -> None:
    """Let the desk answer its conversation again. The ticket stays open."""
    _staff(app, by).give_back(number)
    print_stdout("The desk answers again.")


@group.command()
def close(number: Number, by: ByOption = None, app: AppOption = None) -> None:
    """Close it, and give its conversation back."""
    print_stdout(f"{_staff(app, by).close(number).number} is closed.")


def print_tickets(tickets: list["Ticket"], as_json: bool) -> None:
    from retinue.nodes.text.plain_json import dumps

    if as_json:
        print_stdout(dumps(tickets))
        return
    if not tickets:
        print_stderr("There are no tickets.")
    for ticket in tickets:
        facts = [
            ticket.number,
            ticket.opened.astimezone().strftime("%Y-%m-%d %H:%M"),
            f"{ticket.urgency} urgency",
            ticket.category,
            f"customer {ticket.user_id or 'unknown'}",
            *([f"order {ticket.order_id}"] if ticket.order_id else []),
            f"thread {ticket.thread_id}",
            *(["closed"] if ticket.closed else ["WAITS FOR A PERSON"] if ticket.needs_person else []),
        ]
        summary = [f"    {line}" for line in ticket.summary.splitlines() if line]
        print_stdout("\n".join([" ".join(", ".join(facts).split()), *summary]))


def _staff(app: str | None, by: str | None) -> "Staff":
    from retinue.cli.session import staff_graph
    from retinue.graphs.support.staff import Staff

    return Staff(staff_graph(app), getpass.getuser() if by is None else by)
