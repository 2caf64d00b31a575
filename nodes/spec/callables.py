"""What there is to know about any callable: a function, a method, a `partial`, or an object with `__call__`."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_type_hints

from pydantic.alias_generators import to_snake


def layers(function: Any) -> Iterator[Any]:
    """It, and then each callable that it wraps. The last is the one whose code was written for the job."""
    while function is not None:
        yield function
        if isinstance(function, partial):
            function = function.func
        elif hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        else:
            is_object = callable(function) and not inspect.isroutine(function) and not inspect.isclass(function)
            function = function.__call__ if is_object else None


def name_of(function: Callable[..., Any]) -> str:
    for layer in _own_layers(function):
        if hasattr(layer, "__name__"):
            return str(layer.__name__)
        if not isinstance(layer, partial):
            return to_snake(type(layer).__name__)
    return repr(function)


def description_of(function: Callable[..., Any]) -> str:
    texts = (inspect.getdoc(layer) for layer in _own_layers(function) if layer.__doc__ != partial.__doc__)
    return next(filter(None, texts), "")


def hints_of(function: Callable[..., Any]) -> dict[str, Any]:
    """For each parameter that a call can still set by name, in order. One with no hint has `Any`."""
    annotated = (each for each in _own_layers(function) if inspect.isroutine(each) and hasattr(each, "__annotations__"))
    hints = get_type_hints(typed, include_extras=True) if (typed := next(annotated, None)) else {}
    fixed = fixed_arguments(function)
    return {
        name: hints.get(name, Any)
        for name, each in inspect.signature(function).parameters.items()
        if name not in fixed and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def fixed_arguments(function: Callable[..., Any]) -> dict[str, Any]:
    """Those that a `partial` has set. Python would let a caller override them, but a model must not."""
    fixed: dict[str, Any] = {}
    for layer in layers(function):
        if isinstance(layer, partial):
            fixed = (
                dict(zip(inspect.signature(layer.func).parameters, layer.args, strict=False)) | layer.keywords | fixed
            )
    return fixed


def _own_layers(function: Callable[..., Any]) -> Iterator[Any]:
    """Without a decorator around a `partial` or an object, where `wraps` had no name or hints to copy."""
    for layer in layers(function):
        if (
            not hasattr(layer, "__wrapped__")
            or hasattr(inspect.unwrap(layer), "__name__")
            or isinstance(layer, partial)
        ):
            yield layer
