"""Turn whatever a provider sent into a message that is safe to act on, store and send back."""

import math
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall

from retinue.nodes.text.plain_json import dumps, encodable, loads_or_none

MAX_ARGUMENT_DEPTH = 32
_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)
_CUT_OFF = {"length", "max_tokens", "MAX_TOKENS"}
_FILTERED = {"content_filter", "refusal", "SAFETY"}
_METADATA_SENT_BACK = ("model_provider", "output_version")

Message = TypeVar("Message", bound=BaseMessage)


class Reply(NamedTuple):
    message: AIMessage
    unreadable: dict[str, str]
    """Why a call must not run, by its id. The call stays in the message with empty arguments."""
    refused: bool
    cut_off: bool
    raw: AIMessage | None = None
    """As the provider sent it, with the usage and the metadata that middleware reads."""


def clean_reply(raw: AIMessage, history: Sequence[AnyMessage]) -> Reply:
    ending = raw.response_metadata.get("finish_reason") or raw.response_metadata.get("stop_reason")
    refused = ending in _FILTERED or bool(raw.additional_kwargs.get("refusal"))
    taken = {call["id"] for message in history if isinstance(message, AIMessage) for call in message.tool_calls}
    calls: list[ToolCall] = []
    unreadable: dict[str, str] = {}
    sent: list[Mapping[str, Any]] = [] if refused else [*raw.tool_calls, *raw.invalid_tool_calls]
    for call in sent:
        # Nine letters and digits, because Mistral accepts no other form.
        call_id = call["id"] if call.get("id") and call["id"] not in taken else uuid.uuid4().hex[:9]
        taken.add(call_id)
        arguments = _decoded(call.get("args"))
        if ending in _CUT_OFF:
            unreadable[call_id] = "The reply was cut off at the token limit, so this call may be incomplete."
        elif arguments is None:
            unreadable[call_id] = (
                f"The arguments are not a valid JSON object, nested at most {MAX_ARGUMENT_DEPTH} deep."
            )
        name = re.sub(r"[^a-zA-Z0-9_-]", "_", call.get("name") or "unnamed")[:64]
        if name != call.get("name"):
            unreadable[call_id] = "That is no tool's name."
        calls.append(
            ToolCall(name=name, args={} if call_id in unreadable else arguments or {}, id=call_id, type="tool_call")
        )
    message = AIMessage(
        content=encodable(_THINKING.sub("", raw.content).strip()) if isinstance(raw.content, str) else raw.content,
        id=raw.id if raw.id and all(raw.id != each.id for each in history) else str(uuid.uuid4()),
        tool_calls=calls,
        additional_kwargs={
            name: value for name, value in raw.additional_kwargs.items() if value and name != "tool_calls"
        },
        response_metadata={
            key: raw.response_metadata[key] for key in _METADATA_SENT_BACK if key in raw.response_metadata
        },
    )
    return Reply(message, unreadable, refused, ending in _CUT_OFF)


def with_text(message: Message, text: str) -> Message:
    """A copy with other words. Its images, files, thinking and calls stay."""
    if text == message.text:
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in message.content]
    blocks = [block for block, dropped in zip(message.content, is_text, strict=True) if not dropped]
    if text:
        blocks.insert(is_text.index(True) if any(is_text) else 0, {"type": "text", "text": text})
    return message.model_copy(update={"content": blocks})


def _decoded(arguments: Any) -> dict[str, Any] | None:
    for _ in ("encoded", "encoded twice"):
        if isinstance(arguments, str):
            arguments = loads_or_none(arguments.strip() or "{}")
            if arguments is None:
                return None
    try:
        return _storable(arguments or {}, MAX_ARGUMENT_DEPTH) if isinstance(arguments or {}, dict) else None
    except RecursionError:
        return None


def _storable(value: Any, depth: int) -> Any:
    if depth < 0:
        raise RecursionError
    if isinstance(value, dict):
        return {encodable(str(name)): _storable(each, depth - 1) for name, each in value.items()}
    if isinstance(value, list):
        return [_storable(each, depth - 1) for each in value]
    if (isinstance(value, int) and value.bit_length() > 63) or (isinstance(value, float) and not math.isfinite(value)):
        # The checkpoint's serializer or the provider refuses it as a number, and pydantic reads it back from text.
        return dumps(value)
    return encodable(value) if isinstance(value, str) else value
