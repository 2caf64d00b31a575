"""The thread store as LangGraph's server uses it, which also copies threads and rolls runs back."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from retinue.checkpoints.database import stored_id
from retinue.checkpoints.saver import ThreadStore


class ServedStore(BaseCheckpointSaver[str]):
    def __init__(self, store: ThreadStore) -> None:
        # This serializer reads nothing: the store has its own. Under LANGGRAPH_STRICT_MSGPACK, LangGraph clones a
        # saver whose serializer has an allowlist, and cloning the server's adapter ends in a RecursionError.
        super().__init__(serde=JsonPlusSerializer(allowed_msgpack_modules=True))
        self._store = store
        self._database = store.database
        self.retinue_records = store.retinue_records
        self.lock_seconds = store.lock_seconds

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._store.aget_tuple(config)

    def alist(self, config: RunnableConfig | None, **query: Any) -> AsyncIterator[CheckpointTuple]:
        return self._store.alist(config, **query)

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return await self._store.aput(*args, **kwargs)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        await self._store.aput_writes(*args, **kwargs)

    async def adelete_thread(self, thread_id: str) -> None:
        await self._store.adelete_thread(thread_id)

    async def adelete_for_runs(self, run_ids: Iterable[str]) -> None:
        """The transcript stays, since a rollback cannot undo an action."""
        for run in run_ids:
            await asyncio.to_thread(self._delete_run, run)

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        """The server's own way would copy checkpoints alone: a thread with no owner and no record of its actions."""
        await asyncio.to_thread(self._copy, source_thread_id, target_thread_id)

    def _delete_run(self, run: str) -> None:
        made = [each.config["configurable"] for each in self._store.list(None, filter={"run_id": run})]
        with self._database.transaction() as execute:
            for table in ("checkpoints", self._database.writes_table):
                for each in made:
                    execute(
                        f"DELETE FROM {table} WHERE thread_id = ? AND checkpoint_ns = ? AND checkpoint_id = ?",
                        (each["thread_id"], each["checkpoint_ns"], each["checkpoint_id"]),
                    )

    def _copy(self, source: str, target: str) -> None:
        records = self.retinue_records
        # Checkpoints first: a copy made in mid-turn must know of every action that its checkpoints have led to.
        checkpoints = [*self._store.list({"configurable": {"thread_id": source}})]
        with self._database.transaction() as execute:
            notes = execute("SELECT name, value FROM retinue_notes WHERE thread_id = ?", (stored_id(source),))
        with self._database.as_damage_errors():
            values = {name: json.loads(value) for name, value in notes}
        records.begin_turn(target, records.owner(source))
        records.write(target, records.events(source), values)
        for each in reversed(checkpoints):
            self._copy_checkpoint(each, target)

    def _copy_checkpoint(self, original: CheckpointTuple, thread: str) -> None:
        parent = original.parent_config["configurable"]["checkpoint_id"] if original.parent_config else None
        where = original.config["configurable"] | {"thread_id": thread, "checkpoint_id": parent}
        # Without its run's id, or deleting that run would take the copy too.
        metadata: Any = {**original.metadata, "thread_id": thread, "run_id": None}
        checkpoint = original.checkpoint
        saved = self._store.put({"configurable": where}, checkpoint, metadata, checkpoint["channel_versions"])
        by_task = defaultdict(list)
        for task, channel, value in original.pending_writes or ():
            by_task[task].append((channel, value))
        for task, writes in by_task.items():
            self._store.put_writes(saved, writes, task)
