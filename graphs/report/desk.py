"""What the two sub-agents share: access to the sales, and the set of tools that they are built with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any

from pydantic import Field

from retinue.graphs.report import layout
from retinue.graphs.report.document import markdown
from retinue.graphs.report.findings import Findings, Question, analyse
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.sales import Ledger, Sales
from retinue.nodes.keyless.hints import whole_message
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

LIMITS = Limits(max_result_chars=100_000)
"""Findings are of no use when cut. The lengths of rankings and names keep them below this."""
Request = Annotated[str, Field(description="What the user asked, in their words.", json_schema_extra=whole_message())]
Tool = Callable[..., Any]

_WHERE_OPTIONS_GO = Phrase(" That is an option of `retinue report`.", "这是 `retinue report` 的选项。")


@dataclass(frozen=True)
class Desk:
    """The tools that suit the model. `open_desk` chooses them, for both the supervisor and the pipeline."""

    analyst_tools: Sequence[Tool]
    pipeline_analyst_tools: Sequence[Tool]
    """In the pipeline, the findings go into a report whatever the request says."""
    writer_tools: Sequence[Tool]
    fallback: Tool | None = None
    out_of_scope: Sequence[str] = ()


def with_ledger(sales: Sales, caller: Caller, work: Callable[[Ledger], Result]) -> Result:
    """Open the sales and do the work. A problem in the data becomes a failure, in the user's language."""
    try:
        with sales.ledger() as ledger:
            return work(ledger)
    except DataError as error:
        message = error.note.say(caller.language)
        return Result.failed(message + (_WHERE_OPTIONS_GO.say(caller.language) if " --" in message else ""))


def answered(ledger: Ledger, question: Question, caller: Caller, remarks: Sequence[str] = ()) -> Result:
    found = analyse(ledger, question, caller.language)
    found.remarks = list(remarks)
    return Result.success(markdown(layout.answer(found, caller.language)), Findings(analysis=found))


def examples_of(name: str) -> list[str]:
    return files("retinue.graphs.report").joinpath("examples", f"{name}.txt").read_text(encoding="utf-8").splitlines()
