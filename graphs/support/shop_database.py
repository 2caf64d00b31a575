"""The shop's database, on SQLite or PostgreSQL: its connections, its transactions and its format."""

import os
import re
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from sqlalchemy import URL, Engine, StaticPool, create_engine, inspect, make_url, select, text, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session
from sqlalchemy.schema import CreateColumn

from retinue.checkpoints.files import check_format, create_private
from retinue.graphs.support.engine_forks import EngineForks
from retinue.graphs.support.shop_identity import location_of
from retinue.graphs.support.tables import FORMAT_VERSION, Row, ShopRow
from retinue.nodes.spec.errors import StoreError, one_line
from retinue.nodes.spec.extras import how_to_install

BUSY_SECONDS = 20
_SETUP_LOCK = 7_204_113


class ShopDatabase:
    def __init__(self, url_or_path: str | os.PathLike[str] | URL) -> None:
        self._url = _url_of(url_or_path)
        self.location = location_of(self._url)

    @property
    def is_sqlite(self) -> bool:
        return self._url.get_backend_name() == "sqlite"

    def format_version(self) -> int | None:
        """`None` where it holds no shop. Asking does not create it."""
        if self.is_sqlite and self.location and not Path(self.location).exists():
            return None
        with self.session() as session:
            return self._version(session)

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[Session]:
        with self._explained(), Session(self._engine) as session, session.begin():
            if self.is_sqlite:
                # Python's driver would begin only at the first write, after the rule has read.
                session.execute(text("BEGIN IMMEDIATE" if writes else "BEGIN"))
            elif not writes:
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def setting_up(self) -> Iterator[Session]:
        """A transaction that no other set-up overlaps, in which the tables exist and have today's format."""
        with self.session(writes=True) as session:
            if not self.is_sqlite:
                session.execute(text(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK})"))
            if (version := self._version(session)) != FORMAT_VERSION:
                self._add_what_is_missing(session, is_new=version is None)
            yield session

    def _add_what_is_missing(self, session: Session, *, is_new: bool) -> None:
        """Every format so far has only added tables, indexes, and columns that may be empty or have a default."""
        connection = session.connection()
        present = set(inspect(connection).get_table_names())
        if is_new and (taken := present & Row.metadata.tables.keys()):
            raise StoreError(
                f"The shop {self._name} already has a table {min(taken)!r} that is not Retinue's. "
                "Name an empty database in RETINUE_SHOP_URL."
            )
        for table in (table for table in Row.metadata.sorted_tables if table.name in present):
            known = {column["name"] for column in inspect(connection).get_columns(table.name)}
            for column in (column for column in table.columns if column.name not in known):
                connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD {CreateColumn(column).compile(connection)}")
            for index in table.indexes:
                index.create(connection, checkfirst=True)
        Row.metadata.create_all(connection)
        session.execute(update(ShopRow).values(format_version=FORMAT_VERSION))

    def _version(self, session: Session) -> int | None:
        if not inspect(session.connection()).has_table(ShopRow.__tablename__):
            return None
        version = session.scalar(select(ShopRow.format_version))
        check_format(version or FORMAT_VERSION, FORMAT_VERSION, f"The shop {self._name}")
        return version

    @property
    def _name(self) -> str:
        return self._url.set(query={}).render_as_string(hide_password=True).removeprefix("sqlite:///")

    @cached_property
    def _engine(self) -> Engine:
        with self._explained():
            if not self.is_sqlite:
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


