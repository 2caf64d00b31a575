"""The shop in a database: an `OrderSystem` that also keeps tickets and an outbox, and takes imports."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from typing import Any

from sqlalchemy import URL, select, text, true
from sqlalchemy.orm import Session

from retinue.checkpoints.database import stored_id
from retinue.graphs.support import events, outbox
from retinue.graphs.support.demo_shop import DEMO_CUSTOMER, demo_shop
from retinue.graphs.support.records import Account, Customer, Name, Order, Product, ShopData, Ticket, search_key
from retinue.graphs.support.shop_database import ShopDatabase
from retinue.graphs.support.shop_import import add_records, clear, holds_data, update_records
from retinue.graphs.support.shop_rows import store_booked
from retinue.graphs.support.tables import (
    FORMAT_VERSION,
    AppliedRow,
    CustomerRow,
    ProductRow,
    RefundRow,
    ShopRow,
    TicketRow,
)
from retinue.nodes.spec.errors import InputError
from retinue.nodes.spec.result import Result
from retinue.nodes.text.plain_json import encodable

ERASED = "(erased)"


class Shop:
    """It opens on first use. An empty database is then given the demo shop."""

    def __init__(self, url_or_path: str | os.PathLike[str] | URL) -> None:
        self._database = ShopDatabase(url_or_path)
        self.shop_id = self._database.location
        self._is_open = False
        self._opening = threading.Lock()

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[Session]:
        with self._opening:
            if not self._is_open and self._database.format_version() != FORMAT_VERSION:
                self.fill(demo_shop(date.today()), demo_customer=DEMO_CUSTOMER)
            self._is_open = True
        with self._database.session(writes=writes) as session:
            yield session

    def exists(self) -> bool:
        """Whether it has been used or filled. Asking does not create it."""
        return self._database.format_version() is not None

    def default_customer(self) -> str | None:
        with self.session() as session:
            return session.scalar(select(ShopRow.demo_customer))

    def find_customers(self, keys: Collection[str]) -> list[Customer]:
        keys = [_text(key) for key in keys if key]
        wanted = CustomerRow.email_key.in_(keys) | CustomerRow.name_key.in_(keys)
        with self.session() as session:
            return [Customer.model_validate(row) for row in session.scalars(select(CustomerRow).where(wanted))]

    def names_of(self, user_ids: Collection[str]) -> dict[str, Name]:
        wanted = CustomerRow.user_id.in_([_text(each) for each in user_ids])
        with self.session() as session:
            rows = session.execute(select(CustomerRow.user_id, CustomerRow.name).where(wanted))
            return {user_id: Name.model_validate(name) for user_id, name in rows}

    def customers_called(self, name: str, limit: int) -> list[str]:
        """The ids of those with this first or last name, or with both in either order."""
        if not (key := _text(search_key(name))):
            return []
        turned = {key[place:] + key[:place] for place in range(len(key))}
        stored = CustomerRow.name_key
        near = stored.in_(turned) | stored.startswith(key, autoescape=True) | stored.endswith(key, autoescape=True)
        with self.session() as session:
            rows = session.execute(select(CustomerRow.user_id, CustomerRow.name).where(near))
            names = ((user_id, name["first_name"], name["last_name"]) for user_id, name in rows)
            return [
                user_id
                for user_id, first, last in names
                if key in (search_key(first), search_key(last), search_key(first, last), search_key(last, first))
            ][:limit]

    def products(self) -> list[Product]:
        with self.session() as session:
            return [Product.model_validate(row) for row in session.scalars(select(ProductRow))]

    def account(self, user_id: str) -> Account | None:
        with self.session() as session:
            return _account(session, user_id)

    def change(self, user_id: str, key: str, rule: Callable[[Account], Result]) -> Result | None:
        with self.session(writes=True) as session:
            # Every change locks its customer first, so two that race for an order or a balance take turns.
            session.execute(select(CustomerRow.user_id).where(CustomerRow.user_id == _text(user_id)).with_for_update())
            if applied := session.get(AppliedRow, key):
                return Result.model_validate_json(applied.answer)
            if (before := _account(session, user_id)) is None:
                return None
            account = before.model_copy(deep=True)
            answer = rule(account)
            if answer.status == "success":
                store_booked(session, before, account)
                session.add(AppliedRow(key=key, answer=answer.to_json()))
                outbox.add(session, events.of_change(key, before, account, answer))
                if (
                    back := sum(old.paid - new.paid for old, new in zip(before.orders, account.orders, strict=True))
                ) > 0:
                    session.add(RefundRow(key=key, time=time.time(), currency=events.currency_of(answer), amount=back))
            return answer

    def refunds_since(self, since: float) -> list[tuple[float, str, Decimal]]:
        """The time, currency and amount of each booked change that gave money back."""
        columns = select(RefundRow.time, RefundRow.currency, RefundRow.amount)
        with self.session() as session:
            return list(session.execute(columns.where(RefundRow.time >= since)))

    def open_ticket(self, key: str, ticket: Ticket) -> Ticket:
        with self.session(writes=True) as session:
            if (row := session.scalar(select(TicketRow).where(TicketRow.key == key))) is None:
                session.add(row := TicketRow.of(_ticket_fields(ticket), key=key))
                session.flush()
                outbox.add(session, [events.of_ticket(key, None, Ticket.model_validate(row))])
            return Ticket.model_validate(row)

    def tickets(self, user_id: str | None = None) -> list[Ticket]:
        """One customer's, or with no `user_id` all, oldest first."""
        return self._tickets(true() if user_id is None else TicketRow.user_id == _text(user_id))

    def open_tickets(self, user_id: str | None, thread_id: str) -> list[Ticket]:
        whose = TicketRow.thread_id == _text(thread_id)
        if user_id is not None:
            whose |= TicketRow.user_id == _text(user_id)
        return self._tickets(whose & TicketRow.closed.is_(None))

    def unclosed_tickets(self) -> list[Ticket]:
        return self._tickets(TicketRow.closed.is_(None))

    def ticket(self, number: str) -> Ticket:
        with self.session() as session:
            return Ticket.model_validate(_ticket_row(session, number))

    def change_ticket(self, key: str, number: str, change: Callable[[Ticket], Ticket]) -> Ticket:
        with self.session(writes=True) as session:
            row = _ticket_row(session, number)
            session.refresh(row, with_for_update=True)
            before = Ticket.model_validate(row)
            if (after := change(before)) != before:
                session.merge(TicketRow.of(_ticket_fields(after), id=row.id, key=row.key))
                outbox.add(session, [events.of_ticket(key, before, after)])
            return after

    def erase_tickets(self, user_id: str, thread_ids: Collection[str]) -> int:
        threads = set(map(stored_id, thread_ids))
        whose = (TicketRow.user_id == _text(user_id)) | TicketRow.user_id.is_(None)
        with self.session(writes=True) as session:
            if self._database.is_sqlite:
                session.execute(text("PRAGMA secure_delete=ON"))  # Or the old text would stay in the file's free space.
            rows = session.scalars(select(TicketRow).where(whose, TicketRow.summary != ERASED))
            theirs = [row for row in rows if row.user_id is not None or stored_id(row.thread_id) in threads]
            for row in theirs:
                row.summary = ERASED
            outbox.erase_summaries(session, {row.number for row in theirs}, ERASED)
            return len(theirs)

    def export(self) -> ShopData:
        with self.session() as session:
            customers = session.scalars(select(CustomerRow).order_by(CustomerRow.user_id)).all()
            products = session.scalars(select(ProductRow).order_by(ProductRow.product_id))
            return ShopData(
                products={row.product_id: Product.model_validate(row) for row in products},
                users={row.user_id: Customer.model_validate(row) for row in customers},
                orders={row.order_id: Order.model_validate(row) for each in customers for row in each.order_rows},
            )

    def fill(self, data: ShopData, *, replace: bool = False, demo_customer: str | None = None) -> bool:
        """Store the records, all or nothing. Returns `False`, and changes nothing, where the shop holds data.

        `replace` removes that data. Tickets, idempotency keys and events stay, unless they were the demo shop's.
        """
        with self._database.setting_up() as session:
            if (shop := session.scalar(select(ShopRow))) and (demo_customer or (holds_data(session) and not replace)):
                return False
            clear(session, shop, demo_customer)
            add_records(session, data)
            return True

    def update(self, data: ShopData) -> list[str]:
        """Add the records or bring them up to date, all or nothing, keeping what the desk has booked.

        The demo shop gives way to them. Returns the orders that the desk cancelled, and that they show as shipped.
        """
        with self._database.setting_up() as session:
            if (shop := session.scalar(select(ShopRow))) is None or shop.demo_customer:
                clear(session, shop, None)
            return update_records(session, data)

    def _tickets(self, condition: Any) -> list[Ticket]:
        with self.session() as session:
            rows = session.scalars(select(TicketRow).where(condition).order_by(TicketRow.id))
            return [Ticket.model_validate(row) for row in rows]


class ScratchShop(Shop):
    """For trials. A desk on it sends no webhook, since those would move real money."""


def _ticket_fields(ticket: Ticket) -> dict[str, Any]:
    fields = ticket.model_dump(mode="json")
    return {name: _text(each) if isinstance(each, str) else each for name, each in fields.items()}


def _ticket_row(session: Session, number: str) -> TicketRow:
    if (row_id := TicketRow.id_of(number)) is None or (row := session.get(TicketRow, row_id)) is None:
        raise InputError(f"There is no ticket {number!r}. List them with: retinue tickets list")
    return row


def _text(value: str) -> str:
    return encodable(value).replace("\0", "\ufffd")


def _account(session: Session, user_id: str) -> Account | None:
    if (customer := session.get(CustomerRow, _text(user_id))) is None:
        return None
    orders = [Order.model_validate(row) for row in customer.order_rows]
    ordered = {item.product_id for order in orders for item in order.items}
    products = session.scalars(select(ProductRow).where(ProductRow.product_id.in_(ordered)))
    return Account(
        customer=Customer.model_validate(customer),
        orders=orders,
        products={row.product_id: Product.model_validate(row) for row in products},
    )
