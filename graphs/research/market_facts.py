"""Select the sentences that give one market's size, growth and trends.

A figure counts only where that very market is the subject of its clause. One about a part of the market, a company in
it or a neighbouring market is left out, since a near miss would be read as the answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import PurePosixPath

from retinue.graphs.research.claims import Evidence
from retinue.graphs.research.passages import CELL_BREAK, Passage
from retinue.graphs.research.subjects import LETTERED, is_one_of, market_key, markets_in
from retinue.graphs.research.vocabulary import cue, regions_in
from retinue.graphs.research.words import YEAR, key, noun_phrases, sentences

OPENING_PASSAGES = 6
PASSAGES_READ = 1_500
"""Of those with a figure or a trend, shared among the documents. Each is read clause by clause."""

_LARGE = r"(?:[mb]illion|trillion|crore|bn|mn)\b|[万亿]"
_SIZE = re.compile(
    rf"(?:(?<![a-z])(?-i:[A-Z]{{2,3}})\s?)?[$€£¥￥₹]?\d[\d.,]*\s?(?:{_LARGE})"
    rf"|[$€£¥]\d[\d.,]*(?:[mbt]\b|(?:,\d{{3}}){{2}})|[(（][^()（）]*(?:{_LARGE})[^()（）]*[)）]:\s\d",
    re.I,
)
_RATE = re.compile(
    r"\d[\d.]*\s?(?:[%％]|per ?cent)(?!\s+(?:of|share)|的?(?:市场)?份额)|百分之|[(（]%[)）]:\s-?\d", re.I
)
_CLAUSE_END = re.compile(r"[，；;]|,\s|\s\|\s|\s(?=(?:while|whereas|but)\s)|(?:(?<=[\d%])|(?<=illion))\sand\s")
_SPENT = re.compile(rf"([^,]*) spen[dt] (?:\w+ )?(?:{_SIZE.pattern}) on (.*)", re.IGNORECASE)
_WITHIN = re.compile(r"\b(?:in|within|of)\s+(?:the\s+)?(?:\w+\s+)?$", re.IGNORECASE)


@dataclass
class MarketFacts:
    size: list[Evidence] = field(default_factory=list)
    growth: list[Evidence] = field(default_factory=list)
    trends: list[Evidence] = field(default_factory=list)


def market_facts(documents: Sequence[list[Passage]], market: str, question: str) -> MarketFacts:
    """A region or a year in the question narrows what counts."""
    facts = MarketFacts()
    regions, years = regions_in(question), set(YEAR.findall(question))
    for document in documents:
        home = next(filter(None, (regions_in(" ".join([*p.headings, p.text])) for p in document)), set[int]())
        for found, kinds in _statements(document, market, PASSAGES_READ // len(documents)):
            if regions and not regions & (regions_of(found) or home):
                continue
            if years and (stated := set(YEAR.findall(found.quote))) and not years & stated:
                kinds &= {"trends"}
            for kind in kinds:
                getattr(facts, kind).append(found)
    looks_ahead = bool(cue("forecast").search(question))
    for figures in (facts.size, facts.growth):
        figures.sort(
            key=lambda each: (is_forecast(each.quote) != looks_ahead, -int(min(YEAR.findall(each.quote), default=0)))
        )
    facts.trends.sort(key=lambda each: not _under_trends(each.passage))
    return facts


def regions_of(found: Evidence) -> set[int]:
    return next(filter(None, map(regions_in, [found.quote, *reversed(found.passage.headings)])), set())


def is_forecast(text: str) -> bool:
    figure = _SIZE.search(text) or _RATE.search(text)
    return bool(cue("forecast").search(text[: figure.end() + 16] if figure else text))


def may_measure(text: str, market: str, measures: Sequence[str]) -> bool:
    """Whether a passage has a word for one of the measures, and is on no other market or tier."""
    others = [each for each in markets_in(text) if market_key(market) not in key(each.text)]
    return bool(cue(*measures).search(text)) and not others and not cue("tier").search(text)


def is_about(document: list[Passage], market: str) -> bool | None:
    """By its title, its opening or its file's name. `None` where none of them names any market."""
    titles = [*document[0].headings[:2], re.sub(r"[-_]", " ", PurePosixPath(document[0].file).stem)]
    for text in [*titles, *(passage.text for passage in document[:OPENING_PASSAGES])]:
        if (verdict := _heads(text, market, bare=text in titles)) is not None:
            return verdict
    return None


def section_is_about(passage: Passage, market: str, otherwise: bool | None) -> bool | None:
    verdicts = (_heads(heading, market, bare=True) for heading in reversed(passage.headings))
    return next((verdict for verdict in verdicts if verdict is not None), otherwise)


def _heads(text: str, market: str, *, bare: bool) -> bool | None:
    if named := markets_in(text):
        if any(is_one_of(name, market) for name in named):
            return True
        # A part on tea may or may not be on green tea.
        return None if any(market_key(market).endswith(key(name.text)) for name in named) else False
    return True if bare and any(is_one_of(phrase, market) for phrase in noun_phrases(text)) else None


def _statements(document: list[Passage], market: str, most: int) -> Iterator[tuple[Evidence, set[str]]]:
    whole = is_about(document, market)
    telling = sorted(filter(_may_tell, document), key=lambda each: not _SIZE.search(each.text))
    wanted = set(telling[:most])
    for headings, grouped in groupby(document, key=lambda passage: passage.headings):
        section = list(grouped)
        ours = bool(section_is_about(section[0], market, whole))
        # Under a heading such as a company's name, a bare "sales grew" is not about the market.
        inner = [each for each in headings[1:] if noun_phrases(each) or LETTERED.search(each)]
        is_aside = bool(inner) and not _heads(inner[-1], market, bare=True)
        for passage in section:
            said = sentences(passage.text)
            if cue("market").search(said[0]) and (opening := markets_in(said[0])):
                ours = any(is_one_of(name, market) for name in opening) or (ours and len(headings) > 0)
            if passage not in wanted:
                continue
            subject = _Subject(market, ours, ours and not is_aside)
            for sentence in said:
                kinds = subject.read(sentence)
                if not kinds and _is_trend(passage, sentence, market, subject.is_the_market):
                    kinds = {"trends"}
                if kinds and not cue("instruction").search(sentence):
                    yield Evidence(passage, sentence), kinds


def _may_tell(passage: Passage) -> bool:
    return _under_trends(passage) or any(each.search(passage.text) for each in (_SIZE, _RATE, cue("trend")))


@dataclass
class _Subject:
    """Follows a paragraph clause by clause."""

    market: str
    is_the_market: bool
    """A bare "the market" would mean ours."""
    is_current: bool
    """So would "it", or a clause with no subject."""

    def read(self, sentence: str) -> set[str]:
        if (spent := _SPENT.search(sentence)) and any(
            is_one_of(each, self.market) for each in noun_phrases(spent[2])[:1]
        ):
            self.is_current = all(map(cue("buyers").fullmatch, (each.text for each in noun_phrases(spent[1]))))
            rate = _RATE.search(sentence) and cue("growth", "more").search(sentence)
            return {"size", *(["growth"] if rate else [])} if self.is_current else set()
        kinds = set()
        label = sentence.partition(CELL_BREAK)[0] if CELL_BREAK in sentence else ""
        opens = True
        for clause in _CLAUSE_END.split(sentence):
            size, rate = _SIZE.search(clause), _RATE.search(clause)
            end = min((figure.start() for figure in (size, rate) if figure), default=len(clause))
            introduces = bool(cue("introductory").match(clause))
            is_ours = self._follow(clause, end, opens=opens and not introduces)
            opens = opens and (introduces or not (noun_phrases(clause) or cue("market").search(clause)))
            if not is_ours:
                continue
            if size and not cue("not the market").search(f"{label} {clause[: size.end() + 12]}"):
                kinds.add("size")
            if rate and not cue("not the market").search(f"{label} {clause[: rate.start()]}"):
                kinds |= {"growth"} if cue("growth").search(f"{label} {clause}") else set()
        return kinds

    def _follow(self, clause: str, end: int, *, opens: bool) -> bool:
        """Whether the figure at `end` is the market's own."""
        start = _after_attribution(clause, end)
        named = markets_in(clause, or_turnover=True)
        if name := next((each for each in reversed(named) if each.start < end), named[0] if named else None):
            self.is_current = is_one_of(name, self.market)
            if name in markets_in(clause):
                self.is_the_market = self.is_current
            before = clause[start : name.start]
            if _WITHIN.search(before) and (noun_phrases(before) or LETTERED.search(before)):
                self.is_current = False
            return self.is_current
        verb = cue("size", "growth").search(clause, start, end)
        lead = clause[start : verb.start() if verb else end]
        phrases = noun_phrases(lead)
        the_market = cue("market").search(lead)
        if LETTERED.search(lead):
            self.is_current = False
        elif phrases and is_one_of(phrases[0], self.market):
            self.is_current = True
        elif the_market and not (phrases and phrases[0].start < the_market.start()):
            self.is_current = self.is_the_market
        elif phrases and (opens or end < len(clause)):
            self.is_current = False
        return self.is_current


def _after_attribution(clause: str, end: int) -> int:
    """Where the statement begins in "Analysts expect growth of…". In "Acme expects growth of…", Acme is its subject."""
    for verb in reversed(list(cue("estimate").finditer(clause, 0, end))):
        before, after = clause[: verb.start()], clause[verb.end() : end]
        if not cue("market").search(before) or cue("authority").search(before):
            is_reported = cue("authority").search(before) or cue("market").search(after) or re.match(r" it\b", after)
            if is_reported:
                return verb.end()
    return 0


def _under_trends(passage: Passage) -> bool:
    """A title such as "Tea outlook" stands over all kinds of things."""
    inner = [heading for heading in passage.headings[1:] if heading != passage.headings[0]]
    if not inner:
        return bool(re.search(r"trend|趋势", " ".join(passage.headings), re.IGNORECASE))
    return any(cue("trend").search(heading) for heading in inner)


def _is_trend(passage: Passage, sentence: str, market: str, in_scope: bool) -> bool:
    if _SIZE.search(sentence) and not _under_trends(passage):
        return False
    if not (_under_trends(passage) or cue("trend").search(sentence)) or LETTERED.search(sentence):
        return False
    return in_scope or any(is_one_of(phrase, market) for phrase in noun_phrases(sentence))
