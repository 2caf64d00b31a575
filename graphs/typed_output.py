"""The state of a supervisor with `output=`. Its `structured_response` is stored as JSON and read as that model."""

from contextlib import suppress
from typing import Annotated, Any

from langgraph.channels import LastValue
from pydantic import BaseModel
from typing_extensions import TypedDict

from retinue.nodes.spec.validation import InvalidArgumentsError, parse
from retinue.nodes.state import Conversation, State


class TypedValue(LastValue[Any]):
    def get(self) -> Any:
        value = super().get()
        with suppress(InvalidArgumentsError):  # The class has changed since this was stored. The next turn replaces it.
            return parse(self.typ, value) if isinstance(value, dict) else value
        return value


def typed_schemas(output: type[BaseModel]) -> tuple[type[Any], type[Any]]:
    """The graph's state and its output."""
    field = {"structured_response": Annotated[output | None, TypedValue(output)]}
    made: Any = TypedDict
    return made("TypedState", State.__annotations__ | field), made("Answer", Conversation.__annotations__ | field)
