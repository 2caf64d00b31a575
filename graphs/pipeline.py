"""Sub-agents and plain functions in a fixed order, with no model call spent on routing."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from langgraph.checkpoint.base import BaseCheckpointSaver
from pydantic import BaseModel, PydanticUserError, TypeAdapter

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.root import compile_root, root_settings
from retinue.graphs.schemas import Schema, flattened
from retinue.graphs.wiring import Branch, Earlier, wired, wired_as_text
from retinue.nodes.agents.agent import PIPELINE, Pipeline
from retinue.nodes.guards.base import Guard
from retinue.nodes.guards.policy import Policy
from retinue.nodes.spec.decorators import with_metadata
from retinue.nodes.spec.errors import BuildError, one_line
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.model import ModelLike
from retinue.nodes.spec.plan import INPUT, Condition, Plan, Stage, Wiring
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import Grounding, SubAgentSpec, callees_of
from retinue.nodes.spec.tool import Tool


@dataclass(frozen=True)
class Steps:
    """One place in a pipeline's order. `parallel` and `when` make these."""

    steps: Sequence[Any]
    condition: Callable[..., Any] | None = None
    otherwise: Sequence[Any] = ()


def parallel(*steps: Any) -> Steps:
    """Steps that run together. None of them sees another's output."""
    if not steps or any(isinstance(step, Steps | list | tuple) for step in steps):
        raise BuildError("parallel takes one or more sub-agents and functions, as in parallel(a, b).")
    return Steps(steps)


def when(condition: Callable[..., Any], step: Any, otherwise: Any = None) -> Steps:
    """Run `step`, or a `parallel` of several, only if `condition` holds. Its parameters are filled as a step's are."""
    if not callable(condition) or inspect.iscoroutinefunction(condition):
        raise BuildError("The condition of when must be a plain function, such as: lambda order: order.total > 100")
    then, other = _placed(step), Steps(()) if otherwise is None else _placed(otherwise)
    if then.condition or other.condition:
        raise BuildError("when cannot hold another when. Join the conditions, or list them one after the other.")
    return Steps(then.steps, condition, other.steps)


def pipeline(
    steps: Sequence[Any],
    *,
    model: ModelLike | None = None,
    input: type[BaseModel] | None = None,
    limits: Limits | None = None,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    policy: Policy | Sequence[Policy] | None = None,
    grounding: Grounding = "auto",
    guards: Sequence[Guard] = (),
    application: str = "",
) -> ThreadGraph:
    """Build a graph that runs `steps` in order. It is used as a supervisor's is, and has the same guards.

    Args:
        steps: Sub-agents, typed functions, `parallel(…)` and `when(…)`.
        model: That of each sub-agent without its own.
        input: The shape of `{"input": …}`. Without it, the first step gets the user's message.
        limits: Bounds on a run.
        checkpointer: Keeps threads, and is needed to go on after a question or an approval.
        policy: Sees every step, and every call inside one.
        grounding: When a sub-agent's figures need evidence.
        guards: See the input, every call and result, and the reply.
        application: A lasting name that keeps its cache entries, shared notes and reviews from others on the store.
    """
    if not isinstance(steps, Sequence) or isinstance(steps, str) or not steps:
        raise BuildError("A pipeline needs a list of one or more steps.")
    if input is not None and not (isinstance(input, type) and issubclass(input, BaseModel)):
        raise BuildError(f"The input of a pipeline must be a pydantic model class, not {input!r}.")
    places = [_placed(step) for step in steps]
    declared = [step for place in places for step in (*place.steps, *place.otherwise)]
    callees = callees_of(PIPELINE, [_described(step) for step in declared])
    if PIPELINE in callees:
        raise BuildError(f"The name {PIPELINE!r} belongs to a node of the graph. Give the step another.")
    types = {INPUT: input or str} | dict(zip(callees, map(_output_type, declared), strict=True))
    plan = _planned(places, callees, types, input)
    settings = root_settings(checkpointer, limits, policy, guards, grounding, application)
    return compile_root(Pipeline(name=PIPELINE, callees=callees, model=model, plan=plan, **settings), checkpointer)


def _planned(
    places: Sequence[Steps],
    callees: Mapping[str, Tool | SubAgentSpec],
    types: dict[str, Any],
    input: type[BaseModel] | None,
) -> Plan:
    names = iter(callees)
    earlier: list[list[Branch]] = [[_outputs([INPUT], types)]]
    stages: list[Stage] = []
    wiring: dict[str, Wiring] = {}
    for place in places:
        then, otherwise = ([next(names) for _ in branch] for branch in (place.steps, place.otherwise))
        wiring |= {name: _wiring(callees[name], earlier) for name in (*then, *otherwise)}
        condition = _condition(place.condition, then[0], earlier) if place.condition else None
        stages.append(Stage(then, condition, otherwise))
        earlier.append([_outputs(branch, types) for branch in ([then, otherwise] if condition else [then])])
    return Plan(stages, wiring, types, input)


def _placed(step: Any) -> Steps:
    return step if isinstance(step, Steps) else Steps([step])


def _described(step: Any) -> Any:
    """No model chooses a step, so a function needs no docstring."""
    return (
        with_metadata(step, "__doc__", step.__name__) if inspect.isroutine(step) and not inspect.getdoc(step) else step
    )


def _output_type(step: Any) -> Any:
    """In `Order | Result`, the `Result` is for a failure or a question, and `Order` is what goes on."""
    if isinstance(step, SubAgentSpec):
        return step.output or str
    hint = get_type_hints(step).get("return", Any) if inspect.isroutine(step) else Any
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return reduce(or_, [option for option in options if option is not Result] or [str])


def _outputs(names: Sequence[str], types: dict[str, Any]) -> Branch:
    """A step that returns nothing passes on what came before it."""
    return {name: _schema(f"The output of {name}", types[name]) for name in names if types[name] is not NoneType}


def _schema(what: str, hint: Any) -> Schema:
    try:
        return flattened(TypeAdapter(hint).json_schema())
    except PydanticUserError as error:
        raise BuildError(
            f"{what} cannot be stored as JSON. Give it a plain type or a pydantic model. {one_line(error, 120)}"
        ) from None


def _wiring(callee: Tool | SubAgentSpec, earlier: Earlier) -> Wiring:
    if isinstance(callee, SubAgentSpec) and callee.input is None:
        return wired_as_text(earlier)
    signature = callee.signature
    shape = signature.arguments
    schema = flattened(shape if isinstance(shape, dict) else shape.model_json_schema())
    by_engine = signature.hidden - signature.handed.keys()
    parameters = {
        "properties": {name: each for name, each in schema.get("properties", {}).items() if name not in by_engine},
        "required": [name for name in schema.get("required", ()) if name not in by_engine],
    }
    return wired(signature.name, parameters, earlier)


def _condition(test: Callable[..., Any], step: str, earlier: Earlier) -> Condition:
    owner = f"The condition of {step}"
    declared = inspect.signature(test).parameters
    hints = {name: hint for name, hint in get_type_hints(test).items() if name in declared}
    parameters = {
        "properties": {name: _schema(f"{owner}: {name}", hints.get(name, Any)) for name in declared},
        "required": [name for name, each in declared.items() if each.default is each.empty],
    }
    return Condition(test, wired(owner, parameters, earlier), {name: TypeAdapter(hint) for name, hint in hints.items()})
