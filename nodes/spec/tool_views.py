"""A tool or a sub-agent as LangChain's code expects to see it."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

from langchain_core.tools import BaseTool, StructuredTool

from retinue.nodes.spec.binding import Binding
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.tool import LangChainTool, Tool

_views: WeakKeyDictionary[Tool | SubAgentSpec, BaseTool] = WeakKeyDictionary()


def view_of(callee: Tool | SubAgentSpec) -> BaseTool:
    """It describes the tool and cannot run it, since that would pass no guard."""
    return _views.get(callee) or _views.setdefault(callee, _new_view(callee))


def _new_view(callee: Tool | SubAgentSpec) -> BaseTool:
    function = callee.signature.as_tool()["function"]
    kept = ("return_direct", "tags", "metadata", "extras") if isinstance(callee, LangChainTool) else ()
    return StructuredTool(
        name=function["name"],
        description=function["description"],
        args_schema=function["parameters"],
        func=_refuse,
        **{name: getattr(callee.declared, name) for name in kept},  # type: ignore[union-attr]
    )


def binding_of(callees: Mapping[str, Tool | SubAgentSpec], provider_tools: Sequence[dict[str, Any]]) -> Binding:
    special = {name: each for name, each in callees.items() if isinstance(each, LangChainTool) and each.declared.extras}
    return Binding({name: view_of(each) for name, each in special.items()}, list(provider_tools))


def _refuse(**arguments: Any) -> NoReturn:
    raise RuntimeError("This object only describes a tool. Middleware runs the tool by calling its handler.")
