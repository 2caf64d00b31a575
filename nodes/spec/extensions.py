"""What an agent takes in the same form as LangChain's `create_agent`: middleware, providers' tools, store, context."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from langgraph.store.base import BaseStore

from retinue.nodes.spec.errors import BuildError

P = ParamSpec("P")
T = TypeVar("T")

_KEYWORDS = {
    "system_prompt": "Pass instructions=.",
    "response_format": "Pass output=, with a pydantic model.",
    "state_schema": "Pass what is fixed for a run by context_schema=, and keep what changes in store= or Caller.notes.",
    "interrupt_before": "To pause before a tool, mark it @action(approval=True), or return Verdict.ask from policy=.",
    "interrupt_after": "To check a tool's result, pass a Guard with after_call in guards=.",
    "debug": 'Pass print_mode="updates" to invoke, or read transcript(graph, thread_id).',
    "name": "Name an application by application=, a trace by with_config(run_name=…), an agent by SubAgent(name).",
    "cache": "Pass SubAgent(cache_seconds=…).",
    "transformers": 'Read stream_mode="custom", and change text with guards=.',
    "checkpointer": "Pass it to supervisor(). To remember its earlier calls, a SubAgent takes memory=True.",
    "store": "Pass store= to supervisor(): it serves every sub-agent.",
    "context_schema": "Pass context_schema= to supervisor(): the context reaches every sub-agent.",
}
_MIDDLEWARE = {
    "HumanInTheLoopMiddleware": "Mark the tool @action(approval=True), or return Verdict.ask from policy=.",
    "ModelCallLimitMiddleware": "Pass limits=Limits(max_tool_rounds=…, max_tokens=…).",
    "ToolCallLimitMiddleware": "Pass limits=Limits(max_tool_rounds=…, max_calls_per_round=…) or guards=[RateLimit(…)].",
    "PIIMiddleware": "Pass a Guard with on_message, after_call and on_answer in guards=.",
    "SummarizationMiddleware": "Pass limits=Limits(history_tokens=…): older turns are then found by recall.",
    "ModelRouterMiddleware": "Give each SubAgent its own model=, or choose the model in wrap_model_call.",
    "ToolSearchMiddleware": "Group the tools under sub-agents, and those with department().",
}
_HOOKS = {
    "before_agent": "Pass a Guard with on_message in guards=.",
    "before_model": "Pass a Guard with on_message or after_call in guards=, or change the request in wrap_model_call.",
    "after_model": "Pass a Guard with before_call or on_answer in guards=.",
    "after_agent": "Pass a Guard with on_answer in guards=.",
}
_AS_IT_IS = "Or keep it in a create_agent, and pass that as SubAgent(graph=…)."


class Wrapper(NamedTuple):
    """One middleware's hook of one kind. It has a sync form, an async form, or both."""

    name: str
    run: Callable[..., Any] | None
    arun: Callable[..., Any] | None


@dataclass(frozen=True)
class Extensions:
    model_wrappers: Sequence[Wrapper] = ()
    """The outermost first."""
    tool_wrappers: Sequence[Wrapper] = ()
    provider_tools: Sequence[dict[str, Any]] = ()
    """Tools that the model's provider runs itself, such as `{"type": "web_search"}`."""
    store: BaseStore | None = None
    context_schema: type[Any] | None = None

    def under(self, parent: Self) -> Self:
        """A store and a context serve the whole tree. Middleware and tools are one agent's own."""
        store = parent.store if self.store is None else self.store
        return replace(self, store=store, context_schema=parent.context_schema or self.context_schema)


def read_extensions(
    owner: str, tools: Any, middleware: Any, store: Any = None, context_schema: Any = None
) -> tuple[Any, Extensions]:
    """The tools that the engine runs, with those that middleware brings, and all the rest."""
    if store is not None and not isinstance(store, BaseStore):
        raise BuildError(f"store must be a LangGraph store, such as InMemoryStore(), not {type(store).__name__}.")
    if context_schema is not None and not isinstance(context_schema, type):
        raise BuildError("context_schema must be a class: a dataclass, a TypedDict or a pydantic model.")
    if not isinstance(middleware, Sequence) or isinstance(middleware, str):
        raise BuildError(f"The middleware of {owner} must be a list, even of one.")
    if not isinstance(tools, Sequence) or isinstance(tools, str):
        raise BuildError(f"The tools of {owner} must be a list, even of one.")
    for each in middleware:
        _check_middleware(each)
    own = [tool for tool in tools if not isinstance(tool, Mapping)]
    return [*own, *(tool for each in middleware for tool in getattr(each, "tools", ()))], Extensions(
        _wrappers(middleware, "wrap_model_call"),
        _wrappers(middleware, "wrap_tool_call"),
        [_provider_tool(tool) for tool in tools if isinstance(tool, Mapping)],
        store,
        context_schema,
    )


def naming_equivalents(owner: str, accepted: Sequence[str]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A keyword of `create_agent` that is not `accepted` gets an error that says what to pass in its place."""

    def decorate(build: Callable[P, T]) -> Callable[P, T]:
        @wraps(build)
        def checked(*args: P.args, **kwargs: P.kwargs) -> T:
            for keyword in kwargs:
                if keyword in _KEYWORDS and keyword not in accepted:
                    raise BuildError(f"{owner} takes no {keyword}=. {_KEYWORDS[keyword]}")
            return build(*args, **kwargs)

        return checked

    return decorate


def _provider_tool(tool: Mapping[str, Any]) -> dict[str, Any]:
    is_function = tool.get("type") in ("function", "custom", "object") or {"toolSpec", "function_declarations"} & {
        *tool
    }
    if is_function or not tool or ("type" not in tool and {"name", "title", "properties"} & {*tool}):
        raise BuildError(
            "A dictionary in tools must be a tool that the provider runs, such as {'type': 'web_search'}. This one "
            "describes a function, and has no code to run. Pass StructuredTool(name=…, args_schema=…, func=…)."
        )
    return dict(tool)


def _check_middleware(middleware: Any) -> None:
    from langchain.agents.middleware import AgentMiddleware, AgentState  # Slow to load, and seldom needed.

    if not isinstance(middleware, AgentMiddleware):
        raise BuildError(
            f"{getattr(middleware, '__name__', type(middleware).__name__)} is no middleware. Pass an instance of "
            "AgentMiddleware, or a function under @wrap_model_call or @wrap_tool_call. A Guard goes in guards=."
        )
    faults = [(f"has {hook}", fix) for hook, fix in _HOOKS.items() if _wrappers([middleware], hook)]
    schema = middleware.state_schema
    if keys := getattr(schema, "__annotations__", {}).keys() - AgentState.__annotations__.keys():
        faults.append((f"keeps {min(keys)!r} in the state", _KEYWORDS["state_schema"]))
    if middleware.transformers:
        faults.append(("has stream transformers", _KEYWORDS["transformers"]))
    if faults:
        known = (_MIDDLEWARE[kind.__name__] for kind in type(middleware).__mro__ if kind.__name__ in _MIDDLEWARE)
        what, fix = faults[0]
        raise BuildError(
            f"{middleware.name} {what}, and only wrap_model_call and wrap_tool_call run here. "
            f"{next(known, fix)} {_AS_IT_IS}"
        )


def _wrappers(middleware: Sequence[Any], hook: str) -> list[Wrapper]:
    found = [Wrapper(each.name, _own(each, hook), _own(each, f"a{hook}")) for each in middleware]
    return [each for each in found if each.run or each.arun]


def _own(middleware: Any, hook: str) -> Callable[..., Any] | None:
    from langchain.agents.middleware import AgentMiddleware

    return None if getattr(type(middleware), hook) is getattr(AgentMiddleware, hook) else getattr(middleware, hook)
