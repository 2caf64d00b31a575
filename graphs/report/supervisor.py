"""The supervised form, for a conversation: a question goes to the analyst alone, and a report to both."""

from typing import Any

from langchain_core.language_models import BaseChatModel

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.report.data_analyst import analyst_tools, data_analyst
from retinue.graphs.report.desk import Desk
from retinue.graphs.report.keyless.name_matching import Similarity
from retinue.graphs.report.keyless.tools import keyless_desk
from retinue.graphs.report.report_writer import report_writer, write_report
from retinue.graphs.report.sales import Sales
from retinue.graphs.supervisor import supervisor
from retinue.nodes.keyless.model import is_keyless

INSTRUCTIONS = (
    "You answer questions about the user's sales files, which data_analyst already has. Give it each question whole, "
    "with the period and names that earlier turns imply, and set final. For a report, call data_analyst without final, "
    "and once it has answered call report_writer with final. Never work a figure out yourself. Decline what is not "
    "about these sales. Answer in the user's language."
)


def open_desk(sales: Sales, model: BaseChatModel, similarity: Similarity) -> Desk:
    """Choose the tools for the model. Only the embedded model's tools call `similarity`."""
    if is_keyless(model):
        return keyless_desk(sales, similarity)
    return Desk(analyst_tools(sales), analyst_tools(sales, for_report=True), [write_report])


def report_team(desk: Desk, **options: Any) -> ThreadGraph:
    """`options` go to `supervisor`."""
    return supervisor(
        [data_analyst(desk.analyst_tools), report_writer(desk.writer_tools)],
        instructions=INSTRUCTIONS,
        fallback=desk.fallback,
        out_of_scope=desk.out_of_scope,
        **options,
    )
