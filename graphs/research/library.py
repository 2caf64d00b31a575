"""Everything that may be cited: the folder's documents, and what the user's own search has returned."""

import threading
from collections import deque
from collections.abc import Sequence

from retinue.graphs.research.claims import Claim, SourceNote
from retinue.graphs.research.index import Index
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.subjects import bare_name
from retinue.graphs.research.words import terms

MOST_DOCUMENTS = 30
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

    def search(self, query: str, limit: int) -> list[Passage]:
        return self.index.search([*terms(query), query], limit)

    def source_notes(self, claims: Sequence[Claim]) -> list[SourceNote]:
        cited = [SourceNote(file=file, note="cited") for file in dict.fromkeys(claim.file for claim in claims)]
        flawed = [SourceNote(file=file, note=flaw) for file, flaw in self.index.flaws().items()]
        return cited + flawed[:FLAWS_NAMED]


def _spellings(name: str) -> list[str]:
    bare = bare_name(name)
    if len(bare) > 1:
        return [bare, bare.replace("-", "").replace(" ", "")]
    english, chinese = ("company", "brand", "vendor", "firm"), ("公司", "品牌", "企业", "厂商")
    return [*(f"{word} {bare}" for word in english), *(f"{bare} {word}" for word in chinese)]
