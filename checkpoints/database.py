"""What SQLite and PostgreSQL each provide to the thread store."""

import hashlib
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from retinue.checkpoints.files import check_format
from retinue.checkpoints.forks import ForkAware
from retinue.checkpoints.migrations import mark_signed_in_threads
from retinue.nodes.runtime.records import Release
from retinue.nodes.spec.errors import StoreError, one_line
from retinue.nodes.text.plain_json import encodable

FORMAT_VERSION = 3
LONGEST_PLAIN_ID = 200

Execute = Callable[[str, Sequence[Any]], list[tuple[Any, ...]]]
"""Runs one statement, written with `?` placeholders, and returns its rows."""

_TABLES = """
CREATE TABLE IF NOT EXISTS retinue_format (version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS retinue_threads (
    thread_id TEXT PRIMARY KEY, owner TEXT, created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL);
CREATE INDEX IF NOT EXISTS retinue_threads_by_owner ON retinue_threads (owner) WHERE owner IS NOT NULL;
CREATE TABLE IF NOT EXISTS retinue_events (
    seq {serial}, thread_id TEXT NOT NULL, key TEXT NOT NULL, turn TEXT NOT NULL, type TEXT NOT NULL,
    tokens BIGINT NOT NULL, body TEXT NOT NULL, UNIQUE (thread_id, key));
CREATE INDEX IF NOT EXISTS retinue_events_by_turn ON retinue_events (thread_id, turn);
CREATE INDEX IF NOT EXISTS retinue_events_in_order ON retinue_events (thread_id, seq);
CREATE TABLE IF NOT EXISTS retinue_notes (
    thread_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (thread_id, name));
CREATE INDEX IF NOT EXISTS retinue_taken_over ON retinue_notes (name) WHERE name = 'taken over by';
CREATE INDEX IF NOT EXISTS retinue_accepted_turns ON retinue_notes (name) WHERE name = 'accepted turn';
CREATE TABLE IF NOT EXISTS retinue_cache (
    scope TEXT NOT NULL, key TEXT NOT NULL, thread_id TEXT NOT NULL, value TEXT NOT NULL,
    expires DOUBLE PRECISION NOT NULL, seq {serial}, UNIQUE (scope, key));
CREATE TABLE IF NOT EXISTS retinue_reviews (
    seq {serial}, id TEXT NOT NULL UNIQUE, thread_id TEXT NOT NULL, application TEXT NOT NULL,
    open_subject TEXT UNIQUE, expires DOUBLE PRECISION NOT NULL, body TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS retinue_reviews_by_thread ON retinue_reviews (thread_id);
CREATE INDEX IF NOT EXISTS retinue_reviews_waiting ON retinue_reviews (application, expires)
    WHERE open_subject IS NOT NULL;
CREATE TABLE IF NOT EXISTS retinue_counters (
    name TEXT PRIMARY KEY, total BIGINT NOT NULL, expires DOUBLE PRECISION NOT NULL);
CREATE TABLE IF NOT EXISTS retinue_conversations (
    thread_id TEXT PRIMARY KEY, number BIGINT NOT NULL UNIQUE, last_seq BIGINT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS retinue_terms (term TEXT NOT NULL, number BIGINT NOT NULL, PRIMARY KEY (term, number));
CREATE INDEX IF NOT EXISTS retinue_terms_by_conversation ON retinue_terms (number);
CREATE TABLE IF NOT EXISTS retinue_tallies (
    number BIGINT NOT NULL, period BIGINT NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL,
    amount DOUBLE PRECISION NOT NULL, PRIMARY KEY (number, period, kind, label));
CREATE INDEX IF NOT EXISTS retinue_tallies_by_period ON retinue_tallies (period)
"""


def stored_id(thread: object) -> str:
    """Any text is a thread id. One that a database cannot hold or index is stored under its hash."""
    text = str(thread)
    if len(text) <= LONGEST_PLAIN_ID and "\0" not in text and encodable(text) == text:
        return text
    return f"sha256:{hashlib.sha256(text.encode('utf-8', 'surrogatepass')).hexdigest()}"


class Database(ForkAware, ABC):
    name: str
    """Where it is, with no password."""
    errors: tuple[type[Exception], ...]
    serial: str
    """The column type of a primary key that counts up."""
    text_takes_bytes: bool
    checkpoint_source: str
    """The SQL for a checkpoint's `source`."""
    is_delta: str
    """The SQL for whether a checkpoint is stored as its difference from its parent."""
    packed_frame: str
    """The SQL for the bytes of a packed checkpoint."""
    writes_table: str
    """Where LangGraph's saver keeps tasks' outputs."""
    write_order: tuple[str, ...]
    """The columns that sort checkpoints by when they were stored."""

    def __init__(self) -> None:
        self._forget_locks()

    def reset_in_child(self) -> None:
        self._forget_locks()

    def _forget_locks(self) -> None:
        self._held: set[str] = set()
        self._held_lock = threading.RLock()
        self._open = threading.local()

    @property
    @abstractmethod
    def saver(self) -> BaseCheckpointSaver[str]:
        """LangGraph's own saver. Inside `writing`, its writes are part of that transaction."""

    @abstractmethod
    def begin(self) -> AbstractContextManager[Execute]: ...

    def begin_writing(self, thread: str) -> AbstractContextManager[Execute]:
        return self.begin()

    @abstractmethod
    def has_table(self, execute: Execute, table: str) -> bool: ...

    @abstractmethod
    def lock_across_processes(self, thread: str) -> Callable[[], None] | None:
        """Try a lock that is freed when its holder dies. Returns what releases it, or `None` if it is held."""

    @abstractmethod
    def advice(self, error: Exception) -> str:
        """What the user can do about this error."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def may_be_locked(self, thread: str) -> bool: ...

    def delete_unused_values(self, execute: Execute, thread: str) -> None:
        """Where channel values are stored apart from checkpoints, delete those that no checkpoint refers to."""

    def purge_deleted(self) -> None:
        """Leave no copy of deleted rows where the database would keep one."""

    def transaction(self) -> AbstractContextManager[Execute]:
        return self._join_or_begin(self.begin)

    def writing(self, thread: str) -> AbstractContextManager[Execute]:
        """A transaction that reads nothing back. It fails if this process took the thread's lock and has lost it."""
        return self._join_or_begin(partial(self.begin_writing, thread))

    def statement(self, statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        with self.transaction() as execute:
            return execute(statement, values)

    @contextmanager
    def _join_or_begin(self, begin: Callable[[], AbstractContextManager[Execute]]) -> Iterator[Execute]:
        """A transaction that this Python thread has open already is joined, and not nested."""
        if execute := getattr(self._open, "execute", None):
            yield execute
            return
        with self.as_store_errors(), begin() as execute:
            self._open.execute = execute
            try:
                yield execute
            finally:
                self._open.execute = None

    @contextmanager
    def as_store_errors(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            raise StoreError(
                f"The thread store {self.name} cannot be used: {one_line(error).rstrip('.')}. {self.advice(error)}"
            ) from error

    @contextmanager
    def as_damage_errors(self) -> Iterator[None]:
        """Damage inside a row passes the database's own checks, and shows only when the row is read."""
        try:
            with self.as_store_errors():
                yield
        except (ValueError, TypeError, NotImplementedError, RecursionError) as error:
            raise StoreError(
                f"The thread store {self.name} holds a damaged record of this thread: {one_line(error).rstrip('.')}. "
                "Restore it from a backup, or remove the thread with: retinue threads delete"
            ) from error

    def is_set_up(self) -> bool:
        with self.transaction() as execute:
            rows = self.has_table(execute, "retinue_format") and execute("SELECT version FROM retinue_format", ())
        if rows:
            check_format(rows[0][0], FORMAT_VERSION, f"The thread store {self.name}")
        return rows == [(FORMAT_VERSION,)]

    def create_tables(self) -> None:
        """Also the migration from older formats, which lack tables, and in format 1 sign-ins."""
        with self.transaction() as execute:
            for statement in _TABLES.format(serial=self.serial).split(";"):
                execute(statement, ())
            if execute("SELECT version FROM retinue_format", ()) == [(1,)]:
                mark_signed_in_threads(execute)
            execute("DELETE FROM retinue_format", ())
            execute("INSERT INTO retinue_format VALUES (?)", (FORMAT_VERSION,))

    def try_lock(self, thread: str) -> Release | None:
        with self._held_lock, self.as_store_errors():
            if thread in self._held or (unlock := self.lock_across_processes(thread)) is None:
                return None
            self._held.add(thread)
        holder = os.getpid()

        def release() -> None:
            if os.getpid() != holder:  # A child that was forked in mid-turn has a copy of this, but not the lock.
                return
            with self._held_lock:
                self._held.discard(thread)
                unlock()

        return Release(release)
