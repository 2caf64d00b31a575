"""What the nodes need of a checkpointer that holds a run's writes back, to store several in one transaction."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from retinue.nodes.runtime.records import Event


class Holder(Protocol):
    @property
    def is_stored(self) -> bool:
        """Whether all that it was given is on disk."""

    def serves(self, thread: str) -> bool: ...

    def adopt(self, namespace: str) -> None:
        """A sub-agent is about to run there. Its steps tell when they wait, so they may be held too."""

    def hold(self, events: Sequence[Event], notes: Mapping[str, Any]) -> None: ...

    def tokens(self, turn: str) -> int | None:
        """What the turn has cost, unless part of that was spent before this run."""

    def commit(self) -> None: ...

    def waiting(self) -> AbstractContextManager[None]:
        """Entered for as long as a model, a tool or a policy runs."""


def holder_of(checkpointer: object, thread: str) -> Holder | None:
    """A tool may pass its config on to a graph that runs on another thread."""
    holder: Holder | None = getattr(checkpointer, "retinue_holder", None)
    return holder if holder and holder.serves(thread) else None
