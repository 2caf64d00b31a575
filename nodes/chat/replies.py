"""Turn whatever a provider sent into a message that is safe to act on, store and send back."""

import math
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall

from retinue.nodes.chat.endings import Ending, ending_of
from retinue.nodes.chat.reasoning import AUTHOR, BOUND_TO, is_thinking
from retinue.nodes.chat.streamed import as_it_was_sent
from retinue.nodes.chat.written_calls import is_written_call
from retinue.nodes.text.plain_json import dumps, encodable, loads_or_none

MAX_ARGUMENT_DEPTH = 32
_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)
_METADATA_SENT_BACK = ("model_provider", "output_version", "container")
_CALL_BLOCKS = ("tool_use", "function_call", "tool_call", "tool_call_chunk", "invalid_tool_call")

Message = TypeVar("Message", bound=BaseMessage)


class Reply(NamedTuple):
    message: AIMessage
    unreadable: dict[str, str]
    """Why a call must not run, by its id. The call stays in the message with empty arguments."""
    ending: Ending
    raw: AIMessage | None = None
    """As the provider sent it, with the usage and the metadata that middleware reads."""

    @property
    def refused(self) -> bool:
        return self.ending in ("refused", "flagged", "rejected")

    @property
    def cut_off(self) -> bool:
        return self.ending == "cut_off"


def clean_reply(raw: AIMessage, history: Sequence[AnyMessage]) -> Reply:
    """`raw` is a whole message, or the sum of a stream's chunks."""
    raw, ending = as_it_was_sent(raw), ending_of(raw)
    if ending not in ("complete", "cut_off"):
        return Reply(AIMessage(""), {}, ending)
    calls, unreadable = _clean_calls(raw, history, cut_off=ending == "cut_off")
    # DeepSeek wants its reasoning back even when that is empty.
    extras = {
        name: value
        for name, value in raw.additional_kwargs.items()
        if (value and name != "tool_calls") or (name, value) == ("reasoning_content", "")
    }
    stamps = (AUTHOR, BOUND_TO) if extras or isinstance(raw.content, list) else ()
    message = AIMessage(
        content=_blocks_to_keep(raw, calls, ending) if isinstance(raw.content, list) else raw.content,
        id=raw.id if raw.id and all(raw.id != each.id for each in history) else str(uuid.uuid4()),
        tool_calls=calls,
        additional_kwargs=extras,
        response_metadata={
            key: value for key in (*_METADATA_SENT_BACK, *stamps) if (value := raw.response_metadata.get(key))
        },
    )
    text = encodable(_THINKING.sub("", message.text))
    if calls and is_written_call(text, [call["name"] for call in calls]):  # No guard would withhold it here.
        text = ""
    # Whitespace alone is no reason to merge blocks, which would lose their citations.
    keeps_blocks = isinstance(message.content, list) and text == message.text
    return Reply(message if keeps_blocks else with_text(message, text.strip()), unreadable, ending)


def with_text(message: Message, text: str) -> Message:
    """A copy with other words. Its images, files, thinking and calls stay."""
    if text == message.text:
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in message.content]
    blocks = [block for block, dropped in zip(message.content, is_text, strict=True) if not dropped]
    if text:
        place = is_text.index(True) if any(is_text) else 0
        old = message.content[place] if any(is_text) else ""
        # The Responses API rejects reasoning that is not followed by the item of this id.
        kept = {key: old[key] for key in ("id", "phase") if key in old} if isinstance(old, dict) else {}
        blocks.insert(place, {"type": "text", "text": text, **kept})
    return message.model_copy(update={"content": blocks})


def _clean_calls(
    raw: AIMessage, history: Sequence[AnyMessage], *, cut_off: bool
) -> tuple[list[ToolCall], dict[str, str]]:
    taken = {call["id"] for message in history if isinstance(message, AIMessage) for call in message.tool_calls}
    calls: list[ToolCall] = []
    unreadable: dict[str, str] = {}
    sent: list[Mapping[str, Any]] = [*raw.tool_calls, *raw.invalid_tool_calls]
    for call in sent:
        # Nine letters and digits, because Mistral accepts no other form.
        call_id = call["id"] if call.get("id") and call["id"] not in taken else uuid.uuid4().hex[:9]
        taken.add(call_id)
        arguments = _decoded(call.get("args"))
        if cut_off:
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
    return calls, unreadable


def _blocks_to_keep(raw: AIMessage, calls: list[ToolCall], ending: Ending) -> list[str | dict[str, Any]]:
    """Some clients list each call among the blocks too, and would send back that copy and not the cleaned one."""
    blocks: list[Any] = list(raw.content)
    if ending == "complete" and calls == raw.tool_calls:
        return blocks
    if raw.response_metadata.get("model_provider") == "openai":  # Its reasoning is valid only with all its items.
        return [{"type": "text", "text": str(raw.text)}] if raw.text else []
    if ending == "cut_off":  # A provider's own tool may have been called, and lack its result.
        return [block for block in blocks if isinstance(block, str) or block.get("type") == "text" or _is_signed(block)]
    return [block for block in blocks if isinstance(block, str) or block.get("type") not in _CALL_BLOCKS]


def _is_signed(block: dict[str, Any]) -> bool:
    return is_thinking(block) and any(block.get(key) for key in ("signature", "data", "extras"))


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
