"""Put a fixed result in a sub-agent's place. `retinue.testing` has the public names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.pipeline import pipeline
from retinue.graphs.root import compile_root
from retinue.graphs.subagent import SubAgent
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.tool import Tool

Answer = Result | str | Exception
Answering = Answer | Callable[[dict[str, Any]], Answer]
Whole = TypeVar("Whole", ThreadGraph, SubAgent)


class FixedResult:
    """Gives `answer` to every call, and lists each call's arguments in `calls`.

    An answer is a `Result`, the message of a success, an exception to raise, or a function of the arguments.
    """

    def __init__(self, answer: Answering) -> None:
        if not (isinstance(answer, Answer) or callable(answer)):
            raise BuildError(f"A {type(answer).__name__} is no fixed result. Pass Result.success(message, data).")
        self._answer = answer
        self.calls: list[dict[str, Any]] = []

    def __call__(self, arguments: dict[str, Any]) -> Result:
        self.calls.append(arguments)
        answer = self._answer(arguments) if callable(self._answer) else self._answer
        if isinstance(answer, Exception):
            raise answer
        return Result.success(answer) if isinstance(answer, str) else answer


def replace_subagent(whole: Whole, name: str, result: Answering) -> Whole:
    """A copy of a graph or a sub-agent, in which the sub-agent `name` gives `result` and runs no model or tool.

    Args:
        whole: What `supervisor`, `pipeline` or `load` returned, or a sub-agent that has sub-agents.
        name: A name at any depth, or a path such as `"head/analyst"` where several share the name.
        result: A `FixedResult`, or what one takes. It passes the sub-agent's `output` and `checks`, or fails.
    """
    if not isinstance(whole, ThreadGraph | SubAgent):
        raise BuildError(f"A {type(whole).__name__} has no sub-agents. Pass a Retinue graph, or a SubAgent.")
    paths = list(_paths(whole.callees if isinstance(whole, SubAgent) else whole.builder.agent.callees))
    wanted = [name] if name in paths and "/" in name else [path for path in paths if f"/{path}".endswith(f"/{name}")]
    if not wanted:
        raise BuildError(f"There is no sub-agent {name!r}. There are: {', '.join(paths) or 'none'}.")
    fixed = FixedResult(result)
    for path in reversed(wanted):
        whole = _replaced(whole, path, fixed)
    return whole


def _paths(callees: Mapping[str, Tool | SubAgentSpec]) -> Iterator[str]:
    for name, callee in callees.items():
        if isinstance(callee, SubAgentSpec):
            yield name
            yield from (f"{name}/{below}" for below in _paths(callee.callees))


def _replaced(whole: Whole, path: str, fixed: FixedResult) -> Whole:
    name, _, below = path.partition("/")
    old = whole.callees[name] if isinstance(whole, SubAgent) else whole.builder.agent.callees[name]
    assert isinstance(old, SubAgent)
    new = _replaced(old, below, fixed) if below else _stand_in(old, fixed)
    if not isinstance(whole, SubAgent):
        return _with_child(whole, new)
    # The cache is shared with the real application: it must neither serve this copy nor learn from it.
    if isinstance(whole.graph, ThreadGraph):
        return replace(whole, graph=_with_child(whole.graph, new), cache_seconds=0)
    return replace(whole, tools=[new if each is old else each for each in whole.tools], cache_seconds=0)


def _stand_in(real: SubAgent, fixed: FixedResult) -> SubAgent:
    """As a pipeline's step, it costs no model call, and its figures are evidence as a tool's are."""

    def fixed_result(caller: Caller) -> Result:
        return fixed(dict(caller.arguments))

    emptied: dict[str, Any] = {"instructions": "", "tools": (), "shortcut": None, "memory": False, "condense": False}
    return replace(real, **emptied, graph=pipeline([fixed_result]), cache_seconds=0)


def _with_child(graph: ThreadGraph, child: SubAgent) -> ThreadGraph:
    root = graph.builder.agent
    changed = replace(root, callees={**root.callees, child.name: child})
    return compile_root(changed, None).copy({"checkpointer": graph.checkpointer, "config": graph.config})
