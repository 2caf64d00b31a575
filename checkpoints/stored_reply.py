"""A graph that gives a finished turn's output again. LangGraph then shapes it for whichever stream mode was asked."""

from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from retinue.nodes.agents.agent import SUPERVISOR


def stored_reply_graph(
    original: StateGraph[Any, Any, Any, Any], output: dict[str, Any], name: str
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """Its input is the messages before the reply. It stores nothing, so the thread stays as it is."""
    builder = StateGraph(
        original.state_schema,
        original.context_schema,
        input_schema=original.input_schema,
        output_schema=original.output_schema,
    )
    node = SUPERVISOR if SUPERVISOR in original.nodes else "tools"  # A stream names the node that a reply came from.
    builder.add_node(node, lambda state: output | {"messages": output["messages"][-1:]})
    builder.add_edge(START, node)
    return builder.compile(checkpointer=False, name=name)
