"""Match a market's name to the names that the sources use, by semantic similarity."""

from collections.abc import Callable, Sequence

from retinue.graphs.research.index import Index
from retinue.graphs.research.keyless.vocabulary import cue
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.subjects import is_one_of, markets_in
from retinue.graphs.research.words import Span, key, noun_phrases
from retinue.nodes.text.language import HAN

SAME_MEANING = 0.9
NEAR_MEANING = 0.7
MOST_CANDIDATES = 30
NAMING_PASSAGES = 200

Similarity = Callable[[str, Sequence[str]], Sequence[float]]
"""Scores a text's semantic similarity to each of the others, up to 1."""


class MarketNames:
    def __init__(self, index: Index, similarity: Similarity | None) -> None:
        """Without `similarity`, no name has a translation or a nearest match."""
        self._index, self._similarity = index, similarity

    def in_sources(self) -> list[str]:
        """The markets that the sources name, the most often named first."""
        passages = self._index.search(["market", "industry", "sector", "市场", "行业", "产业"], NAMING_PASSAGES)
        named = [name for each in passages for text in (*each.headings, each.text) for name in markets_in(text)]
        named += [name for each in passages for name in _titled(each)]
        counts: dict[str, int] = {}
        for name in named:
            spelling = next((known for known in counts if is_one_of(name, known)), name.text)
            counts[spelling] = counts.get(spelling, 0) + 1
        return sorted(counts, key=lambda name: -counts[name])

    def translation(self, market: str) -> str:
        """The sources' name for the market in the other language, if one is all but the same in meaning."""
        foreign = [name for name in self.in_sources() if bool(HAN.search(name)) != bool(HAN.search(market))]
        return self._most_similar(market, foreign[:MOST_CANDIDATES], SAME_MEANING)

    def nearest(self, market: str) -> str:
        """The most similar market or document title in the sources. It may be only a related market."""
        titled = [name.text for title in self._index.titles(MOST_CANDIDATES) for name in noun_phrases(title)[:1]]
        names = [name for name in (*self.in_sources()[:MOST_CANDIDATES], *titled) if key(name) != key(market)]
        return self._most_similar(market, names, NEAR_MEANING)

    def _most_similar(self, market: str, names: Sequence[str], floor: float) -> str:
        if not (self._similarity and names):
            return ""
        score, name = max(zip(self._similarity(market.lower(), [name.lower() for name in names]), names, strict=True))
        return name if score >= floor else ""


def _titled(passage: Passage) -> Sequence[Span]:
    """A title such as "Tea" names a market where a bare "Market size" stands under it."""
    title, *inner = passage.headings or [""]
    is_named = any(cue("market").search(each) and not noun_phrases(each) for each in inner)
    return noun_phrases(title)[:1] if is_named and not markets_in(title) else []
