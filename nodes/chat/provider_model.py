"""One chat model with its tools. It is sent only what it will accept, and is asked again where its error says how."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig

from retinue.nodes.chat import errors, reasoning
from retinue.nodes.cost.source import SOURCE, source_of

Messages = Sequence[BaseMessage]


class Outgoing(NamedTuple):
    """One request, as it is handed to a provider's client."""

    messages: Messages
    options: Mapping[str, Any]
    bound: Mapping[str, Any]
    """The options that were bound with the tools. Those in `options` take their place."""

    @property
    def tools(self) -> Sequence[Any]:
        """In the provider's own format."""
        return self.bound.get("tools") or ()


# The engine knows no provider's client. The front door adds to these.
ADAPTERS: list[Callable[[BaseChatModel], BaseChatModel]] = []
"""Each returns the model, or a copy with one provider's quirks evened out."""
REMEDIES: list[Callable[[BaseChatModel, Exception], BaseChatModel | None]] = []
"""Each returns a copy of the model that will not meet this error again, or `None`."""
FINISHERS: list[Callable[[BaseChatModel, Outgoing], Outgoing]] = []
"""Each returns the request, or a copy with what one provider needs added. No history keeps the addition."""

TOOL_OPTIONS = ("tool_choice", "parallel_tool_calls", "strict")
"""Clients translate these in `bind_tools`, and providers reject them in a request that has no tools."""

_REASONING_MISSING = re.compile(r"Expected `thinking`|thinking`? in the thinking mode must be passed back")
_REASONING_REJECTED = re.compile(
    r"Invalid `(?:signature|data)` in|`thinking`.{0,80}cannot be modified|without its required"
    r"|invalid_encrypted_content|Item with id '\w+' not found"
    r"|(?:corrupted|invalid) thought signature|thought signature is not valid",
    re.IGNORECASE,
)


def takes_tools(model: BaseChatModel) -> bool:
    return type(model).bind_tools is not BaseChatModel.bind_tools


class ProviderModel(Runnable[Messages, AIMessage]):
    """Tokens reach a callback that asks for them, as from any chat model's `invoke`."""

    def __init__(self, model: BaseChatModel, tools: Sequence[Any], options: Mapping[str, Any]) -> None:
        """`options` are those of `bind_tools`."""
        self.author = f"{type(model).__name__}:{errors.name_of(model)}"
        self.source = source_of(model)
        for adapt in ADAPTERS:
            model = adapt(model)
        self._tools, self._options = tools, options
        self.working = self.bound(model)
        """The model in the form in which it last answered."""

    def bound(self, model: BaseChatModel) -> "_Bound":
        if self._tools and takes_tools(model):
            runnable = model.bind_tools(self._tools, **self._options)
            return _Bound(model, runnable, getattr(runnable, "kwargs", {}).get("tools", self._tools))
        options = {name: value for name, value in self._options.items() if name not in TOOL_OPTIONS}
        return _Bound(model, model.bind(**options) if options else model, [])

    def invoke(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        request = _Request(self, input, options)
        while True:
            with request.attempt() as (model, outgoing):
                return request.answered(model.invoke(outgoing.messages, config, **outgoing.options))

    async def ainvoke(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        request = _Request(self, input, options)
        while True:
            with request.attempt() as (model, outgoing):
                return request.answered(await model.ainvoke(outgoing.messages, config, **outgoing.options))


class _Bound(NamedTuple):
    model: BaseChatModel
    with_tools: Runnable[Any, AIMessage]
    schemas: Any
    """The tools as the provider is sent them."""


class _Request:
    def __init__(self, owner: ProviderModel, messages: Messages, options: Mapping[str, Any]) -> None:
        self._owner, self._messages, self._options, self._bound = owner, messages, options, owner.working
        self._tried: set[str] = set()
        self.sent = reasoning.sendable(messages, owner.author, self._bound.schemas)

    @contextmanager
    def attempt(self) -> Iterator[tuple[Runnable[Any, AIMessage], Outgoing]]:
        """It swallows an error that the next attempt will avoid."""
        runnable = self._bound.with_tools
        outgoing = Outgoing(self.sent, self._options, runnable.kwargs if isinstance(runnable, RunnableBinding) else {})
        for finish in FINISHERS:
            outgoing = finish(self._bound.model, outgoing)
        try:
            yield runnable, outgoing
        except Exception as error:
            errors.mark(error, self._bound.model)
            if not (self._change_model(error) or self._change_reasoning(error)):
                raise

    def answered(self, reply: AIMessage) -> AIMessage:
        if "model" in self._tried:
            self._owner.working = self._bound
        reply = reasoning.stamped(reply, self._owner.author, self.sent, self._bound.schemas)
        reply.response_metadata[SOURCE] = self._owner.source  # Only here is it known which of the fallbacks answered.
        return reply

    def _change_model(self, error: Exception) -> bool:
        for remedy in REMEDIES:
            if changed := remedy(self._bound.model, error):
                self._bound = self._owner.bound(changed)
                self._tried.add("model")
                return True
        return False

    def _change_reasoning(self, error: Exception) -> bool:
        text = errors.text_of(error)
        if _REASONING_MISSING.search(text) and "all reasoning" not in self._tried:
            self._tried.add("all reasoning")
            other = reasoning.with_own_reasoning(self._messages, self._owner.author)
        elif _REASONING_REJECTED.search(text) and "no reasoning" not in self._tried:
            self._tried.add("no reasoning")
            other = [reasoning.plain(message) for message in self._messages]
        else:
            return False
        differs, self.sent = other != self.sent, other
        return differs
