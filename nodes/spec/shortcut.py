"""A sub-agent's shortcut: how the function is given the arguments, and the ways in which it may write a call."""

import inspect
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any, Literal, get_origin

from langchain_core.messages import AIMessage
from pydantic import BaseModel

from retinue.nodes.runtime.runners import Invocation, invocation_of
from retinue.nodes.spec.callables import fixed_arguments, name_of
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.validation import parse
from retinue.nodes.text.plain_json import jsonable, loads_or_none

Source = Literal["caller", "model", "arguments", "only field", "field"]


class Arguments(dict[str, Any]):
    """For a parameter that does not say what it wants. `["city"]` gives JSON, and `.city` the input model's value."""

    def __init__(self, parsed: BaseModel) -> None:
        super().__init__(parsed.model_dump(mode="json", by_alias=True, exclude_none=True))
        self._parsed = parsed

    def __missing__(self, name: str) -> None:
        if name not in _field_names(type(self._parsed)):
            raise KeyError(name)

    def __getattribute__(self, name: str) -> Any:
        """A field comes first, since an order's `items` is also the name of a dictionary's method."""
        if not name.startswith("_") and (name in type(self._parsed).model_fields or not hasattr(dict, name)):
            return getattr(self._parsed, name)
        return super().__getattribute__(name)


class Shortcut:
    def __init__(self, owner: str, function: Callable[..., Any], shape: type[BaseModel]) -> None:
        if not callable(function):
            raise BuildError(f"The shortcut of {owner} must be a function of its arguments, not {function!r}.")
        self._function, self._shape, self._fields = function, shape, _field_names(shape)
        declared = _parameters(function)
        self._takes_the_rest = any(each.kind is each.VAR_KEYWORD for each in declared)
        self._sources: list[tuple[Parameter, Source]] = []
        for parameter in (each for each in declared if each.kind is not each.VAR_KEYWORD):
            if source := self._source_of(parameter, is_first=not self._sources_of_arguments()):
                self._sources.append((parameter, source))
            elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
                raise BuildError(
                    f"The shortcut of {owner} takes {parameter.name}, which is not among its arguments: "
                    f"{', '.join(shape.model_fields)}. Take those by name, or all of them as one parameter."
                )

    def invocation(self, arguments: Mapping[str, Any], caller: Caller) -> Invocation[Any]:
        parsed = parse(self._shape, arguments)
        by_position, by_name, left = [], {}, dict(parsed)
        for parameter, source in self._sources:
            value: Any = caller if source == "caller" else parsed
            if source == "arguments":
                value = Arguments(parsed)
            elif source in ("field", "only field"):
                field = self._fields.get(parameter.name) or next(iter(self._shape.model_fields))
                value = left.pop(field)
            if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
                by_position.append(value)
            else:
                by_name[parameter.name] = value
        if self._takes_the_rest and self._sources_of_arguments() <= {"field"}:
            by_name = left | by_name
        return invocation_of(self._function, *by_position, **by_name)

    def _sources_of_arguments(self) -> set[Source]:
        return {source for _, source in self._sources if source != "caller"}

    def _source_of(self, parameter: Parameter, *, is_first: bool) -> Source | None:
        """A type says more than a name: `request: OrderRequest` is the whole input, even if that has a `request`."""
        hint, field = parameter.annotation, self._shape.model_fields.get(self._fields.get(parameter.name, ""))
        if _is(hint, Caller) or (parameter.name == "caller" and not field):
            return "caller"
        if _is(hint, self._shape) and not (field and field.annotation is hint):
            return "model"
        if field:
            return "arguments" if _is(hint, dict) and field.annotation is str else "field"
        if not is_first or parameter.default not in (parameter.empty, None):
            return None
        types = [each.annotation for each in self._shape.model_fields.values()]
        if types == [hint] and not _is(hint, dict):
            return "only field"
        return None if hint in (str, int, float, bool, str | None, int | None) else "arguments"


def calls_in(returned: Any) -> list[tuple[str, dict[str, Any]]]:
    """The name and arguments of each call that a shortcut returned. Raises `BuildError` for anything else."""
    if not returned:
        return []
    if isinstance(returned, AIMessage) and returned.tool_calls:
        return calls_in(returned.tool_calls)
    if isinstance(returned, Mapping):
        call = returned.get("function", returned)
        if (tool := call.get("name", call.get("tool"))) and call.keys() <= _CALL_KEYS:
            return [_call(tool, call.get("args", call.get("arguments")))]
    elif _is_tool(returned):
        return [_call(returned, None)]
    elif isinstance(returned, list | tuple):
        if len(returned) == 2 and _is_tool(returned[0]):
            return [_call(*returned)]
        return [call for each in returned for call in calls_in(each)]
    raise BuildError(f"A shortcut returned a {type(returned).__name__} that is no call. {_FORM}")


_CALL_KEYS = {"name", "tool", "args", "arguments", "id", "type"}
_FORM = "Return (tool, {arguments}), or None to ask the model."


def _is_tool(value: Any) -> bool:
    return isinstance(value, str) or callable(value) or hasattr(value, "tool_call_schema")


def _call(tool: Any, arguments: Any) -> tuple[str, dict[str, Any]]:
    name = tool if isinstance(tool, str) else getattr(tool, "name", None) or name_of(tool)
    if isinstance(arguments, BaseModel):
        arguments = arguments.model_dump(mode="json", by_alias=True, exclude_unset=True)
    elif isinstance(arguments, str):
        arguments = decoded if isinstance(decoded := loads_or_none(arguments), dict) else arguments
    if not isinstance(arguments, Mapping | None):
        raise BuildError(f"A shortcut gave {name} a {type(arguments).__name__} as its arguments. {_FORM}")
    return name, jsonable({**(arguments or {})})


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # A hint names a class that is local to a function, and so stays text.
        signature = inspect.signature(function)
    return [each for name, each in signature.parameters.items() if name not in fixed_arguments(function)]


def _is(hint: Any, kind: type) -> bool:
    """Whether a value of this class is what the hint asks for."""
    if isinstance(hint, str):
        return hint.partition("[")[0] == kind.__name__
    wanted = get_origin(hint) or hint
    return isinstance(wanted, type) and wanted in (*kind.__mro__[:-1], *([Mapping] if kind is dict else []))


def _field_names(shape: type[BaseModel]) -> dict[str, str]:
    """Each field's name, under that name and under its alias."""
    return {key: name for name, each in shape.model_fields.items() for key in (each.alias or name, name)}
