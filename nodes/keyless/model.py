"""The one seam between the engine and a model that chooses tools by example, and cannot read or write prose."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeGuard, runtime_checkable

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import Runnable

from retinue.nodes.chat.bound_model import BoundModel
from retinue.nodes.chat.model_forms import models_in
from retinue.nodes.cost.source import Source
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.model import ChatModel
from retinue.nodes.spec.signature import Signature

NO_TOOL = "(none)"
"""Among its tools, the name under which it gets the requests that should go to none."""
EMBEDDED = Source(model="embedded", client="", url="", price={"input": 0, "output": 0})
"""It runs in this process, and nobody sends a bill."""


@runtime_checkable
class KeylessModel(Protocol):
    def prepare(self, tools: Sequence[dict[str, Any]]) -> None:
        """Do the slow work of a first use, such as a download."""


def is_keyless(model: object) -> TypeGuard[BaseChatModel]:
    """A wrapper passes on its model's attributes, and a configurable one has a `prepare` of its own."""
    return isinstance(model, BaseChatModel) and isinstance(model, KeylessModel)


def check_not_wrapped(owner: str, model: ChatModel) -> None:
    if any(each is not model and is_keyless(each) for each in models_in(model)):
        raise BuildError(f"The model of {owner} wraps the embedded model, which works only alone. Pass that as model=.")


class KeylessBinding(BoundModel):
    """Gives the model what a language model is spared: every example, each field's hints, and whole results."""

    def __init__(
        self, model: BaseChatModel, signatures: Sequence[Signature], subagent: bool, out_of_scope: Sequence[str]
    ) -> None:
        self._subagent, self._out_of_scope = subagent, list(out_of_scope)
        super().__init__(model, signatures)

        def warm_up() -> None:
            assert isinstance(model, KeylessModel)
            model.prepare(self.tools)
            self.warm_up = None

        self.warm_up = warm_up

    def schemas(self, signatures: Sequence[Signature]) -> list[dict[str, Any]]:
        functions: list[dict[str, Any]] = [
            {
                "name": each.name,
                "description": each.description,
                "parameters": each.parameter_schema(hints=True),
                "examples": list(each.examples),
                "fallback": each.fallback,
                "writes": each.writes,
                "after": each.sources,
            }
            for each in signatures
        ]
        if self._out_of_scope:
            functions.append({"name": NO_TOOL, "examples": self._out_of_scope})
        return [{"type": "function", "function": function} for function in functions]

    def bind(self, model: ChatModel) -> Runnable[Any, AIMessage]:
        assert isinstance(model, BaseChatModel)
        return model.bind_tools(self.tools, subagent=self._subagent)

    def source_of(self, reply: AIMessage) -> Source:
        return EMBEDDED

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return messages
