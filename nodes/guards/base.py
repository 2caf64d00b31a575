"""The guard interface."""

from dataclasses import dataclass
from typing import Any, Literal, Self


@dataclass(frozen=True)
class CallRequest:
    """A call that is about to run, at any depth."""

    caller: str
    """`supervisor`, or the sub-agent that makes the call."""
    tool: str
    arguments: dict[str, Any]
    user_id: str | None
    thread_id: str
    is_action: bool = False


@dataclass(frozen=True)
class Verdict:
    decision: Literal["allow", "deny", "ask"]
    reason: str = ""

    @classmethod
    def allow(cls) -> Self:
        return cls("allow")

    @classmethod
    def deny(cls, reason: str) -> Self:
        return cls("deny", reason)

    @classmethod
    def ask(cls, reason: str = "") -> Self:
        """A person must approve the call. They are shown the reason."""
        return cls("ask", reason)
