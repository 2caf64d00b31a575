"""Erase a customer's conversations, and what they wrote in tickets."""

from typing import NamedTuple

from retinue.checkpoints.saver import ThreadStore
from retinue.checkpoints.sql_records import Forgotten
from retinue.graphs.support.order_system import ErasesTickets, OrderSystem


class Erased(NamedTuple):
    stored: Forgotten
    tickets: int | None
    """`None` where there is no shop, or it cannot erase."""


def forget_customer(store: ThreadStore, shop: OrderSystem | None, user_id: str) -> Erased:
    """After a failure, a second call finishes the work."""
    if not isinstance(shop, ErasesTickets):
        return Erased(store.forget_user(user_id), None)
    # The tickets go first, since only its thread says whose a ticket from before the sign-in is.
    tickets = shop.erase_tickets(user_id, store.retinue_records.threads_of(user_id))
    stored = store.forget_user(user_id)
    # A turn that the store had to wait for may have opened another.
    return Erased(stored, tickets + shop.erase_tickets(user_id, stored.threads))
