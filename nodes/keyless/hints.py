"""What a field can tell the embedded model, in `Field(json_schema_extra=…)`. No endpoint is sent it."""

from collections.abc import Mapping, Sequence
from typing import Any

FOUND_BY = "x-found-by"
LOOKS_LIKE = "x-looks-like"
MEANINGS = "x-meanings"
SIGN = "x-sign"
WHOLE_MESSAGE = "x-whole-message"
INSTEAD = "use_instead"
"""The key under which a `found_by` tool names another tool, which the data shows to be the one that applies."""


def meanings(choices: Mapping[Any, Sequence[str]]) -> dict[str, Any]:
    """How people say each value of a choice or a yes-or-no field."""
    return {MEANINGS: [{"value": value, "said": list(said)} for value, said in choices.items()]}


def found_by(tool: str, **fixed: Any) -> dict[str, Any]:
    """The value comes from the data: call this tool of the same agent first, and take the key of this field's name.

    The tool gets `fixed`, the user's words, and the arguments known so far that it has parameters for.
    """
    return {FOUND_BY: {"tool": tool, "fixed": fixed}}


def looks_like(pattern: str) -> dict[str, Any]:
    """How to spot the value in a message. Unlike `Field(pattern=…)`, it refuses no other value."""
    return {LOOKS_LIKE: pattern}


def signalled_by(pattern: str) -> dict[str, Any]:
    """A statement that matches this leaves no doubt about the tool, where its meaning alone is not clear enough."""
    return {SIGN: pattern}


def whole_message() -> dict[str, Any]:
    """Pass the user's whole message, in which the tool will look for the value itself."""
    return {WHOLE_MESSAGE: True}
