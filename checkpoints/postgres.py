"""The thread store on PostgreSQL: a pool for reads and writes, and one session that holds this process's locks."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from retinue.checkpoints.database import Database, Execute
from retinue.checkpoints.postgres_connections import BatchingConnection, Liveness
from retinue.nodes.spec.errors import StoreError
from retinue.nodes.text.plain_json import digest

POOL_SIZE = 10
CONNECT_SECONDS = 10
# The server then notices a machine that vanished, and frees its locks, within a minute.
_KEEPALIVES = "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"

_UNUSED_BLOBS = """
DELETE FROM checkpoint_blobs AS blob WHERE thread_id = ? AND NOT EXISTS (
    SELECT 1 FROM checkpoints AS kept WHERE kept.thread_id = blob.thread_id AND kept.checkpoint_ns = blob.checkpoint_ns
    AND kept.checkpoint -> 'channel_versions' ->> blob.channel = blob.version)
"""
# Rows that are there already get 0, and keep the order of their ids.
_ADD_WRITE_ORDER = """
ALTER TABLE checkpoints ADD COLUMN retinue_order BIGINT NOT NULL DEFAULT 0;
CREATE SEQUENCE retinue_order_seq OWNED BY checkpoints.retinue_order;
ALTER TABLE checkpoints ALTER COLUMN retinue_order SET DEFAULT nextval('retinue_order_seq');
CREATE INDEX retinue_order ON checkpoints (thread_id, checkpoint_ns, retinue_order, checkpoint_id)
"""


class PostgresDatabase(Database):
    errors = (psycopg.Error,)
    serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    checkpoint_source = "metadata ->> 'source'"
    writes_table = "checkpoint_writes"
    write_order = ("retinue_order", "checkpoint_id")

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # Its text may quote the password.
            raise StoreError(
                "The PostgreSQL URL is not valid. Write postgresql://user:password@host/database."
            ) from None
        self.name = f"{parts.get('dbname', '')} on {parts.get('host', 'this machine')}"
        self._url = url
        self._options: dict[str, Any] = {"autocommit": True, "connect_timeout": CONNECT_SECONDS}
        self._sessions: dict[str, psycopg.Connection[Any]] = {}
        self._liveness = Liveness()
        self._writing = threading.local()
        with self.as_store_errors():
            self._session = self._connect()  # Before the pool, which would hide the cause behind its own time-out.
            self._pool: ConnectionPool[Any] = ConnectionPool(
                url,
                connection_class=BatchingConnection,
                kwargs=self._options,
                min_size=1,
                max_size=POOL_SIZE,
                timeout=2 * CONNECT_SECONDS,
                reconnect_timeout=CONNECT_SECONDS,  # Or the pauses between attempts outgrow a long outage.
                check=self._check,
                open=True,
            )
            self._close_pool = weakref.finalize(self, self._pool.close)
            try:
                self._set_up()
            except BaseException:
                self.close()
                raise

    @property
    def saver(self) -> PostgresSaver:
        """A new one each time, since a saver lets only one Python thread use it at once."""
        return PostgresSaver(getattr(self._writing, "connection", None) or self._pool)

    @contextmanager
    def begin(self) -> Iterator[Execute]:
        with self._pool.connection() as connection, connection.transaction():
            yield partial(_execute, connection)

    @contextmanager
    def begin_writing(self, thread: str) -> Iterator[Execute]:
        with self._pool.connection() as connection, connection.batch():
            self._writing.connection = connection
            try:
                yield partial(_execute, connection)
            finally:
                self._writing.connection = None
            if session := self._sessions.get(thread):
                self._liveness.confirm(session)

    def statement(self, statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Alone it needs no transaction, which would take two more round trips."""
        with self.as_store_errors(), self._pool.connection() as connection:
            return _execute(connection, statement, values)

    def has_table(self, execute: Execute, table: str) -> bool:
        return bool(
            execute(
                "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = ANY(current_schemas(false))", (table,)
            )
        )

    def lock_across_processes(self, thread: str) -> Callable[[], None] | None:
        number = _lock_number(thread)
        if not self._ask_session("SELECT pg_try_advisory_lock(%s)", number):
            return None
        self._sessions[thread] = self._session

        def unlock() -> None:
            with suppress(psycopg.OperationalError):  # The lock went with the session.
                self._sessions.pop(thread).execute("SELECT pg_advisory_unlock(%s)", (number,))

        return unlock

    def may_be_locked(self, thread: str) -> bool:
        query, number = (
            "SELECT CASE WHEN pg_try_advisory_lock(%s) THEN pg_advisory_unlock(%s) END",
            _lock_number(thread),
        )
        with self._held_lock, self.as_store_errors():
            return thread in self._held or not self._ask_session(query, number, number)

    def delete_unused_values(self, execute: Execute, thread: str) -> None:
        execute(_UNUSED_BLOBS, (thread,))

    def advice(self, error: Exception) -> str:
        return "Check that the server runs, has disk space, and matches the URL; then try again."

    def close(self) -> None:
        self._close_pool()
        self._session.close()

    def _ask_session(self, query: str, *values: int) -> bool:
        try:
            rows = self._session.execute(query, values).fetchall()
        except psycopg.OperationalError:
            self._session = self._connect()
            rows = self._session.execute(query, values).fetchall()
        return bool(rows[0][0])

    def _connect(self) -> psycopg.Connection[Any]:
        session = psycopg.connect(self._url, **self._options)
        session.execute(_KEEPALIVES)
        return session

    def _check(self, connection: psycopg.Connection[Any]) -> None:
        try:
            self._liveness.confirm(connection)
        except psycopg.OperationalError:
            # After a restart all are dead, and the pool would back off for longer on each one.
            self._pool.check()
            raise

    def _set_up(self) -> None:
        # Polled: LangGraph builds its indexes concurrently, which would wait for ever on a session blocked here.
        while (unlock := self.try_lock("\0setup")) is None:
            time.sleep(0.05)
        try:
            is_set_up = self.is_set_up()
            self.saver.setup()
            if not is_set_up:
                self.create_tables()
            with self.transaction() as execute:
                if not execute("SELECT to_regclass('retinue_order')", ())[0][0]:
                    execute(_ADD_WRITE_ORDER, ())
        finally:
            unlock()


def _lock_number(thread: str) -> int:
    return int(digest(thread)[:15], 16)


def _execute(connection: psycopg.Connection[Any], statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    cursor = connection.execute(statement.replace("?", "%s"), values)
    return cursor.fetchall() if cursor.description else []
