"""Passages joined into sections that are short enough to quote whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from pathlib import PurePosixPath

from retinue.graphs.research.faq import is_question
from retinue.graphs.research.passages import Passage, cut, is_label, is_lead_in
from retinue.graphs.research.search_terms import terms_in
from retinue.graphs.research.words import sentences
from retinue.nodes.text.language import estimate_tokens

HEADING_WEIGHT = 3
LIST_ITEMS, MOST_SENTENCES = 20, 12


@dataclass(frozen=True)
class Section:
    file: str
    page: int | None
    headings: tuple[str, ...]
    paragraphs: tuple[str, ...]
    part: int = 1
    """Which part of a long section it is."""

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else PurePosixPath(self.file).stem

    @property
    def name(self) -> str:
        name = " > ".join(dict.fromkeys(self.headings)) or self.heading
        return name if self.part == 1 else f"{name} ({self.part})"

    @property
    def text(self) -> str:
        return "\n".join([self.heading, *self.paragraphs])

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence for each in self.paragraphs for sentence in sentences(each)][:MOST_SENTENCES]

    @cached_property
    def counts(self) -> Counter[str]:
        texts = [*self.headings[:-1], *[self.heading] * HEADING_WEIGHT, *self.paragraphs]
        return Counter(term for text in texts for term in terms_in(text))


def sections_of(passages: Sequence[Passage], most_tokens: int) -> list[Section]:
    """Where no heading shows what belongs together, each paragraph is a section."""
    sections = []
    for (file, page, headings), own in groupby(passages, key=lambda each: (each.file, each.page, _headings(each))):
        parts: list[list[str]] = []
        texts = list(_paragraphs(list(own), headings, most_tokens))
        for number, text in enumerate(texts):
            # A list moves to the next part whole, with its label.
            items = (
                takewhile(lambda each: not is_label(each), texts[number + 1 : number + LIST_ITEMS])
                if is_label(text)
                else ()
            )
            fits = parts and estimate_tokens("".join([*parts[-1], text, *items])) <= most_tokens
            if parts and (is_label(parts[-1][-1]) or (fits and (headings or is_label(parts[-1][0])))):
                parts[-1].append(text)
            else:
                parts.append([text])
        sections += [Section(file, page, headings, tuple(part), number) for number, part in enumerate(parts, 1)]
    return sections


def _headings(passage: Passage) -> tuple[str, ...]:
    """A line such as "We accept:" heads a list, but begins no section."""
    *outer, last = passage.headings or [""]
    is_text = is_lead_in(last) or (is_label(last) and outer and is_question(outer[-1]))
    return tuple(outer) if is_text else passage.headings


def _paragraphs(passages: Sequence[Passage], headings: tuple[str, ...], most_tokens: int) -> Iterator[str]:
    for above, own in groupby(passages, key=lambda each: each.headings):
        yield from above[len(headings) :]
        for each in own:
            yield from cut(each.text, most_tokens * len(each.text) // estimate_tokens(each.text))
