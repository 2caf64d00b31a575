"""Extractive question answering: select the sentences that answer a question, and quote them."""

import logging
from collections.abc import Sequence
from functools import partial

from retinue.graphs.research.claims import Claim, Evidence, Findings
from retinue.graphs.research.competitor_analyst import MAX_COMPANIES
from retinue.graphs.research.confidence import RATED, rated
from retinue.graphs.research.keyless.company_facts import by_relevance, company_facts, is_a_company, is_risk
from retinue.graphs.research.keyless.market_names import MarketNames
from retinue.graphs.research.keyless.question_parser import Question
from retinue.graphs.research.keyless.topic_search import Predicate, covers, matches, mentions, sentences_on, speaks_of
from retinue.graphs.research.keyless.vocabulary import cue
from retinue.graphs.research.keyless.wording import ExtractiveReport
from retinue.graphs.research.library import Library
from retinue.graphs.research.market_facts import MarketFacts, is_about, market_facts
from retinue.graphs.research.own_search import OwnSearch
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.subjects import is_one_of, markets_in, names_company
from retinue.graphs.research.wording import plain
from retinue.graphs.research.words import terms
from retinue.nodes.spec.caller import Caller, Notes
from retinue.nodes.text.language import HAN
from retinue.nodes.text.phrases import Phrase

FIGURES, TRENDS, FACTS, CONTRASTS, RISKS, ON_A_TOPIC, MARKETS_OFFERED = 4, 5, 5, 8, 3, 5, 4

logger = logging.getLogger("retinue")

_LAST_MARKET, _LAST_COMPANIES = "research market", "research companies"
_ASPECTS = {
    "players": Phrase("Competitors", "竞争者"),
    "price": Phrase("Prices", "价格"),
    "share": Phrase("Market share", "市场份额"),
    "turnover": Phrase("Sales", "销售情况"),
    "risk": Phrase("Risks", "风险点"),
}
_NEAREST = Phrase(
    "The sources have no figures under the name “{asked}”. What follows is on “{name}”, the nearest market that they "
    "cover, which may not be the same.",
    "资料中没有以“{asked}”为名的数据。以下是资料中最接近的“{name}”的情况，两者未必相同。",
)
_ONLY_PROFILE = Phrase(
    "The sources do not say what was asked. This is what they do say.", "资料中没有所问的内容，以下是资料中的相关介绍。"
)
_READ_AS = Phrase("“{asked}” was also looked up as “{name}”.", "已同时按“{name}”查找“{asked}”。")
_COVERED = Phrase("They speak of these markets: {names}.", "资料涉及的市场有：{names}。")
_OTHER_LANGUAGE = Phrase(
    "They are in Chinese, and only close translations are matched: try the name as they spell it.",
    "资料是英文的，只有非常接近的译名才能匹配，请试试资料中的原名。",
)
_SEARCH_FAILED = Phrase(
    "The search {name} failed, so only the folder was used.", "搜索工具 {name} 出错，本次只使用了文件夹中的资料。"
)
_LEFT_OUT = Phrase(
    "Only the first {n} companies were compared. Ask again for {names}.", "只比较了前 {n} 家公司，{names}请另行提问。"
)


class ExtractiveAnswerer:
    """Answers one question from the folder and from the user's own search."""

    def __init__(
        self, library: Library, markets: MarketNames, search: OwnSearch | None, question: Question, caller: Caller
    ) -> None:
        self._library, self._markets, self._language = library, markets, caller.language
        self._remarks: list[str] = []
        self._fetched: list[list[Passage]] = []
        self.question = question
        if search:
            try:
                self._fetched = search.documents(question.text or question.market)
            except Exception:  # The user's own code, and the folder can still answer.
                logger.warning("%s failed", search.name, exc_info=True)
                self._remark(_SEARCH_FAILED, name=plain(search.name))
        self._classify_names()
        self._context = self._resolve_follow_up(caller.notes)

    def answer(self, findings: Findings | None = None) -> ExtractiveReport | None:
        """Answer the whole question, whichever sub-agent got it. `None` if it names nothing to look up."""
        question = self.question
        if not (question.market or question.companies or question.topics):
            return None
        if left_out := question.companies[MAX_COMPANIES:]:
            self._remark(_LEFT_OUT, n=MAX_COMPANIES, names=self._listed(left_out))
        report = self._report(findings or self._findings())
        report.companies = question.companies[:MAX_COMPANIES]
        if question.is_narrow:
            report.parts = [*question.measures, *(["risk"] if "risk" in question.aspects else [])]
        if report.companies:
            self._compare(report)
        else:
            report.topics = self._on_topics()
        return report

    def _classify_names(self) -> None:
        """Use the sources to decide which of the question's topics are really markets or companies."""
        question = self.question
        for name, rest in zip(question.companies[:1], question.topics, strict=False):
            # The capital of "Smart home: …" only begins the sentence.
            if not question.market and question.text.startswith(whole := f"{name} {rest}") and self._is_a_market(whole):
                question.companies, question.topics = question.companies[1:], [whole, *question.topics[1:]]
        if not question.market:
            question.market = next(filter(self._is_a_market, [*question.topics, *question.companies[:1]]), "")
        elif name := self._substitute(question.market):
            self._remark(_NEAREST, asked=plain(question.market), name=plain(name))
            question.market = name
        topics = [each for each in question.topics if each != question.market]
        named = [each for each in topics if is_a_company(self._documents(each), each)]
        question.topics = [each for each in topics if each not in named]
        question.companies = [each for each in (*question.companies, *named) if each != question.market]

    def _substitute(self, market: str) -> str:
        """The most similar market that the sources have facts on, if they have none on this one."""
        known = self._name_in_sources(market)
        if known and (self.question.companies or self.question.is_narrow or self._has_facts(known)):
            return ""
        name = self._markets.nearest(market)
        return name if name and self._has_facts(name) else ""

    def _has_facts(self, market: str) -> bool:
        return market_facts(self._documents(market), market, "") != MarketFacts()

    def _resolve_follow_up(self, notes: Notes) -> str:
        """Take from earlier turns what the question leaves out, and return the market under discussion."""
        question = self.question
        market: str = question.market or notes.get(_LAST_MARKET) or ""
        earlier: list[str] = [] if question.market else notes.get(_LAST_COMPANIES) or []
        refers = cue("those companies").search(question.text)
        if question.companies:
            if len(question.companies) == 1 and refers and question.compares:
                question.companies = list(dict.fromkeys([*earlier, *question.companies]))
        elif not (question.measures or "players" in question.aspects) and (refers or question.aspects):
            question.companies = earlier
        if question.market or question.companies:
            notes.set(_LAST_MARKET, market)
            notes.set(_LAST_COMPANIES, question.companies)
        elif question.measures or question.aspects or not question.topics:
            question.market = market
        return market

    def _findings(self) -> Findings:
        market = self.question.market
        facts = self._facts(market) if market else MarketFacts()
        if (
            market
            and not (facts.size and facts.growth and facts.trends)
            and (name := self._markets.translation(market))
        ):
            more = self._facts(name)
            facts = MarketFacts(facts.size or more.size, facts.growth or more.growth, facts.trends or more.trends)
        findings = Findings(
            market_size=with_both_sides(rated(facts.size[:RATED], "size")),
            growth_rate=with_both_sides(rated(facts.growth[:RATED], "growth")),
            key_trends=_distinct(rated(facts.trends[:RATED]))[:TRENDS],
        )
        findings.source_notes = self._library.source_notes(findings.claims)
        return findings

    def _compare(self, report: ExtractiveReport) -> None:
        companies, tests = report.companies, self._tests("price", "share", "turnover")
        found = company_facts(self._documents(*companies), companies, self._name_in_sources(self._context))
        report.topics = {
            Phrase("{name}: {topic}", "{name}：{topic}").say(self._language, name=name, topic=topic): []
            for name in companies
            if (own := [each for each in found if _is_on(each, name)])
            for topic, test in tests.items()
            if not any(matches(each, test) for each in own)
        }
        if self.question.is_narrow:
            wants_risks = "risk" in self.question.aspects
            asked = [each for each in found if any(matches(each, test) for test in tests.values())]
            asked += [each for each in found if wants_risks and is_risk(each) and each not in asked]
            if asked or wants_risks:
                report.known, found = [name for name in companies if any(_is_on(each, name) for each in found)], asked
            elif found:
                report.parts = None
                report.remarks = [*report.remarks, *([_ONLY_PROFILE.say(self._language)] if tests else [])]
        for about in (*companies, ""):
            own = [each for each in found if each.about == about]
            facts = by_relevance(self._in_user_language([each for each in own if not is_risk(each)]), self.question)
            risks = self._in_user_language(list(filter(is_risk, own)))
            report.comparison.summary += with_both_sides(_distinct(rated(facts[:RATED])), FACTS if about else CONTRASTS)
            report.comparison.risk_points += _distinct(rated(risks[:RATED]))[:RISKS]

    def _tests(self, *aspects: str) -> dict[str, Predicate]:
        """A predicate for each of the question's topics, and for each of `aspects` that it asks for, by label."""
        tests: dict[str, Predicate] = {each: partial(covers, each) for each in self.question.topics}
        asked = [each for each in self.question.aspects if each in aspects]
        return tests | {_ASPECTS[each].say(self._language): partial(speaks_of, each) for each in asked}

    def _in_user_language(self, found: list[Evidence]) -> list[Evidence]:
        """The quotes in the user's language, or all of them if there are none."""
        return [each for each in found if bool(HAN.search(each.quote)) == (self._language == "zh")] or found

    def _on_topics(self) -> dict[str, list[Claim]]:
        market = self._name_in_sources(self._context)
        if self.question.market and not market:
            return {}
        found = {}
        for label, test in self._tests(*(("players", "price", "share", "risk") if market else ())).items():
            if label in self.question.topics:
                documents = self._documents(label)
            else:
                documents = [each for each in self._documents(market) if is_about(each, market)]
            said = sentences_on(documents, market, test)
            if label == _ASPECTS["players"].say(self._language):
                said = [each for each in said if test(each.quote) or not is_risk(each)]
            found[label] = _distinct(rated(said[:RATED]))[:ON_A_TOPIC]
        return found

    def _report(self, findings: Findings) -> ExtractiveReport:
        market, remarks = self.question.market, list(self._remarks)
        if market and not findings.claims and (covered := self._markets.in_sources()[:MARKETS_OFFERED]):
            if not self._name_in_sources(market):
                remarks.append(_COVERED.say(self._language, names=self._listed(covered)))
                if all(bool(HAN.search(name)) != bool(HAN.search(market)) for name in covered):
                    remarks.append(_OTHER_LANGUAGE.say(self._language))
        elif market and any(bool(HAN.search(c.quote)) != bool(HAN.search(market)) for c in findings.claims):
            name = self._markets.translation(market)
            remarks += [_READ_AS.say(self._language, asked=plain(market), name=plain(name))] if name else []
        if market and (region := cue("regions").search(self.question.text)):
            market = f"{region[0]}{'' if HAN.search(market) else ' '}{market}"
        flaws = self._library.index.flaws()
        return ExtractiveReport(self._language, flaws, market, findings if market else None, remarks=remarks)

    def _listed(self, names: Sequence[str]) -> str:
        return Phrase(", ", "、").say(self._language).join(map(plain, names))

    def _remark(self, phrase: Phrase, **values: object) -> None:
        self._remarks.append(phrase.say(self._language, **values))

    def _documents(self, *names: str) -> list[list[Passage]]:
        return [*self._library.documents_on(names), *self._fetched]

    def _facts(self, market: str) -> MarketFacts:
        return market_facts(self._documents(market), market, self.question.text)

    def _is_a_market(self, name: str) -> bool:
        return self._is_named(name) or bool(self._markets.translation(name))

    def _is_named(self, name: str) -> bool:
        texts = {
            text for document in self._documents(name) for each in document for text in (*each.headings, each.text)
        }
        named = (market for text in texts if mentions(text, name) for market in markets_in(text))
        return any(is_one_of(market, name) for market in named)

    def _name_in_sources(self, market: str) -> str:
        """The sources' own name for a market. Empty if they never name it, so that it filters no document out."""
        if not market or any(is_about(each, market) for each in self._documents(market)) or self._is_named(market):
            return market
        return self._markets.translation(market)


def with_both_sides(claims: list[Claim], most: int = FIGURES) -> list[Claim]:
    """The first `most` claims, followed by claims from the sources that dispute them."""
    rivals = {place.file for claim in claims[:most] for place in claim.disputed_by}
    return claims[:most] + [claim for claim in claims[most:] if claim.disputed_by and claim.file in rivals][:most]


def _distinct(claims: list[Claim]) -> list[Claim]:
    """Drop the claims that repeat an earlier one, which already lists their source as confirming it."""
    kept: list[Claim] = []
    for claim in claims:
        if not any(_repeats(claim, earlier) for earlier in kept):
            kept.append(claim)
    return kept


def _repeats(claim: Claim, earlier: Claim) -> bool:
    own, theirs = set(terms(claim.quote)), set(terms(earlier.quote))
    return any(place.file == claim.file for place in earlier.confirmed_by) and len(own & theirs) * 2 > len(own)


def _is_on(found: Evidence, company: str) -> bool:
    return found.about == company or names_company(found.quote, company)
