"""One process's connections to PostgreSQL: a pool for reads and writes, and a session that holds its locks."""

import os
import threading
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg_pool import ConnectionPool

from retinue.checkpoints.postgres_connections import BatchingConnection, Liveness

POOL_SIZE = 10
# The server then notices a machine that vanished, and frees its locks, within a minute.
_KEEPALIVES = "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
# A session is idle for as long as a model or a tool takes. Not `SET`, which fails before PostgreSQL 14.
_NO_IDLE_TIMEOUT = "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"

# Kept for good: a pool that is garbage-collected waits for its worker threads, which a child does not have.
_inherited: list["Connections"] = []


class Connections:
    """Nothing connects before its first use."""

    def __init__(self, url: str, connect_seconds: int) -> None:
        self.liveness = Liveness()
        self._url, self._pid = url, os.getpid()
        self._options: dict[str, Any] = {"autocommit": True, "connect_timeout": connect_seconds}
        self._opened: WeakSet[psycopg.Connection[Any]] = WeakSet()
        self._session: psycopg.Connection[Any] | None = None
        self._may_open, self._opening = True, threading.Lock()
        self._pool: ConnectionPool[Any] = ConnectionPool(
            url,
            connection_class=BatchingConnection,
            kwargs=self._options,
            min_size=1,
            max_size=POOL_SIZE,
            timeout=2 * connect_seconds,
            reconnect_timeout=connect_seconds,  # Or the pauses between attempts outgrow a long outage.
            configure=self._configure,
            check=self._check,
            open=False,
        )

    @property
    def pool(self) -> ConnectionPool[Any]:
        with self._opening:
            if self._may_open:
                self._pool.open()
                self._may_open = False
        return self._pool

    @property
    def session(self) -> psycopg.Connection[Any]:
        """A new one where the last was lost. The caller keeps other Python threads out."""
        if self._session is None or self._session.closed:
            session = psycopg.connect(self._url, **self._options)
            self._configure(session)
            session.execute(_KEEPALIVES)
            self._session = session
        return self._session

    def close(self) -> None:
        if os.getpid() != self._pid:  # Closing tells the server to end the session, which is the parent's.
            return
        self._may_open = False
        self._pool.close()
        if self._session:
            self._session.close()

    def disown(self) -> None:
        """In a child, let go of the parent's sockets. They would keep its locks alive after it died."""
        _inherited.append(self)
        # Replaced and not closed, since libpq keeps the numbers and another file could get them.
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            for connection in self._opened:
                with suppress(psycopg.OperationalError):  # It is closed already.
                    os.dup2(nothing.fileno(), connection.fileno(), inheritable=False)

    def _configure(self, connection: psycopg.Connection[Any]) -> None:
        self._opened.add(connection)
        connection.execute(_NO_IDLE_TIMEOUT)

    def _check(self, connection: psycopg.Connection[Any]) -> None:
        try:
            self.liveness.confirm(connection)
        except psycopg.OperationalError:
            # After a restart all are dead, and the pool would back off for longer on each one.
            self._pool.check()
            raise
