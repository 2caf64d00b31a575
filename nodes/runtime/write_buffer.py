"""What the nodes need of a checkpointer that buffers a run's writes, to store several in one transaction."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from retinue.nodes.runtime.records import Event


class WriteBuffer(Protocol):
    @property
    def is_stored(self) -> bool:
        """Whether all that it was given is on disk."""

    def serves(self, thread: str) -> bool:
        """Whether the run that it belongs to is on this thread."""

    def include(self, namespace: str) -> None:
        """Buffer the checkpoints of the sub-agent that is about to run in this namespace too."""

    def add_records(self, events: Sequence[Event], notes: Mapping[str, Any]) -> None: ...

    def tokens(self, turn: str) -> int | None:
        """What the turn has cost, or `None` where part of that was spent before this run."""

    def commit(self) -> None: ...

    def waiting(self) -> AbstractContextManager[None]:
        """Entered for as long as a model, a tool or a guard runs."""


def write_buffer_of(checkpointer: object, thread: str) -> WriteBuffer | None:
    """The thread is compared because a tool may pass its config on to a graph that runs on another thread."""
    buffer: WriteBuffer | None = getattr(checkpointer, "retinue_write_buffer", None)
    return buffer if buffer and buffer.serves(thread) else None
