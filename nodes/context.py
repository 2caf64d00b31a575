"""What a node has at hand while it runs, and how a coroutine becomes a LangGraph node.

Every node is `async def name(context, state)`, and serves both `invoke` and `ainvoke`: it awaits only its context,
which under `invoke` blocks instead of suspending.
"""

import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Generic, ParamSpec, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig

from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.agents.listener import listener_of
from retinue.nodes.guards.base import GuardContext
from retinue.nodes.guards.runner import GuardRunner
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY, graph_node
from retinue.nodes.runtime.records import Event, EventType, MemoryRecords, records_of
from retinue.nodes.runtime.runners import AsyncRunner, Invocation, Runner, SyncRunner, run_sync
from retinue.nodes.runtime.stream_events import progress_of, writer_of
from retinue.nodes.runtime.write_buffer import write_buffer_of
from retinue.nodes.spec.caller import Caller, Notes
from retinue.nodes.state import Turn
from retinue.nodes.telemetry.steps import spans_for
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest, encodable

logger = logging.getLogger("retinue")

P = ParamSpec("P")
T = TypeVar("T")
AgentKind = TypeVar("AgentKind", bound=Agent, covariant=True)


class RunContext(Generic[AgentKind]):
    """One run of one node: its agent, its thread, and its way to the guards, the transcript and outside code."""

    def __init__(self, agent: AgentKind, runner: Runner, config: RunnableConfig, state: Any) -> None:
        configured = config["configurable"]
        self.agent, self.runner, self.config = agent, runner, config
        self.turn: Turn = state.get("turn")
        """In a turn's first node this is still the last turn, or `None`, until `start_turn` replaces it."""
        self.evidence: list[str] = [*state.get("evidence", []), *state.get("progress", {}).get("prompted", [])]
        self.guards_spoke = False
        """A guard's own words have been added to `evidence` in this node."""
        self.inside: str = state.get("inside", "")
        """The key of the call that this agent is answering. It is empty for the root."""
        self.step_id = digest(configured["checkpoint_ns"])
        """The same when this node runs again after a crash or an interrupt."""
        self.thread = str(configured.get("thread_id", ""))
        self.user = user_of(config)
        self.started = time.perf_counter()
        self.records = records_of(configured.get(CHECKPOINTER_KEY), agent.tree.records)
        """The transcript, the thread's notes and the cache. They are stored beside the checkpoints."""
        self.notes: dict[str, Any] = {}
        """Notes to set at the next `flush`. `None` removes one."""
        self.listener = listener_of(config, agent)
        """Set where the `custom` stream is read, and this agent's answer would be the reply."""
        self.spans = spans_for(agent, self.thread, state)
        self._events: list[Event] = []
        self._arguments = state.get("arguments", {})
        self._buffer = write_buffer_of(configured.get(CHECKPOINTER_KEY), self.thread)

    @property
    def caller(self) -> Caller:
        notes = Notes(self.records, self.thread, self.agent.tree.application)
        language: Language = "zh" if self.turn["language"] == "zh" else "en"  # Tools are written for these two.
        return Caller(self.user, self.thread, language, notes, self._arguments)

    @property
    def keeps_thread(self) -> bool:
        """Whether this node's state lasts from turn to turn. Inside another graph, it starts afresh each time."""
        configured = self.config["configurable"]
        return configured.get(CHECKPOINTER_KEY) is not None and "|" not in configured["checkpoint_ns"]

    @property
    def guards(self) -> GuardRunner:
        return self.guards_of(self.agent)

    def guards_of(self, agent: Agent) -> GuardRunner:
        context = GuardContext(self.caller, agent.name, (*self.evidence, agent.instructed_figures))
        deadline = agent.limits.subagent_timeout_seconds
        return GuardRunner(self, agent.guards_by_hook, context, deadline, can_repair=isinstance(agent, ModelAgent))

    def record(self, kind: EventType, message: str, *, key: str = "", **fields: Any) -> Event:
        """Add an event to the transcript. A node that runs again makes the same keys, so nothing is listed twice."""
        fields = {"agent": self.agent.name, "call": self.inside, "turn": self.turn["id"]} | fields
        key = key or digest(self.step_id, kind, message, fields["call"])
        event = Event(kind, message=encodable(message), key=key, **fields)
        self._events.append(event)
        self.spans.follow(event)
        if kind == "reply":
            self.show(event.message)
        if progress := progress_of(event):
            writer_of(self.config)(progress)
        return event

    def show(self, text: str) -> None:
        """Make the stream's deltas add up to this text, taking back any that do not belong to it."""
        if self.listener:
            self.listener.shown.become(text, writer_of(self.config))

    def record_limit(self, limit: str, message: str, **fields: Any) -> None:
        """The engine itself stepped in, as for a deadline or a budget. The transcript lists that with the guards."""
        self.record("guard", message, data={"guard": limit}, **fields)

    def record_error(self, error: BaseException, **fields: Any) -> None:
        """An exception's text may hold secrets, so it goes here and never to a model."""
        logger.warning("%s met an error", self.agent.name, exc_info=error)
        self.record("error", f"{type(error).__name__}: {error}", **fields)

    async def flush(self) -> None:
        """Hand the events and notes to the store, which writes them no later than this node's own checkpoint."""
        events, notes, self._events, self.notes = self._events, self.notes, [], {}
        if self._buffer and (events or notes):
            self._buffer.add_records(events, notes)
        elif events or notes:
            await self.use_store(self.records.write, self.thread, events, notes)

    async def commit(self) -> None:
        """Put all that the turn has done so far on disk."""
        await self.flush()
        if self._buffer and not self._buffer.is_stored:
            await self.runner.blocking(self._buffer.commit)

    async def use_store(self, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a method of `records`, after the buffered writes and without blocking an event loop."""

        def work() -> T:
            if self._buffer:
                self._buffer.commit()
            return method(*args, **kwargs)

        return work() if isinstance(self.records, MemoryRecords) else await self.runner.blocking(work)

    async def tokens_spent(self) -> int:
        """In this turn, by the transcript: it is the one count that parallel calls and resumed runs all share."""
        known = self._buffer.tokens(self.turn["id"]) if self._buffer else None
        return await self.use_store(self.records.tokens, self.thread, self.turn["id"]) if known is None else known

    async def calls_to_budget(self) -> list[Event]:
        """The turn's model calls so far. They are read only where their cost is limited."""
        if self.agent.tree.limits.max_cost is None:
            return []
        return await self.use_store(self.records.events, self.thread, self.turn["id"], ("model",))

    async def with_deadline(self, seconds: float, invocation: Invocation[T]) -> T:
        """Run a model, a tool or a guard. The turn is committed first, so a crash in there loses no earlier step."""
        with self._buffer.waiting() if self._buffer else nullcontext():
            await self.commit()
            return await self.runner.with_deadline(seconds, invocation)

    def buffer_subgraph(self) -> None:
        """Let the sub-agent that this node runs share its commits. Any other graph's writes are stored one by one."""
        if self._buffer:
            self._buffer.include(self.config["configurable"]["checkpoint_ns"])

    def slot(self, pool: str = "invocations") -> AbstractAsyncContextManager[None]:
        """Wait for one of the turn's `max_concurrency` places."""
        return self.runner.slot((self.turn["id"], pool), self.agent.tree.limits.max_concurrency, self.commit)


def user_of(config: RunnableConfig | None) -> str | None:
    user = (config or {}).get("configurable", {}).get("user_id")
    return None if user is None or user == "" else str(user)


def node(
    logic: Callable[..., Coroutine[Any, Any, Any]], agent: Agent, subgraph: Runnable[Any, Any] | None = None
) -> Runnable[Any, Any]:
    """`run` and `arun` name `subgraph` themselves, since LangGraph finds it among the variables they close over."""

    async def work(runner: Runner, state: Any, config: RunnableConfig, subgraph: Runnable[Any, Any] | None) -> Any:
        context = RunContext(agent, runner, config, state)
        try:
            return await (logic(context, state, subgraph) if subgraph else logic(context, state))
        finally:
            await context.flush()

    def run(state: Any, config: RunnableConfig) -> Any:
        return run_sync(work(SyncRunner(), state, config, subgraph))

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return await work(AsyncRunner(), state, config, subgraph)

    return graph_node(logic.__name__, run, arun)
