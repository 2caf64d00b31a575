"""Finds a market's size, growth and trends in the sources.

A plain function cannot tell which words a source uses for the market, or say in one line what a page says. It knows
only the sources, so a figure that they all have wrong passes with high confidence.
"""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel, model_validator

from retinue.graphs.research.claims import Cited, Claim, Evidence, Findings
from retinue.graphs.research.confidence import RATED, rated
from retinue.graphs.research.desk import CITING, LIMITS, Desk, Name, Request, examples_of
from retinue.graphs.research.library import Library
from retinue.graphs.research.market_facts import MarketFacts, market_facts
from retinue.graphs.research.verification import verified
from retinue.graphs.research.wording import Report
from retinue.graphs.subagent import SubAgent
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result


class MarketRequest(BaseModel):
    request: Request


def market_researcher(desk: Desk) -> SubAgent:
    library = desk.library

    def report_market(
        caller: Caller,
        market: Name = "",
        market_size: Sequence[Cited] = (),
        growth_rate: Sequence[Cited] = (),
        key_trends: Sequence[Cited] = (),
        answers: Sequence[Cited] = (),
    ) -> Result:
        """Hand in the findings. `market` is a name alone, such as "green tea". `answers` are to other questions."""

        def work() -> tuple[Report, Findings]:
            known = market_facts(library.documents_on([market]), market, "")
            findings = _checked(library, market_size, growth_rate, key_trends, answers, known)
            report = Report(caller.language, library.index.flaws(), market, findings, answers=findings.answers)
            if not (market_size or growth_rate or key_trends) and (answers or not market):
                report.question, report.parts = str(caller.arguments.get("request", "")), []
            return report, findings

        return desk.answer(work)

    class CheckedFindings(Findings):
        """An empty list means that the sources do not say."""

        @model_validator(mode="after")
        def _verify(self) -> Self:
            library.index.refresh()
            checked = _checked(
                library, self.market_size, self.growth_rate, self.key_trends, self.answers, MarketFacts()
            )
            return self.model_copy(update=dict(checked))

    return declare_market_researcher(**desk.agent_options(report_market, CheckedFindings))


def declare_market_researcher(**options: Any) -> SubAgent:
    """`options` are what depends on the model: the tools, the output and the checks."""
    return SubAgent(
        name="market_researcher",
        description="Use for a market's size, growth and trends, and for any other question about the sources.",
        instructions=f"Research the market, or answer the question. {CITING.format(tool='report_market')}",
        input=MarketRequest,
        examples=examples_of("market_researcher"),
        limits=LIMITS,
        **options,
    )


def _checked(
    library: Library,
    size: Sequence[Cited],
    growth: Sequence[Cited],
    trends: Sequence[Cited],
    answers: Sequence[Cited],
    known: MarketFacts,
) -> Findings:
    findings = Findings(
        market_size=_with_others(verified(library, size, "market_size"), known.size, "size"),
        growth_rate=_with_others(verified(library, growth, "growth_rate"), known.growth, "growth"),
        key_trends=rated(verified(library, trends, "key_trends")),
        answers=rated(verified(library, answers, "answers")),
    )
    findings.source_notes = library.source_notes(findings.claims)
    return findings


def _with_others(given: list[Evidence], known: list[Evidence], measure: str) -> list[Claim]:
    """Add what code finds for or against the model's claims, so that leaving out a source does not hide a dispute."""
    others = [each for each in known[:RATED] if not any(each.quote in own.quote for own in given)]
    bearing = [
        other for other in others if any(c.confirmed_by or c.disputed_by for c in rated([other, *given], measure)[:1])
    ]
    return rated([*given, *bearing], measure)
