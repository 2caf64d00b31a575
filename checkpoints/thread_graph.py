"""The compiled graph that `supervisor()` returns. It locks the thread and checks its owner around each run.

No node can do that, because LangGraph reads the checkpoint and writes the input before the first one runs.
"""

import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Mapping, Sequence
from contextlib import aclosing, closing
from functools import partial
from typing import Any, cast
from weakref import WeakKeyDictionary

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot, StateUpdate

from retinue.checkpoints.caller_results import results_in, updates_without_results
from retinue.checkpoints.decisions import bind_decision
from retinue.checkpoints.locks import LOCK_SECONDS, LockQueue
from retinue.checkpoints.run import LockedThread, Run, check_owner, prepare_run, with_configurable
from retinue.checkpoints.saver import UNLOCKED_KEY, ThreadStore
from retinue.checkpoints.stored_reply import stored_reply_graph
from retinue.nodes.agents.agent import Agent
from retinue.nodes.agents.listener import LISTENER, listener_for
from retinue.nodes.context import user_of
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY, as_subclass, effective_config, is_inside_node
from retinue.nodes.runtime.records import MemoryRecords, Records, records_of
from retinue.nodes.runtime.runners import AsyncRunner, Runner, SyncRunner, run_sync
from retinue.nodes.spec.errors import InputError
from retinue.nodes.telemetry.runs import traced

# A stream commits before each chunk. LangGraph's `invoke` calls `stream` too, and passes this option on to skip that.
_IS_STREAMED = "retinue_is_streamed"
_NOT_STREAMED: dict[str, Any] = {_IS_STREAMED: False}
_NEED_CHECKPOINTS = ("durability", "interrupt_before", "interrupt_after")

Supersteps = Sequence[Sequence[StateUpdate]]

_records_by_saver: WeakKeyDictionary[object, MemoryRecords] = WeakKeyDictionary()


def memory_records(checkpointer: object) -> MemoryRecords:
    """Graphs that share someone else's checkpointer share their transcripts and locks too."""
    if not isinstance(checkpointer, BaseCheckpointSaver):
        return MemoryRecords()
    return _records_by_saver.setdefault(checkpointer, MemoryRecords())


class ThreadGraphBuilder(StateGraph[Any, Any, Any, Any]):
    agent: Agent
    """The root of the tree. A copy of a compiled graph keeps its builder, but no attribute that a subclass adds."""

    @property
    def records(self) -> MemoryRecords:
        """Where the transcript and the locks live if the checkpointer is not Retinue's."""
        return self.agent.tree.records

    def compile(self, *args: Any, **kwargs: Any) -> "ThreadGraph":
        return as_subclass(super().compile(*args, **kwargs), ThreadGraph)


class ThreadGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """A compiled graph whose turns on one thread queue, belong to one user, and survive a crash."""

    builder: ThreadGraphBuilder

    @property
    def records(self) -> Records:
        return records_of(self.checkpointer, self.builder.records)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().invoke(input, config, **options, **_NOT_STREAMED)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return await super().ainvoke(input, config, **options, **_NOT_STREAMED)

    @traced
    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        is_streamed, runner = options.pop(_IS_STREAMED, True), SyncRunner()
        run = run_sync(self._begin(runner, input, config, options))
        try:
            graph, input, options = self._source(run)
            with closing(cast(Generator[Any], graph.stream(input, run.config, **options))) as chunks:
                for chunk in chunks:
                    if not is_streamed:
                        yield chunk
                        continue
                    with run.yielding():
                        run_sync(run.commit(runner))
                        yield chunk
            run_sync(run.commit(runner))  # Unlike `end`, this raises if an exit interrupted an earlier commit.
        finally:
            run.end()

    @traced
    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        is_streamed, runner = options.pop(_IS_STREAMED, True), AsyncRunner()
        run = await self._begin(runner, input, config, options)
        try:
            graph, input, options = self._source(run)
            chunks = cast(AsyncGenerator[Any], graph.astream(input, run.config, **options))
            async with aclosing(chunks):
                async for chunk in chunks:
                    if not is_streamed:
                        yield chunk
                        continue
                    await runner.sleep(0)  # LangGraph saves a step in a task, which may not have started yet.
                    with run.yielding():
                        await run.commit(runner)
                        yield chunk
        finally:
            await runner.shielded(run.end)

    def get_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        self._check_reader(config)
        return super().get_state(config, **options)

    async def aget_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        await AsyncRunner().blocking(partial(self._check_reader, config))
        return await super().aget_state(config, **options)

    def get_state_history(self, config: RunnableConfig, **options: Any) -> Iterator[StateSnapshot]:
        self._check_reader(config)
        return super().get_state_history(config, **options)

    async def aget_state_history(self, config: RunnableConfig, **options: Any) -> AsyncIterator[StateSnapshot]:
        await AsyncRunner().blocking(partial(self._check_reader, config))
        async for snapshot in super().aget_state_history(config, **options):
            yield snapshot

    def bulk_update_state(self, config: RunnableConfig, supersteps: Supersteps) -> RunnableConfig:
        self._check_writer(config)
        if _has_results(supersteps):
            now = super().get_state(config)
            if not (supersteps := updates_without_results(supersteps, now.values)):
                return now.config
        return super().bulk_update_state(with_configurable(config, **{UNLOCKED_KEY: True}), supersteps)

    async def abulk_update_state(self, config: RunnableConfig, supersteps: Supersteps) -> RunnableConfig:
        await AsyncRunner().blocking(partial(self._check_writer, config))
        if _has_results(supersteps):
            now = await super().aget_state(config)
            if not (supersteps := updates_without_results(supersteps, now.values)):
                return now.config
        return await super().abulk_update_state(with_configurable(config, **{UNLOCKED_KEY: True}), supersteps)

    def _source(self, run: Run) -> tuple[CompiledStateGraph[Any, Any, Any, Any], Any, dict[str, Any]]:
        """The graph that makes the run's chunks, with its input and options."""
        if run.stored_output is None:
            return cast(CompiledStateGraph[Any, Any, Any, Any], super()), run.input, run.options
        options = {name: value for name, value in run.options.items() if name not in _NEED_CHECKPOINTS}
        before_reply = {"messages": run.stored_output["messages"][:-1]}
        return stored_reply_graph(self.builder, run.stored_output, self.get_name()), before_reply, options

    def _check_reader(self, config: RunnableConfig) -> None:
        """A config with no user may read any thread. It is the operator's, or one from inside a snapshot."""
        whole = effective_config(self.config, config)
        if (user := user_of(whole)) is not None:
            check_owner(self.records.holder(str(whole["configurable"].get("thread_id"))), user)

    def _check_writer(self, config: RunnableConfig) -> None:
        """An update may be the first thing on a thread, and then makes its user the owner."""
        whole = effective_config(self.config, config)
        if self.checkpointer and (thread := whole["configurable"].get("thread_id")) is not None:
            self.records.begin_turn(str(thread), user_of(whole))
        self._check_reader(config)

    async def _begin(self, runner: Runner, input: Any, config: RunnableConfig | None, options: dict[str, Any]) -> Run:
        """Wait for the thread's lock, and prepare the run. One with no thread or no checkpointer needs neither."""
        context = options.get("context")
        if self.builder.agent.extensions.context_schema and hasattr(context, "user_id"):
            context = {"user_id": context.user_id}  # type: ignore[union-attr]
        if isinstance(context, Mapping) and user_of(config) is None and "user_id" in context:
            config = with_configurable(config, user_id=context["user_id"])
        whole = effective_config(self.config, config)
        configured = whole["configurable"]
        if (listener := listener_for(self.builder.agent, whole, options.get("stream_mode"))) or LISTENER in configured:
            config = with_configurable(config, **{LISTENER: listener})
        if is_inside_node(whole):
            return Run(input, config, options)
        saver = None if self.checkpointer is False else configured.get(CHECKPOINTER_KEY, self.checkpointer)
        if configured.get("thread_id") is None:
            if saver:
                raise InputError('This graph keeps threads. Pass a config: {"configurable": {"thread_id": "…"}}.')
            thread = uuid.uuid4().hex
            return Run(
                input,
                with_configurable(config, thread_id=thread),
                options,
                partial(self.builder.records.forget, thread),
            )
        if not saver:
            return Run(input, config, options)

        thread, user = str(configured["thread_id"]), user_of(whole)
        records = records_of(saver, self.builder.records)
        with LockQueue(records, thread, getattr(saver, "lock_seconds", LOCK_SECONDS)) as queue:
            owner = await runner.blocking(partial(records.owner, thread))
            if user is None and configured.get("checkpoint_id"):  # Time travel, with a snapshot's own config.
                user, config = owner, with_configurable(config, user_id=owner)
            check_owner(owner, user)
            # A run from a sub-agent's own checkpoint is a fork, in which the interrupt gets a new id.
            forks = configured.get("checkpoint_id") and configured.get("checkpoint_ns")
            decides = isinstance(input, Command) and input.resume is not None and not forks
            on_arrival = await self._snapshot(runner, whole) if decides else None
            release = await queue.acquire(runner)
        try:
            late: list[Any] = []
            if on_arrival:
                input, late = bind_decision(input, on_arrival, await self._snapshot(runner, whole))
            locked = LockedThread(
                saver, records, whole, user, self.builder.agent, partial(self._snapshot, config=whole)
            )
            given = (Run(input, config, options, release), locked, late)
            if isinstance(saver, ThreadStore):  # Its reads block, so all of them share one worker thread.
                return await runner.blocking(lambda: run_sync(prepare_run(SyncRunner(), *given)))
            return await prepare_run(runner, *given)
        except BaseException:
            release()
            raise

    async def _snapshot(self, runner: Runner, config: RunnableConfig) -> StateSnapshot:
        return await super().aget_state(config) if isinstance(runner, AsyncRunner) else super().get_state(config)


def _has_results(supersteps: Supersteps) -> bool:
    return any(results_in(update[0]) for step in supersteps for update in step)
