"""A shop's help pages as sections, and the section that answers a question."""

import logging
from pathlib import Path

from retinue.graphs.research.index import Index
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.ranking import Similarity, ranked
from retinue.graphs.research.sections import Section as Section
from retinue.graphs.research.sections import sections_of
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.language import language_of

DEMO_HELP = Path(__file__).parent / "help_sample"
"""The demo shop's pages."""
MAX_PASSAGES = 5_000
SECTION_TOKENS = 250
SECTIONS_ENCODED = 200
HEADING_SHARE = 0.3
"""A help page's headings say what its sections answer."""
ANSWERS = 0.5
"""From this `HelpPages.match` on, the pages answer."""
FLOOR, FLOOR_BY_WORDS = 0.28, 0.15
"""The scores that count as `ANSWERS`, with an encoder and without."""

logger = logging.getLogger("retinue")


class HelpPages:
    def __init__(self, folder: Path | None, similarity: Similarity | None = None) -> None:
        """With no such folder there are no pages. Without `similarity` they are matched by their words alone."""
        self._index = Index(folder, None) if folder else None
        self._similarity = similarity
        self._read: tuple[list[Passage], list[Section]] = [], []

    def sections(self) -> list[Section]:
        """As the files are now."""
        if not (self._index and self._index.folder.is_dir()):
            return []
        changed = self._index.refresh()
        for file, flaw in self._index.flaws().items() if changed else ():
            if file in changed:
                logger.warning("The help page %s is skipped: %s.", file, flaw)
        if len(passages := self._index.everything(MAX_PASSAGES + 1)) > MAX_PASSAGES:
            raise InputError(f"{self._index.folder} holds more than {MAX_PASSAGES:,} paragraphs. Keep only help there.")
        if passages != self._read[0]:
            self._read = passages, sections_of(passages, SECTION_TOKENS)
        return self._read[1]

    def match(self, message: str) -> float:
        """How well the best section fits, from 0 to 1."""
        return self._best(message)[0]

    def find(self, question: str) -> Section | None:
        match, section = self._best(question)
        return section if match >= ANSWERS else None

    def _best(self, question: str) -> tuple[float, Section | None]:
        sections = self.sections()
        language = language_of(question)
        own = [each for each in sections if language_of(" ".join(each.paragraphs)) == language]
        floor = FLOOR if self._similarity else FLOOR_BY_WORDS
        best: tuple[float, Section | None] = 0, None
        for among in (own, sections) if len(own) < len(sections) else (own,):
            for score, section in ranked(question, among, self._similarity, SECTIONS_ENCODED, HEADING_SHARE)[:1]:
                best = max(0, min(1, score / floor * ANSWERS)), section
            if best[0] >= ANSWERS:
                break
        return best
