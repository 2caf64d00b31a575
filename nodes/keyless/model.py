"""The one seam between the engine and a model that chooses by example."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class KeylessModel(Protocol):
    """A model that chooses by example. It is bound with every example, and with `subagent=`."""

    def prepare(self, tools: Sequence[dict[str, Any]]) -> None:
        """Do the slow work of a first use, such as a download. No deadline applies."""


def is_keyless(model: object) -> bool:
    return isinstance(model, KeylessModel)
