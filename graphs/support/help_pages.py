"""A shop's help pages as sections, and the section that answers a question."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PurePosixPath

from retinue.graphs.research.index import Index
from retinue.graphs.research.passages import Passage
from retinue.graphs.research.ranking import Candidate, Similarity, ranked
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.language import language_of

DEMO_HELP = Path(__file__).parent / "help_sample"
"""The demo shop's pages."""
MAX_PASSAGES = 5_000
ANSWERS = 0.5
"""From this `HelpPages.match` on, the pages answer."""
FLOOR, FLOOR_BY_WORDS = 0.3, 0.15

logger = logging.getLogger("retinue")


@dataclass(frozen=True)
class Section(Candidate):
    file: str

    @property
    def name(self) -> str:
        return " > ".join(dict.fromkeys(self.headings)) or PurePosixPath(self.file).stem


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
            self._read = passages, _sections_of(passages)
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
        for among in (own, sections):
            for score, number in ranked(question, among, self._similarity)[:1] if best[0] < ANSWERS else ():
                best = max(0, min(1, score / floor * ANSWERS)), among[number]
        return best


def _sections_of(passages: Sequence[Passage]) -> list[Section]:
    grouped = groupby(passages, key=lambda each: (each.file, each.headings))
    return [Section(headings, tuple(each.text for each in own), file) for (file, headings), own in grouped]
