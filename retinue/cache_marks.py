"""Anthropic's cache marks. Other providers cache the start of a request unasked; Claude only up to a mark."""

from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import SystemMessage

from retinue.nodes.chat import errors
from retinue.nodes.chat.provider_model import Outgoing

MARK = "cache_control"
_FIVE_MINUTES = {"type": "ephemeral"}


def with_cache_marks(model: BaseChatModel, request: Outgoing) -> Outgoing:
    """Mark the tools and the system prompt, which all threads share, and the end, from which this one will go on.

    A request that has any mark of its own is left alone: Claude takes four at most, in order of their lifetimes.
    """
    if not _is_claude(model) or any(MARK in part for part in _markable(model, request)):
        return request
    messages, options = [*request.messages], dict(request.options)
    # Claude rejects a mark on a tool that is loaded only after a search.
    if loaded := [index for index, tool in enumerate(request.tools) if not tool.get("defer_loading")]:
        options["tools"] = [_marked(tool) if index == loaded[-1] else tool for index, tool in enumerate(request.tools)]
    if isinstance(prompt := messages[0], SystemMessage) and prompt.content:
        *first, last = [prompt.content] if isinstance(prompt.content, str) else prompt.content
        last = {"type": "text", "text": last} if isinstance(last, str) else last
        messages[0] = prompt.model_copy(update={"content": [*first, _marked(last)]})
    if request.tools or len(messages) > 2:  # A write costs extra, and nothing follows a lone question with no tools.
        options[MARK] = _FIVE_MINUTES
    return request._replace(messages=messages, options=options)


def without_cache_marks(model: BaseChatModel) -> BaseChatModel:
    if not _is_claude(model):
        return model
    return model.model_copy(update={"model_kwargs": {**_settings(model), MARK: None}})


def after_rejected_marks(model: BaseChatModel, error: Exception) -> BaseChatModel | None:
    """A gateway may not know them."""
    if _is_claude(model) and MARK not in _settings(model) and MARK in errors.text_of(error):
        return without_cache_marks(model)
    return None


def _is_claude(model: BaseChatModel) -> bool:
    """Other providers' servers speak Anthropic's API too."""
    is_its_client = any(kind.__module__.startswith("langchain_anthropic") for kind in type(model).__mro__)
    return is_its_client and "claude" in errors.name_of(model).lower()


def _settings(model: BaseChatModel) -> Mapping[str, Any]:
    return getattr(model, "model_kwargs", {})


def _markable(model: BaseChatModel, request: Outgoing) -> Iterator[Mapping[str, Any]]:
    for settings in (_settings(model), request.bound, request.options):
        yield from (settings, settings.get("extra_body") or {})
    yield from request.tools
    for message in request.messages:
        for block in message.content if isinstance(message.content, list) else ():
            if isinstance(block, dict):
                yield from (block, block.get("extras") or {})


def _marked(part: Mapping[str, Any]) -> dict[str, Any]:
    return {**part, MARK: _FIVE_MINUTES}
