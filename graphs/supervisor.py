"""Wire a supervisor and its sub-agents into one graph."""

from collections.abc import Sequence
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore
from pydantic import BaseModel

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.root import compile_root, root_settings
from retinue.nodes.agents.agent import SUPERVISOR, Supervisor
from retinue.nodes.guards.base import Guard
from retinue.nodes.guards.checks import ReplyCheck
from retinue.nodes.guards.policy import Policy
from retinue.nodes.runtime.records import MemoryRecords
from retinue.nodes.spec.extensions import naming_equivalents, read_extensions
from retinue.nodes.spec.instructions import Instructions, check_instructions
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.model import ModelLike
from retinue.nodes.spec.subagent import Grounding, callees_of, check_shape


@naming_equivalents("supervisor()", ["checkpointer", "store", "context_schema"])
def supervisor(
    tools: Sequence[Any],
    *,
    model: ModelLike,
    instructions: Instructions,
    limits: Limits | None = None,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    policy: Policy | Sequence[Policy] | None = None,
    fallback: Any = None,
    output: type[BaseModel] | None = None,
    grounding: Grounding = "auto",
    out_of_scope: Sequence[str] = (),
    records: MemoryRecords | None = None,
    checks: Sequence[ReplyCheck] = (),
    guards: Sequence[Guard] = (),
    application: str = "",
    middleware: Sequence[Any] = (),
    store: BaseStore | None = None,
    context_schema: type[Any] | None = None,
) -> ThreadGraph:
    """Build the graph. `invoke`, `ainvoke`, `stream` and `astream` all work on what it returns.

    Args:
        tools: Sub-agents, functions and LangChain tools, in one list.
        model: The supervisor's model, and that of each sub-agent without its own.
        instructions: What the supervisor is, and how it routes: text, a `SystemMessage`, or a function of the
            `Caller` that returns either, asked once a turn.
        limits: Bounds on a turn.
        checkpointer: Keeps threads, and is needed to resume an approval. See `open_checkpointer`.
        policy: Sees every call at any depth. Of several, any one can deny.
        fallback: A tool or sub-agent for requests that nothing else matches.
        output: A pydantic model for the last answer, which is then in `state["structured_response"]`.
        grounding: When figures need evidence: once an agent has used a tool (`auto`), `always` or `off`.
        out_of_scope: Requests that should get no tool. Only the embedded model reads them.
        records: Lets several graphs with no checkpointer share transcripts and the cache, as a `Registry`'s do.
        checks: Each gets a reply that the model wrote and the results in its window, and returns a fault or `None`.
        guards: See every message, call, result and answer in the whole tree, in this order.
        application: A lasting name that keeps its cache entries, shared notes and reviews from others on the store.
        middleware: LangChain's `wrap_model_call` and `wrap_tool_call`, around the supervisor's own model and calls.
        store: LangGraph's store, for memory across threads. Any tool in the tree reads it as `runtime.store`.
        context_schema: The class of a run's `context=`. Any tool in the tree reads that as `runtime.context`.
    """
    check_instructions(SUPERVISOR, instructions)
    check_shape(f"output of {SUPERVISOR}", output)
    settings = root_settings(checkpointer, limits, policy, guards, grounding, application, records)
    tools, extensions = read_extensions(SUPERVISOR, tools, middleware, store, context_schema)
    callees = callees_of(SUPERVISOR, tools)
    fallback_name = None
    if fallback is not None:
        callees = callees_of(SUPERVISOR, [*(tool for tool in tools if tool is not fallback), fallback])
        fallback_name = list(callees)[-1]
    agent = Supervisor(
        name=SUPERVISOR,
        instructions=instructions,
        callees=callees,
        model=model,
        output=output,
        fallback=fallback_name,
        out_of_scope=out_of_scope,
        checks=checks,
        extensions=extensions,
        **settings,
    )
    return compile_root(agent, checkpointer)
