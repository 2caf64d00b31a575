"""The nodes and edges. The supervisor and every sub-agent share them, so a hierarchy is one mechanism.

    the supervisor:  START → supervisor ⇄ tools → END
    a sub-agent:     START → model ⇄ tools → check → END
    below `tools`:   tools → a sub-agent, run_tool or approval → tools

A node picks the next one by returning a `Command`. `destinations` only tells LangGraph what to draw.
"""

from collections.abc import Callable, Coroutine
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from retinue.nodes import subagent, supervisor
from retinue.nodes.agents.agent import PIPELINE, SUPERVISOR, Agent, CalledAgent, ModelSubAgent, Pipeline, Supervisor
from retinue.nodes.approval import approval
from retinue.nodes.check import check
from retinue.nodes.context import node
from retinue.nodes.history.as_node import carrying_state
from retinue.nodes.interop.foreign_graph import run_graph
from retinue.nodes.interop.tool_middleware import wrapped_delegate
from retinue.nodes.pipeline import steps
from retinue.nodes.pipeline.state import PipelineSubAgentState
from retinue.nodes.run_tool import run_tool
from retinue.nodes.state import SubAgentState

Builder = StateGraph[Any, Any, Any, Any]


def add_supervisor(builder: Builder, agent: Supervisor) -> None:
    builder.add_edge(START, SUPERVISOR)
    builder.add_node(SUPERVISOR, node(carrying_state(supervisor.supervisor), agent), destinations=("tools", END))
    add_tools(builder, agent, carrying_state(supervisor.tools), SUPERVISOR, END)


def add_pipeline(builder: Builder, agent: Pipeline, end: str = END) -> None:
    builder.add_edge(START, PIPELINE)
    builder.add_node(PIPELINE, node(steps.start, agent), destinations=("tools", end))
    add_tools(builder, agent, steps.tools, "tools", end)


def add_tools(builder: Builder, agent: Agent, tools: Callable[..., Coroutine[Any, Any, Any]], *exits: str) -> None:
    """Add the `tools` node and all that it sends calls to. `exits` are the nodes that may follow a round."""
    delegate = wrapped_delegate(subagent.delegate) if agent.extensions.tool_wrappers else subagent.delegate
    workers = {name: node(delegate, agent, subgraph_of(child)) for name, child in agent.children.items()}
    # Present even where nothing needs them now: a stored turn may be waiting in one, and `recall` comes later.
    workers |= {"run_tool": node(run_tool, agent), "approval": node(approval, agent)}
    builder.add_node("tools", node(tools, agent), destinations=(*workers, *exits))
    for name, worker in workers.items():
        builder.add_node(name, worker)
        builder.add_edge(name, "tools")


def subgraph_of(agent: CalledAgent) -> CompiledStateGraph[Any, Any, Any, Any]:
    builder: Builder = StateGraph(PipelineSubAgentState if isinstance(agent, Pipeline) else SubAgentState)
    after_check: tuple[str, ...] = (END,)
    if isinstance(agent, ModelSubAgent):
        builder.add_edge(START, "model")
        builder.add_node("model", node(subagent.model, agent), destinations=("tools", "check"))
        add_tools(builder, agent, subagent.tools, "model", "check")
        after_check = ("model", END)
    elif isinstance(agent, Pipeline):
        add_pipeline(builder, agent, "check")
    else:
        builder.add_edge(START, "graph")
        builder.add_node("graph", node(run_graph, agent, agent.spec.graph), destinations=("check",))
    builder.add_node("check", node(check, agent), destinations=after_check)
    # Under its node's own name, LangGraph would stream the inner messages as that node's output.
    return builder.compile(name=f"{agent.name} (sub-agent)")


def threads_needed(agent: Agent) -> int:
    """The size of LangGraph's thread pool. It must not be the limit: a call that waits for a slot holds a thread."""
    return max([2 * agent.limits.max_calls_per_round + 4, *map(threads_needed, agent.children.values())])
