"""What the two sub-agents share: the sales, and the kind of model that they run on."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated

from pydantic import Field

from retinue.graphs.report import layout
from retinue.graphs.report.document import markdown
from retinue.graphs.report.findings import Findings, Question, analyse
from retinue.graphs.report.names import Likeness
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.request import UNUSED, read_request
from retinue.graphs.report.sales import Ledger, Sales
from retinue.nodes.keyless.hints import whole_message
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

LIMITS = Limits(max_result_chars=100_000)
"""Findings are of no use when cut. The lengths of rankings and names keep them below this."""
Request = Annotated[str, Field(description="What the user asked, in their words.", json_schema_extra=whole_message())]

_LAST_QUESTION = "last sales question"
_WHERE_OPTIONS_GO = Phrase(" That is an option of `retinue report`.", "这是 `retinue report` 的选项。")


@dataclass(frozen=True)
class Desk:
    sales: Sales
    likeness: Likeness | None = None
    """Given for the embedded model, which writes nothing: code then reads the request and words the report."""

    def using(self, caller: Caller, work: Callable[[Ledger], Result]) -> Result:
        try:
            with self.sales.ledger() as ledger:
                return work(ledger)
        except DataError as error:
            message = error.note.say(caller.language)
            return Result.failed(message + (_WHERE_OPTIONS_GO.say(caller.language) if " --" in message else ""))

    def look_up(self, request: str, caller: Caller, *, for_report: bool = False) -> Result:
        def work(ledger: Ledger) -> Result:
            assert self.likeness
            kept = caller.notes.get(_LAST_QUESTION)
            earlier = Question.model_validate(kept) if kept else None
            read = read_request(request, ledger, self.likeness, earlier, for_report=for_report)
            remarks = [UNUSED.say(caller.language, words=read.unused)] if read.unused else []
            result = answered(ledger, read.question, caller, remarks)
            caller.notes.set(_LAST_QUESTION, read.question.model_dump(mode="json"))
            return result

        return self.using(caller, work)


def answered(ledger: Ledger, question: Question, caller: Caller, remarks: list[str]) -> Result:
    found = analyse(ledger, question, caller.language)
    found.remarks = remarks
    return Result.success(markdown(layout.answer(found, caller.language)), Findings(analysis=found))


def examples_of(name: str) -> list[str]:
    return files("retinue.graphs.report").joinpath("examples", f"{name}.txt").read_text(encoding="utf-8").splitlines()
