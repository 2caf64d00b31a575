"""One run's view of the thread store, which writes the steps between two waits in one transaction.

Everything is on disk before a model, a tool or a policy is called, and before the caller sees any output. Between
those points only the engine's own code runs, so a crash there is the same as one just before the last call returned.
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

from retinue.checkpoints.pending_writes import Held, Put, Taken, Write
from retinue.checkpoints.saver import ThreadStore
from retinue.checkpoints.sql_records import stored_id
from retinue.nodes.runtime.compat import is_sent_task, parent_namespace
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.errors import StoreError

Writes = Sequence[tuple[str, Any]]


class Start(NamedTuple):
    """What was learnt before the run, so that nothing is read twice."""

    checkpoint: CheckpointTuple | None
    is_new_turn: bool
    """A new message on top of the thread's latest checkpoint, as against a resume or a fork."""


class Batch(BaseCheckpointSaver[str]):
    def __init__(self, store: ThreadStore, thread: str, start: Start) -> None:
        super().__init__(serde=store.serde)
        self.retinue_records = store.retinue_records
        self._store, self._thread, self._start = store, thread, start
        self._tokens: Counter[str] = Counter()
        self._earlier_turn = start.checkpoint and start.checkpoint.checkpoint["channel_values"].get("turn")
        self._held = Held()
        self._made: set[str] = set()
        self._own = {""}
        """The namespaces of the run's own graph and of its sub-agents."""
        self._calls_running = 0
        self._is_showing = False
        self._closed = False
        self._failure: BaseException | None = None
        # Two locks, so that holding a write never makes an event loop wait for the disk.
        self._holding, self._committing = threading.Lock(), threading.Lock()

    @property
    def retinue_write_buffer(self) -> Self:
        return self

    @property
    def is_stored(self) -> bool:
        return not self._held and not self._committing.locked() and not self._failure

    def with_allowlist(self, extra_allowlist: Any) -> Self:
        """LangGraph would copy it, and the store reads with its own serializer in any case."""
        return self

    def serves(self, thread: object) -> bool:
        return stored_id(thread) == stored_id(self._thread)

    def include(self, namespace: str) -> None:
        if parent_namespace(namespace) in self._own:
            self._own.add(namespace)

    def later(self, write: Callable[[], object], checkpoint_id: str | None = None) -> None:
        with self._holding:
            self._held.add(Write(write, checkpoint_id))

    def add_records(self, events: Sequence[Event], notes: Mapping[str, Any]) -> None:
        with self._holding:
            self._held.record(events, notes)
            for event in events:
                self._tokens[event.turn] += event.tokens

    def tokens(self, turn: str) -> int | None:
        goes_on = self._earlier_turn and self._earlier_turn["id"] == turn  # As after an input with no new message.
        return self._tokens[turn] if self._start.is_new_turn and not goes_on else None

    def commit(self) -> None:
        with self._committing:
            # What follows a lost write may depend on it, so the thread stays as a crash would have left it.
            if isinstance(self._failure, Exception):
                raise self._failure
            if self._failure:
                raise StoreError("This turn was interrupted while it was being stored.") from self._failure
            try:
                with self._holding:
                    taken = self._held.take()
                if any(taken):
                    self._write(taken)
            except BaseException as error:
                self._failure = error
                raise

    def _write(self, taken: Taken) -> None:
        with self._store.writing(self._thread):
            for put in taken.puts:
                self._store.put(*put)
            for write in taken.writes:
                write.run()
            self.retinue_records.write(self._thread, taken.events, taken.notes)

    def close(self) -> None:
        self._closed = True
        if isinstance(self._failure, Exception | None):  # Ctrl-C is on its way up already.
            self.commit()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._holding:
            self._calls_running += 1
        try:
            yield
        finally:
            with self._holding:
                self._calls_running -= 1

    @contextmanager
    def showing(self) -> Iterator[None]:
        """While a stream's reader has a chunk. LangGraph hands over writes in the background, so some come late."""
        self._is_showing = True
        try:
            yield
        finally:
            self._is_showing = False

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._store.get_next_version(current, channel)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if self._is_known(config):
            return self._known(config)
        self.commit()
        return self._store.get_tuple(config)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._known(config) if self._is_known(config) else await asyncio.to_thread(self.get_tuple, config)

    def list(self, config: RunnableConfig | None, **query: Any) -> Iterator[CheckpointTuple]:
        self.commit()
        return self._store.list(config, **query)

    async def alist(self, config: RunnableConfig | None, **query: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await asyncio.to_thread(self.list, config, **query):
            yield found

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, *rest: Any) -> RunnableConfig:
        if errand := self._take_checkpoint(Put(config, checkpoint, *rest)):
            errand()
        return _address(config, checkpoint)

    async def aput(self, config: RunnableConfig, checkpoint: Checkpoint, *rest: Any) -> RunnableConfig:
        if errand := self._take_checkpoint(Put(config, checkpoint, *rest)):
            await asyncio.to_thread(errand)
        return _address(config, checkpoint)

    def put_writes(self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = "") -> None:
        if errand := self._take_writes(config, writes, task_id, task_path):
            errand()

    async def aput_writes(self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = "") -> None:
        if errand := self._take_writes(config, writes, task_id, task_path):
            await asyncio.to_thread(errand)

    def _take_checkpoint(self, put: Put) -> Callable[[], None] | None:
        """What must go to disk now, if anything."""
        if self._writes_through(put.config):
            return partial(self._write_through, partial(self._store.put, *put))
        self._made.add(put.checkpoint["id"])
        if self._store.keeps_every_step:
            self.later(partial(self._store.put, *put))
        else:
            with self._holding:
                self._held.put(put)
        return self.commit if self._is_showing else None

    def _take_writes(
        self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str
    ) -> Callable[[], None] | None:
        write = partial(self._store.put_writes, config, [*writes], task_id, task_path)
        if self._writes_through(config):
            return partial(self._write_through, write)
        self.later(write, config["configurable"]["checkpoint_id"])
        # The next step may be a long way off: a stream's reader has the floor, or this call's sibling still runs.
        return self.commit if self._is_showing or (self._calls_running > 0 and is_sent_task(task_path)) else None

    def _writes_through(self, config: RunnableConfig) -> bool:
        """A graph that runs inside a call does not tell when it waits, and an abandoned one may outlive the run."""
        where = config["configurable"]
        return self._closed or where.get("checkpoint_ns", "") not in self._own or not self.serves(where["thread_id"])

    def _write_through(self, write: Callable[[], object]) -> None:
        """In a transaction of its own, so that a state which cannot be serialised fails only its own graph."""
        self.commit()
        try:
            write()
        except StoreError as error:
            self._failure = error
            raise

    def _is_known(self, config: RunnableConfig) -> bool:
        where = config["configurable"]
        if self._writes_through(config) or where.get("checkpoint_id"):
            return False
        if not where.get("checkpoint_ns"):
            return self._start.is_new_turn and not self._made
        # A sub-agent's namespace is named after its caller's checkpoint, so under a new one it is empty.
        return not self._made.isdisjoint(where.get("checkpoint_map", {}).values())

    def _known(self, config: RunnableConfig) -> CheckpointTuple | None:
        return None if config["configurable"].get("checkpoint_ns") else self._start.checkpoint


def _address(config: RunnableConfig, checkpoint: Checkpoint) -> RunnableConfig:
    where = {name: config["configurable"][name] for name in ("thread_id", "checkpoint_ns")}
    return {"configurable": where | {"checkpoint_id": checkpoint["id"]}}
