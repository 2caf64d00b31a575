"""The checkpointer of one run. It buffers LangGraph's writes, and stores several steps in one transaction.

Everything is on disk before a model, a tool or a guard is called, and before the caller sees any output. Between those
points only the engine's own code runs, so a crash there loses no more than one just before the last call returned.
"""

import asyncio
import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointTuple

from retinue.checkpoints.database import stored_id
from retinue.checkpoints.packing import PACKER_KEY, Packer
from retinue.checkpoints.pending_writes import Batch, PendingWrites, Put, Write
from retinue.checkpoints.saver import ThreadStore
from retinue.nodes.runtime.compat import is_sent_task, parent_namespace
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.errors import StoreError

Writes = Sequence[tuple[str, Any]]


class RunStart(NamedTuple):
    """What was read before the run began, so that LangGraph need not read it again."""

    checkpoint: CheckpointTuple | None
    is_new_turn: bool
    """A new message on top of the thread's latest checkpoint, and not a resume or a fork."""


class BufferedSaver(BaseCheckpointSaver[str]):
    def __init__(self, store: ThreadStore, thread: str, start: RunStart) -> None:
        super().__init__(serde=store.serde)
        self.retinue_records = store.retinue_records
        self._store, self._thread, self._start = store, thread, start
        self._tokens: Counter[str] = Counter()
        self._earlier_turn = start.checkpoint and start.checkpoint.checkpoint["channel_values"].get("turn")
        self._pending = PendingWrites()
        self._packer = Packer(start.checkpoint)
        self._new_checkpoints: set[str] = set()
        self._buffered_namespaces = {""}
        """Those of the run's own graph and of its sub-agents, whose nodes commit before they call out."""
        self._calls_running = 0
        self._is_yielding = False
        self._closed = False
        self._failure: BaseException | None = None
        # Two locks, so that adding a write never makes an event loop wait for the disk.
        self._pending_lock, self._commit_lock = threading.Lock(), threading.Lock()

    @property
    def retinue_write_buffer(self) -> Self:
        return self

    @property
    def is_stored(self) -> bool:
        return not self._pending and not self._commit_lock.locked() and not self._failure

    def with_allowlist(self, extra_allowlist: Any) -> Self:
        """The default returns a copy, which would split the buffer. Only the store's own serializer reads anyway."""
        return self

    def serves(self, thread: object) -> bool:
        return stored_id(thread) == stored_id(self._thread)

    def include(self, namespace: str) -> None:
        if parent_namespace(namespace) in self._buffered_namespaces:
            self._buffered_namespaces.add(namespace)

    def defer(self, write: Callable[[], object], checkpoint_id: str | None = None) -> None:
        with self._pending_lock:
            self._pending.add(Write(write, checkpoint_id))

    def add_records(self, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        with self._pending_lock:
            self._pending.record(events, notes)
            for event in events:
                self._tokens[event.turn] += event.tokens

    def tokens(self, turn: str) -> int | None:
        goes_on = self._earlier_turn and self._earlier_turn["id"] == turn  # An input with no message resumes it.
        return self._tokens[turn] if self._start.is_new_turn and not goes_on else None

    def commit(self) -> None:
        with self._commit_lock:
            # Later writes may depend on the one that failed, so none is stored. The thread is left as after a crash.
            if isinstance(self._failure, Exception):
                raise self._failure
            if self._failure:
                raise StoreError("This turn was interrupted while it was being stored.") from self._failure
            try:
                with self._pending_lock:
                    batch = self._pending.take()
                if any(batch):
                    self._write(batch)
            except BaseException as error:
                self._failure = error
                raise

    def _write(self, batch: Batch) -> None:
        with self._store.writing(self._thread):
            for put in batch.puts:
                self._store_packed(put)
            for write in batch.writes:
                write.run()
            self.retinue_records.write(self._thread, batch.events, batch.notes)

    def _store_packed(self, put: Put) -> None:
        configured = {**put.config["configurable"], PACKER_KEY: self._packer}
        self._store.put(*put._replace(config={**put.config, "configurable": configured}))

    def close(self) -> None:
        self._closed = True
        if isinstance(self._failure, Exception | None):  # After Ctrl-C, a second error would only hide it.
            self.commit()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._pending_lock:
            self._calls_running += 1
        try:
            yield
        finally:
            with self._pending_lock:
                self._calls_running -= 1

    @contextmanager
    def yielding(self) -> Iterator[None]:
        """Entered while the caller of `stream` holds a chunk. Writes that arrive then are committed at once."""
        self._is_yielding = True
        try:
            yield
        finally:
            self._is_yielding = False

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._store.get_next_version(current, channel)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if self._can_skip_read(config):
            return self._without_reading(config)
        self.commit()
        return self._store.get_tuple(config)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return (
            self._without_reading(config)
            if self._can_skip_read(config)
            else await asyncio.to_thread(self.get_tuple, config)
        )

    def list(self, config: RunnableConfig | None, **query: Any) -> Iterator[CheckpointTuple]:
        self.commit()
        return self._store.list(config, **query)

    async def alist(self, config: RunnableConfig | None, **query: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await asyncio.to_thread(self.list, config, **query):
            yield found

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, *rest: Any) -> RunnableConfig:
        if flush := self._add_checkpoint(Put(config, checkpoint, *rest)):
            flush()
        return _address(config, checkpoint)

    async def aput(self, config: RunnableConfig, checkpoint: Checkpoint, *rest: Any) -> RunnableConfig:
        if flush := self._add_checkpoint(Put(config, checkpoint, *rest)):
            await asyncio.to_thread(flush)
        return _address(config, checkpoint)

    def put_writes(self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = "") -> None:
        if flush := self._add_writes(config, writes, task_id, task_path):
            flush()

    async def aput_writes(self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = "") -> None:
        if flush := self._add_writes(config, writes, task_id, task_path):
            await asyncio.to_thread(flush)

    def _add_checkpoint(self, put: Put) -> Callable[[], None] | None:
        """Returns the blocking work that cannot wait, if any, for `put` to run and for `aput` to give to a thread."""
        if self._writes_through(put.config):
            return partial(self._write_through, partial(self._store.put, *put))
        self._new_checkpoints.add(put.checkpoint["id"])
        if self._store.keeps_every_step:
            self.defer(partial(self._store_packed, put))
        else:
            with self._pending_lock:
                self._pending.put(put)
        return self.commit if self._is_yielding else None

    def _add_writes(
        self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str
    ) -> Callable[[], None] | None:
        write = partial(self._store.put_writes, config, [*writes], task_id, task_path)
        if self._writes_through(config):
            return partial(self._write_through, write)
        self.defer(write, config["configurable"]["checkpoint_id"])
        # The next commit may be a long way off while a stream is paused, or while a parallel call still runs.
        return self.commit if self._is_yielding or (self._calls_running > 0 and is_sent_task(task_path)) else None

    def _writes_through(self, config: RunnableConfig) -> bool:
        """Someone else's graph inside a call is not buffered: it never asks for a commit, and may outlive the run."""
        where = config["configurable"]
        return (
            self._closed
            or where.get("checkpoint_ns", "") not in self._buffered_namespaces
            or not self.serves(where["thread_id"])
        )

    def _write_through(self, write: Callable[[], object]) -> None:
        """In a transaction of its own, so that a state which cannot be serialised fails only its own graph."""
        self.commit()
        try:
            write()
        except StoreError as error:
            self._failure = error
            raise

    def _can_skip_read(self, config: RunnableConfig) -> bool:
        where = config["configurable"]
        if self._writes_through(config) or where.get("checkpoint_id"):
            return False
        if not where.get("checkpoint_ns"):
            return self._start.is_new_turn and not self._new_checkpoints
        # A sub-agent's namespace is named after its caller's checkpoint, so under a new one it is empty.
        return not self._new_checkpoints.isdisjoint(where.get("checkpoint_map", {}).values())

    def _without_reading(self, config: RunnableConfig) -> CheckpointTuple | None:
        return None if config["configurable"].get("checkpoint_ns") else self._start.checkpoint


def _address(config: RunnableConfig, checkpoint: Checkpoint) -> RunnableConfig:
    where = {name: config["configurable"][name] for name in ("thread_id", "checkpoint_ns")}
    return {"configurable": where | {"checkpoint_id": checkpoint["id"]}}
