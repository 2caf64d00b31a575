"""Counts that all workers share, each over a window that starts when it is first added to."""

import time
from typing import NamedTuple

from retinue.checkpoints.database import Database

_IS_OVER = "retinue_counters.expires <= ?"
_ADD = (
    "INSERT INTO retinue_counters VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET "
    f"total = excluded.total + CASE WHEN {_IS_OVER} THEN 0 ELSE retinue_counters.total END, "
    f"expires = CASE WHEN {_IS_OVER} THEN excluded.expires ELSE retinue_counters.expires END "
    "RETURNING total, expires"
)


class Count(NamedTuple):
    total: int
    seconds_left: float


class Counters:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, amount: int, seconds: float) -> Count:
        now = time.time()
        ((total, expires),) = self._database.statement(_ADD, (name, amount, now + seconds, now, now))
        return Count(total, expires - now)

    def get(self, name: str) -> Count:
        now = time.time()
        query = "SELECT total, expires - ? FROM retinue_counters WHERE name = ? AND expires > ?"
        return Count(*next(iter(self._database.statement(query, (now, name, now))), (0, 0)))

    def delete_expired(self) -> None:
        self._database.statement(f"DELETE FROM retinue_counters WHERE {_IS_OVER}", (time.time(),))
