"""The forms that an agent's instructions may take."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.messages import SystemMessage

from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import BuildError

Instructions = str | SystemMessage | Callable[[Caller], str | SystemMessage | Awaitable[str | SystemMessage]]
Content = str | list[str | dict[str, Any]]
"""Of a message. Blocks may carry a provider's options, such as `cache_control`."""


def check_instructions(owner: str, instructions: object) -> None:
    if instructions is None or isinstance(instructions, str | SystemMessage):
        return
    forms = f"The instructions of {owner} must be text, a SystemMessage, or a function of the Caller that gives either"
    if not callable(instructions):
        raise BuildError(f"{forms}, not a {type(instructions).__name__}.")
    try:
        inspect.signature(instructions).bind("caller")
    except (TypeError, ValueError):
        raise BuildError(f"{forms}. This function does not take one argument.") from None


def fixed_content(instructions: Instructions | None) -> Content:
    """A function has none, until it is called in a turn."""
    if isinstance(instructions, SystemMessage):
        return instructions.content
    return instructions if isinstance(instructions, str) else ""


def joined(*parts: Content) -> Content:
    """One content from several. It is plain text unless a part has blocks."""
    if all(isinstance(part, str) for part in parts):
        return "\n\n".join(str(part) for part in parts if part).strip()
    blocks = [block for part in parts for block in ([part] if isinstance(part, str) else part) if block]
    return [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
