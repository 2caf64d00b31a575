"""Erase one user's data for `retinue threads forget`, and say what went and what stays."""

from collections.abc import Iterator

from retinue.cli.thread_store import open_store_and_graph
from retinue.graphs.support.erasure import forget_customer
from retinue.graphs.support.order_system import OrderSystem
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.supervisor import shop_of
from retinue.nodes.spec.errors import InputError
from retinue.settings import read_settings


def forget(user: str, app: str | None) -> Iterator[str]:
    """Yields the lines of the report."""
    if not user:
        raise InputError("--user is empty. Name the user to forget. To see who has threads, run: retinue threads list")
    settings = read_settings()
    store, graph = open_store_and_graph(app)
    shop = Shop(settings.shop) if graph is None else shop_of(graph)
    if isinstance(shop, Shop) and not shop.exists():
        shop = None
    stored, tickets = forget_customer(store, shop, user)
    entries = _count(stored.cache_entries, "cache entry", "cache entries")
    yield f"Erased for {user}: {_count(len(stored.threads), 'thread')}, {entries}, {_count(stored.reviews, 'review')}."
    if shop is not None:
        yield from _about_tickets(shop, user, tickets, stored.threads)
        yield _about_account(shop, user)
    elif graph is not None:
        yield f"No shop was changed, since {app} has none. For the support desk's tickets, run this without --app."
    if (history := settings.retinue_home.expanduser() / "history").exists():
        yield f"What anyone typed in retinue chat stays in {history}."


def _about_tickets(shop: OrderSystem, user: str, erased: int | None, threads: list[str]) -> Iterator[str]:
    numbers = ", ".join(ticket.number for ticket in shop.tickets(user))
    if erased is None:
        yield (
            f"NOT erased: the text of their tickets ({numbers or 'none under their id'}), since "
            f"{type(shop).__name__} has no erase_tickets method. Erase it in that system"
            + (f", with that of any ticket from these threads: {', '.join(threads)}." if threads else ".")
        )
        return
    yield f"Erased the text of {_count(erased, 'ticket')}."
    if erased or numbers:
        yield "The shop keeps each ticket's number, date, category, urgency, customer id, order and thread id."


def _about_account(shop: OrderSystem, user: str) -> str:
    if (account := shop.account(user)) is None:
        return f"The shop has no customer {user}."
    return (
        f"The shop keeps their name, email, address and payment methods, and {_count(len(account.orders), 'order')} "
        "with payments, refund reasons and the confirmation of each change."
    )


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"
