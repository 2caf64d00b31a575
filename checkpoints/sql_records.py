"""The transcript, notes, cache and owners, in SQL that SQLite and PostgreSQL both run."""

import json
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from retinue.checkpoints.database import Database, stored_id
from retinue.checkpoints.sql_reviews import SqlReviews
from retinue.nodes.runtime.records import CACHE_ENTRIES, Event, Release
from retinue.nodes.text.plain_json import dumps

_EVENTS_PER_STATEMENT = 100
_OWN_COLUMNS = ("key", "turn", "type", "tokens")
_EVENT_COLUMNS = ", ".join([*_OWN_COLUMNS, "body"])
_IN_USE = (
    "INSERT INTO retinue_threads VALUES (?, ?, ?, ?) ON CONFLICT (thread_id) DO UPDATE "
    "SET owner = excluded.owner, updated = excluded.updated "
    "WHERE retinue_threads.owner IS NULL OR retinue_threads.owner = excluded.owner"
)


@dataclass(frozen=True)
class ThreadInfo:
    id: str
    owner: str | None
    created: float
    updated: float


class SqlRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.reviews = SqlReviews(database)

    def write(self, thread: str, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        thread = stored_id(thread)
        with self._database.writing(thread) as execute:
            for first in range(0, len(events), _EVENTS_PER_STATEMENT):
                rows = [(thread, *_row(event)) for event in events[first : first + _EVENTS_PER_STATEMENT]]
                execute(
                    f"INSERT INTO retinue_events (thread_id, {_EVENT_COLUMNS}) "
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

    def events(self, thread: str, turn: str | None = None, types: Collection[str] = ()) -> list[Event]:
        where = " AND turn = ?" if turn is not None else ""
        where += f" AND type IN ({_placeholders(types)})" if types else ""
        return self._events(thread, where, *([] if turn is None else [turn]), *types)

    def event(self, thread: str, key: str) -> Event | None:
        return next(iter(self._events(thread, " AND key = ?", key)), None)

    def tokens(self, thread: str, turn: str) -> int:
        rows = self._rows(
            "SELECT SUM(tokens) FROM retinue_events WHERE thread_id = ? AND turn = ?", stored_id(thread), turn
        )
        return int(rows[0][0] or 0)

    def note(self, thread: str, name: str) -> Any:
        rows = self._rows("SELECT value FROM retinue_notes WHERE thread_id = ? AND name = ?", stored_id(thread), name)
        return json.loads(rows[0][0]) if rows else None

    def cached(self, scope: str, keys: Sequence[str]) -> dict[str, Any]:
        query = (
            f"SELECT key, value FROM retinue_cache WHERE scope = ? AND key IN ({_placeholders(keys)}) AND expires > ?"
        )
        return {key: json.loads(value) for key, value in self._rows(query, scope, *keys, time.time())}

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

    def begin_turn(self, thread: str, user: str | None) -> str | None:
        rows = self._rows(f"{_IN_USE} RETURNING 1", *_use(thread, user))
        return user if rows else self.owner(thread)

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

    def delete(self, thread: str) -> None:
        thread = stored_id(thread)
        with self._database.transaction() as execute:
            own_tables = ("retinue_events", "retinue_notes", "retinue_cache", "retinue_reviews", "retinue_threads")
            for table in ("checkpoints", self._database.writes_table, *own_tables):
                execute(f"DELETE FROM {table} WHERE thread_id = ?", (thread,))
            self._database.delete_unused_values(execute, thread)
        self._database.purge_deleted()

    def _threads(self, clause: str, *values: Any) -> list[ThreadInfo]:
        rows = self._rows(f"SELECT thread_id, owner, created, updated FROM retinue_threads {clause}", *values)
        return [ThreadInfo(thread, owner and json.loads(owner), *times) for thread, owner, *times in rows]

    def _events(self, thread: str, where: str, *values: Any) -> list[Event]:
        query = f"SELECT {_EVENT_COLUMNS} FROM retinue_events WHERE thread_id = ?{where} ORDER BY seq"
        with self._database.as_damage_errors():
            return [
                Event(key=key, turn=turn, type=kind, tokens=tokens, **json.loads(body))
                for key, turn, kind, tokens, body in self._rows(query, stored_id(thread), *values)
            ]

    def _rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._database.statement(query, values)


def _use(thread: str, user: str | None) -> tuple[Any, ...]:
    now = time.time()
    return stored_id(thread), None if user is None else json.dumps(user), now, now  # JSON can spell any text.


def _row(event: Event) -> tuple[Any, ...]:
    body = {name: value for name, value in vars(event).items() if name not in _OWN_COLUMNS}
    return event.key, event.turn, event.type, event.tokens, dumps(body)


def _placeholders(values: Collection[Any]) -> str:
    return ", ".join("?" * len(values))
