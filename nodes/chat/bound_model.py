"""A chat model together with one agent's tools, bound once."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from retinue.nodes.chat.relayed import without_repeats
from retinue.nodes.runtime.compat import is_natively_async
from retinue.nodes.runtime.runners import Invocation
from retinue.nodes.spec.binding import Binding
from retinue.nodes.spec.signature import Signature

# The engine knows no provider. The front door adds what evens out one provider's quirks.
ADAPTERS: list[Callable[[BaseChatModel], BaseChatModel]] = []


class BoundModel:
    warm_up: Callable[[], None] | None = None
    """Slow work that must come before the first request, such as a download. No deadline applies to it."""

    def __init__(self, model: BaseChatModel, signatures: Sequence[Signature], binding: Binding | None = None) -> None:
        self._binding = binding or Binding()
        for adapt in ADAPTERS:
            model = adapt(model)
        self.tools = self.schemas(signatures)
        self._bound = self.bind(model)
        self._name = type(model).__name__
        self._runs_async = is_natively_async(model)

    def schemas(self, signatures: Sequence[Signature]) -> list[dict[str, Any]]:
        return [signature.as_tool() for signature in signatures]

    def bind(self, model: BaseChatModel) -> Runnable[Any, AIMessage]:
        return self._binding.apply(model, self.tools)

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return without_repeats(messages)

    def invocation(self, messages: list[AnyMessage], config: RunnableConfig) -> Invocation[AIMessage]:
        messages = self.to_send(messages)
        # No token reaches a stream of messages, since the guards may yet withdraw the text.
        config = {**config, "tags": [*config.get("tags", ()), TAG_NOSTREAM]}
        return Invocation(
            lambda: self._bound.invoke(messages, config),
            (lambda: self._bound.ainvoke(messages, config)) if self._runs_async else None,
            self._name,
        )
