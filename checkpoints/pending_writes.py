"""The writes that wait for a commit, without those that a later checkpoint has superseded."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata

from retinue.nodes.runtime.records import Event


class Put(NamedTuple):
    """The arguments of a checkpointer's `put`."""

    config: RunnableConfig
    """It names the parent checkpoint."""
    checkpoint: Checkpoint
    metadata: CheckpointMetadata
    versions: ChannelVersions

    @property
    def is_inner_step(self) -> bool:
        return self.metadata["source"] == "loop" or bool(self.config["configurable"]["checkpoint_ns"])


class Write(NamedTuple):
    run: Callable[[], object]
    checkpoint_id: str | None = None
    """Set for a task's output. That need not be stored once the next checkpoint, which includes it, is there."""


class Batch(NamedTuple):
    """What one transaction stores."""

    puts: list[Put]
    writes: list[Write]
    events: list[Event]
    notes: dict[str, Any]


class PendingWrites:
    def __init__(self) -> None:
        self._puts: dict[str, Put] = {}
        self._writes: list[Write] = []
        self._events: list[Event] = []
        self._notes: dict[str, Any] = {}
        self._superseded: set[str | None] = set()

    def __bool__(self) -> bool:
        return bool(self._puts or self._writes or self._events or self._notes)

    def add(self, write: Write) -> None:
        self._writes.append(write)

    def record(self, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        self._events += events
        self._notes |= notes

    def put(self, put: Put) -> None:
        """It replaces a parent that is still pending, unless that is a turn's input: pruning counts turns by those."""
        parent = put.config["configurable"].get("checkpoint_id")
        if parent:
            self._superseded.add(parent)
        if parent in self._puts and self._puts[parent].is_inner_step:
            skipped = self._puts.pop(parent)
            put = put._replace(config=skipped.config, versions=skipped.versions | put.versions)
        self._puts[put.checkpoint["id"]] = put

    def take(self) -> Batch:
        writes = [write for write in self._writes if write.checkpoint_id not in self._superseded]
        batch = Batch([*self._puts.values()], writes, self._events, self._notes)
        self._puts, self._writes, self._events, self._notes = {}, [], [], {}
        return batch
