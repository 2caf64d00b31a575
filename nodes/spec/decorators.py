"""What a tool's author can say about it: that it changes the world, and which requests it should get."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast, overload

from langchain_core.tools import BaseTool

T = TypeVar("T", bound=Callable[..., Any] | BaseTool)

ACTION = "retinue_action"
EXAMPLES = "retinue_examples"


@dataclass(frozen=True)
class Action:
    approval: bool = False
    preview: Callable[..., Any] | None = None
    review: bool = False
    repeatable: bool = False
    grounding: bool = True


@overload
def action(
    tool: T,
    /,
    *,
    approval: bool = False,
    preview: Callable[..., Any] | None = None,
    review: bool = False,
    repeatable: bool = False,
    grounding: bool = True,
) -> T: ...
@overload
def action(
    *,
    approval: bool = False,
    preview: Callable[..., Any] | None = None,
    review: bool = False,
    repeatable: bool = False,
    grounding: bool = True,
) -> Callable[[T], T]: ...
def action(
    tool: Any = None,
    /,
    *,
    approval: bool = False,
    preview: Callable[..., Any] | None = None,
    review: bool = False,
    repeatable: bool = False,
    grounding: bool = True,
) -> Any:
    """Mark a tool that changes the world.

    Args:
        approval: A person approves each call before it runs.
        preview: Runs first and changes nothing. It takes any of the tool's parameters but `idempotency_key`, and
            returns the text that the approver reads, or a `Result` that answers the call in the action's place.
            It runs again on approval, and must then give the same text.
        review: Staff approve each call, later, while the conversation goes on. See `decide`.
        repeatable: The same call may run more than once in a turn.
        grounding: The ids and amounts in its arguments need evidence. Those that a preview takes and accepts never do.
    """

    def mark(function: T) -> T:
        return with_metadata(function, ACTION, Action(approval, preview, review, repeatable, grounding))

    return mark if tool is None else mark(tool)


def examples(*requests: str) -> Callable[[T], T]:
    """Give a plain tool the requests that it should get, as `SubAgent.examples` does for a sub-agent."""
    return lambda tool: with_metadata(tool, EXAMPLES, requests)


def read_metadata(tool: object, name: str) -> Any:
    if not isinstance(tool, BaseTool):
        return getattr(tool, name, None)
    inner = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    return (tool.metadata or {}).get(name) or getattr(inner, name, None)


def with_metadata(tool: T, name: str, value: object) -> T:
    """Returns a copy, since one function may be a plain tool here and an action there."""
    if isinstance(tool, BaseTool):
        return cast(T, tool.model_copy(update={"metadata": {**(tool.metadata or {}), name: value}}))
    function = cast(Callable[..., Any], tool)

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    async def acall(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    copy = wraps(function)(acall if inspect.iscoroutinefunction(function) else call)
    setattr(copy, name, value)
    return cast(T, copy)
