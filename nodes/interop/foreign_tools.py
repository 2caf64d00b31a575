"""The tools that can be seen inside someone else's graph, and whether that graph asks a person about them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.tools import BaseTool

from retinue.nodes.runtime.compat import node_owner
from retinue.nodes.spec.decorators import ACTION, read_metadata
from retinue.nodes.spec.errors import BuildError


class ForeignTool(NamedTuple):
    tool: BaseTool
    is_reviewed: bool
    """LangChain's human-in-the-loop middleware names it."""


def tools_inside(graph: Any) -> Iterator[ForeignTool]:
    """Those of its `ToolNode`s, at any depth.

    Nodes and middleware are known by their attributes, since importing their classes would slow every start.
    """
    nodes = getattr(_unwrapped(graph), "nodes", {}).values()
    bodies = [_unwrapped(node.bound) for node in nodes]
    middleware = [node_owner(body) for body in bodies]
    reviewed = {name for each in middleware for name in getattr(each, "interrupt_on", ())}
    for node, body in zip(nodes, bodies, strict=True):
        for name, tool in getattr(body, "tools_by_name", {}).items():
            yield ForeignTool(tool, name in reviewed)
        for inner in node.subgraphs or [body]:
            yield from tools_inside(inner)


def check_approvals(owner: str, graph: Any) -> None:
    for tool, is_reviewed in tools_inside(graph):
        action = read_metadata(tool, ACTION)
        if action and action.review:
            raise BuildError(
                f"{tool.name} needs a review, but the graph of {owner} would run it unasked. "
                "Give it to a SubAgent in tools=."
            )
        if action and action.approval and not is_reviewed:
            raise BuildError(
                f"{tool.name} needs approval, but the graph of {owner} would run it unasked. Give it to a SubAgent in "
                f"tools=, or give create_agent middleware=[HumanInTheLoopMiddleware({{{tool.name!r}: True}})]. "
                "If the graph asks in a way of its own, drop approval=True."
            )


def _unwrapped(runnable: Any) -> Any:
    """What `with_retry`, `with_config` or `with_fallbacks` was called on."""
    if isinstance(runnable, RunnableWithFallbacks):
        return _unwrapped(runnable.runnable)
    return _unwrapped(runnable.bound) if isinstance(runnable, RunnableBindingBase) else runnable
