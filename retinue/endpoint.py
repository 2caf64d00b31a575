"""`ChatOpenAI`, with the differences between OpenAI-compatible servers evened out."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import openai
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from retinue.nodes.chat.errors import UnparsedCallError
from retinue.nodes.runtime.compat import ChatOpenAIHooks, private_attributes
from retinue.nodes.spec.errors import ModelError, ModelSetupError, one_line
from retinue.nodes.text.plain_json import loads_or_none

# DeepSeek's reasoning and Gemini's thought signatures: each provider wants its own back on the next request.
_SENT_BACK = ("reasoning_content", "extra_content")
_OPENAI = "api.openai.com"
_BROKEN = "{"
_CALL_EXTRAS = "tool_call_extra_content"
_STREAMED_ARGUMENTS = "streamed_arguments"
_PORTABLE_PATTERN = re.compile(r"\^(?:(?!\(\?)[^\\])*\$")
_NEXT_CALL = "\x1e"  # Some providers give every streamed call the same index.
_OVERFLOW = re.compile(r"context[_ ](?:length|size|window)|exceed_context|prompt is too long", re.IGNORECASE)


class Endpoint(ChatOpenAIHooks, ChatOpenAI):
    stream_usage: bool | None = True
    require_finish_signal: bool | None = True

    @classmethod
    def like(cls, model: Any) -> "Endpoint":
        """A copy that shares the model's clients and settings."""
        copy = cls.model_construct(set(model.model_fields_set), **dict(model), **private_attributes(model))
        copy.stream_usage = model.stream_usage is not False
        copy.require_finish_signal = model.require_finish_signal is not False
        return copy

    def invoke(self, *args: Any, **kwargs: Any) -> AIMessage:
        with self._explained():
            return _without_guessed_arguments(super().invoke(*args, **kwargs))

    async def ainvoke(self, *args: Any, **kwargs: Any) -> AIMessage:
        with self._explained():
            return _without_guessed_arguments(await super().ainvoke(*args, **kwargs))

    def choose_responses_api(self, default: Any, payload: dict[str, Any]) -> bool:
        # By default some model names switch to the Responses API, which few other servers have.
        if self.use_responses_api is None and self._host != _OPENAI:
            return False
        return bool(default(payload))

    def build_request(self, default: Any, messages: list[Any], **options: Any) -> dict[str, Any]:
        payload: dict[str, Any] = default(messages, **options)
        for sent, message in zip(payload.get("messages", ()), messages, strict=False):
            kept = message.additional_kwargs
            sent |= {name: kept[name] for name in _SENT_BACK if name in kept}
            for index, call in enumerate(sent.get("tool_calls", ())):
                if extra := kept.get(_CALL_EXTRAS, {}).get(str(index)):
                    call["extra_content"] = extra
        if payload.get("tools") and self._host != _OPENAI:
            payload["tools"] = _with_portable_patterns(payload["tools"])
        return payload

    def parse_response(self, default: Any, response: Any, *details: Any) -> ChatResult:
        body = response.model_dump(warnings=False) if isinstance(response, openai.BaseModel) else response
        if not isinstance(body, dict) or not (body.get("choices") or body.get("error")):
            raise ModelSetupError(f"{self._host} sent no chat completion. Check OPENAI_BASE_URL: it often ends in /v1.")
        messages = [choice["message"] for choice in body.get("choices") or ()]
        extras = [_normalise(message) for message in messages]
        for call in (call for message in messages for call in message.get("tool_calls") or ()):
            call["function"]["arguments"] = _object_or_broken(call["function"]["arguments"] or "{}")
        result: ChatResult = default(body, *details)
        for generation, extra in zip(result.generations, extras, strict=True):
            generation.message.additional_kwargs |= extra
        return result

    def parse_chunk(self, default: Any, chunk: dict[str, Any], *details: Any) -> ChatGenerationChunk | None:
        delta = next((choice.get("delta") for choice in chunk.get("choices") or ()), None) or {}
        extra = _normalise(delta)
        generation: ChatGenerationChunk | None = default(chunk, *details)
        if generation and isinstance(generation.message, AIMessageChunk):
            generation.message.additional_kwargs |= extra
            if delta.get("refusal"):
                generation.message.additional_kwargs["refusal"] = delta["refusal"]
            # LangChain joins these strings as it joins the chunks, which keeps the arguments as they really came.
            if pieces := generation.message.tool_call_chunks:
                as_sent = {str(p["index"]): (_NEXT_CALL if p["name"] else "") + (p["args"] or "") for p in pieces}
                generation.message.additional_kwargs[_STREAMED_ARGUMENTS] = as_sent
        return generation

    @property
    def _host(self) -> str:
        client = self.root_client or self.root_async_client  # There is none yet while pydantic validates the model.
        url = client.base_url if client else self.openai_api_base or f"https://{_OPENAI}"
        return urlsplit(str(url)).netloc.rpartition("@")[2]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Raise one line that names the setting to fix. The original is left out, since it may quote the key."""
        try:
            yield
        except (ModelError, ContextOverflowError):
            raise
        except Exception as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> Exception:
        key = self.openai_api_key.get_secret_value() if isinstance(self.openai_api_key, SecretStr) else ""
        said = one_line(str(error).replace(key, "[key]") if len(key) >= 8 else error).rstrip(".")
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            return ModelSetupError(f"{self._host} refused the key (HTTP {error.status_code}). Check OPENAI_API_KEY.")
        if isinstance(error, openai.NotFoundError) and self.use_responses_api and self._host != _OPENAI:
            return ModelSetupError(f"{self._host} has no Responses API there. Pass use_responses_api=False.")
        if isinstance(error, openai.NotFoundError):
            return ModelSetupError(
                f"{self._host} has no model {self.model_name!r} at that path. Check RETINUE_MODEL and OPENAI_BASE_URL."
            )
        if isinstance(error, openai.APITimeoutError):
            return ModelError(f"{self._host} did not answer in time. Try again, or raise RETINUE_TIMEOUT_SECONDS.")
        if isinstance(error, openai.APIConnectionError):
            return ModelSetupError(f"{self._host} cannot be reached. Start the server, or correct OPENAI_BASE_URL.")
        if _OVERFLOW.search(f"{getattr(error, 'code', '')} {error}"):
            return ContextOverflowError(said)
        if getattr(error, "code", None) == "tool_use_failed":
            return UnparsedCallError(f"{self._host} rejected its model's tool call: {said}.")
        return ModelError(f"{self._host} answered with an error: {said}. Try again, or check RETINUE_MODEL.")


def _with_portable_patterns(schema: Any) -> Any:
    """llama.cpp compiles each pattern to a grammar, and cannot read most. Those go into the description instead."""
    if isinstance(schema, list):
        return [_with_portable_patterns(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _with_portable_patterns(value) for key, value in schema.items()}
    if isinstance(schema.get("pattern"), str) and not _PORTABLE_PATTERN.fullmatch(schema["pattern"]):
        schema["description"] = f"{schema.get('description', '')} Pattern: {schema.pop('pattern')}".strip()
    return schema


def _normalise(message: dict[str, Any]) -> dict[str, Any]:
    """Make each call's arguments one JSON string, in place, and return the fields that must be sent back."""
    extra = {name: message[name] for name in _SENT_BACK if message.get(name)}
    for position, call in enumerate(message.get("tool_calls") or ()):
        function = call["function"] = call.get("function") or {}
        function.setdefault("name", None)
        arguments = function.get("arguments")
        if arguments is not None and not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        function["arguments"] = arguments
        if call.get("index") is None:
            call["index"] = position
        if call.get("extra_content"):
            extra.setdefault(_CALL_EXTRAS, {})[str(call["index"])] = call["extra_content"]
    return extra


def _object_or_broken(arguments: str) -> str:
    """LangChain reports broken JSON as an invalid call, but raises on sound JSON that is no object."""
    value = loads_or_none(arguments)
    if isinstance(value, str):  # Encoded twice.
        arguments, value = value, loads_or_none(value)
    return arguments if value is None or isinstance(value, dict) else _BROKEN


def _without_guessed_arguments(message: AIMessage) -> AIMessage:
    """LangChain completes a streamed call's broken JSON, so that `{"amount": 12` would run as 12, not 120."""
    as_sent = message.additional_kwargs.pop(_STREAMED_ARGUMENTS, {}).values()
    if all(loads_or_none(each.strip() or "{}") is not None for sent in as_sent for each in sent.split(_NEXT_CALL)):
        return message
    guessed = [invalid_tool_call(name=call["name"], args=_BROKEN, id=call["id"]) for call in message.tool_calls]
    return message.model_copy(update={"tool_calls": [], "invalid_tool_calls": [*guessed, *message.invalid_tool_calls]})
