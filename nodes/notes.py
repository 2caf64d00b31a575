"""Small values that a tool keeps in the thread store, where no model reads or writes them."""

from typing import Any

from retinue.nodes.plain_json import digest
from retinue.nodes.records import Records

_SHARED = "shared notes"


class Notes:
    """Values are JSON. A name that was never set gives `None`."""

    def __init__(self, records: Records, thread: str) -> None:
        self._records, self._thread = records, thread

    def get(self, name: str) -> Any:
        return self._records.note(self._thread, digest("tool", name))

    def set(self, name: str, value: Any) -> None:
        """Kept for as long as the thread."""
        self._records.write(self._thread, [], {digest("tool", name): value})

    def get_shared(self, name: str) -> Any:
        return self._records.cached(_SHARED, [digest(name)]).get(digest(name))

    def set_shared(self, name: str, value: Any, seconds: float) -> None:
        """Seen from every thread, for at most `seconds`. It shares the cache's bound, so it may go sooner."""
        self._records.cache(_SHARED, digest(name), value, "", seconds)
