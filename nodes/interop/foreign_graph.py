"""The node that runs someone else's compiled graph as a sub-agent's body, inside its deadline and budget."""

import threading
import time
from typing import Any, cast
from uuid import UUID
from weakref import WeakKeyDictionary

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import merge_configs, var_child_runnable_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from retinue.nodes.agents.agent import GraphSubAgent
from retinue.nodes.calls.outcomes import fault, result_key, returned
from retinue.nodes.context import RunContext
from retinue.nodes.cost.budget import over_budget
from retinue.nodes.cost.source import source_in_callback
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.history.usage import ModelCall, record_model_call
from retinue.nodes.interop.foreign_policy import GATE, Gate, gated
from retinue.nodes.runtime.compat import do_not_join_at_exit, is_messages_stream, unstreamed
from retinue.nodes.runtime.records import Event
from retinue.nodes.runtime.runners import DeadlineError, Invocation
from retinue.nodes.spec.errors import StoreError
from retinue.nodes.spec.result import STATUSES, Result
from retinue.nodes.spec.tool_output import content_of, tool_messages_in
from retinue.nodes.state import Outcome, Progress, SubAgentState
from retinue.nodes.text import phrases
from retinue.nodes.text.phrases import Phrase
from retinue.nodes.text.plain_json import digest, dumps, jsonable, loads_or_none

_gated_graphs: WeakKeyDictionary[GraphSubAgent, Runnable[Any, Any]] = WeakKeyDictionary()


class HaltedError(Exception):
    """Raised inside the graph, from a callback, to stop it."""


class Monitor(BaseCallbackHandler):
    """Writes the graph's model and tool calls into the transcript, and refuses to let it go past a limit."""

    raise_error = True
    run_inline = True

    def __init__(self, context: RunContext[GraphSubAgent], progress: Progress, tokens: int, calls: list[Event]) -> None:
        """`tokens` and `calls` are what the turn has spent before this graph starts."""
        self._context, self._progress, self._tokens, self._calls = context, progress, tokens, calls
        self._running: dict[UUID, tuple[float, Any]] = {}
        self._threads: set[threading.Thread] = set()
        self.gated: set[str] = set()
        self.halted: tuple[str, Phrase, str] | None = None
        """The limit that stopped the graph, what its caller is told, and any note for the transcript."""

    def abandon(self) -> None:
        self.halted = ("timeout", phrases.TIMED_OUT, "")
        for thread in [*self._threads]:
            if thread.daemon:
                do_not_join_at_exit(thread)

    def on_chain_start(self, *args: Any, **kwargs: Any) -> None:
        self._threads.add(threading.current_thread())
        if self.halted:
            raise HaltedError

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        over = over_budget(self._context.agent.tree.limits, self._tokens + self._progress["tokens"], self._calls)
        if over and not self.halted:
            self.halted = ("budget", *over)
        self._begin(run_id, (source_in_callback(serialized or {}, kwargs.get("metadata") or {}), messages[0]))

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        generation = response.generations[0][0]
        if isinstance(generation, ChatGeneration) and isinstance(reply := generation.message, AIMessage):
            seconds, (source, request) = self._end(run_id)
            call = ModelCall(source, request, [], reply, seconds)
            with self._context.spans.chat(seconds):
                self._calls.append(record_model_call(self._context, self._progress, call))
            self._progress["rounds"] += bool(reply.tool_calls)
            if not self.halted and self._progress["rounds"] > self._context.agent.limits.max_tool_rounds:
                self.halted = ("loop", phrases.LOOPED, "")

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **kwargs: Any) -> None:
        if kwargs.get("tool_call_id") in self.gated:
            return self.on_chain_start()
        self._begin(run_id, serialized["name"])
        return self.record_call(self._key(run_id), serialized["name"], kwargs.get("inputs") or input_str)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._running:
            seconds, name = self._end(run_id)
            messages = tool_messages_in(output)
            self.record_result(
                self._key(run_id), name, returned(content_of(messages[0]) if messages else output), seconds
            )

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._running:
            seconds, name = self._end(run_id)
            failure = phrases.TOOL_FAILED.say(self._context.turn["language"], name=name)
            self.record_result(self._key(run_id), name, fault(failure), seconds)

    def record_call(self, key: str, name: str, arguments: Any) -> None:
        data = {"tool": name, "subagent": False}
        self._context.record("call", f"{name} {dumps(arguments)}", key=key, call=key, data=data)

    def record_result(self, key: str, name: str, outcome: Outcome, seconds: float) -> None:
        has_failed = outcome["kind"] == "fault"
        if not has_failed:
            self._progress["found"] = merge_evidence(self._progress["found"], [figures_only(outcome["content"])])
        data = {"tool": name, "status": "failed" if has_failed else "success", "kind": outcome["kind"]}
        fields: dict[str, Any] = {"key": result_key(key), "call": key, "seconds": seconds, "data": data}
        with self._context.spans.call({"name": name, "key": key}, seconds):
            self._context.record("result", outcome["content"], **fields)

    def _begin(self, run_id: UUID, what: Any) -> None:
        self.on_chain_start()
        self._running[run_id] = (time.perf_counter(), what)

    def _end(self, run_id: UUID) -> tuple[float, Any]:
        started, what = self._running.pop(run_id)
        return time.perf_counter() - started, what

    def _key(self, run_id: UUID) -> str:
        return f"{self._context.inside}/{digest(run_id)}"


async def run_graph(
    context: RunContext[GraphSubAgent], state: SubAgentState, graph: Runnable[Any, Any]
) -> Command[str]:
    progress, language, name = state["progress"].copy(), context.turn["language"], context.agent.name
    spent = await context.use_store(context.records.tokens, context.thread, context.turn["id"])
    monitor = Monitor(context, progress, spent, await context.calls_to_budget())
    config = _without_messages_stream(merge_configs(context.config, {"callbacks": [monitor], "tags": [TAG_NOSTREAM]}))
    if context.agent.guards:
        graph = _gated_graph(context.agent)
        config["configurable"] = {**config["configurable"], GATE: Gate(context, monitor)}
    given = {**state["arguments"], "messages": state["messages"]}
    invocation = Invocation(lambda: graph.invoke(given, config), lambda: graph.ainvoke(given, config), name)
    messages: list[AnyMessage] = []
    # LangGraph adds the surrounding node's callbacks to those that it is given, which would bring the stream back.
    surrounding = var_child_runnable_config.set(_without_messages_stream(context.config))
    try:
        end = await context.with_deadline(context.agent.seconds_left(progress), invocation)
        end = dict(end) if isinstance(end, dict) or hasattr(end, "model_fields_set") else {"output": end}
        known = {message.id for message in state["messages"]}
        # Without `add_messages`, a graph's messages stay the tuples or dictionaries that its nodes wrote.
        written = cast(list[AnyMessage], convert_to_messages(end.get("messages") or ()))
        messages = [each for each in written if each.id not in known]
        draft = returned(_answer(context, end, messages))
    except (GraphBubbleUp, StoreError):
        raise
    except Exception as error:
        if isinstance(error, DeadlineError):
            monitor.abandon()
        if monitor.halted:
            context.record_limit(monitor.halted[0], monitor.halted[2] or monitor.halted[1].en.format(name=name))
        else:
            context.record_error(error)
        draft = fault((monitor.halted[1] if monitor.halted else phrases.TOOL_FAILED).say(language, name=name))
    finally:
        var_child_runnable_config.reset(surrounding)

    # After an interrupt inside the graph, only its messages still show what its earlier tools returned.
    told = [figures_only(_text(message)) for message in messages if isinstance(message, ToolMessage)]
    progress = progress | {"found": merge_evidence(progress["found"], told)}
    steps = messages[:-1] if messages and isinstance(messages[-1], AIMessage) else messages
    update = {"draft": draft, "progress": progress, "evidence": merge_evidence(state["evidence"], progress["found"])}
    return unstreamed(Command(update=update | {"messages": steps}, goto="check"))


def _gated_graph(agent: GraphSubAgent) -> Runnable[Any, Any]:
    if agent not in _gated_graphs:
        _gated_graphs[agent] = gated(agent.spec.graph)
    return _gated_graphs[agent]


def _without_messages_stream(config: RunnableConfig) -> RunnableConfig:
    """The tag holds back a model's tokens, but not the messages that the graph's nodes return before any check."""
    if not isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        return config
    kept = callbacks.copy()
    for handler in callbacks.handlers:
        if is_messages_stream(handler):
            kept.remove_handler(handler)
    return config | {"callbacks": kept}


def _text(message: BaseMessage) -> str:
    return returned(content_of(message))["content"] if isinstance(message, ToolMessage) else str(message.text)


def _answer(context: RunContext[GraphSubAgent], end: dict[str, Any], messages: list[AnyMessage]) -> str:
    """The graph's final state, as the last message that a sub-agent's own model would write."""
    output = context.agent.spec.output
    said = _text(messages[-1]) if messages and isinstance(messages[-1], AIMessage | ToolMessage) else ""
    if isinstance(result := jsonable(end.get("result")), dict) and result.get("status") in STATUSES:
        return dumps(result)
    data = end.get("structured_response")
    if data is not None:
        said = said if said and isinstance(messages[-1], AIMessage) and loads_or_none(said) is None else ""
    elif output and end.keys() & output.model_fields.keys():
        data = {name: value for name, value in end.items() if name in output.model_fields}
    elif "messages" not in end:
        data = end
    return said if data is None else Result.success(said, data).to_json()
