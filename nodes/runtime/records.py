"""What the engine keeps outside graph state: the transcript, notes on a thread, and the cache."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from retinue.nodes.runtime.reviews import MemoryReviews, Reviews
from retinue.nodes.text.plain_json import digest

EventType = Literal[
    "user",
    "model",
    "shortcut",
    "call",
    "approval",
    "review",
    "action",
    "guard",
    "error",
    "cache",
    "result",
    "reply",
    "staff",
]

CACHE_ENTRIES = 10_000
CACHE_GENERATION = "generation"
"""The key of the entry that says which of a scope's other entries are current."""
SIGNED_IN = "signed in"
"""The note of who signed in to a thread that has no owner."""


@dataclass(frozen=True)
class Event:
    """One line of a thread's transcript."""

    type: EventType
    agent: str
    """`supervisor`, or the sub-agent that acted."""
    message: str
    turn: str = ""
    call: str = ""
    """The call that this is about, or happened inside. A nested call's id extends its parent's after a slash."""
    data: dict[str, Any] = field(default_factory=dict)
    time: float = field(default_factory=time.time)
    seconds: float = 0.0
    tokens: int = 0
    key: str = ""
    """Unique in the thread. A step that runs again after a crash makes the same key, and is recorded once."""


class Release:
    """Frees a lock once: when called, or when garbage-collected, as after a task is cancelled just as it gets it."""

    def __init__(self, release: Callable[[], None]) -> None:
        self._pending = [release]

    def __call__(self) -> None:
        while self._pending:
            self._pending.pop()()

    __del__ = __call__


class Records(Protocol):
    """`checkpoints/sql_records.py` keeps them in the database, and `MemoryRecords` in the process."""

    @property
    def reviews(self) -> Reviews: ...

    def write(self, thread: str, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        """Append the events whose keys are new, and set the notes (`None` removes one), all or nothing."""

    def events(
        self, thread: str, turn: str | None = None, types: Collection[str] = (), last: int | None = None
    ) -> list[Event]:
        """Oldest first. With `last`, only so many of the newest."""

    def event(self, thread: str, key: str) -> Event | None: ...

    def tokens(self, thread: str, turn: str) -> int:
        """What the turn's model calls have cost so far."""

    def note(self, thread: str, name: str) -> Any: ...

    def cached(self, scope: str, keys: Sequence[str]) -> dict[str, Any]:
        """The entries among `keys` that have not expired."""

    def cache(self, scope: str, key: str, value: Any, thread: str, seconds: float) -> None: ...

    def owner(self, thread: str) -> str | None: ...

    def holder(self, thread: str) -> str | None:
        """The only user who may open the thread: its owner, or else whoever signed in to it."""

    def sign_in(self, thread: str, user: str) -> str | None:
        """Make `user` the thread's holder if it has none, and return its holder. A run with no user may still go on."""

    def begin_turn(self, thread: str, user: str | None) -> str | None:
        """Note that the thread is in use, give it to `user` unless another holds it, and return who may run it."""

    def try_lock(self, thread: str) -> Release | None:
        """Take the thread's lock and return what releases it, or `None` where someone holds it."""

    def may_be_locked(self, thread: str) -> bool:
        """A quick look that takes no lock. `False` is certain."""


class MemoryRecords:
    """Serves a graph whose checkpointer is someone else's, or absent. It ends with the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: defaultdict[str, defaultdict[str, list[Event]]] = defaultdict(lambda: defaultdict(list))
        self._events: defaultdict[str, dict[str, Event]] = defaultdict(dict)
        self._notes: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._cache: dict[tuple[str, str], tuple[float, Any]] = {}
        self._owners: dict[str, str] = {}
        self._held: set[str] = set()
        self.reviews = MemoryReviews()

    def write(self, thread: str, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        with self._lock:
            for event in events:
                if self._events[thread].setdefault(event.key, event) is event:
                    self._turns[thread][event.turn].append(event)
            self._notes[thread].update(notes)

    def events(
        self, thread: str, turn: str | None = None, types: Collection[str] = (), last: int | None = None
    ) -> list[Event]:
        with self._lock:
            if thread not in self._events:
                return []
            found = self._events[thread].values() if turn is None else self._turns[thread][turn]
            return [event for event in found if not types or event.type in types][-(last or 0) :]

    def event(self, thread: str, key: str) -> Event | None:
        return self._events.get(thread, {}).get(key)

    def tokens(self, thread: str, turn: str) -> int:
        return sum(event.tokens for event in self.events(thread, turn))

    def note(self, thread: str, name: str) -> Any:
        return self._notes.get(thread, {}).get(name)

    def cached(self, scope: str, keys: Sequence[str]) -> dict[str, Any]:
        entries = {key: self._cache.get((scope, key)) for key in keys}
        return {key: entry[1] for key, entry in entries.items() if entry and entry[0] > time.time()}

    def cache(self, scope: str, key: str, value: Any, thread: str, seconds: float) -> None:
        with self._lock:
            self._cache.pop((scope, key), None)
            self._cache[scope, key] = (time.time() + seconds, value)
            if len(self._cache) > CACHE_ENTRIES:
                del self._cache[next(iter(self._cache))]

    def owner(self, thread: str) -> str | None:
        return self._owners.get(thread)

    def holder(self, thread: str) -> str | None:
        return self.owner(thread) or self.note(thread, SIGNED_IN)

    def sign_in(self, thread: str, user: str) -> str | None:
        with self._lock:
            if self.holder(thread) is None:
                self._notes[thread][SIGNED_IN] = user
            return self.holder(thread)

    def begin_turn(self, thread: str, user: str | None) -> str | None:
        if user is None:
            return self.owner(thread)
        with self._lock:
            if self.holder(thread) in (None, user):
                self._owners[thread] = user
            return self.holder(thread)

    def try_lock(self, thread: str) -> Release | None:
        with self._lock:
            if thread in self._held:
                return None
            self._held.add(thread)
        return Release(lambda: self._held.discard(thread))

    def may_be_locked(self, thread: str) -> bool:
        return thread in self._held

    def forget(self, thread: str) -> None:
        with self._lock:
            for kept in (self._turns, self._events, self._notes, self._owners):
                kept.pop(thread, None)
        self.reviews.forget(thread)


def cache_scope(user: str | None) -> str:
    """Threads with no user may be one person's, so an action in any of them empties them all."""
    return digest(user)


def records_of(checkpointer: object, otherwise: Records) -> Records:
    records: Records = getattr(checkpointer, "retinue_records", otherwise)
    return records
