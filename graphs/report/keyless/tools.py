"""The tools that the embedded model gets. It passes the user's message on, and they do the rest by rule."""

from importlib.resources import files

from retinue.graphs.report import layout
from retinue.graphs.report.desk import Desk, Tool, answered, with_ledger
from retinue.graphs.report.findings import Question
from retinue.graphs.report.keyless.name_matching import Similarity
from retinue.graphs.report.keyless.request_parser import UNUSED, parse_request
from retinue.graphs.report.report_writer import build_report
from retinue.graphs.report.sales import Ledger, Sales
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result

_LAST_QUESTION = "last sales question"


def keyless_desk(sales: Sales, similarity: Similarity) -> Desk:
    look_up_sales = _analyst_tool(sales, similarity, for_report=False)

    def look_up(request: str, caller: Caller) -> Result:
        """Look the words up in the sales."""
        result: Result = look_up_sales(request, caller)
        return result.model_copy(update={"data": None})

    return Desk(
        analyst_tools=[look_up_sales],
        pipeline_analyst_tools=[_analyst_tool(sales, similarity, for_report=True)],
        writer_tools=[word_report],
        # A product's bare name resembles no example, and must still be looked up.
        fallback=look_up,
        out_of_scope=(files(__package__) / "examples" / "out_of_scope.txt").read_text(encoding="utf-8").splitlines(),
    )


def word_report(caller: Caller) -> Result:
    """Write the report from the findings."""
    return build_report(caller, lambda found: layout.commentary_on(found, caller.language))


def _analyst_tool(sales: Sales, similarity: Similarity, *, for_report: bool) -> Tool:
    def look_up_sales(request: str, caller: Caller) -> Result:
        """Get the figures that the request asks for."""

        def work(ledger: Ledger) -> Result:
            kept = caller.notes.get(_LAST_QUESTION)
            earlier = Question.model_validate(kept) if kept else None
            parsed = parse_request(request, ledger, similarity, earlier, for_report=for_report)
            remarks = [UNUSED.say(caller.language, words=parsed.unused)] if parsed.unused else []
            result = answered(ledger, parsed.question, caller, remarks)
            caller.notes.set(_LAST_QUESTION, parsed.question.model_dump(mode="json"))
            return result

        return with_ledger(sales, caller, work)

    return look_up_sales
