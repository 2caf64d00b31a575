"""The forms in which LangChain takes a model: a name, a chat model, and either inside any of its wrappers.

A wrapper's own `bind_tools` loses the wrapper or its settings, where it has one at all. So each wrapper is rebuilt
around the chat models inside it, with the tools bound to those.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, RunnableWithFallbacks, ensure_config
from langchain_core.runnables.configurable import DynamicRunnable, RunnableConfigurableAlternatives
from langchain_core.runnables.retry import RunnableRetry

from retinue.nodes.chat.provider_model import TOOL_OPTIONS, Messages, ProviderModel, takes_tools
from retinue.nodes.runtime.compat import configured_model, is_configurable_model
from retinue.nodes.spec.errors import BuildError, one_line
from retinue.nodes.spec.model import ChatModel, ModelLike


def checked_model(owner: str, model: ModelLike, *, needs_tools: bool) -> ChatModel:
    """The model, or a `BuildError` for a form that would fail or be ignored in mid-turn."""
    if isinstance(model, str):
        model = _named(owner, model)
    for part in _parts(model):
        if fault := _fault(part, needs_tools):
            raise BuildError(f"The model of {owner} {fault}")
    return model


def models_in(model: ChatModel) -> Iterator[BaseChatModel]:
    """Those that are known before a run. A configurable form may choose others."""
    return (part for part in _parts(model) if isinstance(part, BaseChatModel))


def with_tools(model: Any, tools: Sequence[Any], options: Mapping[str, Any] | None = None) -> ChatModel:
    """`options` are keywords for `bind_tools`."""
    options = options or {}
    if isinstance(model, BaseChatModel):
        return ProviderModel(model, tools, options)
    if isinstance(model, RunnableWithFallbacks):
        first, *others = (with_tools(each, tools, options) for each in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(model, RunnableBinding | RunnableRetry):
        for_tools = {name: value for name, value in model.kwargs.items() if name in TOOL_OPTIONS}
        others_kept = {name: value for name, value in model.kwargs.items() if name not in TOOL_OPTIONS}
        inner = with_tools(model.bound, tools, for_tools | dict(options))
        return model.model_copy(update={"bound": inner, "kwargs": others_kept})
    return _Configured(model, tools, options)


def _named(owner: str, name: str) -> BaseChatModel:
    from langchain.chat_models import init_chat_model  # It takes long to import.

    try:
        if not name.strip():
            raise ValueError("The name is empty.")
        return init_chat_model(name)
    except Exception as error:
        raise BuildError(f"{owner} cannot make a chat model of {name!r}: {one_line(error, 200)}") from error


def _parts(model: Any) -> Iterator[Any]:
    yield model
    inner: list[Any] = []
    if isinstance(model, RunnableWithFallbacks):
        inner = [*model.runnables]
    elif isinstance(model, RunnableBinding | RunnableRetry):
        inner = [model.bound]
    elif isinstance(model, DynamicRunnable):
        others = model.alternatives.values() if isinstance(model, RunnableConfigurableAlternatives) else ()
        inner = [model.default, *(each for each in others if isinstance(each, Runnable))]
    for each in inner:
        yield from _parts(each)


def _fault(part: Any, needs_tools: bool) -> str | None:
    if isinstance(part, BaseChatModel):
        if needs_tools and not takes_tools(part):
            return f"cannot call tools: {type(part).__name__} has no bind_tools. Use a chat model that has."
    elif isinstance(part, RunnableWithFallbacks):
        if part.exception_key:
            return "has fallbacks with an exception_key, which a chat model cannot be sent. Leave it out."
    elif isinstance(part, RunnableBinding | RunnableRetry):
        return _bound_fault(part.kwargs)
    elif not isinstance(part, DynamicRunnable) and not is_configurable_model(part):
        return (
            f"must be a LangChain chat model or its name, not {type(part).__name__}. Pass a prompt as instructions=, "
            "a schema as output=, and a graph as SubAgent(graph=)."
        )
    return None


def _bound_fault(bound: Mapping[str, Any]) -> str | None:
    if bound.get("tools") or bound.get("functions"):
        return "has tools bound to it. Pass them in tools=, and set options with bind(parallel_tool_calls=False)."
    if bound.get("tool_choice") not in (None, "auto"):
        return "has a tool_choice, which would hold for every request. For calls in a fixed order, use pipeline()."
    if bound.get("response_format"):
        return "has a response_format, which would hold for every request. Pass the schema as output=."
    return None


class _Configured(Runnable[Messages, AIMessage]):
    """A model that each run chooses, or sets up, through its config's `configurable`."""

    def __init__(self, model: Any, tools: Sequence[Any], options: Mapping[str, Any]) -> None:
        self._model, self._tools, self._options = model, tools, options

    def _chosen(self, config: RunnableConfig | None) -> tuple[ChatModel, RunnableConfig]:
        config = ensure_config(config)
        if isinstance(self._model, DynamicRunnable):
            model, config = self._model.prepare(config)
        else:
            model = configured_model(self._model, config)
        model = checked_model("this run", model, needs_tools=False)
        return with_tools(model, self._tools, self._options), config

    def invoke(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        model, config = self._chosen(config)
        return model.invoke(input, config, **options)

    async def ainvoke(self, input: Messages, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        model, config = self._chosen(config)
        return await model.ainvoke(input, config, **options)
