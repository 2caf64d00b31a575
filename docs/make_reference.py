"""Write docs/api.md from the docstrings of the public names. Run `make reference`."""

import inspect
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import griffe

import retinue
import retinue.evaluation
import retinue.telemetry
import retinue.testing
import retinue.web

PAGE = Path(__file__).with_name("api.md")
OPENING = "# API reference\n\nMade from the docstrings by `make reference`. For a guide, see [Building](building.md)."
MODULES = (retinue, retinue.testing, retinue.evaluation, retinue.web, retinue.telemetry)
LINE = 110


def page() -> str:
    return "\n\n".join([OPENING, *(part for module in MODULES for part in _module(module))]) + "\n"


def _module(module: ModuleType) -> Iterator[str]:
    yield f"## `{module.__name__}`"
    names = sorted(module.__all__, key=str.lower)
    yield ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
    for name in names:
        yield f"### `{name}`"
        value = getattr(module, name)
        yield from _class(value) if inspect.isclass(value) else _function(_declared(value), name)


def _class(kind: type) -> Iterator[str]:
    """With the members of those bases that are Retinue's own and have no entry themselves."""
    bases = [each for each in kind.__mro__[1:] if each.__name__ not in retinue.__all__]
    own = [_declared(each) for each in [*reversed(bases), kind] if each.__module__.startswith("retinue.")]
    members = {name: member for each in own for name, member in each.members.items() if not member.is_alias}
    if issubclass(kind, BaseException):
        yield f"A kind of `{kind.__base__.__name__}`."
    yield from _docstring(own[-1])
    constructor = members.get("__init__")
    if constructor and any(not each.kind.value.startswith("variadic") for each in [*constructor.parameters][1:]):
        yield from _function(constructor, kind.__name__)
    public = [member for name, member in members.items() if not name.startswith("_") and name != "model_config"]
    fields = [each for each in public if each.is_attribute and (each.annotation or each.docstring)]
    if rows := [_field(each) for each in fields if "init=False" not in str(each.value)]:
        yield "\n".join(["| Field | Type | Default | Meaning |", "|---|---|---|---|", *rows])
    for method in (each for each in public if each.is_function):
        yield from _function(method, f"{kind.__name__}.{method.name}")


def _field(field: griffe.Attribute) -> str:
    default = str(field.value or "") if "class-attribute" in field.labels else ""
    if default.lower().startswith("field("):
        default = found[1] if (found := re.search(r"default=(.+?)(?:,|\)$)", default)) else ""
    code = [f"`{each}`" if each else "" for each in (field.name, field.annotation, default)]
    return _row(*code, field.docstring.value if field.docstring else "")


def _function(function: griffe.Function, name: str) -> Iterator[str]:
    parameters: list[str] = []
    for each in function.parameters:
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(each.kind.value, "")
        if each.kind.value == "keyword-only" and not any(given.startswith("*") for given in parameters):
            parameters.append("*")
        default = f" = {each.default}" if each.default and not stars else ""
        if each.name not in ("self", "cls"):
            parameters.append(f"{stars}{each.name}{f': {each.annotation}' if each.annotation else ''}{default}")
    head = f"{'async ' if 'async' in function.labels else ''}{name}("
    tail = ")" if function.name == "__init__" else f") -> {function.returns}"
    signature = head + ", ".join(parameters) + tail
    if len(signature) > LINE:
        signature = head + "".join(f"\n    {each}," for each in parameters) + f"\n{tail}"
    yield f"```py\n{signature}\n```"
    yield from _docstring(function)


def _docstring(declared: Any) -> Iterator[str]:
    for section in declared.docstring.parse("google", warnings=False) if declared.docstring else ():
        if section.kind.value == "parameters":
            rows = [_row(f"`{each.name}`", each.description) for each in section.value]
            yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
        elif section.kind.value == "raises":
            yield from (f"Raises `{each.annotation}`: {each.description}" for each in section.value)
        else:
            yield re.sub(r"(?ms)^>>> .*", lambda example: f"```pycon\n{example[0]}\n```", section.value)


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _declared(value: Any) -> Any:
    return _source(inspect.getsourcefile(inspect.unwrap(value)))[value.__name__]


@cache
def _source(path: str) -> griffe.Module:
    return griffe.visit(Path(path).stem, Path(path), Path(path).read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
