"""Read what a tool returned in one of LangChain's forms: a `ToolMessage`, a `Command`, or a list of them."""

from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage, ToolMessage, convert_to_messages
from langchain_core.tools import ToolException
from langgraph.types import Command


class ToolOutput(NamedTuple):
    content: Any
    artifact: Any = None
    """For the application. No model reads it."""
    unapplied: tuple[str, ...] = ()
    """What a `Command` asked for beside its message."""


def read_output(returned: Any, call_id: str) -> ToolOutput:
    """Raises `ToolException` where the message reports an error."""
    parts = returned if isinstance(returned, list) and returned else [returned]
    if not all(isinstance(part, ToolMessage | Command) for part in parts):
        return ToolOutput(returned)
    messages, unapplied = _contents(parts)
    results = [each for each in messages if isinstance(each, ToolMessage)]
    if not results:
        raise TypeError(
            "The Command holds no ToolMessage, so the call has no result. Return a value. "
            "In place of a hand-off, give the supervisor a SubAgent."
        )
    message = next((each for each in results if each.tool_call_id == call_id), results[-1])
    content = content_of(message)
    if message.status == "error":
        raise ToolException(content)
    if not content and isinstance(message.artifact, dict):  # An MCP server may send its data with no text.
        content = message.artifact.get("structured_content", content)
    return ToolOutput(content, message.artifact, (*unapplied, *["other messages"] * (len(messages) > 1)))


def _contents(parts: list[ToolMessage | Command[Any]]) -> tuple[list[BaseMessage], list[str]]:
    messages: list[BaseMessage] = []
    unapplied: list[str] = []
    for part in parts:
        if isinstance(part, ToolMessage):
            messages.append(part)
            continue
        update = dict(part.update) if isinstance(part.update, dict) else {"messages": part.update}
        written = update.pop("messages", None) or []
        messages += convert_to_messages(written if isinstance(written, list | tuple) else [written])
        unapplied += [f"the state's {key!r}" for key in update]
        unapplied += [name for name in ("goto", "graph", "resume") if getattr(part, name)]
    return messages, unapplied


def tool_messages_in(returned: Any) -> list[ToolMessage]:
    """The objects themselves, so that a change to one reaches whoever gets `returned`."""
    if isinstance(returned, Command):
        return tool_messages_in(returned.update.get("messages") if isinstance(returned.update, dict) else None)
    if isinstance(returned, list):
        return [message for each in returned for message in tool_messages_in(each)]
    return [returned] if isinstance(returned, ToolMessage) else []


def content_of(message: ToolMessage) -> str | list[Any]:
    """Not the message's own `text`, which would turn the blocks "101" and "102" into 101102."""
    if isinstance(blocks := message.content, str):
        return blocks
    texts = [block["text"] for block in blocks if isinstance(block, dict) and block.get("type") == "text"]
    return "\n".join(texts) if texts and len(texts) == len(blocks) else [_readable(block) for block in blocks]


def _readable(block: str | dict[str, Any]) -> Any:
    """A result reaches the model as text, where an image's bytes would only fill the window."""
    if isinstance(block, str):
        return block
    if block.get("type") == "text":
        return block["text"]
    if _holds_bytes(block):
        return f"({block.get('mime_type') or block.get('type')}, not shown)"
    return {key: value for key, value in block.items() if not (key == "id" and str(value).startswith("lc_"))}


def _holds_bytes(block: dict[str, Any]) -> bool:
    """In LangChain's form, old or new, in Anthropic's, or in OpenAI's."""
    source, image = block.get("source"), block.get("image_url")
    encoding = source.get("type") if isinstance(source, dict) else block.get("source_type")
    url = image.get("url") if isinstance(image, dict) else image
    return "base64" in block or encoding == "base64" or str(url).startswith("data:")
