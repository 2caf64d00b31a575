"""A tool or a sub-agent as a model sees it: a name, a description and a schema."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from langchain_core.utils.json_schema import dereference_refs
from pydantic import BaseModel

from retinue.nodes.spec.errors import BuildError

EXAMPLES_SENT = 3
RESULT_OF = "x-result-of"
UNLISTED = "x-unlisted"
"""In a field's schema: `True` keeps the field from a language model, and a list keeps those of its keywords."""
RESERVED_NAMES = {"supervisor", "tools", "model", "check", "approval", "run_tool", "__start__", "__end__"}
Writes = Literal["never", "may", "always"]
_VALID_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@dataclass(frozen=True)
class Signature:
    name: str
    description: str
    arguments: type[BaseModel] | dict[str, Any]
    """A pydantic model, or the JSON Schema of a tool that has no other."""
    examples: Sequence[str] = ()
    hidden: frozenset[str] = frozenset()
    """Parameters that the engine fills."""
    added: Mapping[str, Any] = field(default_factory=dict)
    """Properties that the model may set for the engine."""
    fallback: bool = False
    writes: Writes = "never"
    """`always` for an action, and for a sub-agent that has nothing else."""
    handed: Mapping[str, str] = field(default_factory=dict)
    """The hidden parameters that take a sibling's result, with its name."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not _VALID_NAME.fullmatch(self.name):
            raise BuildError(f"The name {self.name!r} is not valid. Use 1 to 64 ASCII letters, digits, '_' or '-'.")
        if not (self.description or "").strip():
            raise BuildError(f"{self.name} has no description. Give it one, or a docstring, that says when to use it.")

    @property
    def parameters(self) -> list[str]:
        if isinstance(self.arguments, dict):
            return list(self.arguments.get("properties", ()))
        return [each.alias or name for name, each in self.arguments.model_fields.items()]

    @property
    def sources(self) -> list[str]:
        """The siblings whose results it takes."""
        return list(dict.fromkeys(self.handed.values()))

    def parameter_schema(self, *, hints: bool = False) -> dict[str, Any]:
        """The parameters that a model may set. With `hints`, all examples and `x-` keywords stay in it."""
        parameters = schema_of(self.arguments, hints=hints)
        shown = {name: value for name, value in parameters.get("properties", {}).items() if name not in self.hidden}
        parameters = {**parameters, "type": "object", "properties": shown | dict(self.added)}
        parameters.pop("description", None)
        if required := [name for name in parameters.pop("required", []) if name in shown]:
            parameters["required"] = required
        return parameters

    def as_tool(self) -> dict[str, Any]:
        """The schema that a language model is sent, in OpenAI's format."""
        description = self.description
        if self.sources:
            description += f" It is given the latest result of {' and '.join(self.sources)}, also from this round."
        if self.fallback:
            description = f"Use only when no other tool fits the request. {description}"
        elif self.examples:
            description += f" Examples: {' | '.join(self.examples[:EXAMPLES_SENT])}"
        function = {"name": self.name, "description": description, "parameters": self.parameter_schema()}
        return {"type": "function", "function": function}


def result_takers(owner: str, signatures: Mapping[str, Signature]) -> list[str]:
    """The names of those that take a sibling's result, each after its sources."""
    for name, signature in signatures.items():
        if unknown := set(signature.sources) - signatures.keys():
            raise BuildError(f"{name} takes the result of {min(unknown)}, which {owner} does not have. Add it.")
    try:
        order = [*TopologicalSorter({name: each.sources for name, each in signatures.items()}).static_order()]
    except CycleError as error:
        raise BuildError(f"These take each other's results, so none can start: {', '.join(error.args[1])}.") from None
    return [name for name in order if signatures[name].handed]


def schema_of(shape: type[BaseModel] | dict[str, Any], *, hints: bool = False) -> dict[str, Any]:
    whole = shape if isinstance(shape, dict) else shape.model_json_schema()
    return _compact({key: value for key, value in dereference_refs(whole).items() if key != "$defs"}, hints)


def _compact(schema: dict[str, Any], hints: bool) -> dict[str, Any]:
    """Drop what tells a model nothing, since every request carries the schema."""
    schema = {key: value for key, value in schema.items() if key != "title"}
    others = [option for option in schema.get("anyOf", []) if option != {"type": "null"}]
    if schema.get("default", ...) is None:
        del schema["default"]
        if len(others) == 1:
            del schema["anyOf"]
            return _compact(others[0] | schema, hints)
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    if not hints:
        unlisted = schema.get(UNLISTED, ())
        schema = {key: value for key, value in schema.items() if not key.startswith("x-") and key not in unlisted}
        if "examples" in schema:
            schema["examples"] = schema["examples"][:EXAMPLES_SENT]
    if "properties" in schema:
        schema["properties"] = {
            name: _compact(value, hints) if isinstance(value, dict) else value
            for name, value in schema["properties"].items()
            if hints or not isinstance(value, dict) or value.get(UNLISTED) is not True
        }
    if isinstance(schema.get("items"), dict):
        schema["items"] = _compact(schema["items"], hints)
    if "anyOf" in schema:
        schema["anyOf"] = [_compact(option, hints) for option in schema["anyOf"]]
    return schema


def result_of(agent: str) -> dict[str, Any]:
    """For a sub-agent's input: the engine fills the field with the `data` of that sibling's latest result."""
    return {RESULT_OF: agent}
