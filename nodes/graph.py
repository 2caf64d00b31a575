"""The edges that the supervisor and every sub-agent share, so that a hierarchy is one mechanism."""

from collections.abc import Callable, Coroutine
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from retinue.nodes import subagent as subagent_nodes
from retinue.nodes.agents.agent import PIPELINE, Agent
from retinue.nodes.approval import approval
from retinue.nodes.check import check
from retinue.nodes.context import node
from retinue.nodes.delegate import delegate
from retinue.nodes.interop.foreign_graph import run_graph
from retinue.nodes.pipeline import steps as pipeline_nodes
from retinue.nodes.run_tool import run_tool
from retinue.nodes.state import PipelineSubAgentState, SubAgentState

Builder = StateGraph[Any, Any, Any, Any]


def add_tools(builder: Builder, agent: Agent, tools: Callable[..., Coroutine[Any, Any, Any]], *exits: str) -> None:
    """Add `tools` and all that it sends calls to."""
    workers = {name: node(delegate, agent, subgraph_of(child)) for name, child in agent.children.items()}
    # Present even where nothing needs them now: a stored turn may be waiting in one, and `recall` comes later.
    workers |= {"run_tool": node(run_tool, agent), "approval": node(approval, agent)}
    builder.add_node("tools", node(tools, agent), destinations=(*workers, *exits))
    for name, worker in workers.items():
        builder.add_node(name, worker)
        builder.add_edge(name, "tools")


def subgraph_of(agent: Agent) -> CompiledStateGraph[Any, Any, Any, Any]:
    assert agent.declared
    builder: Builder = StateGraph(PipelineSubAgentState if agent.plan else SubAgentState)
    if agent.plan:
        first = PIPELINE
        builder.add_node(first, node(pipeline_nodes.start, agent), destinations=("tools", "check"))
        add_tools(builder, agent, pipeline_nodes.tools, "tools", "check")
    elif not agent.writes_itself:
        first = "graph"
        builder.add_node(first, node(run_graph, agent, agent.declared.graph), destinations=("check",))
    else:
        first = "model"
        builder.add_node(first, node(subagent_nodes.model, agent), destinations=("tools", "check"))
        add_tools(builder, agent, subagent_nodes.tools, "model", "check")
    builder.add_node("check", node(check, agent), destinations=(first, END) if agent.writes_itself else (END,))
    builder.add_edge(START, first)
    # Under its node's own name, LangGraph would stream the inner messages as that node's output.
    return builder.compile(name=f"{agent.name} (sub-agent)")


def workers_needed(agent: Agent) -> int:
    """LangGraph's own thread pool must not be the limit: calls that wait for a slot each hold one of its threads."""
    return max([2 * agent.limits.max_calls_per_round + 4, *map(workers_needed, agent.children.values())])
