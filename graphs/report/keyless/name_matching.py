"""Find the data's product, region, customer and order names in a message."""

import re
from collections.abc import Callable, Sequence

from retinue.graphs.report import sql
from retinue.graphs.report.findings import Role
from retinue.graphs.report.names import names_where, plain, some_names, spellings_of
from retinue.graphs.report.sales import Ledger
from retinue.nodes.text.language import HAN

Similarity = Callable[[str, Sequence[str]], list[float]]
"""Scores a text's semantic similarity to each of the others, up to 1."""

ROLES: tuple[Role, ...] = ("region", "product", "customer", "order")
MIN_SIMILARITY = 0.85
MOST_COMPARED = 200


def exact_matches(ledger: Ledger, role: Role, text: str) -> list[tuple[str, str]]:
    """Each name that occurs in full in the text, with its spelling there. Half of a bilingual name counts too."""
    chinese = r"nullif(regexp_extract(name, '\p{Han}+'), '')"
    other = r"nullif(trim(regexp_replace(lower(name), '\p{Han}+|(\s)\s+', '\1', 'g')), '')"
    test = " OR ".join(f"contains({sql.literal(text)}, {each})" for each in ("lower(name)", chinese, other))
    found = []
    for name in names_where(ledger, role, test):
        found += [(name, each) for each in spellings_of(name) if re.search(whole_word_pattern(each), text)][:1]
    return found


def whole_word_pattern(spelling: str) -> str:
    return rf"(?<![a-z0-9]){re.escape(spelling)}(?![a-z0-9])"


def synonyms_of(ledger: Ledger, role: Role, phrase: str, similarity: Similarity) -> list[str]:
    """The names that the phrase translates or abbreviates: "France" for "法国", "United Kingdom" for "UK"."""
    names = some_names(ledger, role, MOST_COMPARED + 1)
    if initials := [name for name in names if len(phrase) > 1 and "".join(w[0] for w in plain(name).split()) == phrase]:
        return initials
    # Within one script, a near name is another place, as Austria is to Australia.
    names = [name for name in names if bool(HAN.search(name)) != bool(HAN.search(phrase))]
    if not 0 < len(names) <= MOST_COMPARED:
        return []
    score, name = max(zip(similarity(phrase.title(), [name.title() for name in names]), names, strict=True))
    return [name] if score >= MIN_SIMILARITY else []
