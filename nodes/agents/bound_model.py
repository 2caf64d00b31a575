"""A chat model together with one agent's tools, bound once."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from retinue.nodes.history.relayed import without_repeats
from retinue.nodes.keyless.model import KeylessModel
from retinue.nodes.runtime.compat import is_natively_async
from retinue.nodes.runtime.runners import Task
from retinue.nodes.spec.signature import Signature

NO_TOOL = "(none)"
"""Among a hint-reading model's tools, the name of the requests that should get none."""

# The engine knows no provider. The front door adds what evens out one provider's quirks.
ADAPTERS: list[Callable[[BaseChatModel], BaseChatModel]] = []


class BoundModel:
    def __init__(
        self, model: BaseChatModel, signatures: Sequence[Signature], *, subagent: bool, out_of_scope: Sequence[str] = ()
    ) -> None:
        for adapt in ADAPTERS:
            model = adapt(model)
        self._unprepared = model if isinstance(model, KeylessModel) else None
        self.tools = [signature.as_tool(hints=self._unprepared is not None) for signature in signatures]
        self._reads_language = self._unprepared is None
        self._bound: Runnable[Any, AIMessage] = model
        if self._unprepared is not None:
            if out_of_scope:
                self.tools.append({"type": "function", "function": {"name": NO_TOOL, "examples": list(out_of_scope)}})
            self._bound = model.bind_tools(self.tools, subagent=subagent)
        elif self.tools:
            self._bound = model.bind_tools(self.tools)
        self._runs_async = is_natively_async(model)

    @property
    def ready(self) -> bool:
        return self._unprepared is None

    def prepare(self) -> None:
        if (model := self._unprepared) is not None:
            model.prepare(self.tools)
            self._unprepared = None

    def task(self, messages: list[AnyMessage], config: RunnableConfig) -> Task[AIMessage]:
        messages = without_repeats(messages) if self._reads_language else messages
        # No token reaches a stream of messages, since the guards may yet withdraw the text.
        config = {**config, "tags": [*config.get("tags", ()), TAG_NOSTREAM]}
        return Task(
            lambda: self._bound.invoke(messages, config),
            (lambda: self._bound.ainvoke(messages, config)) if self._runs_async else None,
        )
