"""Notice a lost PostgreSQL connection without asking the server before every statement."""

import selectors
import time
from typing import Any
from weakref import WeakKeyDictionary

from psycopg import Connection

TRUSTED_SECONDS = 1
# One system call for a single look, where the default takes four.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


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
