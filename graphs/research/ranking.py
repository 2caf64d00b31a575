"""Rank texts for a question, by their words and, with an encoder, by their meaning."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from retinue.graphs.research.words import search_terms, sentences

Similarity = Callable[[str, Sequence[str]], Sequence[float]]
"""Scores a text's semantic similarity to each of the others, up to 1."""

HEADING_WEIGHT = 3
SATURATION, LENGTH_WEIGHT = 1.2, 0.5
"""BM25's k1 and b."""
MEANING_SHARE = 0.55
MOST_SENTENCES = 12


@dataclass(frozen=True)
class Candidate:
    headings: tuple[str, ...]
    paragraphs: tuple[str, ...]

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @cached_property
    def counts(self) -> Counter[str]:
        texts = [*self.headings[:-1], *[self.heading] * HEADING_WEIGHT, *self.paragraphs]
        return Counter(term for text in texts for term in search_terms(text))

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence for paragraph in self.paragraphs for sentence in sentences(paragraph)][:MOST_SENTENCES]


class Match(NamedTuple):
    score: float
    """From 0 to 1."""
    number: int


def ranked(question: str, candidates: Sequence[Candidate], similarity: Similarity | None) -> list[Match]:
    """Best first."""
    scores = by_words(question, candidates)
    if similarity and candidates:
        meanings = by_meaning(question, candidates, similarity)
        scores = [MEANING_SHARE * m + (1 - MEANING_SHARE) * w for m, w in zip(meanings, scores, strict=True)]
    return sorted(map(Match, scores, range(len(scores))), key=lambda match: -match.score)


def by_words(question: str, candidates: Sequence[Candidate]) -> list[float]:
    """BM25, as a share of what a text with all of the question's words could reach."""
    holding = {term: sum(term in each.counts for each in candidates) for term in search_terms(question)}
    weights = {term: math.log(1 + (len(candidates) + 1) / (max(count, 1))) for term, count in holding.items()}
    usual = sum(each.counts.total() for each in candidates) / max(len(candidates), 1) or 1

    def score(counts: Counter[str]) -> float:
        half = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.total() / usual)
        return sum(weight * counts[term] / (counts[term] + half) for term, weight in weights.items())

    return [score(each.counts) / (sum(weights.values()) or 1) for each in candidates]


def by_meaning(question: str, candidates: Sequence[Candidate], similarity: Similarity) -> list[float]:
    views = [[each.heading, "\n".join([each.heading, *each.paragraphs]), *each.sentences] for each in candidates]
    texts = list(dict.fromkeys(text for each in views for text in each if text))
    near = dict(zip(texts, similarity(question, texts), strict=True))
    return [
        (near[heading or whole] + near[whole] + max(near[each] for each in (heading or whole, *said))) / 3
        for heading, whole, *said in views
    ]
