"""Find the sentences on a topic or an aspect that the question names, by keyword."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from retinue.graphs.research.claims import Evidence
from retinue.graphs.research.keyless.vocabulary import cue
from retinue.graphs.research.market_facts import is_about, section_is_about
from retinue.graphs.research.passages import Passage, tidy
from retinue.graphs.research.words import TEXTS_KEPT, noun_phrases, sentences, terms, tokens

MOST_TERMS = 2 / 3
SENTENCES_BEFORE = 2
LONGEST_NAME = 40

Predicate = Callable[[str], object]

_A_PRICE = re.compile(r"\b(?:at|for|from) [$€£¥]\d[\d.,]*+(?!\s?(?:[mb]illion|[mb]n?)\b)|\d\s?[美欧]?元")


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase occurs as whole words, ignoring case and plurals."""
    return _spaced(phrase) in _spaced(text)


@lru_cache(maxsize=TEXTS_KEPT)
def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "


def covers(topic: str, text: str) -> bool:
    """Whether the text has the topic as a phrase, or most of its terms."""
    wanted = terms(topic)
    return mentions(text, topic) or (
        bool(wanted) and sum(mentions(text, each) for each in wanted) >= MOST_TERMS * len(wanted)
    )


def speaks_of(aspect: str, text: str) -> bool:
    """Whether the text has a word of this kind from the vocabulary, such as "price" or "risk"."""
    kinds = ("players", "share") if aspect == "players" else (aspect,)
    return bool(cue(*kinds).search(text) or (aspect == "price" and _A_PRICE.search(text)))


def matches(found: Evidence, test: Predicate) -> bool:
    """Whether the quote, or the heading right above it, passes the test."""
    return any(map(test, [found.quote, *found.passage.headings[1:][-1:]]))


def sentences_on(documents: Sequence[list[Passage]], market: str, test: Predicate) -> list[Evidence]:
    """The matching sentences, those matched only by a heading last. Sections on other markets are left out."""
    found = []
    for document in documents:
        whole = is_about(document, market) if market else None
        for passage in document:
            if not market or section_is_about(passage, market, whole) is not False:
                found += _in_passage(passage, test)
    found = [each for each in found if not cue("instruction").search(each.quote)]
    return sorted(found, key=lambda each: (not test(each.quote), not any(map(test, each.passage.headings[1:]))))


def _in_passage(passage: Passage, test: Predicate) -> list[Evidence]:
    """A sentence that begins with "It" is quoted with those that say who is meant."""
    said = sentences(passage.text)
    quotes: dict[int, str] = {}
    for last in (number for number, each in enumerate(said) if matches(Evidence(passage, each), test)):
        first = last
        while first > max(0, last - SENTENCES_BEFORE) and cue("refers back").match(said[first]):
            first -= 1
        quotes[first] = tidy("\n".join(said[first : last + 1]))
    # "Capacity: 10 kWh" says nothing without the name that it stands under.
    name = next((each for each in reversed(passage.headings[1:]) if noun_phrases(each) and not test(each)), "")
    name = name if len(name) <= LONGEST_NAME else ""
    return [Evidence(passage, quote, "" if mentions(quote, name) else name) for quote in quotes.values()]
