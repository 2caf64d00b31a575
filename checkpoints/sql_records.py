"""The transcript, notes, cache and owners, in SQL that SQLite and PostgreSQL both run."""

import json
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from retinue.checkpoints import event_rows
from retinue.checkpoints.conversation_index import remove_from_index
from retinue.checkpoints.database import Database, stored_id
from retinue.checkpoints.sql_reviews import SqlReviews
from retinue.nodes.runtime.records import CACHE_ENTRIES, CACHE_GENERATION, SIGNED_IN, Event, Release, cache_scope
from retinue.nodes.text.plain_json import dumps

_EVENTS_PER_STATEMENT = 100
_SIGNED_IN = f"(SELECT value FROM retinue_notes WHERE thread_id = retinue_threads.thread_id AND name = '{SIGNED_IN}')"
_HOLDER = f"COALESCE(retinue_threads.owner, {_SIGNED_IN})"
_IN_USE = (
    "INSERT INTO retinue_threads VALUES (?, ?, ?, ?) ON CONFLICT (thread_id) DO UPDATE "
    "SET owner = excluded.owner, updated = excluded.updated "
    "WHERE (retinue_threads.owner IS NULL AND excluded.owner IS NULL) "
    f"OR COALESCE({_HOLDER}, excluded.owner) = excluded.owner"
)


@dataclass(frozen=True)
class ThreadInfo:
    id: str
    owner: str | None
    created: float
    updated: float
    signed_in: str | None = None

    @property
    def holder(self) -> str | None:
        return self.owner or self.signed_in


@dataclass(frozen=True)
class Forgotten:
    """What `forget_user` deleted."""

    threads: list[str]
    cache_entries: int
    reviews: int


class SqlRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.reviews = SqlReviews(database)

    def write(self, thread: str, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        thread, as_text = stored_id(thread), not self._database.text_takes_bytes
        with self._database.writing(thread) as execute:
            for first in range(0, len(events), _EVENTS_PER_STATEMENT):
                rows = [
                    (thread, *event_rows.row_of(event, as_text=as_text))
                    for event in events[first : first + _EVENTS_PER_STATEMENT]
                ]
                execute(
                    f"INSERT INTO retinue_events (thread_id, {event_rows.COLUMNS}) "
                    f"VALUES {', '.join(f'({_placeholders(row)})' for row in rows)} ON CONFLICT DO NOTHING",
                    [value for row in rows for value in row],
                )
            for name, value in notes.items():
                if value is None:
                    execute("DELETE FROM retinue_notes WHERE thread_id = ? AND name = ?", (thread, name))
                else:
                    execute(
                        "INSERT INTO retinue_notes VALUES (?, ?, ?) "
                        "ON CONFLICT (thread_id, name) DO UPDATE SET value = excluded.value",
                        (thread, name, dumps(value)),
                    )

    def events(
        self, thread: str, turn: str | None = None, types: Collection[str] = (), last: int | None = None
    ) -> list[Event]:
        where = " AND turn = ?" if turn is not None else ""
        where += f" AND type IN ({_placeholders(types)})" if types else ""
        return self._events(thread, where, *([] if turn is None else [turn]), *types, last=last)

    def event(self, thread: str, key: str) -> Event | None:
        return next(iter(self._events(thread, " AND key = ?", key)), None)

    def tokens(self, thread: str, turn: str) -> int:
        rows = self._rows(
            "SELECT SUM(tokens) FROM retinue_events WHERE thread_id = ? AND turn = ?", stored_id(thread), turn
        )
        return int(rows[0][0] or 0)

    def note(self, thread: str, name: str) -> Any:
        rows = self._rows("SELECT value FROM retinue_notes WHERE thread_id = ? AND name = ?", stored_id(thread), name)
        with self._database.as_damage_errors():
            return json.loads(rows[0][0]) if rows else None

    def notes_named(self, name: str) -> dict[str, Any]:
        """By thread. The name is spelled out in the query, so that a partial index on it is used."""
        rows = self._rows(f"SELECT thread_id, value FROM retinue_notes WHERE name = '{name}'")
        with self._database.as_damage_errors():
            return {thread: json.loads(value) for thread, value in rows}

    def cached(self, scope: str, keys: Sequence[str]) -> dict[str, Any]:
        query = (
            f"SELECT key, value FROM retinue_cache WHERE scope = ? AND key IN ({_placeholders(keys)}) AND expires > ?"
        )
        found = {}
        for key, value in self._rows(query, scope, *keys, time.time()):
            with suppress(ValueError, RecursionError):  # A damaged entry is a miss, and is then written anew.
                found[key] = json.loads(value)
        return found

    def cache(self, scope: str, key: str, value: Any, thread: str, seconds: float) -> None:
        with self._database.transaction() as execute:
            # Deleted first so that the entry gets a new place in the queue for eviction.
            execute("DELETE FROM retinue_cache WHERE scope = ? AND key = ?", (scope, key))
            execute(
                "INSERT INTO retinue_cache (scope, key, thread_id, value, expires) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (scope, key) DO UPDATE "
                "SET thread_id = excluded.thread_id, value = excluded.value, expires = excluded.expires",
                (scope, key, stored_id(thread), dumps(value), time.time() + seconds),
            )
            execute("DELETE FROM retinue_cache WHERE seq <= (SELECT MAX(seq) FROM retinue_cache) - ?", (CACHE_ENTRIES,))

    def owner(self, thread: str) -> str | None:
        return info.owner if (info := self.thread(thread)) else None

    def holder(self, thread: str) -> str | None:
        return info.holder if (info := self.thread(thread)) else None

    def sign_in(self, thread: str, user: str) -> str | None:
        with self._database.writing(stored_id(thread)) as execute:
            execute(_IN_USE, _use(thread, None))  # Inside someone else's graph, no turn has listed the thread.
            execute(
                "INSERT INTO retinue_notes SELECT thread_id, ?, ? FROM retinue_threads "
                "WHERE thread_id = ? AND owner IS NULL ON CONFLICT DO NOTHING",
                (SIGNED_IN, json.dumps(user), stored_id(thread)),
            )
        return self.holder(thread)

    def begin_turn(self, thread: str, user: str | None) -> str | None:
        rows = self._rows(f"{_IN_USE} RETURNING 1", *_use(thread, user))
        return user if rows else self.holder(thread)

    def touch(self, thread: str, owner: str | None) -> None:
        """As `begin_turn`, for a user who is known to own the thread. It returns nothing, so it can be buffered."""
        with self._database.writing(stored_id(thread)) as execute:
            execute(_IN_USE, _use(thread, owner))

    def try_lock(self, thread: str) -> Release | None:
        return self._database.try_lock(stored_id(thread))

    def may_be_locked(self, thread: str) -> bool:
        return self._database.may_be_locked(stored_id(thread))

    def thread(self, thread: str) -> ThreadInfo | None:
        return next(iter(self._threads("WHERE thread_id = ?", stored_id(thread))), None)

    def threads(self) -> list[ThreadInfo]:
        return self._threads("ORDER BY updated DESC")

    def threads_owned(self, user: str, limit: int) -> list[ThreadInfo]:
        """The most recently used first."""
        return self._threads(f"WHERE owner = ? ORDER BY updated DESC LIMIT {limit:d}", json.dumps(user))

    def threads_of(self, user: str) -> list[str]:
        """Those that the user owns or signed in to."""
        return [info.id for info in self._threads(f"WHERE {_HOLDER} = ? ORDER BY created", json.dumps(user))]

    def held_by(self, user: str) -> Forgotten:
        """What deleting the user's threads and cache entries would take."""
        theirs, spelled = f"thread_id IN (SELECT thread_id FROM retinue_threads WHERE {_HOLDER} = ?)", json.dumps(user)
        ((entries,),) = self._rows(
            f"SELECT COUNT(*) FROM retinue_cache WHERE key <> ? AND (scope = ? OR {theirs})",
            *(CACHE_GENERATION, cache_scope(user), spelled),
        )
        ((reviews,),) = self._rows(f"SELECT COUNT(*) FROM retinue_reviews WHERE {theirs}", spelled)
        return Forgotten(self.threads_of(user), entries, reviews)

    def delete_cached(self, user: str) -> None:
        with self._database.transaction() as execute:
            execute("DELETE FROM retinue_cache WHERE scope = ?", (cache_scope(user),))
        self._database.purge_deleted()

    def delete(self, thread: str) -> None:
        thread = stored_id(thread)
        with self._database.transaction() as execute:
            own_tables = ("retinue_events", "retinue_notes", "retinue_cache", "retinue_reviews", "retinue_threads")
            for table in ("checkpoints", self._database.writes_table, *own_tables):
                execute(f"DELETE FROM {table} WHERE thread_id = ?", (thread,))
            remove_from_index(execute, thread)
            self._database.delete_unused_values(execute, thread)
        self._database.purge_deleted()

    def _threads(self, clause: str, *values: Any) -> list[ThreadInfo]:
        query = f"SELECT thread_id, owner, created, updated, {_SIGNED_IN} FROM retinue_threads {clause}"
        with self._database.as_damage_errors():
            return [
                ThreadInfo(thread, owner and json.loads(owner), created, updated, signed_in and json.loads(signed_in))
                for thread, owner, created, updated, signed_in in self._rows(query, *values)
            ]

    def _events(self, thread: str, where: str, *values: Any, last: int | None = None) -> list[Event]:
        query = f"SELECT {event_rows.COLUMNS} FROM retinue_events WHERE thread_id = ?{where} ORDER BY seq"
        rows = self._rows(f"{query} DESC LIMIT {last:d}" if last else query, stored_id(thread), *values)
        with self._database.as_damage_errors():
            return [event_rows.event_in(*row) for row in (rows[::-1] if last else rows)]

    def _rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._database.statement(query, values)


def _use(thread: str, user: str | None) -> tuple[Any, ...]:
    now = time.time()
    return stored_id(thread), None if user is None else json.dumps(user), now, now  # JSON can spell any text.


def _placeholders(values: Collection[Any]) -> str:
    return ", ".join("?" * len(values))
