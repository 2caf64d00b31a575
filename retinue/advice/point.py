"""One point of advice."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["description", "overlap", "too many tools", "schema size", "unguarded write", "single call", "shortcut"]


@dataclass(frozen=True)
class Advice:
    kind: Kind
    about: str
    """The path of the agent or tool."""
    finding: str
    fix: str
