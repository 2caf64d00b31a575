"""A turn's time, with the long stretches in which nothing ran set apart from the work."""

from collections.abc import Sequence
from typing import NamedTuple

from retinue.nodes.runtime.records import Event

SHORTEST_PAUSE_SECONDS = 1.0
PAUSE_SHARE = 0.06
"""How wide a timeline draws a pause, beside all of the turn's work."""


class Pause(NamedTuple):
    start: float
    end: float
    for_approval: bool
    """Otherwise a model was loading, or the process was down."""


class Clock:
    def __init__(self, events: Sequence[Event]) -> None:
        in_order = sorted(events, key=began)
        self.start = self.end = began(in_order[0])
        self.pauses: list[Pause] = []
        waiting: set[str] = set()
        for event in in_order:
            if began(event) - self.end >= SHORTEST_PAUSE_SECONDS and (waiting or not _ends_failed_work(event)):
                self.pauses.append(Pause(self.end, began(event), bool(waiting)))
            self.end = max(self.end, event.time)
            if event.data.get("decision") == "pending":
                waiting.add(event.call)
            elif event.type in ("approval", "result"):
                waiting.discard(event.call)

    def worked(self, start: float, end: float) -> float:
        """The seconds between two moments, less the pauses."""
        return end - start - sum(_overlap(pause, start, end) for pause in self.pauses)

    def place(self, moment: float) -> float:
        """Where a moment lies on the timeline, from 0 to 1."""
        work = self.worked(self.start, self.end)
        passed = sum(_overlap(pause, self.start, moment) / (pause.end - pause.start) for pause in self.pauses)
        done = self.worked(self.start, moment) / work if work > 0 else 0
        return (done + passed * PAUSE_SHARE) / (1 + len(self.pauses) * PAUSE_SHARE)


def began(event: Event) -> float:
    """An event is recorded when its work ends."""
    return event.time - event.seconds


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"


def _overlap(pause: Pause, start: float, end: float) -> float:
    return max(0, min(pause.end, end) - max(pause.start, start))


def _ends_failed_work(event: Event) -> bool:
    """A model call that fails or hangs records no length, but the time before it was spent on that call."""
    return event.type == "error" or event.data.get("guard") == "timeout"
