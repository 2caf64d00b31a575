"""The supervised form, for a conversation: a question goes to the analyst alone, and a report to both."""

from typing import Any

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.report.data_analyst import data_analyst
from retinue.graphs.report.desk import Desk, examples_of
from retinue.graphs.report.report_writer import report_writer
from retinue.graphs.supervisor import supervisor
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result

INSTRUCTIONS = (
    "You answer questions about the user's sales files, which data_analyst already has. Give it each question whole, "
    "with the period and names that earlier turns imply, and set final. For a report, call data_analyst without final, "
    "and once it has answered call report_writer with final. Never work a figure out yourself. Decline what is not "
    "about these sales. Answer in the user's language."
)


def report_team(desk: Desk, **options: Any) -> ThreadGraph:
    """`options` go to `supervisor`."""

    def look_up(request: str, caller: Caller) -> Result:
        """Look the words up in the sales."""
        return desk.look_up(request, caller).model_copy(update={"data": None})

    return supervisor(
        [data_analyst(desk), report_writer(desk)],
        instructions=INSTRUCTIONS,
        # A product's bare name resembles no example.
        fallback=look_up if desk.likeness else None,
        out_of_scope=examples_of("out_of_scope"),
        **options,
    )
