"""An index over all transcripts, for listing, searching and counting threads without reading them.

Turns do not write it, so they cost no more for it. Whoever needs it calls `catch_up`, which reads the new events.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from retinue.checkpoints.database import Database, Execute
from retinue.checkpoints.event_rows import event_in
from retinue.nodes.runtime.records import Event

EVENTS_AT_ONCE = 1_000
# PostgreSQL numbers an event before it is committed, so one may appear behind the newest that was indexed.
LOOK_BACK = 2_000
PERIOD_SECONDS = 900
"""Every time zone's midnight falls on a quarter of an hour."""
DAY_SECONDS = 86_400

_VALUES_PER_STATEMENT = 900
_NEW_EVENTS = f"""
SELECT seq, thread_id, number, key, turn, type, tokens, body
FROM retinue_events LEFT JOIN retinue_conversations USING (thread_id)
WHERE seq > (SELECT COALESCE(MAX(last_seq), 0) FROM retinue_conversations) - {LOOK_BACK}
AND seq > COALESCE(last_seq, 0) ORDER BY seq LIMIT {EVENTS_AT_ONCE}
"""
# Asked as a count, since PostgreSQL expects few rows to pass IS NULL, and then spends 0.3 s compiling the query.
_LAST_WORDS = """
SELECT thread_id, seq FROM retinue_events AS said WHERE seq < ? AND type = 'user' AND 1 > COALESCE((
    SELECT 1 FROM retinue_events WHERE thread_id = said.thread_id AND seq > said.seq AND type = 'user' LIMIT 1
), 0) ORDER BY seq DESC
"""
_NUMBER_OF_THREAD = "(SELECT number FROM retinue_conversations WHERE thread_id = ?)"


class Tally(NamedTuple):
    """Something to count, which happened at `time`."""

    time: float
    kind: str
    label: str = ""
    amount: float = 1


class Indexed(NamedTuple):
    terms: Collection[str]
    tallies: Iterable[Tally]


class DayTotal(NamedTuple):
    day: int
    """Days since 1970, in the time zone that was asked for."""
    kind: str
    label: str
    threads: int
    amount: float
    example: int
    """The number of the newest of those threads."""


class Listed(NamedTuple):
    thread: str
    cursor: int


class ConversationIndex:
    """`describe` says what to index for a thread's new events."""

    def __init__(self, database: Database, describe: Callable[[str, list[Event]], Indexed]) -> None:
        self._database, self._describe = database, describe

    def catch_up(self) -> bool | None:
        """Index one batch. Returns whether that was the last, or `None` if another worker is at it."""
        if (release := self._database.try_lock("\0index")) is None:
            return None
        try:
            rows = self._database.statement(_NEW_EVENTS, ())
            if rows:
                self._add(rows)
        finally:
            release()
        return len(rows) < EVENTS_AT_ONCE

    def latest(self, before: int, limit: int) -> list[Listed]:
        """By the user's last message. It reads the newest events themselves, and so needs no `catch_up`."""
        return [Listed(*row) for row in self._database.statement(f"{_LAST_WORDS} LIMIT {limit:d}", (before,))]

    def having(self, terms: Collection[str], before: int, limit: int) -> list[Listed]:
        """Those with all the terms, the most recently started first."""
        rarest, *others = sorted(terms, key=self._frequency)
        has_term = " AND EXISTS (SELECT 1 FROM retinue_terms WHERE term = ? AND number = found.number)"
        query = (
            "SELECT thread_id, found.number FROM retinue_terms AS found JOIN retinue_conversations USING (number) "
            f"WHERE found.term = ? AND found.number < ?{has_term * len(others)} ORDER BY found.number DESC"
        )
        return [Listed(*row) for row in self._database.statement(f"{query} LIMIT {limit:d}", (rarest, before, *others))]

    def totals(self, since: float, offset_seconds: int) -> list[DayTotal]:
        """By day, kind and label. `offset_seconds` is how far local time is ahead of UTC."""
        day = f"(period * {PERIOD_SECONDS} + {offset_seconds:d}) / {DAY_SECONDS}"
        query = (
            f"SELECT {day}, kind, label, COUNT(DISTINCT number), SUM(amount), MAX(number) FROM retinue_tallies "
            "WHERE period >= ? GROUP BY 1, 2, 3"
        )
        rows = self._database.statement(query, (int(since // PERIOD_SECONDS),))
        return [DayTotal(day, kind, label and json.loads(label), *rest) for day, kind, label, *rest in rows]

    def thread_numbered(self, number: int) -> str | None:
        rows = self._database.statement("SELECT thread_id FROM retinue_conversations WHERE number = ?", (number,))
        return rows[0][0] if rows else None

    def _frequency(self, term: str) -> int:
        query = "SELECT COUNT(*) FROM (SELECT 1 FROM retinue_terms WHERE term = ? LIMIT 5000) AS some_of_them"
        return int(self._database.statement(query, (term,))[0][0])

    def _add(self, rows: Sequence[tuple[Any, ...]]) -> None:
        numbers: dict[str, int] = {}
        last_seqs: dict[str, int] = {}
        events: defaultdict[str, list[Event]] = defaultdict(list)
        for seq, thread, number, *row in rows:
            numbers.setdefault(thread, number or seq)
            last_seqs[thread] = seq
            try:
                events[thread].append(event_in(*row))
            except (ValueError, TypeError):  # A damaged row stops its own thread, and must not stop the index.
                continue
        terms: list[tuple[str, int]] = []
        amounts: defaultdict[tuple[int, int, str, str], float] = defaultdict(float)
        for thread, number in numbers.items():
            indexed = self._describe(thread, events[thread])
            terms += [(term, number) for term in indexed.terms]
            for time, kind, label, amount in indexed.tallies:
                amounts[number, int(time // PERIOD_SECONDS), kind, label and json.dumps(label)] += amount
        with self._database.transaction() as execute:
            seen = [(thread, number, last_seqs[thread]) for thread, number in numbers.items()]
            _insert(execute, "retinue_conversations", seen, "(thread_id) DO UPDATE SET last_seq = excluded.last_seq")
            _insert(execute, "retinue_terms", sorted(terms), "DO NOTHING")
            added = "(number, period, kind, label) DO UPDATE SET amount = retinue_tallies.amount + excluded.amount"
            _insert(execute, "retinue_tallies", [(*key, amount) for key, amount in amounts.items()], added)
        self._drop_deleted(list(numbers))

    def _drop_deleted(self, threads: list[str]) -> None:
        """A thread that was deleted while its events were read must leave no words behind."""
        query = (
            f"SELECT thread_id FROM retinue_conversations WHERE thread_id IN ({', '.join('?' * len(threads))}) "
            "AND NOT EXISTS (SELECT 1 FROM retinue_events WHERE seq = last_seq)"
        )
        with self._database.transaction() as execute:
            for (thread,) in execute(query, threads):
                remove_from_index(execute, thread)


def remove_from_index(execute: Execute, thread: str) -> None:
    for table in ("retinue_terms", "retinue_tallies", "retinue_conversations"):
        execute(f"DELETE FROM {table} WHERE number = {_NUMBER_OF_THREAD}", (thread,))


def _insert(execute: Execute, table: str, rows: Sequence[tuple[Any, ...]], on_conflict: str) -> None:
    width = len(rows[0]) if rows else 1
    for first in range(0, len(rows), step := _VALUES_PER_STATEMENT // width):
        part = rows[first : first + step]
        marks = ", ".join([f"({', '.join('?' * width)})"] * len(part))
        execute(f"INSERT INTO {table} VALUES {marks} ON CONFLICT {on_conflict}", [each for row in part for each in row])
