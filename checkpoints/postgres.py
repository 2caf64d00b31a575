"""The thread store on PostgreSQL, with an advisory lock for each thread that is in mid-turn."""

import os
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

from retinue.checkpoints.database import Database, Execute
from retinue.checkpoints.integrity import ChecksumSerializer
from retinue.checkpoints.postgres_pool import Connections
from retinue.nodes.spec.errors import StoreError
from retinue.nodes.text.plain_json import digest

CONNECT_SECONDS = 10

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
CREATE INDEX retinue_order ON checkpoints (thread_id, retinue_order, checkpoint_id) WHERE checkpoint_ns = ''
"""


class PostgresDatabase(Database):
    errors = (psycopg.Error,)
    serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    text_takes_bytes = False
    checkpoint_source = "metadata ->> 'source'"
    is_delta = "(checkpoint -> 'delta' IS NOT NULL)"
    packed_frame = "decode(COALESCE(checkpoint ->> 'delta', checkpoint ->> 'whole'), 'base64')"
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
        self._serde = ChecksumSerializer()
        self._by_process: dict[int, Connections] = {}
        self._sessions: dict[str, psycopg.Connection[Any]] = {}
        self._writing = threading.local()
        weakref.finalize(self, _close_all, self._by_process)
        self.watch_forks()
        with self.as_store_errors():
            try:
                self._set_up()  # It begins on the session. The pool would hide a cause behind its own time-out.
            except BaseException:
                self.close()
                raise

    @property
    def saver(self) -> PostgresSaver:
        """A new one each time, since a saver lets only one Python thread use it at once."""
        return PostgresSaver(getattr(self._writing, "connection", None) or self._own.pool, serde=self._serde)

    @property
    def _own(self) -> Connections:
        """Found by process id, since a server that forks in C, such as uWSGI, may run no fork hook."""
        pid = os.getpid()
        return self._by_process.get(pid) or self._by_process.setdefault(pid, Connections(self._url, CONNECT_SECONDS))

    def reset_in_child(self) -> None:
        super().reset_in_child()
        self._sessions, self._writing = {}, threading.local()
        while self._by_process:
            self._by_process.popitem()[1].disown()

    @contextmanager
    def begin(self) -> Iterator[Execute]:
        with self._own.pool.connection() as connection, connection.transaction():
            yield partial(_execute, connection)

    @contextmanager
    def begin_writing(self, thread: str) -> Iterator[Execute]:
        with self._own.pool.connection() as connection, connection.batch():
            self._writing.connection = connection
            try:
                yield partial(_execute, connection)
            finally:
                self._writing.connection = None
            if session := self._sessions.get(thread):
                self._own.liveness.confirm(session)

    def statement(self, statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Alone it needs no transaction, which would take two more round trips."""
        with self.as_store_errors(), self._own.pool.connection() as connection:
            return _execute(connection, statement, values)

    def has_table(self, execute: Execute, table: str) -> bool:
        return bool(
            execute(
                "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = ANY(current_schemas(false))", (table,)
            )
        )

    def lock_across_processes(self, thread: str) -> Callable[[], None] | None:
        number = _lock_number(thread)
        session, is_taken = self._ask_session("SELECT pg_try_advisory_lock(%s)", number)
        if not is_taken:
            return None
        self._sessions[thread] = session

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
            return thread in self._held or not self._ask_session(query, number, number)[1]

    def delete_unused_values(self, execute: Execute, thread: str) -> None:
        execute(_UNUSED_BLOBS, (thread,))

    def advice(self, error: Exception) -> str:
        return "Check that the server runs, has disk space, and matches the URL; then try again."

    def close(self) -> None:
        self._own.close()

    def _ask_session(self, query: str, *values: int) -> tuple[psycopg.Connection[Any], bool]:
        """The session that answered, and its answer. One that was lost is replaced, once."""
        session = self._own.session
        try:
            rows = session.execute(query, values).fetchall()
        except psycopg.OperationalError:
            session = self._own.session
            rows = session.execute(query, values).fetchall()
        return session, bool(rows[0][0])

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


def _close_all(by_process: dict[int, Connections]) -> None:
    for connections in by_process.values():
        connections.close()


def _lock_number(thread: str) -> int:
    return int(digest(thread)[:15], 16)


def _execute(connection: psycopg.Connection[Any], statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    cursor = connection.execute(statement.replace("?", "%s"), values)
    return cursor.fetchall() if cursor.description else []
