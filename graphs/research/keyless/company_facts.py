"""Select the sentences that describe and set apart the companies, and those that name a risk."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from retinue.graphs.research.claims import Evidence
from retinue.graphs.research.market_facts import is_about, section_is_about
from retinue.graphs.research.passages import CELL_BREAK, Passage
from retinue.graphs.research.subjects import LETTERED, names_company
from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.words import key, sentences

ASPECTS = ("product", "price", "share", "strength", "turnover")
NEGATION_REACH = 16


def company_facts(documents: Sequence[list[Passage]], companies: Sequence[str], market: str) -> list[Evidence]:
    """The sentences on these companies, outside sections on other markets. One on several has an empty `about`."""
    found: list[Evidence] = []
    for document in documents:
        whole = is_about(document, market) if market else None
        for passage in document:
            if not market or section_is_about(passage, market, whole) is not False or key(market) in key(passage.text):
                found += _statements(passage, companies)
    return [each for each in found if not cue("instruction").search(each.quote)]


def is_a_company(documents: Sequence[list[Passage]], name: str) -> bool:
    """Whether some sentence begins with the name, and goes on to products, prices or sales."""
    said = (each for document in documents for passage in document for each in sentences(passage.text))
    return any(names_company(each[: len(name) + 1], name) and cue(*ASPECTS).search(each, len(name)) for each in said)


def is_risk(found: Evidence) -> bool:
    heading = found.passage.headings[-1] if found.passage.headings else ""
    if cue("risk").search(heading) and not cue("strength").search(heading):
        return True
    # "A sells direct, while B relies on dealers" only tells them apart.
    text = found.quote if found.about else cue("reliance").sub(" ", found.quote)
    leads = (text[max(0, word.start() - NEGATION_REACH) : word.start()] for word in cue("risk").finditer(text))
    return CELL_BREAK not in text and any(
        not cue("without").search(re.split("[，；;]|, but", each)[-1]) for each in leads
    )


def by_aspect(found: Sequence[Evidence]) -> list[Evidence]:
    """Contrasts first, then one sentence on each aspect before a second on any."""
    seen: Counter[int] = Counter()

    def rank(each: Evidence) -> tuple[bool, int, int]:
        aspect = next((number for number, name in enumerate(ASPECTS) if cue(name).search(each.quote)), len(ASPECTS))
        seen[aspect] += 1
        return (
            bool(each.about or not cue("contrast").search(each.quote)),
            seen[aspect] + (aspect == len(ASPECTS)),
            aspect,
        )

    return sorted(found, key=rank)


def _statements(passage: Passage, companies: Sequence[str]) -> Iterator[Evidence]:
    def named_in(text: str) -> list[str]:
        return [company for company in companies if names_company(text, company)]

    headed = next(filter(None, map(named_in, [*reversed(passage.headings), passage.file.replace("_", " ")])), [])
    section = headed if len(headed) == 1 else []
    last: list[str] = []
    for sentence in sentences(passage.text):
        named = named_in(sentence)
        if not named and not LETTERED.search(sentence):
            named = last if len(last) == 1 and cue("refers back").match(sentence) else section
        if named:
            yield Evidence(passage, sentence, named[0] if len(named) == 1 else "")
        last = named
