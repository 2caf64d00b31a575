"""Find the data's products, regions, customers and orders in what someone wrote."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from retinue.graphs.report import sql
from retinue.graphs.report.findings import Role
from retinue.graphs.report.sales import Ledger
from retinue.nodes.text.language import HAN

Likeness = Callable[[str, Sequence[str]], list[float]]
"""How near a text is in meaning to each of the others, up to 1."""

ROLES: tuple[Role, ...] = ("region", "product", "customer", "order")
SAME_MEANING = 0.85
MOST_COMPARED = 200
_RUNS = re.compile(f"{HAN.pattern}+|(?:(?!{HAN.pattern})[^\\W_])+")


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())


def words_in(text: str) -> list[str]:
    """A run of Chinese counts as one word."""
    return _RUNS.findall(text)


def spelled_in(ledger: Ledger, role: Role, text: str) -> list[tuple[str, str]]:
    """Each name that the text holds whole, with its spelling there. A name in two scripts may be given in one."""
    chinese = r"nullif(regexp_extract(name, '\p{Han}+'), '')"
    other = r"nullif(trim(regexp_replace(lower(name), '\p{Han}+|(\s)\s+', '\1', 'g')), '')"
    test = " OR ".join(f"contains({sql.literal(text)}, {each})" for each in ("lower(name)", chinese, other))
    found = []
    for name in _where(ledger, role, test):
        found += [(name, each) for each in _spellings(name) if re.search(standing_alone(each), text)][:1]
    return found


def standing_alone(spelling: str) -> str:
    return rf"(?<![a-z0-9]){re.escape(spelling)}(?![a-z0-9])"


def resembling(ledger: Ledger, role: Role, phrase: str) -> list[str]:
    """The name that is this phrase, or else the names that have all its words."""
    stems = [_stem(word) for word in words_in(plain(phrase))]
    names = _where(ledger, role, " AND ".join(f"contains(lower(name), {sql.literal(s)})" for s in stems) or "false")
    if same := [name for name in names if plain(phrase) in _spellings(name)]:
        return same
    tests = [
        re.escape(stem) if HAN.match(stem) else rf"(?<![a-z0-9]){stem}(e?s|y|ies|e)?(?![a-z0-9])" for stem in stems
    ]
    return [name for name in names if role != "order" and all(re.search(test, plain(name)) for test in tests)]


def meaning_the_same(ledger: Ledger, role: Role, phrase: str, likeness: Likeness) -> list[str]:
    """For "法国" where the files say "France", or "UK" for "United Kingdom"."""
    names = some_names(ledger, role, MOST_COMPARED + 1)
    if initials := [name for name in names if len(phrase) > 1 and "".join(w[0] for w in plain(name).split()) == phrase]:
        return initials
    # Within one script, a near name is another place, as Austria is to Australia.
    names = [name for name in names if bool(HAN.search(name)) != bool(HAN.search(phrase))]
    if not 0 < len(names) <= MOST_COMPARED:
        return []
    score, name = max(zip(likeness(phrase.title(), [name.title() for name in names]), names, strict=True))
    return [name] if score >= SAME_MEANING else []


def some_names(ledger: Ledger, role: Role, count: int) -> list[str]:
    return _where(ledger, role, "true", f"LIMIT {count}")


def _where(ledger: Ledger, role: Role, test: str, limit: str = "") -> list[str]:
    """DuckDB narrows the names down, as there may be millions. The best selling come first."""
    query = f"""SELECT name FROM (
            SELECT {sql.label(sql.name(role))} AS name, sum(revenue) AS revenue FROM sums
            WHERE skip IS NULL AND sign <> 0 GROUP BY name
        ) WHERE name IS NOT NULL AND ({test}) ORDER BY revenue DESC, name {limit}"""
    return [name for (name,) in ledger.db.execute(query).fetchall()]


def _spellings(name: str) -> Iterator[str]:
    yield (whole := plain(name))
    if halves := re.fullmatch(
        rf"([a-z][a-z ]{{3,}}) ({HAN.pattern}{{2,}})|({HAN.pattern}{{2,}}) ([a-z ]{{4,}})", whole
    ):
        yield from filter(None, halves.groups())


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(ies|es|(?<!s)s)$", "", word)
