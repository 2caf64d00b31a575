"""Everything that may be cited: the folder's documents, and what the user's own search has returned."""

import threading
from collections import deque
from collections.abc import Sequence
from itertools import groupby

from retinue.graphs.research.claims import Claim, SourceNote
from retinue.graphs.research.index import Index
from retinue.graphs.research.passages import CELL_BREAK, Passage
from retinue.graphs.research.ranking import ranked
from retinue.graphs.research.sections import Section, sections_of
from retinue.graphs.research.subjects import bare_name
from retinue.graphs.research.words import terms

MOST_DOCUMENTS = 30
PASSAGES_RANKED = 3_000
SECTION_TOKENS = 120
RESULTS_KEPT = 5_000
FLAWS_NAMED = 10


class Library:
    def __init__(self, index: Index) -> None:
        self.index = index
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

    def passages_for(self, query: str) -> list[Passage]:
        """All of a small folder. Of a larger one, those that have the query's words, in the order of their files."""
        if len(passages := self.index.everything(PASSAGES_RANKED + 1)) <= PASSAGES_RANKED:
            return passages
        found = self.index.search([*terms(query), query], PASSAGES_RANKED // 10)
        places = {(each.file, each.page, each.headings) for each in found}
        files = list(dict.fromkeys(each.file for each in found))[:MOST_DOCUMENTS]
        return [
            each for file in files for each in self.index.document(file) if (file, each.page, each.headings) in places
        ]

    def search(self, query: str, limit: int) -> list[Passage]:
        """The passages of the sections that have most of the query's words."""
        best = [each for score, each in ranked(query, quotable(self.passages_for(query)), None, limit) if score]
        return [Passage(each.file, each.page, each.headings, text) for each in best for text in each.paragraphs]

    def source_notes(self, claims: Sequence[Claim]) -> list[SourceNote]:
        cited = [SourceNote(file=file, note="cited") for file in dict.fromkeys(claim.file for claim in claims)]
        flawed = [SourceNote(file=file, note=flaw) for file, flaw in self.index.flaws().items()]
        return cited + flawed[:FLAWS_NAMED]


def quotable(passages: Sequence[Passage]) -> list[Section]:
    """Short sections. A table's rows carry their columns' names, so each stands alone."""
    runs = groupby(passages, key=lambda each: CELL_BREAK in each.text and each)
    return [section for _, run in runs for section in sections_of(list(run), SECTION_TOKENS)]


def _spellings(name: str) -> list[str]:
    bare = bare_name(name)
    if len(bare) > 1:
        return [bare, bare.replace("-", "").replace(" ", "")]
    english, chinese = ("company", "brand", "vendor", "firm"), ("公司", "品牌", "企业", "厂商")
    return [*(f"{word} {bare}" for word in english), *(f"{bare} {word}" for word in chinese)]
