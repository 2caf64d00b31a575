"""The public `transcript`: a list of events that a notebook shows as a trace."""

from collections.abc import Iterable
from typing import Any

from retinue.checkpoints import transcripts
from retinue.nodes.runtime.records import Event
from retinue.trace.tree import turns_of

TURNS_IN_A_NOTEBOOK = 50


class Transcript(list[Event]):
    def __init__(self, events: Iterable[Event] = (), thread: str = "") -> None:
        super().__init__(events)
        self.thread = thread

    # Jinja and Rich load only where a transcript is shown.
    def _repr_html_(self) -> str:
        from retinue.trace.page import fragment

        return fragment(self.thread, turns_of(self, TURNS_IN_A_NOTEBOOK))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        from retinue.trace.terminal import plain_lines

        printer.text("\n".join(plain_lines(turns_of(self, TURNS_IN_A_NOTEBOOK))))


def transcript(graph: Any, thread_id: str) -> Transcript:
    """Every event of the thread in order, inner steps too. An unknown thread has none."""
    return Transcript(transcripts.transcript(graph, thread_id), str(thread_id))
