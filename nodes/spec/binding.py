"""What a model is bound to beside the schemas of the engine's tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.tools import BaseTool


@dataclass(frozen=True)
class Binding:
    tool_objects: Mapping[str, BaseTool] = field(default_factory=dict)
    """Bound in place of the schema with the same name, since a client reads `extras` only from a tool object."""
    provider_tools: Sequence[dict[str, Any]] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Keywords for `bind_tools`, such as `tool_choice`."""

    def tools(self, schemas: Sequence[dict[str, Any]]) -> list[Any]:
        return [*(self.tool_objects.get(each["function"]["name"], each) for each in schemas), *self.provider_tools]
