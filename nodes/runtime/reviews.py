"""A call that waits for staff, and where such calls are kept."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class Review:
    """A call that runs only if staff approve it. See `pending_reviews` and `decide`."""

    id: str
    thread_id: str
    user_id: str | None
    tool: str
    arguments: dict[str, Any]
    description: str
    """The action's preview, and the reasons of the guards that asked for the review."""
    created: float
    expires: float
    application: str = ""
    subject: str = field(default="", repr=False)
    """Stands for who asks for what. Only one review of a subject is open at a time."""
    origin: dict[str, Any] = field(default_factory=dict, repr=False)
    """What the engine needs to run the call later."""
    decision: dict[str, Any] | None = None
    """Set before the call runs. An open review has one only if the process that was deciding it died."""
    is_open: bool = True

    @property
    def is_waiting(self) -> bool:
        return self.is_open and self.expires > time.time()


class Reviews(Protocol):
    """`checkpoints/sql_reviews.py` keeps them in the database, and `MemoryReviews` in the process."""

    def add(self, review: Review) -> Review:
        """Returns the one that is kept: an earlier one, if it has the same id or waits on the same subject."""

    def get(self, review_id: str) -> Review | None: ...

    def update(self, review: Review) -> None: ...

    def waiting(self, application: str) -> list[Review]:
        """Oldest first."""


class MemoryReviews:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: dict[str, Review] = {}

    def add(self, review: Review) -> Review:
        with self._lock:
            same = (each for each in self._all.values() if each.is_waiting and each.subject == review.subject)
            return self._all.get(review.id) or next(same, None) or self._all.setdefault(review.id, review)

    def get(self, review_id: str) -> Review | None:
        return self._all.get(review_id)

    def update(self, review: Review) -> None:
        with self._lock:
            self._all[review.id] = review

    def waiting(self, application: str) -> list[Review]:
        with self._lock:
            return [each for each in self._all.values() if each.is_waiting and each.application == application]

    def forget(self, thread: str) -> None:
        with self._lock:
            self._all = {key: each for key, each in self._all.items() if each.thread_id != thread}
