"""The thread store: LangGraph's SQLite or PostgreSQL saver, with pruning, its own ordering and the transcript."""

import asyncio
import builtins
import os
import re
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
)

from retinue.checkpoints import ordering
from retinue.checkpoints.database import Database, stored_id
from retinue.checkpoints.integrity import checked, decoding
from retinue.checkpoints.locks import LOCK_SECONDS, LockQueue
from retinue.checkpoints.packing import PACKER_KEY, Packer, unpack
from retinue.checkpoints.sql_records import Forgotten, SqlRecords, ThreadInfo
from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.nodes.runtime.runners import SyncRunner, run_sync
from retinue.nodes.spec.errors import BuildError, InputError, StoreError
from retinue.nodes.spec.extras import how_to_install
from retinue.nodes.text.plain_json import encodable

UNLOCKED_KEY = "__retinue_unlocked"
"""Marks the config of a write that does not hold the thread's lock. Its pruning could take a running turn's rows."""

_POSTGRES_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")


def open_checkpointer(
    path_or_url: str | os.PathLike[str], *, keep_turns: int | None = 3, lock_seconds: float = LOCK_SECONDS
) -> "ThreadStore":
    """Open or create a thread store. One object serves `invoke` and `ainvoke`, from any thread.

    Args:
        path_or_url: A SQLite path or a PostgreSQL URL.
        keep_turns: How many of a thread's last turns keep their checkpoints. `None` keeps all.
        lock_seconds: How long a turn waits for another on the same thread.
    """
    if keep_turns is not None and keep_turns < 1:
        raise BuildError("keep_turns must be at least 1, or None to keep every checkpoint.")
    where = os.fspath(path_or_url).removeprefix("sqlite:///")
    if scheme := _POSTGRES_SCHEME.match(where):
        try:
            from retinue.checkpoints.postgres import PostgresDatabase
        except ImportError as error:
            raise StoreError(f"PostgreSQL needs the extra [postgres]. {how_to_install('postgres')}") from error
        return ThreadStore(PostgresDatabase(f"postgresql://{where[scheme.end() :]}"), keep_turns, lock_seconds)
    if "://" in where or not where:
        raise StoreError("A thread store is a SQLite path or a postgresql:// URL. Pass one of those.")
    return ThreadStore(SqliteDatabase(where), keep_turns, lock_seconds)


class ThreadStore(BaseCheckpointSaver[str]):
    def __init__(self, database: Database, keep_turns: int | None, lock_seconds: float) -> None:
        super().__init__(serde=database.saver.serde)
        self.database = database
        self._next_version = database.saver.get_next_version
        self._keep_turns = keep_turns
        self.keeps_every_step = keep_turns is None
        self.lock_seconds = lock_seconds
        self.retinue_records = SqlRecords(database)

    def threads(self) -> builtins.list[ThreadInfo]:
        """The most recently used first."""
        return self.retinue_records.threads()

    def delete_thread(self, thread_id: str) -> None:
        """Checkpoints, memory, transcript, cache entries and reviews. It waits for a turn that is running."""
        with LockQueue(self.retinue_records, str(thread_id), self.lock_seconds) as queue:
            release = run_sync(queue.acquire(SyncRunner()))
        try:
            self.retinue_records.delete(thread_id)
        finally:
            release()

    def delete_idle_threads(self, seconds: float) -> builtins.list[str]:
        """Delete the threads that no turn has used for that long, and return their ids."""
        records, cutoff, deleted = self.retinue_records, time.time() - seconds, []
        for thread in (thread.id for thread in self.threads() if thread.updated < cutoff):
            if release := records.try_lock(thread):
                try:
                    if (latest := records.thread(thread)) and latest.updated < cutoff:
                        records.delete(thread)
                        deleted.append(thread)
                finally:
                    release()
        return deleted

    def forget_user(self, user_id: str) -> Forgotten:
        """Delete the threads that a user owns or signed in to, with their cache entries and reviews.

        It waits for turns that are running. After a failure, a second call finishes the work.
        """
        if user_id is None or user_id == "":
            raise InputError("The user's id is empty. Name the user to forget.")
        found = self.retinue_records.held_by(str(user_id))
        for thread in found.threads:
            self.delete_thread(thread)
        self.retinue_records.delete_cached(str(user_id))
        return found

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def writing(self, thread_id: str) -> AbstractContextManager[object]:
        """One transaction around all that this Python thread writes inside it."""
        return self.database.writing(stored_id(thread_id))

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        config = _stored(config)
        with self.database.as_damage_errors(), decoding(self.database.errors):
            where = config["configurable"]
            address: RunnableConfig = {"configurable": where | {"checkpoint_ns": where.get("checkpoint_ns", "")}}
            if get_checkpoint_id(config):
                is_kept = ordering.newest_first(self.database, address)
                return self._opened(self.database.saver.get_tuple(config)) if is_kept else None
            # Another worker may prune the checkpoint between the reads. There is a newer one then.
            missing = None
            while latest := ordering.newest_first(self.database, address, limit=1):
                if latest == missing:
                    raise ValueError("its latest checkpoint cannot be found")
                if found := self._opened(self.database.saver.get_tuple(latest[0])):
                    return found
                missing = latest
        return None

    def _opened(self, stored: CheckpointTuple | None) -> CheckpointTuple | None:
        found = stored and unpack(self.database, stored)
        return found and checked(found)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        # Each of the saver's iterators is read to its end, since it holds a lock until then.
        saver = self.database.saver
        with self.database.as_damage_errors(), decoding(self.database.errors):
            if config:
                until, most = get_checkpoint_id(before) if before else None, None if filter else limit
                addresses = ordering.newest_first(self.database, _stored(config), until, most)
                stored = (found for address in addresses for found in [*saver.list(address, filter=filter)])
            else:  # Checkpoints of different threads have no order but that of their ids.
                stored = (found for found in [*saver.list(None, filter=filter, before=before, limit=limit)])
            return iter([*islice((found for each in stored if (found := self._opened(each))), limit)])

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        config = _stored(config)
        thread = config["configurable"]["thread_id"]
        starts_a_turn = metadata.get("source") == "input" and not config["configurable"].get("checkpoint_ns")
        # Only those are packed and pruned: another graph may rebuild its state from old ones, as `DeltaChannel` does.
        is_retinue = {"turn", "progress", "evidence"} <= checkpoint["channel_versions"].keys()
        if is_retinue:
            checkpoint = config["configurable"].get(PACKER_KEY, Packer()).pack(config, checkpoint, metadata)
        with self.writing(thread):
            saved = self.database.saver.put(config, checkpoint, metadata, new_versions)
            if starts_a_turn and is_retinue and self._keep_turns and UNLOCKED_KEY not in config["configurable"]:
                ordering.prune(self.database, thread, self._keep_turns)
        return saved

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        config = _stored(config)
        with self.writing(config["configurable"]["thread_id"]):
            self.database.saver.put_writes(config, writes, task_id, task_path)

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._next_version(current, channel)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **query: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await asyncio.to_thread(self.list, config, **query):
            yield found

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return await asyncio.to_thread(self.put, *args, **kwargs)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)


def _stored(config: RunnableConfig) -> RunnableConfig:
    """The savers copy the config's strings into each checkpoint's metadata, so those must be encodable too."""
    configured, metadata = (
        {name: encodable(value) if isinstance(value, str) else value for name, value in part.items()}
        for part in (config.get("configurable", {}), config.get("metadata") or {})
    )
    if "thread_id" in configured:
        configured["thread_id"] = stored_id(config["configurable"]["thread_id"])
    return {**config, "configurable": configured, "metadata": metadata}
