"""A chat model together with one agent's tools, bound once."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from retinue.nodes.chat.model_forms import models_in, with_tools
from retinue.nodes.chat.relayed import without_repeats
from retinue.nodes.cost.source import SOURCE, Source
from retinue.nodes.runtime.compat import is_natively_async
from retinue.nodes.runtime.runners import Invocation
from retinue.nodes.spec.binding import Binding
from retinue.nodes.spec.model import ChatModel
from retinue.nodes.spec.signature import Signature


class BoundModel:
    warm_up: Callable[[], None] | None = None
    """Slow work that must come before the first request, such as a download. No deadline applies to it."""

    def __init__(self, model: ChatModel, signatures: Sequence[Signature], binding: Binding | None = None) -> None:
        self._binding = binding or Binding()
        self.tools = self.schemas(signatures)
        self._bound = self.bind(model)
        # Hung calls are counted by name, and one endpoint that hangs must not stop others of the same class.
        self._name = f"{type(next(models_in(model), model)).__name__} ({id(model):x})"
        self._runs_async = all(map(is_natively_async, models_in(model)))

    def schemas(self, signatures: Sequence[Signature]) -> list[dict[str, Any]]:
        return [signature.as_tool() for signature in signatures]

    def bind(self, model: ChatModel) -> Runnable[Any, AIMessage]:
        return with_tools(model, self._binding.tools(self.tools), self._binding.settings)

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return without_repeats(messages)

    def source_of(self, reply: AIMessage) -> Source:
        source: Source = reply.response_metadata[SOURCE]
        return source

    def invocation(self, messages: list[AnyMessage], config: RunnableConfig) -> Invocation[AIMessage]:
        messages = self.to_send(messages)
        # No token reaches a stream of messages, since the guards may yet withdraw the text.
        config = {**config, "tags": [*config.get("tags", ()), TAG_NOSTREAM]}
        return Invocation(
            lambda: self._bound.invoke(messages, config),
            (lambda: self._bound.ainvoke(messages, config)) if self._runs_async else None,
            self._name,
        )
