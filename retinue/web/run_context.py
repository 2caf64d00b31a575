"""The `context=` of a served graph's runs. The token is all that the server knows of a user."""

from typing import Any

from pydantic import ValidationError

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.nodes.calls.stored_scope import context_adapter
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.validation import describe_errors


class RunContexts:
    def __init__(self, graph: ThreadGraph) -> None:
        schema = graph.builder.agent.extensions.context_schema
        self._adapter = context_adapter(graph.builder.agent) if schema else None
        try:
            self.of("1")
        except ValidationError as error:
            raise BuildError(
                f"The server can fill only user_id in the graph's context_schema ({describe_errors(error)}). "
                "Give the other fields defaults, or have the tools look them up by user_id."
            ) from None

    def of(self, user_id: str) -> Any:
        return self._adapter.validate_python({"user_id": user_id}) if self._adapter else None
