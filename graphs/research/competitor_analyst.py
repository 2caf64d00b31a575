"""Compares companies in a market, and names their risks.

A plain function can list what each source says of a company, but not weigh one product against another. Whether a
claim with no figure is fair to its quote is the model's word.
"""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from retinue.graphs.research.claims import Cited, Comparison, Findings
from retinue.graphs.research.confidence import rated
from retinue.graphs.research.desk import CITING, LIMITS, Desk, Name, Request, examples_of
from retinue.graphs.research.library import Library
from retinue.graphs.research.verification import verified
from retinue.graphs.research.wording import Report
from retinue.graphs.subagent import SubAgent
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.signature import result_of

MAX_COMPANIES = 6


class ComparisonRequest(BaseModel):
    request: Request = ""
    product: Name = Field(default="", description="The product or market, by its name alone.")
    competitors: list[Name] = Field(default=[], max_length=MAX_COMPANIES, description="As the user names them.")
    findings: Findings | None = Field(default=None, json_schema_extra=result_of("market_researcher"))


def competitor_analyst(desk: Desk) -> SubAgent:
    library = desk.library

    def report_comparison(caller: Caller, summary: Sequence[Cited] = (), risk_points: Sequence[Cited] = ()) -> Result:
        """Hand in the comparison. Set each claim's `about` to its competitor, and put that one's main point first."""
        given = ComparisonRequest.model_validate(caller.arguments)

        def work() -> tuple[Report, Comparison]:
            comparison = _checked(library, summary, risk_points)
            companies = given.competitors or list(dict.fromkeys(each.about for each in comparison.claims if each.about))
            flaws = library.index.flaws()
            return Report(caller.language, flaws, given.product, None, companies, comparison), comparison

        return desk.answer(work)

    class CheckedComparison(Comparison):
        @model_validator(mode="after")
        def _verify(self) -> Self:
            library.index.refresh()
            return self.model_copy(update=dict(_checked(library, self.summary, self.risk_points)))

    return declare_competitor_analyst(**desk.agent_options(report_comparison, CheckedComparison))


def declare_competitor_analyst(**options: Any) -> SubAgent:
    """`options` are what depends on the model: the tools, the output and the checks."""
    return SubAgent(
        name="competitor_analyst",
        description="Use when the user names companies or brands: it compares their products, and finds their risks.",
        instructions=f"Compare the competitors in the light of the findings. {CITING.format(tool='report_comparison')}",
        input=ComparisonRequest,
        examples=examples_of("competitor_analyst"),
        limits=LIMITS,
        **options,
    )


def _checked(library: Library, summary: Sequence[Cited], risk_points: Sequence[Cited]) -> Comparison:
    return Comparison(
        summary=rated(verified(library, summary, "summary")),
        risk_points=rated(verified(library, risk_points, "risk_points")),
    )
