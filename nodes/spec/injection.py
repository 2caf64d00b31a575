"""The parameters of a tool that the engine fills, and that no model sees or can set."""

import sys
from collections.abc import Callable, Iterator, Mapping
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Protocol, Union, get_args, get_origin

from langchain_core.callbacks import Callbacks
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from langgraph.runtime import Runtime

from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import BuildError

if TYPE_CHECKING:
    from langgraph.prebuilt import ToolRuntime

Kind = Literal["caller", "config", "callbacks", "call id", "runtime", "state", "messages", "store", "nothing"]


class Scope(Protocol):
    """What one call can give its tool. See `calls/tool_scope.py`."""

    caller: Caller
    call_id: str
    idempotency_key: str

    @property
    def config(self) -> RunnableConfig: ...

    @property
    def runtime(self) -> "ToolRuntime[Any, Any]": ...


class Injection(NamedTuple):
    kind: Kind
    state_key: str = ""
    """Of `nothing`: the key of a custom state that the parameter asks for."""


def _store(scope: Scope) -> Any:
    if scope.runtime.store is None:
        raise BuildError("A tool takes an InjectedStore, but this run has no store. Pass store= to supervisor().")
    return scope.runtime.store


_VALUES: dict[Kind, Callable[[Scope], Any]] = {
    "caller": lambda scope: scope.caller,
    # Those of the tool's own run, so that what it calls is traced below it.
    "config": lambda scope: ensure_config(),
    "callbacks": lambda scope: ensure_config().get("callbacks"),
    "call id": lambda scope: scope.call_id,
    "runtime": lambda scope: scope.runtime,
    "state": lambda scope: scope.runtime.state,
    "messages": lambda scope: scope.runtime.state["messages"],
    "store": _store,
}


def injections(hints: Mapping[str, Any]) -> dict[str, Injection]:
    """Of the parameters with these type hints, those that are injected."""
    return {name: found for name, hint in hints.items() if name != "return" and (found := _injection(name, hint))}


def injected_values(wanted: Mapping[str, Injection], scope: Scope) -> dict[str, Any]:
    return {name: _VALUES[each.kind](scope) for name, each in wanted.items() if each.kind != "nothing"}


def refuse_unfilled(tool: str, required: Mapping[str, Injection]) -> None:
    for name, each in required.items():
        if each.kind == "nothing":
            why = f"a state has only messages, and no {each.state_key!r}" if each.state_key else "nothing would fill it"
            raise BuildError(
                f"{tool} takes {name} as an injected argument, but {why}. Take runtime: ToolRuntime, and read the "
                "value from runtime.context (see context_schema=) or runtime.store (see store=)."
            )


def _injection(name: str, hint: Any) -> Injection | None:
    parts = list(_parts(hint))
    # Importing LangGraph's markers would slow every start, and a hint can hold one only if they are loaded.
    if prebuilt := sys.modules.get("langgraph.prebuilt"):
        if _find(parts, prebuilt.ToolRuntime):
            return Injection("runtime")
        if _find(parts, prebuilt.InjectedStore):
            return Injection("store")
        if marker := _find(parts, prebuilt.InjectedState):
            key = getattr(marker, "field", None)
            return Injection("messages") if key == "messages" else Injection("nothing" if key else "state", key or "")
    if _find(parts, InjectedToolCallId):
        return Injection("call id")
    if _find(parts, Caller):
        return Injection("caller")
    if any(part is RunnableConfig for part in parts):
        return Injection("config")
    if hint == Callbacks:
        return Injection("callbacks")
    is_marked = _find(parts, InjectedToolArg)
    # LangChain fills a parameter of this name whatever its type. MCP's tools rely on that.
    if name == "runtime" and (is_marked or hint is Any or _find(parts, Runtime)):
        return Injection("runtime")
    return Injection("nothing") if is_marked else None


def _parts(hint: Any) -> Iterator[Any]:
    """The members of a union and the notes of an `Annotated`, at any depth, without their type arguments."""
    if get_origin(hint) in (Annotated, Union, UnionType):
        for argument in get_args(hint):
            yield from _parts(argument)
    else:
        yield get_origin(hint) or hint


def _find(parts: list[Any], kind: type) -> Any:
    """A marker is given as its class or as an instance."""
    return next((part for part in parts if kind in (part if isinstance(part, type) else type(part)).__mro__), None)
