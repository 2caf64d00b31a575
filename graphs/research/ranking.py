"""Rank sections for a question, by their words and, with an encoder, by their meaning."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from retinue.graphs.research.search_terms import Word, respelled, terms_in, words_in
from retinue.graphs.research.sections import Section

Similarity = Callable[[str, Sequence[str]], Sequence[float]]
"""Scores a text's semantic similarity to each of the others, up to 1."""

SATURATION, LENGTH_WEIGHT = 0.5, 0.5
"""BM25's k1 and b."""
SYNONYM_WEIGHT = 0.8
VAGUE_WEIGHT, UNKNOWN_WEIGHT = 0.3, 0.7
MEANING_SHARE = 0.55
"""Of the score, where there is an encoder."""
PRESENT = 0.5
OFF_TOPIC = 0.4
"""The share of the score that is lost where no section speaks of what the question is about."""
CHARS_READ = 500


class Match(NamedTuple):
    score: float
    """Up to about 1."""
    section: Section


def ranked(
    question: str, sections: Sequence[Section], similarity: Similarity | None, most: int, heading_share: float = 0
) -> list[Match]:
    """Best first. Only the `most` that match best by their words are encoded and returned.

    `heading_share` is how far the match of the heading moves the score by words, up or down.
    """
    texts = {text for each in sections for text in (*each.headings, *each.paragraphs)}
    question = respelled(question[:CHARS_READ], texts)
    matches = _best_first(by_words(question, sections), sections)[:most]
    asked = Counter(terms_in(question))
    shortlist = [each.section for each in matches]
    scores = [
        score * (1 - heading_share + 2 * heading_share * _share_asked(each.heading, asked)) for score, each in matches
    ]
    if similarity and matches:
        meanings = by_meaning(question, shortlist, similarity)
        scores = [MEANING_SHARE * m + (1 - MEANING_SHARE) * w for m, w in zip(meanings, scores, strict=True)]
    # Pages that never speak of warranties do not answer "How long is the warranty?", however near "How long…" is.
    topics = [each for each in words_in(question) if each.meanings and not each.is_vague]
    absent = sum(not any(holds(each, topic) for each in sections) for topic in topics)
    return _best_first([score * (1 - OFF_TOPIC * absent / (len(topics) or 1)) for score in scores], shortlist)


def by_words(question: str, sections: Sequence[Section]) -> list[float]:
    """BM25, as a share of what a section with all of the question's words could reach."""
    usual = sum(each.counts.total() for each in sections) / max(len(sections), 1) or 1
    halves = [SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * each.counts.total() / usual) for each in sections]
    scores, reachable = [0.0] * len(sections), 0.0
    for word in words_in(question):
        found = [_presence(word, each.counts, half) for each, half in zip(sections, halves, strict=True)]
        weight = math.log(1 + (len(sections) + 1) / max(sum(found), 1))
        weight *= _weight(word, is_known=any(found))
        scores = [score + weight * each for score, each in zip(scores, found, strict=True)]
        reachable += weight
    return [score / (reachable or 1) for score in scores]


def by_meaning(question: str, sections: Sequence[Section], similarity: Similarity) -> list[float]:
    """The mean of three similarities: the heading's, the whole text's, and the nearest sentence's."""
    views = [[each.heading, each.text, *each.sentences] for each in sections]
    texts = list(dict.fromkeys(text for each in views for text in each))
    words = words_in(question)
    plain = " ".join(each.plain for each in words if each.meanings or not each.is_vague)
    wordings = [question, plain] if any(each.meanings for each in words) else [question]
    near = {
        text: max(scores) for text, *scores in zip(texts, *(similarity(each, texts) for each in wordings), strict=True)
    }
    return [
        fmean([max(near[heading], near[whole]), near[whole], max(near[each] for each in (heading, *said))])
        for heading, whole, *said in views
    ]


def holds(section: Section, word: Word) -> bool:
    """The word itself, or a synonym."""
    return _presence(word, section.counts, 0) >= PRESENT


def _weight(word: Word, *, is_known: bool) -> float:
    """A word that neither the sections nor the synonyms have is as often chatter as it is the subject."""
    if word.is_vague:
        return VAGUE_WEIGHT
    return 1 if is_known or word.meanings else UNKNOWN_WEIGHT


def _share_asked(heading: str, asked: Counter[str]) -> float:
    """A question on returns is better served by "Returns" than by "Returns of sale items"."""
    words = words_in(heading)
    weights = [_weight(each, is_known=True) for each in words]
    return fmean([_presence(each, asked, 0) for each in words], weights) if words else 0


def _presence(word: Word, counts: Counter[str], half: float) -> float:
    """From 0 to 1. A term that occurs `half` times gives 0.5."""
    own = [counts[term] / (counts[term] + half) for term in word.terms if term in counts]
    shared = [counts[term] / (counts[term] + half) for term in word.meanings if term in counts]
    # One character of a Chinese word says little.
    return max(sum(own) * len(own) / len(word.terms) ** 2, SYNONYM_WEIGHT * sum(shared) / (len(word.meanings) or 1))


def _best_first(scores: Sequence[float], sections: Sequence[Section]) -> list[Match]:
    return sorted(map(Match, scores, sections), key=lambda match: -match.score)
