"""OpenAI's client, with the differences between OpenAI-compatible servers evened out."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import openai
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from pydantic import Field

from retinue.nodes.chat import errors, streamed
from retinue.nodes.runtime.compat import ChatOpenAIHooks, private_attributes
from retinue.nodes.spec.errors import ModelSetupError
from retinue.nodes.text.plain_json import loads_or_none

# Each provider wants its own back on the next request: DeepSeek and Kimi the first, vLLM, Ollama and OpenRouter the
# next two, and Gemini its thought signatures.
_SENT_BACK = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
_OPENAI = "api.openai.com"
_CALL_EXTRAS = "tool_call_extra_content"
_PORTABLE_PATTERN = re.compile(r"\^(?:(?!\(\?)[^\\])*\$")
_REASONING_MISSING = re.compile(
    r"reasoning_content.{0,60}(?:must be passed back|missing)|missing\W+reasoning_content", re.IGNORECASE
)
_REASONING_UNKNOWN = re.compile(
    r"\breasoning(?:_content|_details)?\b.{0,60}(?:is unsupported|not permitted)"
    r"|(?:unknown|unrecognized|extra_forbidden).{0,80}\breasoning(?:_content|_details)?\b",
    re.IGNORECASE,
)


class Compatible(ChatOpenAIHooks, BaseChatOpenAI):
    """Comes after a client's own class among its bases, so that class sees what it would see without it."""

    reasoning_filler: str | None = Field(default=None, exclude=True)
    """Sent as the `reasoning_content` of a message that has none, once the server has asked for that."""
    sends_reasoning: bool = Field(default=True, exclude=True)
    """Off once the server has rejected the fields in which it gave its reasoning."""

    @staticmethod
    def like(model: Any) -> "Compatible":
        """A copy that shares the model's clients and settings."""
        client: type = type(model)
        copy = _compatible(client).model_construct(set(model.model_fields_set), **private_attributes(model))
        vars(copy).update(vars(model))
        copy.stream_usage = model.stream_usage is not False
        copy.require_finish_signal = model.require_finish_signal is not False
        return copy

    def after(self, error: Exception) -> Self | None:
        """A copy that does what the server's error asks, unless the model's own settings say otherwise."""
        if self.use_responses_api is None and isinstance(self, ChatOpenAI | AzureChatOpenAI):
            if errors.wants_responses_api(error):
                return self.model_copy(update={"use_responses_api": True})
            if errors.lacks_responses_api(error):  # LangChain chose it by the model's name.
                return self.model_copy(update={"use_responses_api": False})
        if self.reasoning_filler is None and _REASONING_MISSING.search(errors.text_of(error)):
            return self.model_copy(update={"reasoning_filler": " "})  # Some servers take an empty one for none.
        if self.sends_reasoning and _REASONING_UNKNOWN.search(errors.text_of(error)):
            return self.model_copy(update={"sends_reasoning": False})
        return None

    @property
    def client_names(self) -> errors.Client:
        variable = next(iter(self.lc_secrets.values()), "OPENAI_API_KEY")
        names = errors.Client(self._host, errors.name_of(self), key=f"its api_key, or {variable}")
        if variable != "OPENAI_API_KEY":
            return names
        return names._replace(model="its model, or RETINUE_MODEL", url="its base_url, or OPENAI_BASE_URL")

    def choose_responses_api(self, default: Any, payload: dict[str, Any]) -> bool:
        return bool(default(payload))

    def build_request(self, default: Any, messages: list[Any], **options: Any) -> dict[str, Any]:
        payload: dict[str, Any] = default(messages, **options)
        pairs = zip(payload.get("messages", ()), messages, strict=False)
        replies = [(sent, message) for sent, message in pairs if isinstance(message, AIMessage)]
        for sent, message in replies:
            _restore(sent, message, _SENT_BACK if self.sends_reasoning else ())
        # DeepSeek wants it on every reply, also on those that no model wrote, such as a relayed one.
        name = self.model_name or ""  # An Azure deployment needs none.
        is_deepseek = name.startswith("deepseek-") or any("reasoning_content" in s for s, _ in replies)
        if self.sends_reasoning and (is_deepseek or self.reasoning_filler):
            for sent, _ in replies:
                sent["reasoning_content"] = sent.get("reasoning_content") or self.reasoning_filler or ""
        if payload.get("tools") and self._host != _OPENAI:
            payload["tools"] = _with_portable_patterns(payload["tools"])
        return payload

    def parse_response(self, default: Any, response: Any, *details: Any) -> ChatResult:
        body = response.model_dump(warnings=False) if isinstance(response, openai.BaseModel) else response
        if not isinstance(body, dict) or not (body.get("choices") or body.get("error")):
            raise ModelSetupError(
                f"{self._host} sent no chat completion. Check {self.client_names.url}: it often ends in /v1."
            )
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
        if pieces := extra.pop("reasoning_details", None):  # Each in a list of its own, which LangChain leaves alone.
            extra[streamed.DETAILS] = [[piece] for piece in pieces]
        generation: ChatGenerationChunk | None = default(chunk, *details)
        if generation and isinstance(generation.message, AIMessageChunk):
            generation.message.additional_kwargs |= extra
            if delta.get("refusal"):
                generation.message.additional_kwargs["refusal"] = delta["refusal"]
            # LangChain joins these strings as it joins the chunks, which keeps the arguments as they really came.
            as_sent: dict[str, str] = {}
            for call in generation.message.tool_call_chunks:
                piece = (streamed.NEXT_CALL if call["name"] else "") + (call["args"] or "")
                as_sent[str(call["index"])] = as_sent.get(str(call["index"]), "") + piece
            if as_sent:
                generation.message.additional_kwargs[streamed.ARGUMENTS] = as_sent
        return generation

    @property
    def _host(self) -> str:
        client = self.root_client or self.root_async_client  # There is none yet while pydantic validates the model.
        return errors.host_of(client.base_url if client else self.openai_api_base or f"https://{_OPENAI}")


class Endpoint(ChatOpenAI, Compatible):
    """The model that the settings name. Called directly too, it raises one line that names the setting to fix."""

    stream_usage: bool | None = True
    require_finish_signal: bool | None = True

    def invoke(self, *args: Any, **kwargs: Any) -> AIMessage:
        with self._explained():
            return streamed.as_it_was_sent(super().invoke(*args, **kwargs))

    async def ainvoke(self, *args: Any, **kwargs: Any) -> AIMessage:
        with self._explained():
            return streamed.as_it_was_sent(await super().ainvoke(*args, **kwargs))

    def choose_responses_api(self, default: Any, payload: dict[str, Any]) -> bool:
        # By default some model names switch to the Responses API, which few other servers have.
        if self.use_responses_api is None and self._host != _OPENAI:
            return any(tool.get("type") != "function" for tool in payload.get("tools") or ())
        return bool(default(payload))

    @property
    def client_names(self) -> errors.Client:
        return errors.Client(
            self._host,
            self.model_name,
            key="OPENAI_API_KEY",
            model="RETINUE_MODEL",
            url="OPENAI_BASE_URL",
            timeout="RETINUE_TIMEOUT_SECONDS",
            use_responses="RETINUE_RESPONSES_API=true",
            use_completions="RETINUE_RESPONSES_API=false",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with errors.provider_errors():
            try:
                yield
            except Exception as error:
                errors.mark(error, self)
                raise


@cache
def _compatible(client: type[BaseChatOpenAI]) -> type[Compatible]:
    if client is BaseChatOpenAI:
        return Compatible
    return type(client.__name__, (client, Compatible), {"__module__": client.__module__})


def _restore(sent: dict[str, Any], message: AIMessage, fields: tuple[str, ...]) -> None:
    """Put back into a request's message what LangChain leaves out of it."""
    kept = message.additional_kwargs
    sent |= {name: kept[name] for name in fields if name in kept}
    if isinstance(sent.get("reasoning"), dict):  # From the Responses API, as are blocks that this API rejects.
        del sent["reasoning"]
    if isinstance(sent.get("content"), list) and any(
        isinstance(block, dict) and "id" in block for block in sent["content"]
    ):
        sent["content"] = str(message.text) or None
    for index, call in enumerate(sent.get("tool_calls", ())):
        if extra := kept.get(_CALL_EXTRAS, {}).get(str(index)):
            call["extra_content"] = extra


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
    if message.get("reasoning_content") == "":
        extra["reasoning_content"] = ""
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
    return arguments if value is None or isinstance(value, dict) else streamed.BROKEN
