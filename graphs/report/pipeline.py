"""The one-shot form. Its steps never vary, so no model call is spent on routing."""

from typing import Any

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.pipeline import pipeline
from retinue.graphs.report import layout
from retinue.graphs.report.data_analyst import data_analyst
from retinue.graphs.report.desk import LIMITS, Desk
from retinue.graphs.report.document import Document, markdown
from retinue.graphs.report.findings import Findings
from retinue.graphs.report.layout import Commentary
from retinue.graphs.report.report_writer import NO_FINDINGS, report_writer
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.result import Result


def lay_out(findings: Findings, commentary: Commentary, caller: Caller) -> Document | Result:
    """The report as Markdown, with the `Document` that `publish` takes as its data."""
    if not findings.analysis:
        return Result.failed(NO_FINDINGS.say(caller.language))
    document = layout.report(findings.analysis, commentary, caller.language)
    return Result.success(markdown(document), document)


def report_pipeline(desk: Desk, limits: Limits | None = None, **options: Any) -> ThreadGraph:
    """`options` go to `pipeline`."""
    steps = [data_analyst(desk.pipeline_analyst_tools), report_writer(desk.writer_tools), lay_out]
    return pipeline(steps, limits=LIMITS.under(limits or Limits()), **options)
