"""What a supervisor and a pipeline share as the root of a tree."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from retinue.checkpoints.thread_graph import ThreadGraph, ThreadGraphBuilder, memory_records
from retinue.nodes.agents.agent import Tree
from retinue.nodes.graph import workers_needed
from retinue.nodes.guards.policy import Policy
from retinue.nodes.runtime.records import MemoryRecords
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.limits import Limits, check_limits
from retinue.nodes.spec.subagent import Grounding, check_grounding
from retinue.nodes.state import Context


def root_builder(
    state: type[Any],
    input: type[Any],
    output: type[Any],
    checkpointer: BaseCheckpointSaver[Any] | None,
    limits: Limits | None,
    policy: Policy | Sequence[Policy] | None,
    grounding: Grounding,
    records: MemoryRecords | None = None,
) -> ThreadGraphBuilder:
    check_grounding(grounding)
    limits = Limits() if limits is None else limits
    check_limits(limits)
    if isinstance(checkpointer, str | PathLike):
        raise BuildError("checkpointer must be a saver, not a path. Pass open_checkpointer(path).")
    policies = tuple(policy) if isinstance(policy, Sequence) else (policy,) if policy else ()
    if not all(map(callable, policies)):
        raise BuildError("policy must be a function that takes a CallRequest and returns a Verdict, or a list of them.")
    builder = ThreadGraphBuilder(state, Context, input_schema=input, output_schema=output)
    builder.records = records or memory_records(checkpointer)
    builder.tree = Tree(limits, builder.records, policies)
    return builder


def compiled(builder: ThreadGraphBuilder, checkpointer: BaseCheckpointSaver[Any] | None) -> ThreadGraph:
    graph = builder.compile(checkpointer, name=builder.agent.name)
    return graph.with_config(max_concurrency=workers_needed(builder.agent))
