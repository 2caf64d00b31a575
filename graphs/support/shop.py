"""The shop in SQLAlchemy, on SQLite or PostgreSQL."""

import os
import re
import threading
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path

from sqlalchemy import URL, Engine, StaticPool, create_engine, inspect, make_url, select, text, true
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from retinue.checkpoints.database import stored_id
from retinue.checkpoints.files import check_format, create_private
from retinue.graphs.support.demo_shop import DEMO_CUSTOMER, demo_shop
from retinue.graphs.support.engine_forks import EngineForks
from retinue.graphs.support.records import Account, Customer, Order, Product, ShopData, Ticket, search_key
from retinue.graphs.support.shop_identity import location_of
from retinue.graphs.support.tables import (
    FORMAT_VERSION,
    AppliedRow,
    CustomerRow,
    OrderRow,
    ProductRow,
    Row,
    ShopRow,
    TicketRow,
)
from retinue.nodes.spec.errors import StoreError, one_line
from retinue.nodes.spec.extras import how_to_install
from retinue.nodes.spec.result import Result
from retinue.nodes.text.plain_json import encodable

BUSY_SECONDS = 20
ERASED = "(erased)"
_SETUP_LOCK = 7_204_113


class Shop:
    """An `OrderSystem` that opens on first use. An empty database is then given the demo shop."""

    def __init__(self, url_or_path: str | os.PathLike[str] | URL) -> None:
        self._url = _url_of(url_or_path)
        self.shop_id = location_of(self._url)
        self._is_open = False
        self._opening = threading.Lock()

    def default_customer(self) -> str | None:
        with self._session(self._open()) as session:
            return session.scalar(select(ShopRow.demo_customer))

    def find_customers(self, keys: Collection[str]) -> list[Customer]:
        keys = [_text(key) for key in keys]
        wanted = CustomerRow.email_key.in_(keys) | CustomerRow.name_key.in_(keys)
        with self._session(self._open()) as session:
            return [Customer.model_validate(row) for row in session.scalars(select(CustomerRow).where(wanted))]

    def products(self) -> list[Product]:
        with self._session(self._open()) as session:
            return [Product.model_validate(row) for row in session.scalars(select(ProductRow))]

    def open_ticket(self, key: str, ticket: Ticket) -> Ticket:
        fields = {
            name: _text(each) if isinstance(each, str) else each
            for name, each in ticket.model_dump(mode="json").items()
        }
        with self._session(self._open(), writes=True) as session:
            if (row := session.scalar(select(TicketRow).where(TicketRow.key == key))) is None:
                session.add(row := TicketRow.of(fields, key=key))
                session.flush()
            return Ticket.model_validate(row)

    def tickets(self, user_id: str | None = None) -> list[Ticket]:
        """One customer's, or with no `user_id` all, oldest first."""
        whose = true() if user_id is None else TicketRow.user_id == _text(user_id)
        with self._session(self._open()) as session:
            return [
                Ticket.model_validate(row)
                for row in session.scalars(select(TicketRow).where(whose).order_by(TicketRow.id))
            ]

    def erase_tickets(self, user_id: str, thread_ids: Collection[str]) -> int:
        threads = set(map(stored_id, thread_ids))
        whose = (TicketRow.user_id == _text(user_id)) | TicketRow.user_id.is_(None)
        with self._session(self._open(), writes=True) as session:
            if self._engine.dialect.name == "sqlite":
                session.execute(text("PRAGMA secure_delete=ON"))  # Or the old text would stay in the file's free space.
            rows = session.scalars(select(TicketRow).where(whose, TicketRow.summary != ERASED))
            theirs = [row for row in rows if row.user_id is not None or stored_id(row.thread_id) in threads]
            for row in theirs:
                row.summary = ERASED
            return len(theirs)

    def exists(self) -> bool:
        """Whether it has been used or filled. Asking does not create it."""
        if self._url.get_backend_name() == "sqlite" and self.shop_id and not Path(self.shop_id).exists():
            return False
        with self._session(self._engine) as session:
            return self._shop_row(session) is not None

    def account(self, user_id: str) -> Account | None:
        with self._session(self._open()) as session:
            return _account(session, user_id)

    def change(self, user_id: str, key: str, rule: Callable[[Account], Result]) -> Result | None:
        with self._session(self._open(), writes=True) as session:
            # Every change locks its customer first, so two that race for an order or a balance take turns.
            session.execute(select(CustomerRow.user_id).where(CustomerRow.user_id == _text(user_id)).with_for_update())
            if applied := session.get(AppliedRow, key):
                return Result.model_validate_json(applied.answer)
            if (before := _account(session, user_id)) is None:
                return None
            account = before.model_copy(deep=True)
            answer = rule(account)
            if answer.status == "success":
                session.merge(_customer_row(account.customer))
                for position, order in enumerate(account.orders):
                    if order != before.orders[position]:
                        session.merge(OrderRow.of(order.model_dump(), position=position))
                session.add(AppliedRow(key=key, answer=answer.to_json()))
            return answer

    def export(self) -> ShopData:
        with self._session(self._open()) as session:
            customers = session.scalars(select(CustomerRow).order_by(CustomerRow.user_id)).all()
            products = session.scalars(select(ProductRow).order_by(ProductRow.product_id))
            return ShopData(
                products={row.product_id: Product.model_validate(row) for row in products},
                users={row.user_id: Customer.model_validate(row) for row in customers},
                orders={row.order_id: Order.model_validate(row) for each in customers for row in each.order_rows},
            )

    def fill(self, data: ShopData, *, replace: bool = False, demo_customer: str | None = None) -> bool:
        """Store the records, all or nothing. Returns `False`, and changes nothing, where the shop holds data.

        `replace` removes that data. Tickets and idempotency keys stay, unless they were the demo shop's.
        """
        with self._session(self._engine, writes=True) as session:
            if self._engine.dialect.name == "postgresql":
                session.execute(text(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK})"))
            if (shop := self._shop_row(session)) is None:
                self._create_tables(session)
            elif demo_customer or not (replace or _is_empty(session)):
                return False
            else:
                kept = () if shop.demo_customer else (TicketRow.__table__, AppliedRow.__table__)
                session.expunge(shop)
                for table in reversed(Row.metadata.sorted_tables):
                    if table not in kept:
                        session.execute(table.delete())
            session.add(ShopRow(format_version=FORMAT_VERSION, demo_customer=demo_customer))
            session.add_all(ProductRow.of(product.model_dump()) for product in data.products.values())
            for customers in _batches(list(data.users.values())):
                session.add_all(map(_customer_row, customers))
                session.flush()
                for customer in customers:
                    for position, order_id in enumerate(customer.orders):
                        session.add(OrderRow.of(data.orders[order_id].model_dump(), position=position))
            return True

    def _create_tables(self, session: Session) -> None:
        if taken := set(inspect(session.connection()).get_table_names()) & Row.metadata.tables.keys():
            raise StoreError(
                f"The shop {self._name} already has a table {min(taken)!r} that is not Retinue's. "
                "Name an empty database in RETINUE_SHOP_URL."
            )
        Row.metadata.create_all(session.connection())

    def _shop_row(self, session: Session) -> ShopRow | None:
        if not inspect(session.connection()).has_table(ShopRow.__tablename__):
            return None
        # The version alone first: a newer format may have changed the other columns.
        version = session.scalar(select(ShopRow.format_version))
        check_format(version or FORMAT_VERSION, FORMAT_VERSION, f"The shop {self._name}")
        return session.scalar(select(ShopRow))

    @property
    def _name(self) -> str:
        return self._url.set(query={}).render_as_string(hide_password=True).removeprefix("sqlite:///")

    def _open(self) -> Engine:
        with self._opening:
            if not self._is_open:
                with self._session(self._engine) as session:
                    is_new = self._shop_row(session) is None
                if is_new:
                    self.fill(demo_shop(date.today()), demo_customer=DEMO_CUSTOMER)
                self._is_open = True
        return self._engine

    @cached_property
    def _engine(self) -> Engine:
        with self._explained():
            if self._url.get_backend_name() != "sqlite":
                engine = create_engine(self._url, pool_pre_ping=True, connect_args={"connect_timeout": BUSY_SECONDS})
            elif self._url.database in (None, "", ":memory:"):
                engine = create_engine(self._url, poolclass=StaticPool, connect_args={"check_same_thread": False})
            else:
                create_private(Path(self._url.database or ""))
                engine = create_engine(self._url, connect_args={"timeout": BUSY_SECONDS})
        weakref.finalize(self, engine.dispose)
        self._forks = EngineForks(engine)
        return engine

    @contextmanager
    def _session(self, engine: Engine, *, writes: bool = False) -> Iterator[Session]:
        with self._explained(), Session(engine) as session, session.begin():
            if engine.dialect.name == "sqlite":
                # Python's driver would begin only at the first write, after the rule has read.
                session.execute(text("BEGIN IMMEDIATE" if writes else "BEGIN"))
            elif not writes:
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise StoreError(
                f"This shop needs a database driver, such as the extra [postgres]. {how_to_install('postgres')}"
            ) from error
        except (SQLAlchemyError, OSError) as error:
            cause = one_line(getattr(error, "orig", None) or error).rstrip(".")
            raise StoreError(
                f"The shop {self._name} cannot be used: {cause}. Check RETINUE_SHOP_URL, the database and its disk."
            ) from error


def _url_of(where: str | os.PathLike[str] | URL) -> URL:
    if isinstance(where, URL):
        return where
    where = os.fspath(where)
    if "://" not in where:
        return URL.create("sqlite", database=str(Path(where).expanduser().absolute()))
    try:
        return make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", where))
    except (SQLAlchemyError, ValueError):  # Its text may quote the password.
        raise StoreError("The shop's URL is not valid. Write sqlite:///path or postgresql://user@host/name.") from None


def _is_empty(session: Session) -> bool:
    return not (
        session.scalar(select(CustomerRow.user_id).limit(1)) or session.scalar(select(ProductRow.name).limit(1))
    )


def _batches(customers: list[Customer]) -> Iterator[list[Customer]]:
    """Rows that are flushed are let go, so a large import does not hold them all."""
    return (customers[start : start + 500] for start in range(0, len(customers), 500))


def _customer_row(customer: Customer) -> CustomerRow:
    name_key = search_key(customer.name.first_name, customer.name.last_name)
    return CustomerRow.of(customer.model_dump(), email_key=search_key(customer.email), name_key=name_key)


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
