"""The events that wait to be sent. Each is written in the transaction of the change that it tells of."""

import json
import time
from collections.abc import Collection, Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from retinue.graphs.support.events import ShopEvent
from retinue.graphs.support.tables import EventRow, ShopRow
from retinue.nodes.text.plain_json import dumps

RETRY_SECONDS = (5, 60, 300, 1800, 7200, 18_000, 36_000)
"""The last wait is repeated without end, since an event may stand for money."""


def switch_on(session: Session) -> None:
    session.execute(update(ShopRow).values(sends_events=True))


def take_turns(session: Session) -> None:
    """For an event that every worker may try to add. All but the first then find it there."""
    session.execute(select(ShopRow.format_version).with_for_update())


def add(session: Session, events: Iterable[ShopEvent]) -> None:
    """Once for each id."""
    if session.scalar(select(ShopRow.sends_events)):
        for event in events:
            if not has(session, event.id):
                session.add(
                    EventRow(id=event.id, type=event.type, user_id=event.user_id, body=event.body, due=time.time())
                )


def has(session: Session, event_id: str) -> bool:
    return session.scalar(select(EventRow.number).where(EventRow.id == event_id)) is not None


def is_any_due(session: Session, by: float) -> bool:
    return session.scalar(select(EventRow.number).where(EventRow.due <= by).limit(1)) is not None


def claim(session: Session, by: float, seconds: float, after: int = 0) -> tuple[int, ShopEvent] | None:
    """The oldest event that is due, and its number. No other worker takes it for `seconds`."""
    due = select(EventRow).where(EventRow.due <= by, EventRow.number > after).order_by(EventRow.number)
    if (row := session.scalar(due.limit(1).with_for_update(skip_locked=True))) is None:
        return None
    row.due = time.time() + seconds
    return row.number, ShopEvent(row.id, row.type, row.user_id, row.body)


def settle(session: Session, number: int, failure: str | None) -> None:
    if (row := session.get(EventRow, number)) and row.due is not None:
        wait = RETRY_SECONDS[min(row.attempts, len(RETRY_SECONDS) - 1)]
        row.attempts, row.failure = row.attempts + 1, failure
        row.due, row.body = (time.time() + wait, row.body) if failure else (None, "")


def unsent(session: Session) -> list[EventRow]:
    return list(session.scalars(select(EventRow).where(EventRow.due.is_not(None)).order_by(EventRow.number)))


def erase_summaries(session: Session, tickets: Collection[str], replacement: str) -> None:
    for row in unsent(session):
        body = json.loads(row.body)
        if row.type.startswith("ticket.") and body["data"]["number"] in tickets:
            row.body = dumps(body | {"data": body["data"] | {"summary": replacement}})
