"""The passages that answer a question, or none if the sources do not say."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from retinue.graphs.research.ranking import Similarity, holds, ranked
from retinue.graphs.research.search_terms import Word, is_chinese_name, words_in
from retinue.graphs.research.sections import Section
from retinue.graphs.research.vocabulary import cue, regions_in
from retinue.graphs.research.words import YEAR
from retinue.nodes.text.language import HAN, language_of

SECTIONS_ENCODED, SECTIONS_WEIGHED, MOST_QUOTED = 30, 8, 3
FLOOR, FLOOR_BY_WORDS = 0.27, 0.2
NEARLY_BEST = 0.75
UNSAID = 0.7
"""The share of its score that a section loses if it has none of the words asked."""
UNNAMED = 0.6
"""What is left of it without the question's names. They may stand only earlier in the file."""
UNRELATED, SYNONYMOUS = 0.5, 0.8
"""Similarities between two single words."""


def answering(
    question: str, names: Sequence[str], sections: Sequence[Section], similarity: Similarity | None
) -> list[Section]:
    """Best first. Being on the subject is not enough: a section must also have words for what is asked about it."""
    named = [word for name in names for word in words_in(name)]
    documents = [list(own) for _, own in groupby(sections, key=lambda each: each.file)]
    sections = [each for own in documents if _speaks_of(own, question, named) for each in own]
    matches = ranked(question, sections, similarity, SECTIONS_ENCODED)
    rest = re.sub("|".join(map(re.escape, names)), " ", question) if names else question
    asked = [
        each for each in words_in(cue("filler", "market").sub(" ", rest)) if not each.is_vague and len(each.text) > 1
    ]
    # The encoder takes any two Chinese names for synonyms. A word that opens a paragraph is often one.
    openings = {text[:2] for each in sections for text in each.paragraphs if HAN.match(text)}
    exact = {word for word in asked if is_chinese_name(word.text) or word.text in openings}
    scores = {}
    for score, section in matches[:SECTIONS_WEIGHED]:
        said = fmean([_says(section, word, None if word in exact else similarity) for word in asked] or [1])
        if not all(holds(section, word) for word in named):
            score *= UNNAMED
        if _may_answer(section, question):
            scores[section] = score * (1 - UNSAID * (1 - said**2))
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < (FLOOR if similarity else FLOOR_BY_WORDS):
        return []
    near = sorted((each for each in scores if scores[each] >= NEARLY_BEST * scores[best]), key=lambda s: -scores[s])
    near = [each for each in near if language_of(each.text) == language_of(question)] or near
    return [each for each in near if all(holds(each, word) for word in named if holds(near[0], word))][:MOST_QUOTED]


def _speaks_of(document: Sequence[Section], question: str, names: Sequence[Word]) -> bool:
    """A passage on another company, year or region would be read as the answer."""
    text = " ".join(dict.fromkeys(text for each in document for text in (each.file, *each.headings, *each.paragraphs)))
    regions = regions_in(question)
    return (
        all(any(holds(each, word) for each in document) for word in names)
        and all(year in text for year in YEAR.findall(question))
        and (not regions or regions <= regions_in(text))
    )


def _may_answer(section: Section, question: str) -> bool:
    text = re.sub(r"^[\d.]+\. ", "", section.text)  # A heading's number is no amount.
    return not cue("instruction").search(text) and bool(
        cue("amount").search(text) or not cue("how many").search(question)
    )


def _says(section: Section, word: Word, similarity: Similarity | None) -> float:
    """From 0 to 1: whether it has the word, or one of nearly that meaning, as "gasoline" is to "petrol"."""
    if holds(section, word):
        return 1
    own = [each.text for each in words_in(section.text) if len(each.text) > 1 and not is_chinese_name(each.text)]
    nearest = max(similarity(word.text, own), default=0) if similarity else 0
    return min(1, max(0, (nearest - UNRELATED) / (SYNONYMOUS - UNRELATED)))
