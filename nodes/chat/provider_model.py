"""One chat model with its tools. It is sent only what it will accept, and is asked again where its error says how."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig

from retinue.nodes.chat import errors, reasoning

# The engine knows no provider's client. The front door adds to these.
ADAPTERS: list[Callable[[BaseChatModel], BaseChatModel]] = []
"""Each returns the model, or a copy with one provider's quirks evened out."""
REMEDIES: list[Callable[[BaseChatModel, Exception], BaseChatModel | None]] = []
"""Each returns a copy of the model that will not meet this error again, or `None`."""

_REASONING_MISSING = re.compile(r"Expected `thinking`|thinking`? in the thinking mode must be passed back")
_REASONING_REJECTED = re.compile(
    r"Invalid `(?:signature|data)` in|`thinking`.{0,80}cannot be modified|without its required"
    r"|invalid_encrypted_content|Item with id '\w+' not found"
    r"|(?:corrupted|invalid) thought signature|thought signature is not valid",
    re.IGNORECASE,
)

Messages = Sequence[BaseMessage]
_Reasoning = Literal["valid", "all", "none"]


def takes_tools(model: BaseChatModel) -> bool:
    return type(model).bind_tools is not BaseChatModel.bind_tools


class ProviderModel(Runnable[Messages, AIMessage]):
    def __init__(self, model: BaseChatModel, tools: Sequence[Any], options: Mapping[str, Any]) -> None:
        """`options` are those of `bind_tools`."""
        self.author = f"{type(model).__name__}:{errors.name_of(model)}"
        for adapt in ADAPTERS:
            model = adapt(model)
        self.tools, self._options = tools, options
        self.working = self.bound(model)
        """The model as it last answered, and the same with its tools. One pair, since threads share it."""

    def bound(self, model: BaseChatModel) -> tuple[BaseChatModel, Runnable[Any, AIMessage]]:
        return model, model.bind_tools(self.tools, **self._options) if self.tools and takes_tools(model) else model

    def invoke(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        request = _Request(self, input)
        while True:
            with request.attempt() as model:
                return request.stamped(model.invoke(request.sent, config, **options))

    async def ainvoke(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        request = _Request(self, input)
        while True:
            with request.attempt() as model:
                return request.stamped(await model.ainvoke(request.sent, config, **options))

    def stream(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> Iterator[AIMessage]:
        request = _Request(self, input)
        while True:
            with request.attempt() as model:
                for chunk in model.stream(request.sent, config, **options):
                    yield request.stamped(chunk)
                return

    async def astream(
        self, input: Messages, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[AIMessage]:
        request = _Request(self, input)
        while True:
            with request.attempt() as model:
                async for chunk in model.astream(request.sent, config, **options):
                    yield request.stamped(chunk)
                return


class _Request:
    def __init__(self, owner: ProviderModel, messages: Messages) -> None:
        self._owner, self._messages, self._pair = owner, messages, owner.working
        self._tried: set[_Reasoning] = {"valid"}
        self._stamps: set[str] = set()
        self.sent = reasoning.sendable(messages, owner.author, owner.tools)

    @contextmanager
    def attempt(self) -> Iterator[Runnable[Any, AIMessage]]:
        """It swallows an error that the next attempt will avoid, unless part of the reply has been passed on."""
        try:
            yield self._pair[1]
        except Exception as error:
            errors.mark(error, self._pair[0])
            if self._stamps or not (self._change_model(error) or self._change_reasoning(error)):
                raise

    def stamped(self, reply: AIMessage) -> AIMessage:
        """Each stamp goes on one chunk only, since summing chunks joins their strings."""
        stamps = {}
        if not self._stamps:
            stamps[reasoning.AUTHOR], self._owner.working = self._owner.author, self._pair
        if reasoning.BOUND_TO not in self._stamps and reasoning.has_bound_thinking(reply):
            stamps[reasoning.BOUND_TO] = reasoning.prefix_digest(self.sent, self._owner.tools)
        self._stamps.update(stamps)
        return reply.model_copy(update={"response_metadata": reply.response_metadata | stamps}) if stamps else reply

    def _change_model(self, error: Exception) -> bool:
        for remedy in REMEDIES:
            if changed := remedy(self._pair[0], error):
                self._pair = self._owner.bound(changed)
                return True
        return False

    def _change_reasoning(self, error: Exception) -> bool:
        text, owner = errors.text_of(error), self._owner
        if _REASONING_MISSING.search(text) and "all" not in self._tried:
            self._tried.add("all")
            other = reasoning.sendable(self._messages, owner.author, owner.tools, bound=False)
        elif _REASONING_REJECTED.search(text) and "none" not in self._tried:
            self._tried.add("none")
            other = [reasoning.plain(message) for message in self._messages]
        else:
            return False
        differs, self.sent = other != self.sent, other
        return differs
