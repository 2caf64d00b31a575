"""Extractive question answering: select what the sources say to a question, and quote it."""

import logging
from collections import Counter
from collections.abc import Sequence

from retinue.graphs.research.claims import Claim, Evidence, Findings
from retinue.graphs.research.competitor_analyst import MAX_COMPANIES
from retinue.graphs.research.confidence import RATED, rated
from retinue.graphs.research.desk import Desk
from retinue.graphs.research.keyless.company_facts import by_aspect, company_facts, is_a_company, is_risk
from retinue.graphs.research.keyless.passage_search import answering
from retinue.graphs.research.keyless.question_parser import Question
from retinue.graphs.research.library import quotable
from retinue.graphs.research.market_facts import market_facts, may_measure
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.ranking import Similarity
from retinue.graphs.research.sections import Section
from retinue.graphs.research.subjects import is_one_of, markets_in
from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.wording import Report, plain
from retinue.graphs.research.words import key, terms
from retinue.nodes.spec.caller import Caller, Notes
from retinue.nodes.text.language import HAN
from retinue.nodes.text.phrases import Phrase

FIGURES, TRENDS, FACTS, CONTRASTS, RISKS, MARKETS_OFFERED = 4, 5, 5, 8, 3, 4
NAMING_PASSAGES, MARKETS_COMPARED = 200, 30
NEAR_MEANING = 0.7

logger = logging.getLogger("retinue")

_LAST_MARKET, _LAST_COMPANIES = "research market", "research companies"
_NEAREST = Phrase(
    "The sources have no figures under the name “{asked}”. What follows is on “{name}”, the nearest market that they "
    "cover, which may not be the same.",
    "资料中没有以“{asked}”为名的数据。以下是资料中最接近的“{name}”的情况，两者未必相同。",
)
_COVERED = Phrase("They speak of these markets: {names}.", "资料涉及的市场有：{names}。")
_SEARCH_FAILED = Phrase(
    "The search {name} failed, so only the folder was used.", "搜索工具 {name} 出错，本次只使用了文件夹中的资料。"
)
_LEFT_OUT = Phrase(
    "Only the first {n} companies were compared. Ask again for {names}.", "只比较了前 {n} 家公司，{names}请另行提问。"
)


class ExtractiveAnswerer:
    """Answers one question from the folder and from the user's own search."""

    def __init__(self, desk: Desk, similarity: Similarity | None, question: Question, caller: Caller) -> None:
        self._library, self._similarity, self._question = desk.library, similarity, question
        self._report = Report(caller.language, desk.library.index.flaws())
        self._fetched: list[list[Passage]] = []
        if desk.search:
            try:
                self._fetched = desk.search.documents(question.text or question.market)
            except Exception:  # The user's own code, and the folder can still answer.
                logger.warning("%s failed", desk.search.name, exc_info=True)
                self._remark(_SEARCH_FAILED, name=plain(desk.search.name))
        self._classify_names()
        self._named = list(filter(None, [question.market, *question.companies]))
        self._resolve_follow_up(caller.notes)

    def answer(self) -> Report | None:
        """Answer the whole question, whichever sub-agent got it. `None` if it names nothing to look up."""
        question, report = self._question, self._report
        if question.wants_overview:
            self._survey(question.market)
        if not report.claims or question.topics or (question.measures and not question.companies):
            self._look_up()
        if not report.claims and question.wants_overview and question.market:
            self._try_other_markets()
        is_clear = question.market or question.companies or question.topics or question.aspects
        return report if is_clear or (report.claims and not question.measures) else None

    def _classify_names(self) -> None:
        """Use the sources to decide which of the question's other words are markets or companies."""
        question = self._question
        for name, rest in zip(question.companies[:1], question.topics, strict=False):
            # The capital of "Smart home: …" only begins the sentence.
            if not question.market and question.text.startswith(whole := f"{name} {rest}") and self._is_a_market(whole):
                question.companies, question.topics = question.companies[1:], [whole, *question.topics[1:]]
        names = [*question.topics, *question.companies[:1]]
        question.market = question.market or next(filter(self._is_a_market, names), "")
        named = [each for each in question.topics if is_a_company(self._documents(each), each)]
        question.topics = [each for each in question.topics if each not in (question.market, *named)]
        question.companies = [each for each in (*question.companies, *named) if each != question.market]

    def _resolve_follow_up(self, notes: Notes) -> None:
        """Take from earlier turns what the question leaves out."""
        question = self._question
        earlier: list[str] = [] if question.market else notes.get(_LAST_COMPANIES) or []
        refers = cue("those companies").search(question.text)
        if self._named:
            if len(question.companies) == 1 and refers and question.compares:
                question.companies = list(dict.fromkeys([*earlier, *question.companies]))
            notes.set(_LAST_MARKET, question.market or notes.get(_LAST_MARKET))
            notes.set(_LAST_COMPANIES, question.companies)
        elif earlier and not (question.measures or "players" in question.aspects) and (refers or not question.topics):
            question.companies = earlier
        elif not question.topics:
            question.market = notes.get(_LAST_MARKET) or ""

    def _survey(self, market: str) -> None:
        """The market's size, growth and trends, and each company's profile and risks."""
        question, report = self._question, self._report
        report.market, report.companies = market, question.companies[:MAX_COMPANIES]
        if left_out := question.companies[MAX_COMPANIES:]:
            self._remark(_LEFT_OUT, n=MAX_COMPANIES, names=report.listed(map(plain, left_out)))
        if market:
            facts = market_facts(self._documents(market), market, question.text)
            report.findings = Findings(
                market_size=_with_both_sides(rated(facts.size[:RATED], "size"), FIGURES),
                growth_rate=_with_both_sides(rated(facts.growth[:RATED], "growth"), FIGURES),
                key_trends=_distinct(facts.trends)[:TRENDS],
            )
            if question.measures and "size" not in question.measures and not question.companies:
                report.parts = question.measures
            if region := cue("regions").search(question.text):
                report.market = f"{region[0]}{'' if HAN.search(market) else ' '}{market}"
        within = market if market and self._is_a_market(market) else ""
        found = company_facts(self._documents(*report.companies), report.companies, within)
        for about in (*report.companies, ""):
            own = [each for each in found if each.about == about]
            own = [each for each in own if bool(HAN.search(each.quote)) == (report.language == "zh")] or own
            profile = _distinct(by_aspect([each for each in own if not is_risk(each)]))
            report.comparison.summary += _with_both_sides(profile, FACTS if about else CONTRASTS)
            report.comparison.risk_points += _distinct(list(filter(is_risk, own)))[:RISKS]

    def _look_up(self) -> None:
        """The passages that answer the question as it is put."""
        question, report = self._question, self._report
        names = list(filter(None, [question.market, *question.companies]))
        fetched = [passage for document in self._fetched for passage in document]
        sections = quotable([*self._library.passages_for(" ".join([question.text, *names])), *fetched])
        if question.wants_overview and question.measures and not question.topics:
            sections = [each for each in sections if may_measure(each.text, question.market, question.measures)]
        asked: list[tuple[str, list[str]]]
        if report.claims and question.topics:
            asked = [(each, []) for each in question.topics]
        elif len(question.companies) > 1 and (question.compares or not self._named):
            asked = [(f"{name} {question.without(names)}", [name]) for name in question.companies[:MAX_COMPANIES]]
        else:
            asked = [(" ".join([*(each for each in names if each not in self._named), question.text]), names)]
        found = [each for text, named in asked for each in answering(text, named, sections, self._similarity)]
        if not (found or self._named) and names and question.topics:  # It was no follow-up after all.
            found = answering(question.text, [], sections, self._similarity)
        if report.claims and not question.topics:  # The patterns may have passed over the sentence that fits best.
            found = [each for each in found[:1] if not any(claim.quote in each.text for claim in report.claims)]
        if not report.claims and (found or not question.wants_overview):
            report.question, report.findings, report.companies = question.text, None, []
        quotes = [evidence for section in dict.fromkeys(found) for evidence in _evidence(section)]
        report.answers = rated(quotes[:RATED])

    def _try_other_markets(self) -> None:
        asked, passages = (
            self._question.market,
            self._library.index.search(["market", "industry", "sector", "市场", "行业", "产业"], NAMING_PASSAGES),
        )
        named = [name.text for each in passages for text in (*each.headings, each.text) for name in markets_in(text)]
        spellings = {key(name): name for name in reversed(named)}
        known = [spellings[each] for each, _ in Counter(map(key, named)).most_common(MARKETS_COMPARED)]
        if not known or key(asked) in spellings:
            return
        scores = self._similarity(asked.lower(), [each.lower() for each in known]) if self._similarity else [0.0]
        if max(scores) >= NEAR_MEANING:
            self._survey(name := known[scores.index(max(scores))])
            self._remark(_NEAREST, asked=plain(asked), name=plain(name))
        else:
            self._remark(_COVERED, names=self._report.listed(map(plain, known[:MARKETS_OFFERED])))

    def _remark(self, phrase: Phrase, **values: object) -> None:
        self._report.remarks.append(phrase.say(self._report.language, **values))

    def _documents(self, *names: str) -> list[list[Passage]]:
        return [*self._library.documents_on(names), *self._fetched]

    def _is_a_market(self, name: str) -> bool:
        texts = {
            text for each in self._documents(name) for passage in each for text in (*passage.headings, passage.text)
        }
        return any(
            is_one_of(market, name)
            for text in texts
            if cue("market").search(text) and key(name) in key(text)
            for market in markets_in(text)
        )


def _evidence(section: Section) -> list[Evidence]:
    """Each paragraph, about the headings above it: "Capacity: 10 kWh" says nothing without them."""
    about = " › ".join(dict.fromkeys(section.headings[-2:]))
    return [
        Evidence(Passage(section.file, section.page, section.headings, text), text, under=about)
        for text in section.paragraphs
    ]


def _with_both_sides(claims: list[Claim], most: int) -> list[Claim]:
    """The first `most` claims, followed by claims from the sources that dispute them."""
    rivals = {place.file for claim in claims[:most] for place in claim.disputed_by}
    return claims[:most] + [claim for claim in claims[most:] if claim.disputed_by and claim.file in rivals][:most]


def _distinct(found: Sequence[Evidence]) -> list[Claim]:
    """Without the claims that repeat an earlier one, which already lists their source as confirming it."""
    kept: list[Claim] = []
    for claim in rated(found[:RATED]):
        own = set(terms(claim.quote))
        confirmed = (each for each in kept if any(place.file == claim.file for place in each.confirmed_by))
        if not any(len(own & set(terms(each.quote))) * 2 > len(own) for each in confirmed):
            kept.append(claim)
    return kept
