"""Parse a question into its market, companies and other topics, with patterns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from retinue.graphs.research.subjects import LETTERED, markets_in
from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.words import Span, noun_phrases
from retinue.nodes.text.language import HAN

MAX_TOPICS = 3
CHARS_READ = 2_000

_CAPITALISED = re.compile(r"(?<![A-Za-z\d-])(?:[a-z\d]{0,2}[A-Z][A-Za-z\d]*(?:[-&.][A-Za-z\d]+)*(?: & | )?)+")
_COMPARING = re.compile(
    r"compar|differ|versus|\bvs\b|between|对比|比较|相比|比一?比|差[异别距]|区别|不同|异同|优[劣缺]|哪[个家]", re.I
)
_OF_SOMETHING = re.compile(r"(?:(?<!美)的|['’]s\s+|\b(?:on|in|of|for|about)\s+(?:the\s+)?|在)$", re.IGNORECASE)


@dataclass
class Question:
    text: str
    market: str = ""
    companies: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    """The remaining noun phrases. A market is among them unless a word such as "market" marks it as one."""

    @property
    def aspects(self) -> list[str]:
        """Which aspects of a company or a market it asks for, such as prices or risks."""
        text = cue("size").sub(" ", self.text)
        return [
            each for each in ("players", "price", "share", "turnover", "strength", "risk") if cue(each).search(text)
        ]

    @property
    def measures(self) -> list[str]:
        """Which of a market's size, growth and trends it asks for."""
        kinds = {"size": ("size", "how big"), "growth": ("growth", "compound"), "trend": ("trend",)}
        return [measure for measure, each in kinds.items() if cue(*each).search(self.text)]

    @property
    def compares(self) -> bool:
        return bool(_COMPARING.search(self.text))

    @property
    def wants_overview(self) -> bool:
        """Whether it asks for a market's figures or for companies as a whole, and not for one particular fact."""
        if not (self.market or self.companies):
            return False
        if cue("overview").search(self.text) or (self.compares and len(self.companies) > 1 and not self.aspects):
            return True
        aspects = [each for each in self.aspects if self.companies or each != "turnover"]
        asks_figure = self.measures or cue("how many").search(self.text)
        return not (aspects or self.topics or (asks_figure and not self.market))

    def without(self, names: Sequence[str]) -> str:
        return re.sub("|".join([*map(re.escape, names), f"(?i:(?:{_COMPARING.pattern})[a-z]*)"]), " ", self.text)


def parse_question(text: str) -> Question:
    rest = text = " ".join(text.split())[:CHARS_READ]
    companies = [Span(match[0], *match.span()) for match in LETTERED.finditer(rest)]
    rest = _without(rest, companies)
    markets = markets_in(rest)[:1]
    rest = _without(rest, markets)
    capitalised = _capitalised(rest)
    rest = _without(rest, capitalised)
    companies += capitalised
    phrases = noun_phrases(rest)
    companies += _listed(text, phrases, companies)
    in_order = sorted(companies, key=lambda each: each.start)
    # Sentences before the first name say why the user asks: "I am writing a pitch. How big is…"
    first = min((each.start for each in (*markets, *companies)), default=0)
    phrases = [each for each in phrases if not re.search(r"[.!]\s|[。！]", text[each.end : first])]
    return Question(
        text,
        markets[0].text if markets else "",
        list(dict.fromkeys(each.text for each in in_order)),
        list(dict.fromkeys(each.text for each in phrases if each not in companies))[:MAX_TOPICS],
    )


def _without(text: str, spans: list[Span]) -> str:
    for _, start, end in spans:
        text = f"{text[:start]}{'¦' * (end - start)}{text[end:]}"
    return text


def _capitalised(text: str) -> list[Span]:
    """English proper names. A general word is not one, even when it is capitalised."""
    names = []
    for run in _CAPITALISED.finditer(text):
        start, name = run.start(), run[0].rstrip(" &")
        if not (phrases := noun_phrases(name)):
            continue
        if re.search(r"(?:^|[.!?]\s)$", text[:start]):
            start, name = start + phrases[0].start, name[phrases[0].start :]
        if not cue("legal form").fullmatch(name):
            names.append(Span(name, start, start + len(name)))
    return names


def _listed(text: str, phrases: Sequence[Span], known: list[Span]) -> list[Span]:
    """Company names without capitals: those before "公司", and the members of the first list, as in "a and b"."""
    suffixed = [each for each in phrases if re.match(r"\s?(?:有限|股份)?(?:公司|集团)", text[each.end :])]
    lists: list[list[Span]] = []
    for each in sorted([*phrases, *known], key=lambda each: each.start):
        between = text[lists[-1][-1].end : each.start] if lists else ""
        if re.fullmatch(rf"(?:公司|集团)?\s*(?:,|,?\s*(?:{cue('and').pattern}))\s*", between, re.IGNORECASE):
            lists[-1].append(each)
        else:
            lists.append([each])
    is_chinese = bool(HAN.search(text))
    for members in (each for each in lists if len(each) > 1):
        if any(each in known for each in members):
            return [each for each in {*members, *suffixed} if each not in known and is_chinese]
        is_aspect = _OF_SOMETHING.search(text[: members[0].start])
        if (_COMPARING.search(text) and not (known and is_aspect)) or (is_chinese and not is_aspect):
            return list({*members, *suffixed})
    return suffixed
