"""The two sub-agents on the embedded model. Each has one tool, which answers the request with quotations."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from retinue.graphs.research.claims import Comparison, Findings
from retinue.graphs.research.competitor_analyst import ComparisonRequest, declare_competitor_analyst
from retinue.graphs.research.desk import Desk
from retinue.graphs.research.keyless.extractive_qa import ExtractiveAnswerer
from retinue.graphs.research.keyless.question_parser import parse_question
from retinue.graphs.research.market_researcher import declare_market_researcher
from retinue.graphs.research.ranking import Similarity
from retinue.graphs.research.wording import Report
from retinue.graphs.subagent import SubAgent
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

_WHICH = Phrase("What should I look up in the sources?", "请问要在资料中查什么？")


def keyless_agents(desk: Desk, similarity: Similarity | None) -> tuple[SubAgent, SubAgent]:
    """The market researcher and the competitor analyst."""

    def quote(
        request: str,
        caller: Caller,
        data: Callable[[Report], BaseModel],
        market: str = "",
        companies: Sequence[str] = (),
    ) -> Result:
        """`data` picks the result's data from the report. A market or companies not given are parsed from `request`."""

        def work() -> tuple[Report, BaseModel] | Result:
            question = parse_question(request)
            question.market, question.companies = market or question.market, [*companies] or question.companies
            report = ExtractiveAnswerer(desk, similarity, question, caller).answer()
            return (report, data(report)) if report else Result.ask(_WHICH.say(caller.language))

        return desk.answer(work)

    def findings(report: Report) -> Findings:
        found = (report.findings or Findings()).model_copy(update={"answers": report.answers})
        return found.model_copy(update={"source_notes": desk.library.source_notes(found.claims)})

    def comparison(report: Report) -> Comparison:
        return report.comparison.model_copy(update={"summary": [*report.answers, *report.comparison.summary]})

    def quote_market(request: str, caller: Caller) -> Result:
        """Quote what the sources say to the request."""
        return quote(request, caller, findings)

    def quote_comparison(caller: Caller) -> Result:
        """Quote what the sources say about the companies in the request."""
        given = ComparisonRequest.model_validate(caller.arguments)
        return quote(given.request, caller, comparison, given.product, given.competitors)

    return (
        declare_market_researcher(tools=[quote_market], output=Findings),
        declare_competitor_analyst(tools=[quote_comparison], output=Comparison),
    )
