"""Look up the data's products, regions, customers and orders by name."""

import re
import unicodedata
from collections.abc import Iterator

from retinue.graphs.report import sql
from retinue.graphs.report.findings import Role
from retinue.graphs.report.sales import Ledger
from retinue.nodes.text.language import HAN

_RUNS = re.compile(f"{HAN.pattern}+|(?:(?!{HAN.pattern})[^\\W_])+")


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())


def words_in(text: str) -> list[str]:
    """A run of Chinese counts as one word."""
    return _RUNS.findall(text)


def resembling(ledger: Ledger, role: Role, phrase: str) -> list[str]:
    """The name that is this phrase, or else the names that have all its words."""
    stems = [_stem(word) for word in words_in(plain(phrase))]
    names = names_where(
        ledger, role, " AND ".join(f"contains(lower(name), {sql.literal(s)})" for s in stems) or "false"
    )
    if same := [name for name in names if plain(phrase) in spellings_of(name)]:
        return same
    tests = [
        re.escape(stem) if HAN.match(stem) else rf"(?<![a-z0-9]){stem}(e?s|y|ies|e)?(?![a-z0-9])" for stem in stems
    ]
    return [name for name in names if role != "order" and all(re.search(test, plain(name)) for test in tests)]


def some_names(ledger: Ledger, role: Role, count: int) -> list[str]:
    return names_where(ledger, role, "true", f"LIMIT {count}")


def names_where(ledger: Ledger, role: Role, test: str, limit: str = "") -> list[str]:
    """The names that pass the SQL condition `test`, best selling first. DuckDB filters, as there may be millions."""
    query = f"""SELECT name FROM (
            SELECT {sql.label(sql.name(role))} AS name, sum(revenue) AS revenue FROM sums
            WHERE skip IS NULL AND sign <> 0 GROUP BY name
        ) WHERE name IS NOT NULL AND ({test}) ORDER BY revenue DESC, name {limit}"""
    return [name for (name,) in ledger.db.execute(query).fetchall()]


def spellings_of(name: str) -> Iterator[str]:
    """The normalised name, and each half of one that is written in both English and Chinese."""
    yield (whole := plain(name))
    if halves := re.fullmatch(
        rf"([a-z][a-z ]{{3,}}) ({HAN.pattern}{{2,}})|({HAN.pattern}{{2,}}) ([a-z ]{{4,}})", whole
    ):
        yield from filter(None, halves.groups())


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(ies|es|(?<!s)s)$", "", word)
