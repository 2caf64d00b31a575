"""The shop in SQLAlchemy, on SQLite or PostgreSQL."""

import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path

from sqlalchemy import URL, Engine, StaticPool, create_engine, inspect, make_url, select, text
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from retinue.checkpoints.files import check_format, create_private
from retinue.graphs.support.demo_shop import DEMO_CUSTOMER, demo_shop
from retinue.graphs.support.records import Account, Customer, Order, Product, ShopData
from retinue.graphs.support.tables import FORMAT_VERSION, AppliedRow, CustomerRow, OrderRow, ProductRow, Row, ShopRow
from retinue.nodes.errors import StoreError, one_line
from retinue.nodes.plain_json import encodable
from retinue.nodes.result import Result

BUSY_SECONDS = 20
_SETUP_LOCK = 0x5E71_5E7


class Shop:
    """Opens on first use. An empty database is given the demo shop."""

    def __init__(self, url_or_path: str | os.PathLike[str] | URL) -> None:
        self._url = _url_of(url_or_path)
        self._is_open = False
        self._demo_customer: str | None = None
        self._opening = threading.Lock()

    @property
    def demo_customer(self) -> str | None:
        """Who is signed in when nobody else is. Only the demo shop has one."""
        self._open()
        return self._demo_customer

    def account(self, user_id: str) -> Account | None:
        with self._session(self._open()) as session:
            return _account(session, user_id)

    def change(self, user_id: str, key: str, rule: Callable[[Account], Result]) -> Result | None:
        """Let `rule` change the account, and store it if the rule succeeds. `None` means that there is no account.

        The key is stored in the same transaction, and a key that is already there gets its first answer again.
        """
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
                session.merge(CustomerRow.of(account.customer.model_dump()))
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

    def create(self, data: ShopData, *, demo_customer: str | None = None) -> bool:
        """Fill an empty database. Returns whether it was empty."""
        engine = self._engine
        with self._session(engine, writes=True) as session:
            if engine.dialect.name == "postgresql":
                session.execute(text(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK})"))
            if _shop_row(session):
                return False
            if taken := set(inspect(session.connection()).get_table_names()) & Row.metadata.tables.keys():
                raise StoreError(
                    f"The shop {self._name} already has a table {min(taken)!r} that is not Retinue's. "
                    "Name an empty database in RETINUE_SHOP_URL."
                )
            Row.metadata.create_all(session.connection())
            session.add(ShopRow(format_version=FORMAT_VERSION, demo_customer=demo_customer))
            session.add_all(ProductRow.of(product.model_dump()) for product in data.products.values())
            session.add_all(CustomerRow.of(customer.model_dump()) for customer in data.users.values())
            session.flush()
            for customer in data.users.values():
                for position, order_id in enumerate(customer.orders):
                    session.add(OrderRow.of(data.orders[order_id].model_dump(), position=position))
            return True

    @property
    def _name(self) -> str:
        return self._url.set(query={}).render_as_string(hide_password=True).removeprefix("sqlite:///")

    def _open(self) -> Engine:
        with self._opening:
            while not self._is_open:
                with self._session(self._engine) as session:
                    if shop := _shop_row(session):
                        check_format(shop.format_version, FORMAT_VERSION, f"The shop {self._name}")
                        self._demo_customer, self._is_open = shop.demo_customer, True
                if not self._is_open:
                    self.create(demo_shop(date.today()), demo_customer=DEMO_CUSTOMER)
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
            raise StoreError('This shop needs a database driver. For PostgreSQL: pip install ".[postgres]"') from error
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


def _shop_row(session: Session) -> ShopRow | None:
    exists = inspect(session.connection()).has_table(ShopRow.__tablename__)
    return session.scalars(select(ShopRow)).first() if exists else None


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
