"""Run one sub-agent with no supervisor, through the same gate and the same subgraph."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages, messages_from_dict, messages_to_dict
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
from pydantic import BaseModel

from retinue.nodes.agents.agent import SUPERVISOR, Agent, Tree
from retinue.nodes.calls.attachments import attachments_in
from retinue.nodes.context import RunContext
from retinue.nodes.graph import Builder, add_tools, threads_needed
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY, graph_node
from retinue.nodes.runtime.records import MemoryRecords, records_of
from retinue.nodes.runtime.runners import AsyncRunner, Runner, SyncRunner, run_sync
from retinue.nodes.runtime.stream_events import subgraph_config
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.model import ModelLike
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.state import Call, State, Turn, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.language import language_of
from retinue.nodes.text.plain_json import digest, dumps, jsonable, leaves, loads_or_none
from retinue.nodes.tools import dispatch


async def run_alone(
    runner: Runner,
    spec: SubAgentSpec,
    arguments: Mapping[str, Any] | BaseModel | str,
    model: ModelLike | None,
    user_id: str | None,
) -> Result:
    caller, graph = _caller_and_graph(spec, model, MemoryRecords())
    start = _start(spec, uuid.uuid4().hex, {"request": arguments} if isinstance(arguments, str) else arguments)
    config = RunnableConfig(
        configurable={"thread_id": start["turn"]["id"], "user_id": user_id}, max_concurrency=threads_needed(caller)
    )
    end = await runner.invoke(graph, start, config)
    if waiting := end.get("__interrupt__"):
        asked = waiting[0].value  # Anything at all, where a tool calls `interrupt` itself.
        is_approval = isinstance(asked, dict) and "action_requests" in asked
        name = asked["action_requests"][0]["name"] if is_approval else spec.name
        return Result.failed(phrases.NEEDS_APPROVER.say(start["turn"]["language"], name=name))
    return Result.model_validate_json(end["messages"][-1].text)


def as_node(spec: SubAgentSpec, model: ModelLike | None, result_key: str) -> Runnable[Any, Any]:
    in_memory = MemoryRecords()
    _, graph = _caller_and_graph(spec, model, in_memory)
    memory_note = f"memory of {spec.name}"

    async def work(runner: Runner, state: Any, config: RunnableConfig, graph: Runnable[Any, Any]) -> dict[str, Any]:
        configured = config["configurable"]
        run = digest(configured["checkpoint_ns"])
        thread = str(configured.get("thread_id", run))
        records = records_of(configured.get(CHECKPOINTER_KEY), in_memory)
        values = state if isinstance(state, Mapping) else vars(state)
        said = [each for each in convert_to_messages(values.get("messages") or ()) if isinstance(each, HumanMessage)]
        start = _start(spec, run, _arguments(spec, values, said))
        if spec.takes_attachments:
            start["attachments"] = attachments_in(said[-1:])
        if spec.remembers:
            kept = await runner.blocking(lambda: records.note(thread, memory_note)) or {}
            start["memory"] = {path: messages_from_dict(messages) for path, messages in kept.items()}
        try:
            end = await runner.invoke(graph, start, subgraph_config(config, thread_id=thread))
            if spec.remembers:
                memory = {path: messages_to_dict(messages) for path, messages in end["memory"].items()}
                await runner.blocking(lambda: records.write(thread, [], {memory_note: memory}))
        finally:
            if "thread_id" not in configured:
                in_memory.forget(thread)
        result = loads_or_none(end["messages"][-1].text)
        fields = result["data"] if spec.output and result["status"] == "success" else {}
        return {"messages": [AIMessage(result["message"] or dumps(result["data"]))], result_key: result, **fields}

    def run(state: Any, config: RunnableConfig) -> Any:
        return run_sync(work(SyncRunner(), state, config, graph))

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return await work(AsyncRunner(), state, config, graph)

    return graph_node(spec.name, run, arun)


def _caller_and_graph(
    spec: SubAgentSpec, model: ModelLike | None, records: MemoryRecords
) -> tuple[Agent, CompiledStateGraph[Any, Any, Any, Any]]:
    limits = spec.limits or Limits()
    caller = Agent(
        name=SUPERVISOR,
        tree=Tree(limits, records),
        callees={spec.name: spec},
        model=model,
        limits=limits,
        grounding="auto",
    )
    builder: Builder = StateGraph(State)
    add_tools(builder, caller, _tools, END)
    builder.add_edge(START, "tools")
    return caller, builder.compile(name=f"{spec.name} (alone)")


def _arguments(spec: SubAgentSpec, state: Mapping[str, Any], said: Sequence[HumanMessage]) -> dict[str, Any]:
    """The state's keys of the same names. A `request` that it lacks is the user's last message."""
    known = ({"request": str(said[-1].text)} if said else {}) | {k: v for k, v in state.items() if v is not None}
    return {name: known[name] for name in spec.signature.parameters if name in known}


def _start(spec: SubAgentSpec, run: str, arguments: Mapping[str, Any] | BaseModel) -> dict[str, Any]:
    given = jsonable(arguments)
    return {
        "messages": [AIMessage("", id=run, tool_calls=[{"id": run, "name": spec.name, "args": given}])],
        "turn": Turn(id=run, language=language_of(" ".join(leaves(given))), last_heard="", window_moved=False),
        "progress": new_progress(),
        # No model wrote these arguments, so they count as the user's words.
        "evidence": [figures_only(dumps(given))],
    }


async def _tools(context: RunContext[Agent], state: State) -> Command[str]:
    return await dispatch(context, state, _after_round)


async def _after_round(
    context: RunContext[Agent], state: State, calls: Sequence[Call], update: dict[str, Any]
) -> Command[str]:
    return Command(update=update, goto=END)
