"""Pass the tool calls inside a `create_agent` graph through the application's policies and guards.

The sub-agent runs a copy of the graph whose tool node has one more wrapper. That is the innermost, so the guards judge
what is really called, after the graph's own middleware.
"""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Protocol

from langchain_core.runnables import RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langgraph.errors import GraphBubbleUp
from langgraph.pregel import Pregel

from retinue.nodes.agents.agent import GraphSubAgent
from retinue.nodes.approval import approval
from retinue.nodes.calls import consent
from retinue.nodes.calls.outcomes import call_request, fault, refuse_call, returned, tool_message
from retinue.nodes.context import RunContext
from retinue.nodes.guards.base import CallRequest
from retinue.nodes.guards.runner import GuardRunner
from retinue.nodes.runtime.compat import tool_wrappers, with_tool_wrappers
from retinue.nodes.runtime.runners import AsyncRunner, Runner, SyncRunner, run_sync
from retinue.nodes.spec.decorators import ACTION, read_metadata
from retinue.nodes.spec.tool_output import content_of, tool_messages_in
from retinue.nodes.state import ApprovalJob, Call, Outcome, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest, dumps, loads_or_none

GATE = "__retinue_gate"
"""Where a config holds the `Gate` of the sub-agent that is running."""

Context = RunContext[GraphSubAgent]


class Recorder(Protocol):
    gated: set[str]
    """The ids of the calls that the gate records, so that the transcript holds a result as the guards left it."""

    def record_call(self, key: str, name: str, arguments: Any) -> None: ...

    def record_result(self, key: str, name: str, outcome: Outcome, seconds: float) -> None: ...


class Gate:
    def __init__(self, context: Context, recorder: Recorder) -> None:
        self._context, self._recorder = context, recorder

    async def run(self, runner: Runner, request: Any, execute: Callable[[Any], Awaitable[Any]]) -> Any:
        if request.tool is None:  # The graph answers that there is no such tool.
            return await execute(request)
        context, asked = self._context_for(runner), request.tool_call
        key = f"{context.inside}/{digest(request.runtime.config['configurable']['checkpoint_ns'], asked['id'])}"
        arguments = loads_or_none(dumps(asked["args"]))
        call = Call(id=asked["id"], key=key, name=request.tool.name, arguments=arguments, final=False, stage="new")
        is_action = read_metadata(request.tool, ACTION) is not None
        self._recorder.gated.add(call["id"])
        self._recorder.record_call(key, call["name"], arguments)
        try:
            if (call := await _admitted(context, call, is_action))["stage"] == "done":
                return tool_message(call)
            if call.get("edited"):
                request = request.override(tool_call={**asked, "args": call["arguments"]})
            return await self._executed(context, call, is_action, execute(request))
        finally:
            await context.flush()

    def _context_for(self, runner: Runner) -> Context:
        """A graph that is run async may still call a tool node's sync form, and the other way round."""
        own = self._context
        if type(runner) is type(own.runner):
            return own
        state = {"turn": own.turn, "inside": own.inside, "evidence": own.evidence, "arguments": own.caller.arguments}
        return RunContext(own.agent, runner, own.config, state)

    async def _executed(self, context: Context, call: Call, is_action: bool, execution: Awaitable[Any]) -> Any:
        started = time.perf_counter()
        try:
            output = await execution
        except GraphBubbleUp:
            raise
        except Exception:
            failure = phrases.TOOL_FAILED.say(context.turn["language"], name=call["name"])
            self._recorder.record_result(call["key"], call["name"], fault(failure), time.perf_counter() - started)
            raise
        for message in tool_messages_in(output):
            text = returned(content_of(message))["content"]
            request = _request(context, call, is_action)
            ruling = await _guards(context).after_call(request, call["key"], text, None, "tool")
            if ruling.decision != "allow":
                language = context.turn["language"]
                withheld = phrases.RESULT_WITHHELD.say(language, name=call["name"], reason=ruling.reason)
                ruling.text = withheld + (phrases.CHANGES_STAND.say(language) if is_action else "")
                message.status = "error"
            if ruling.text != text:
                message.content, message.artifact = ruling.text, None
            outcome = fault(ruling.text) if message.status == "error" else returned(ruling.text)
            self._recorder.record_result(call["key"], call["name"], outcome, time.perf_counter() - started)
        return output


def gated(graph: Any) -> Any:
    """A copy in which each `create_agent`, at any depth, asks the gate. A graph with none is not copied."""
    if isinstance(graph, RunnableWithFallbacks):
        fallbacks = [gated(each) for each in graph.fallbacks]
        return graph.model_copy(update={"runnable": gated(graph.runnable), "fallbacks": fallbacks})
    if isinstance(graph, RunnableBindingBase):
        return graph.model_copy(update={"bound": gated(graph.bound)})
    if not isinstance(graph, Pregel):
        return graph
    is_agent = (graph.config or {}).get("metadata", {}).get("ls_integration") == "langchain_create_agent"
    bodies = {
        name: _gated_tools(node.bound) if is_agent and name == "tools" else gated(node.bound)
        for name, node in graph.nodes.items()
    }
    changed = {
        name: node.copy({"bound": bodies[name]}) for name, node in graph.nodes.items() if bodies[name] is not node.bound
    }
    return graph.copy({"nodes": graph.nodes | changed}) if changed else graph


def _gated_tools(tool_node: Any) -> Any:
    own_wrap, own_awrap = tool_wrappers(tool_node)

    def wrap(request: Any, execute: Callable[[Any], Any]) -> Any:
        gate: Gate = request.runtime.config["configurable"][GATE]

        async def executed(asked: Any) -> Any:
            return execute(asked)

        def handler(asked: Any) -> Any:
            return run_sync(gate.run(SyncRunner(), asked, executed))

        return own_wrap(request, handler) if own_wrap else handler(request)

    async def awrap(request: Any, execute: Callable[[Any], Awaitable[Any]]) -> Any:
        gate: Gate = request.runtime.config["configurable"][GATE]

        async def handler(asked: Any) -> Any:
            return await gate.run(AsyncRunner(), asked, execute)

        return await (own_awrap(request, handler) if own_awrap else handler(request))

    return with_tool_wrappers(tool_node, wrap, awrap)


async def _admitted(context: Context, call: Call, is_action: bool) -> Call:
    """`create_agent` runs each call as a task of its own, so a pause for one repeats no other."""
    language, name = context.turn["language"], call["name"]
    ruling = await _guards(context).before_call(_request(context, call, is_action), call["key"], new_progress())
    if ruling.decision != "allow":
        return refuse_call(context, call, fault(phrases.DENIED.say(language, name=name, reason=ruling.reason)))
    if ruling.reviews:
        return refuse_call(context, call, fault(phrases.CANNOT_REVIEW.say(language, name=name)))
    if not ruling.asks or call.get("edited"):
        return call
    call = call | {"description": consent.description_of(call, ruling.asks)}
    context.record("approval", call["description"], call=call["key"], data={"decision": "pending"})
    call = (await approval(context, ApprovalJob(turn=context.turn, calls=[call])))["calls"][call["id"]]
    return await _admitted(context, call, is_action) if call["stage"] == "edited" else call


def _guards(context: Context) -> GuardRunner:
    """The application's alone. The built-in ones need evidence that a graph resumed in mid-run no longer has."""
    runner, own = context.guards, context.agent.guards
    return replace(runner, guards={hook: [g for g in guards if g in own] for hook, guards in runner.guards.items()})


def _request(context: Context, call: Call, is_action: bool) -> CallRequest:
    return replace(call_request(context, call), is_action=is_action)
