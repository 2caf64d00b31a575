"""What a node has at hand while it runs, and how a coroutine becomes a node."""

import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, ParamSpec, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig

from retinue.nodes.agents.agent import Agent
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY, graph_node
from retinue.nodes.runtime.records import Event, EventType, MemoryRecords, records_of
from retinue.nodes.runtime.runners import AsyncRunner, Runner, SyncRunner, Task, run_sync
from retinue.nodes.runtime.stream_events import progress_of, writer_of
from retinue.nodes.runtime.write_buffer import holder_of
from retinue.nodes.spec.caller import Caller, Notes
from retinue.nodes.state import Turn
from retinue.nodes.text.plain_json import digest, encodable

logger = logging.getLogger("retinue")

P = ParamSpec("P")
T = TypeVar("T")


class RunContext:
    turn: Turn

    def __init__(self, agent: Agent, runner: Runner, config: RunnableConfig, state: Any) -> None:
        self.agent = agent
        self.runner = runner
        self.config = config
        self.turn = state.get("turn")
        self.inside: str = state.get("inside", "")
        self._arguments = state.get("arguments", {})
        self.started = time.perf_counter()
        configured = config["configurable"]
        self.id = digest(configured["checkpoint_ns"])
        """The same when this step runs again after a crash or an interrupt."""
        self.thread = str(configured.get("thread_id", ""))
        self.user = user_of(config)
        self.records = records_of(configured.get(CHECKPOINTER_KEY), agent.tree.records)
        self._holder = holder_of(configured.get(CHECKPOINTER_KEY), self.thread)
        self.notes: dict[str, Any] = {}
        self._events: list[Event] = []

    @property
    def caller(self) -> Caller:
        return Caller(self.user, self.thread, self.turn["language"], Notes(self.records, self.thread), self._arguments)

    def record(self, kind: EventType, message: str, *, key: str = "", **fields: Any) -> None:
        """Add to the transcript at the next `flush`."""
        fields = {"agent": self.agent.name, "call": self.inside, "turn": self.turn["id"]} | fields
        key = key or digest(self.id, kind, message, fields["call"])
        event = Event(kind, message=encodable(message), key=key, **fields)
        self._events.append(event)
        if progress := progress_of(event):
            writer_of(self.config)(progress)

    def record_guard(self, guard: str, message: str, **fields: Any) -> None:
        self.record("guard", message, data={"guard": guard}, **fields)

    def record_error(self, error: BaseException, **fields: Any) -> None:
        """An exception's text may hold secrets, so it goes here and never to a model."""
        logger.warning("%s met an error", self.agent.name, exc_info=error)
        self.record("error", f"{type(error).__name__}: {error}", **fields)

    async def flush(self) -> None:
        """Hand the events and notes over, to be stored no later than the step's own checkpoint."""
        events, notes, self._events, self.notes = self._events, self.notes, [], {}
        if self._holder and (events or notes):
            self._holder.hold(events, notes)
        elif events or notes:
            await self.stored(self.records.write, self.thread, events, notes)

    async def commit(self) -> None:
        """Put all that the turn has done on disk."""
        await self.flush()
        if self._holder and not self._holder.is_stored:
            await self.runner.blocking(self._holder.commit)

    async def stored(self, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a method of the records, once they have all that was flushed, without blocking an event loop."""

        def work() -> T:
            if self._holder:
                self._holder.commit()
            return method(*args, **kwargs)

        return work() if isinstance(self.records, MemoryRecords) else await self.runner.blocking(work)

    async def tokens_spent(self) -> int:
        """By the transcript, which is the one count that parallel calls, resumes and processes all share."""
        known = self._holder.tokens(self.turn["id"]) if self._holder else None
        return await self.stored(self.records.tokens, self.thread, self.turn["id"]) if known is None else known

    async def with_deadline(self, seconds: float, task: Task[T]) -> T:
        """Call code that is not the engine's. A crash in there loses nothing that came before."""
        with self._holder.waiting() if self._holder else nullcontext():
            await self.commit()
            return await self.runner.with_deadline(seconds, task)

    def adopt_subgraph(self) -> None:
        """The graph that this step invokes is the engine's own."""
        if self._holder:
            self._holder.adopt(self.config["configurable"]["checkpoint_ns"])

    def slot(self, pool: str = "leaves") -> AbstractAsyncContextManager[None]:
        return self.runner.slot((self.turn["id"], pool), self.agent.tree.limits.max_concurrency, self.commit)


def user_of(config: RunnableConfig | None) -> str | None:
    user = (config or {}).get("configurable", {}).get("user_id")
    return None if user is None or user == "" else str(user)


def node(
    logic: Callable[..., Coroutine[Any, Any, Any]], agent: Agent, subgraph: Runnable[Any, Any] | None = None
) -> Runnable[Any, Any]:
    """LangGraph finds a subgraph among the variables that the node's function closes over."""

    async def work(runner: Runner, state: Any, config: RunnableConfig, subgraph: Runnable[Any, Any] | None) -> Any:
        step = RunContext(agent, runner, config, state)
        if subgraph and agent.children:  # One with no sub-agents can only have someone else's graph as its body.
            step.adopt_subgraph()
        try:
            return await (logic(step, state, subgraph) if subgraph else logic(step, state))
        finally:
            await step.flush()

    def run(state: Any, config: RunnableConfig) -> Any:
        return run_sync(work(SyncRunner(), state, config, subgraph))

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return await work(AsyncRunner(), state, config, subgraph)

    return graph_node(logic.__name__, run, arun)
