"""The spans inside one node: calls to models, tools and sub-agents, and what the transcript says of them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from opentelemetry.trace import SpanKind

from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.cost.source import Source
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.recall_tool import RECALL
from retinue.nodes.telemetry import conventions
from retinue.nodes.telemetry.conventions import AGENT, CONVERSATION, INPUT, OPERATION, OUTPUT, TOOL, TURN
from retinue.nodes.telemetry.spans import STATUS, OpenSpan, innermost, inside, is_tracing, options, start

_USAGE = {
    "model": "gen_ai.response.model",
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "cached": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_creation.input_tokens",
    "reasoning": "gen_ai.usage.reasoning.output_tokens",
    "estimated": "retinue.usage.estimated",
    "cost": "retinue.usage.cost",
}
_FINISH_REASONS = ("finish_reason", "stop_reason", "done_reason", "status")


class Spans:
    """For a process with no tracer provider."""

    def chat(self, seconds_ago: float = 0) -> AbstractContextManager[object]:
        return nullcontext()

    def call(self, call: Mapping[str, Any], seconds_ago: float = 0) -> AbstractContextManager[object]:
        """`call` has at least a `name` and a `key`."""
        return nullcontext()

    def answered(self, source: Source, request: Sequence[AnyMessage], reply: AIMessage, bill: Event) -> None:
        """Called inside `chat`."""

    def follow(self, event: Event) -> None:
        """Called for each event of the transcript."""


class _RecordedSpans(Spans):
    def __init__(self, agent: Agent, thread: str, state: Mapping[str, Any]) -> None:
        self._agent, self._thread = agent, thread
        calls = state.get("calls") or ()
        known = [*(calls.values() if isinstance(calls, dict) else calls), *filter(None, [state.get("call")])]
        self._tools: dict[str, str] = {call["key"]: call["name"] for call in known}
        """The name of each call's tool, which an event about the call does not repeat."""

    def chat(self, seconds_ago: float = 0) -> AbstractContextManager[object]:
        source = conventions.first_source(self._agent)
        attributes = {OPERATION: "chat", **self._where(), **(conventions.of_source(source) if source else {})}
        name = f"chat {source['model']}" if source else "chat"
        return inside(start(name, attributes, kind=SpanKind.CLIENT, seconds_ago=seconds_ago))

    def call(self, call: Mapping[str, Any], seconds_ago: float = 0) -> AbstractContextManager[object]:
        if child := self._agent.children.get(call["name"]):
            name, own = conventions.of_agent(child)
        else:
            name = f"execute_tool {call['name']}"
            own = {OPERATION: "execute_tool", TOOL: call["name"], "gen_ai.tool.type": "function"}
        attributes = self._where() | own | {"gen_ai.tool.call.id": call.get("id")}
        opened = start(name, attributes, call=call["key"], seconds_ago=seconds_ago)
        if "arguments" in call:
            opened.set_content("gen_ai.tool.call.arguments", call["arguments"])
        return inside(opened)

    def answered(self, source: Source, request: Sequence[AnyMessage], reply: AIMessage, bill: Event) -> None:
        opened, facts = innermost.get(), reply.response_metadata
        assert opened
        reason = next((str(facts[name]) for name in _FINISH_REASONS if facts.get(name)), None)
        opened.span.update_name(f"chat {source['model']}")  # It may have been a fallback that answered.
        opened.set(conventions.of_source(source) | {name: bill.data.get(key) for key, name in _USAGE.items()})
        opened.set({"gen_ai.response.id": facts.get("id"), "gen_ai.response.finish_reasons": reason and [reason]})
        if options.has_content:
            opened.set_content(INPUT, conventions.as_messages(request))
            opened.set_content(OUTPUT, _output(reply, reason))

    def follow(self, event: Event) -> None:
        if (opened := innermost.get()) is None:  # A sub-agent that runs alone has no span before its own.
            return
        run = opened.turn or opened
        run.set({TURN: event.turn})
        match event.type:
            case "call":
                self._tools[event.call] = event.data["tool"]
            case "user" if not event.data.get("withheld"):
                run.set_content(INPUT, conventions.as_messages([HumanMessage(event.message)]))
            case "reply":
                run.set({STATUS: "replied"})
                run.set_content(OUTPUT, _output(AIMessage(event.message), "stop"))
            case "result" if event.call == opened.call:
                _end_call(opened, event)
            case "result":
                self._moment(f"skip_tool {self._declared(event.data['tool'])}", event, {STATUS: event.data["status"]})
            case "guard":
                facts = {f"retinue.guard.{key}": event.data.get(key) for key in ("hook", "decision")}
                self._moment(f"guard {event.data['guard']}", event, {"retinue.guard.name": event.data["guard"]} | facts)
            case "approval" | "review":
                decision = event.data["decision"]
                facts = {f"retinue.{event.type}.decision": decision, "retinue.review.id": event.data.get("review")}
                self._moment(f"{event.type} {decision}", event, facts)
                if decision == "pending":
                    run.set({STATUS: "paused"})
            case "error":
                opened.error_type = event.message.partition(":")[0]
                opened.span.add_event("exception", {"exception.type": opened.error_type})
                opened.set_content("exception.message", event.message)
            case "action" | "cache" | "shortcut":
                opened.set({f"retinue.{event.type}": not event.data.get("failed")})

    def _moment(self, name: str, event: Event, facts: Mapping[str, Any]) -> None:
        """A span with no length. Many viewers hide a span's events, and none hides its children."""
        tool = self._tools.get(event.call)
        opened = start(name, {**self._where(), TOOL: tool and self._declared(tool), **facts})
        opened.set_content("retinue.message", event.message)
        opened.span.end()

    def _declared(self, tool: str) -> str:
        """A name that a model made up is its text, and may hold anything."""
        is_made_up = isinstance(self._agent, ModelAgent) and tool not in (*self._agent.callees, RECALL.signature.name)
        return "unknown" if is_made_up else tool

    def _where(self) -> dict[str, Any]:
        return {AGENT: self._agent.name, CONVERSATION: self._thread}


_NO_SPANS = Spans()


def spans_for(agent: Agent, thread: str, state: Mapping[str, Any]) -> Spans:
    return _RecordedSpans(agent, thread, state) if is_tracing() else _NO_SPANS


def _end_call(opened: OpenSpan, result: Event) -> None:
    """A tool's own answer that it cannot help is no error."""
    opened.set({STATUS: result.data["status"]})
    opened.set_content("gen_ai.tool.call.result", result.message)
    if result.data["kind"] in ("fault", "halt"):
        opened.fail(opened.error_type or "_OTHER")


def _output(reply: AIMessage, reason: str | None) -> list[dict[str, Any]]:
    return [each | {"finish_reason": reason or "stop"} for each in conventions.as_messages([reply])]
