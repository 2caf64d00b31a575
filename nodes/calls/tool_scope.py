"""What a tool is given beside its arguments: its caller, and LangGraph's run-time objects."""

from collections import deque
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.runtime import Runtime

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import consent
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.compat import RUNTIME_KEY, state_value
from retinue.nodes.runtime.stream_events import writer_of
from retinue.nodes.spec.tool_views import view_of
from retinue.nodes.state import Call
from retinue.nodes.text.plain_json import dumps, jsonable

if TYPE_CHECKING:
    from langgraph.prebuilt import ToolRuntime

EVENTS_KEPT = 100
STORED_MESSAGES = "__retinue_messages"
"""Where a config holds the agent's messages, for a call that runs outside the graph."""


class ToolScope:
    def __init__(self, context: RunContext[Agent], call: Call) -> None:
        self._context = context
        self.caller = replace(context.caller, approved=call.get("preview") if consent.was_given(call) else None)
        self.call_id, self.idempotency_key = call["id"], call.get("idempotency_key", call["key"])
        self.events: deque[str] = deque(maxlen=EVENTS_KEPT)
        """The last that the tool wrote to the stream, as JSON."""

    @cached_property
    def config(self) -> RunnableConfig:
        config, write = self._context.config, writer_of(self._context.config)

        def stream_writer(event: Any) -> None:
            write(event)
            self.events.append(as_json(event))

        runtime = runtime_of(self._context).override(stream_writer=stream_writer)
        return {**config, "configurable": {**config["configurable"], RUNTIME_KEY: runtime}}

    @cached_property
    def runtime(self) -> "ToolRuntime[Any, Any]":
        from langgraph.prebuilt import ToolRuntime  # Slow to load, and seldom needed.

        context, run = self._context, self.config["configurable"][RUNTIME_KEY]
        return ToolRuntime(
            state={"messages": messages_of(context)},
            context=run.context,
            config=self.config,
            stream_writer=run.stream_writer,
            tool_call_id=self.call_id,
            store=run.store,
            tools=[view_of(each) for each in context.agent.offered(context.turn).values()],
            execution_info=run.execution_info,
            server_info=run.server_info,
        )


def runtime_of(context: RunContext[Agent]) -> Runtime[Any]:
    """A supervisor that is another's sub-agent keeps its own store."""
    runtime: Runtime[Any] = context.config["configurable"].get(RUNTIME_KEY) or Runtime()
    store = context.agent.extensions.store
    return runtime if store is None or store is runtime.store else runtime.override(store=store)


def messages_of(context: RunContext[Agent]) -> list[AnyMessage]:
    """The agent's own. They are copies, so that a tool cannot change the history."""
    stored = context.config["configurable"].get(STORED_MESSAGES)
    return [
        each.model_copy(deep=True) for each in (state_value(context.config, "messages") if stored is None else stored)
    ]


def as_json(value: Any) -> str:
    """It never raises, since an action may have run by now."""
    try:
        return dumps(jsonable(value))
    except Exception:
        return dumps(f"({type(value).__name__}, not JSON)")
