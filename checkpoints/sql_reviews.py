"""Reviews, in SQL that SQLite and PostgreSQL both run. Only an open one has an `open_subject`, which is unique."""

import json
import time
from typing import Any

from retinue.checkpoints.database import Database, stored_id
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.text.plain_json import digest


class SqlReviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, review: Review) -> Review:
        row = (review.id, stored_id(review.thread_id), digest(review.application), review.subject, review.expires)
        while not (kept := self.get(review.id) or self._waiting_on(review.subject)):
            with self._database.transaction() as execute:
                execute(
                    "UPDATE retinue_reviews SET open_subject = NULL WHERE open_subject = ? AND expires <= ?",
                    (review.subject, time.time()),
                )
                execute(
                    "INSERT INTO retinue_reviews (id, thread_id, application, open_subject, expires, body) "
                    "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    (*row, _body(review)),
                )
        return kept

    def get(self, review_id: str) -> Review | None:
        return next(iter(self._select("id = ?", stored_id(review_id))), None)

    def update(self, review: Review) -> None:
        with self._database.transaction() as execute:
            execute(
                "UPDATE retinue_reviews SET open_subject = ?, expires = ?, body = ? WHERE id = ?",
                (review.subject if review.is_open else None, review.expires, _body(review), review.id),
            )

    def waiting(self, application: str) -> list[Review]:
        where = "application = ? AND expires > ? AND open_subject IS NOT NULL ORDER BY seq"
        return self._select(where, digest(application), time.time())

    def _waiting_on(self, subject: str) -> Review | None:
        return next(iter(self._select("open_subject = ? AND expires > ?", subject, time.time())), None)

    def _select(self, where: str, *values: Any) -> list[Review]:
        with self._database.as_damage_errors():
            rows = self._database.statement(f"SELECT body FROM retinue_reviews WHERE {where}", values)
            return [Review(**json.loads(body)) for (body,) in rows]


def _body(review: Review) -> str:
    return json.dumps(vars(review))  # Its escapes can spell any thread id.
