"""Everything that may be cited: the folder's documents, and what the user's own search has returned."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from retinue.graphs.research.claims import Claim, SourceNote
from retinue.graphs.research.index import Index
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.subjects import bare_name, is_one_of, markets_in
from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.words import Span, key, noun_phrases, terms
from retinue.nodes.text.language import HAN

MOST_DOCUMENTS = 30
RESULTS_KEPT = 5_000
FLAWS_NAMED = 10
SAME_MEANING = 0.9
NEAR_MEANING = 0.7
NAMING_PASSAGES = 200

Likeness = Callable[[str, Sequence[str]], Sequence[float]]
"""How near in meaning one text is to each of the others, up to 1."""


class Library:
    def __init__(self, index: Index, likeness: Likeness | None = None) -> None:
        self.index, self._likeness = index, likeness
        self._fetched: deque[Passage] = deque(maxlen=RESULTS_KEPT)
        self._lock = threading.Lock()

    def keep(self, passages: Sequence[Passage]) -> None:
        """Search results can be cited from now on. They stay in memory, and no later search returns them."""
        with self._lock:
            self._fetched.extend(passages)

    def document(self, file: str) -> list[Passage]:
        with self._lock:
            fetched = [passage for passage in self._fetched if passage.file == file]
        return self.index.document(file) + fetched

    def documents_on(self, names: Sequence[str]) -> list[list[Passage]]:
        """The documents that mention a market or a company."""
        files = [file for name in names for file in self.index.files_with(_spellings(name), MOST_DOCUMENTS)]
        return [document for file in dict.fromkeys(files) if (document := self.index.document(file))]

    def search(self, query: str, limit: int) -> list[Passage]:
        return self.index.search([*terms(query), query], limit)

    def markets(self) -> list[str]:
        """The markets that the sources name, the most often named first."""
        passages = self.index.search(["market", "industry", "sector", "市场", "行业", "产业"], NAMING_PASSAGES)
        named = [name for each in passages for text in (*each.headings, each.text) for name in markets_in(text)]
        named += [name for each in passages for name in _titled(each)]
        counts: dict[str, int] = {}
        for name in named:
            spelling = next((known for known in counts if is_one_of(name, known)), name.text)
            counts[spelling] = counts.get(spelling, 0) + 1
        return sorted(counts, key=lambda name: -counts[name])

    def translation(self, market: str) -> str:
        """The sources' name for the market in the other language, if one is all but the same in meaning."""
        foreign = [name for name in self.markets() if bool(HAN.search(name)) != bool(HAN.search(market))]
        return self._likest(market, foreign[:MOST_DOCUMENTS], SAME_MEANING)

    def nearest(self, market: str) -> str:
        """A market or a title's subject in the sources that may be the same one, or only its neighbour."""
        titled = [name.text for title in self.index.titles(MOST_DOCUMENTS) for name in noun_phrases(title)[:1]]
        names = [name for name in (*self.markets()[:MOST_DOCUMENTS], *titled) if key(name) != key(market)]
        return self._likest(market, names, NEAR_MEANING)

    def _likest(self, market: str, names: Sequence[str], floor: float) -> str:
        if not (self._likeness and names):
            return ""
        score, name = max(zip(self._likeness(market.lower(), [name.lower() for name in names]), names, strict=True))
        return name if score >= floor else ""

    def source_notes(self, claims: Sequence[Claim]) -> list[SourceNote]:
        cited = [SourceNote(file=file, note="cited") for file in dict.fromkeys(claim.file for claim in claims)]
        flawed = [SourceNote(file=file, note=flaw) for file, flaw in self.index.flaws().items()]
        return cited + flawed[:FLAWS_NAMED]


def _titled(passage: Passage) -> Sequence[Span]:
    """A title such as "Tea" names a market where a bare "Market size" stands under it."""
    title, *inner = passage.headings or [""]
    is_named = any(cue("market").search(each) and not noun_phrases(each) for each in inner)
    return noun_phrases(title)[:1] if is_named and not markets_in(title) else []


def _spellings(name: str) -> list[str]:
    bare = bare_name(name)
    if len(bare) > 1:
        return [bare, bare.replace("-", "").replace(" ", "")]
    english, chinese = ("company", "brand", "vendor", "firm"), ("公司", "品牌", "企业", "厂商")
    return [*(f"{word} {bare}" for word in english), *(f"{bare} {word}" for word in chinese)]
