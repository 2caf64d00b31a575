"""What a supervisor and a pipeline share as the root of a tree."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from retinue.checkpoints.thread_graph import ThreadGraph, ThreadGraphBuilder, memory_records
from retinue.graphs.typed_output import typed_schemas
from retinue.nodes.agents.agent import Agent, Pipeline, Supervisor, Tree
from retinue.nodes.graph import add_pipeline, add_supervisor, threads_needed
from retinue.nodes.guards.base import Guard, check_guards
from retinue.nodes.guards.policy import Policy, policy_guards
from retinue.nodes.interop.stores import check_store
from retinue.nodes.pipeline.state import PipelineInput, PipelineOutput, PipelineState
from retinue.nodes.runtime.records import MemoryRecords
from retinue.nodes.spec.application import check_application
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.limits import Limits, check_limits
from retinue.nodes.spec.subagent import Grounding, check_grounding
from retinue.nodes.state import Context, Conversation, State


def root_settings(
    checkpointer: BaseCheckpointSaver[Any] | None,
    limits: Limits | None,
    policy: Policy | Sequence[Policy] | None,
    guards: Sequence[Guard],
    grounding: Grounding,
    application: str,
    records: MemoryRecords | None = None,
) -> dict[str, Any]:
    """The arguments that both kinds of root take, checked, as fields of an `Agent`."""
    limits = Limits() if limits is None else limits
    check_limits(limits)
    check_grounding(grounding)
    check_guards(guards)
    check_application(application)
    if isinstance(checkpointer, str | PathLike):
        raise BuildError("checkpointer must be a saver, not a path. Pass open_checkpointer(path).")
    tree = Tree(limits, records or memory_records(checkpointer), application)
    return {"tree": tree, "limits": limits, "grounding": grounding, "guards": (*policy_guards(policy), *guards)}


def compile_root(agent: Agent, checkpointer: BaseCheckpointSaver[Any] | None) -> ThreadGraph:
    if isinstance(agent, Pipeline):
        builder = ThreadGraphBuilder(PipelineState, Context, input_schema=PipelineInput, output_schema=PipelineOutput)
        add_pipeline(builder, agent)
    else:
        assert isinstance(agent, Supervisor)
        state, output = typed_schemas(agent.output) if agent.output else (State, Conversation)
        context = agent.extensions.context_schema or Context
        builder = ThreadGraphBuilder(state, context, input_schema=Conversation, output_schema=output)
        add_supervisor(builder, agent)
    builder.agent = agent
    if checkpointer:
        check_store(agent)
    graph = builder.compile(checkpointer, store=agent.extensions.store, name=agent.name)
    return graph.with_config(max_concurrency=threads_needed(agent))
