"""Fewer round trips to PostgreSQL. With many turns at once, each trip also waits for Python's interpreter lock."""

import selectors
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Self
from weakref import WeakKeyDictionary

from psycopg import ClientCursor, Connection

TRUSTED_SECONDS = 1
# One system call for a single look, where the default takes four.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class BatchingConnection(Connection[Any]):
    """A connection that can collect statements and send them as one message, which the server runs atomically."""

    statements: list[str] | None = None

    @contextmanager
    def batch(self) -> Iterator[None]:
        """The statements run when the block ends without an error. None of them can return rows."""
        collected: list[str] = []
        self.statements = collected
        try:
            yield
        finally:
            self.statements = None
        self.execute(";".join(collected))

    def cursor(self, *args: Any, **options: Any) -> Any:
        return super().cursor(*args, **options) if self.statements is None else _CollectingCursor(self)

    def pipeline(self) -> Any:
        return super().pipeline() if self.statements is None else nullcontext()


class _CollectingCursor(ClientCursor[Any]):
    """psycopg itself quotes the values into each statement."""

    def __init__(self, connection: BatchingConnection) -> None:
        super().__init__(connection)
        assert connection.statements is not None
        self.statements = connection.statements

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        self.statements.append(self.mogrify(query, params))
        return self

    def executemany(self, query: Any, params_seq: Iterable[Any], **options: Any) -> None:
        self.statements += [self.mogrify(query, params) for params in params_seq]


class Liveness:
    """A server that ends a session says so on the socket. One that vanished does not, so it is pinged every second."""

    def __init__(self) -> None:
        self._answered: WeakKeyDictionary[Connection[Any], float] = WeakKeyDictionary()

    def confirm(self, connection: Connection[Any]) -> None:
        """Raise `OperationalError` if the connection is lost."""
        now = time.monotonic()
        if (
            now - self._answered.get(connection, 0) > TRUSTED_SECONDS
            or connection.closed
            or _has_unread_data(connection)
        ):
            connection.execute("")
            self._answered[connection] = now


def _has_unread_data(connection: Connection[Any]) -> bool:
    with _Selector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
