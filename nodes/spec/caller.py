"""Who a tool or a guard works for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from retinue.nodes.runtime.records import Records
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest

_SHARED = "shared notes"


class Notes:
    """Small JSON values that tools keep in the thread store, where no model sees them. An unset name gives `None`."""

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


@dataclass(frozen=True)
class Caller:
    """Who a tool works for. A parameter of this type is hidden from the model and filled by the engine."""

    user_id: str | None
    thread_id: str
    language: Language
    """The language of the user's last words."""
    notes: Notes = field(repr=False, compare=False)
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """Those of the sub-agent that the tool belongs to, as JSON, with defaults left out."""
    approved: str | None = field(default=None, repr=False, compare=False)
    """In an action: the preview that a person approved. See `PreviewChangedError`."""
