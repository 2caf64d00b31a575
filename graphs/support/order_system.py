"""The one interface between the desk and a shop."""

from collections.abc import Callable, Collection
from typing import Protocol, runtime_checkable

from retinue.graphs.support.records import Account, Customer, Product, Ticket
from retinue.nodes.spec.result import Result


@runtime_checkable
class OrderSystem(Protocol):
    """Stores and fetches. The rules are the desk's. Methods are called from several threads at once.

    It may also have a `shop_id`: text that is the same in every process, and that no other shop has. Without one, or
    `application=`, its cache entries and reviews are found only through this very object.
    """

    def default_customer(self) -> str | None:
        """Who is signed in when nobody else is. `None` for any real shop."""

    def find_customers(self, keys: Collection[str]) -> list[Customer]:
        """Those whose email, or first name plus last name, is among the keys: in lower case, with no spaces."""

    def account(self, user_id: str) -> Account | None:
        """A fresh copy, which the desk may change and throw away."""

    def products(self) -> list[Product]: ...

    def change(self, user_id: str, key: str, rule: Callable[[Account], Result]) -> Result | None:
        """In one transaction: lock the account, let `rule` change it, and on a success store it with the key.

        A key that is already stored gets its first answer again. `None` means that there is no such account.
        """

    def open_ticket(self, key: str, ticket: Ticket) -> Ticket:
        """Store it, once for each key, and return it with its number."""

    def tickets(self, user_id: str) -> list[Ticket]:
        """Oldest first."""


@runtime_checkable
class ErasesTickets(Protocol):
    """What an `OrderSystem` may add, for `retinue threads forget`."""

    def erase_tickets(self, user_id: str, thread_ids: Collection[str]) -> int:
        """Erase the summary of the customer's tickets, and of those with no customer from these threads.

        Returns how many still had one.
        """


@runtime_checkable
class ChangesTickets(Protocol):
    """What an `OrderSystem` may add, so that one matter keeps one ticket across threads."""

    def open_tickets(self, user_id: str | None, thread_id: str) -> list[Ticket]:
        """Those that are not closed, of this customer or from this thread, oldest first."""

    def change_ticket(self, key: str, number: str, change: Callable[[Ticket], Ticket]) -> Ticket:
        """In one transaction: store what `change` makes of the ticket, and return that."""
