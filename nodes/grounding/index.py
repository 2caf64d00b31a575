"""What the evidence holds. Each string is first reduced to facts, so a string and its compact form agree."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from retinue.nodes.grounding.figures import CENT, ONE, Figure, Kind, read_figures

# The cache keeps its keys alive, so long strings get few places in it.
_LONG = 8000


class Fact(NamedTuple):
    """A figure with no trace of its spelling: a number has a value, anything else a name."""

    kind: Kind
    value: int = 0
    name: str = ""


@dataclass
class Source:
    """One evidence string, indexed."""

    facts: tuple[Fact, ...]
    names: set[str] = field(default_factory=set)
    """Identifiers, dates and times, with each shorter way to refer to them."""
    money: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    measures: list[int] = field(default_factory=list)
    percents: list[int] = field(default_factory=list)
    date_parts: set[int] = field(default_factory=set)
    priced: dict[str, int] = field(default_factory=dict)
    """The amount that follows an identifier: an item's price, a card's balance."""


def source_of(text: str) -> Source:
    """Return the index of an evidence string. It is shared between calls, so it must not be changed."""
    return _long_source(text) if len(text) > _LONG else _short_source(text)


def compact(source: Source) -> str:
    """Spell the facts as ordinary text which reads back as the same facts, also when joined to other text."""
    return " ".join(map(_spelled, source.facts))


def _spelled(fact: Fact) -> str:
    if fact.name:
        return f"#{fact.name}" if fact.kind == "id" and not re.search("[@.]", fact.name) else fact.name
    whole, rest = divmod(fact.value, ONE)
    decimals = f"{rest:09}".rstrip("0")
    # Two decimals would read back as money, and eight digits as an identifier.
    if fact.kind == "number" and (len(decimals) == 2 or (whole >= 10**7 and not decimals)):
        decimals += "0"
    digits = f"{whole}.{decimals}" if decimals else str(whole)
    return {"money": "${}", "percent": "{}%", "measure": "{}x"}.get(fact.kind, "{}").format(digits)


def _facts(figure: Figure) -> Iterator[Fact]:
    if figure.kind in ("id", "ending", "date", "time"):
        kind = "id" if figure.kind == "ending" else figure.kind
        yield from (Fact(kind, name=name) for name in figure.names)
        if kind == "date" and figure.spelled.count("/") == 1 and len(figure.spelled) < 6:
            yield from (Fact("measure", int(part) * ONE) for part in figure.spelled.split("/"))
    elif figure.kind != "numbering":
        yield Fact(figure.kind, figure.value)
        if figure.kind == "money" and figure.names:
            yield Fact("measure", figure.value // CENT * ONE)


def _index(text: str) -> Source:
    facts: list[Fact] = []
    seen: set[Fact] = set()
    for figure in read_figures(text):
        for fact in _facts(figure):
            # Two items can cost the same, and both count towards a total.
            if fact not in seen or fact.kind in ("money", "number"):
                seen.add(fact)
                facts.append(fact)
    source = Source(tuple(facts))
    owner = ""
    for kind, value, name in facts:
        if kind == "id":
            owner = name.replace("-", "")
            source.names.add(owner)
            if "@" not in name:
                source.names.update(re.findall(r"\d{3,}", name), re.findall(r"[a-z]+\d+", name))
        elif kind == "date":
            parts = [int(part) for part in re.findall(r"\d+", name)]
            source.date_parts.update(part * ONE for part in parts)
            source.names.add(name)
            if len(parts) == 3:
                source.names.update((f"{parts[0]}-{parts[1]:02}", f"{parts[1]}月{parts[2]}日"))
        elif kind == "time":
            source.names.update((name, name[:5]))
        elif kind == "money":
            source.money.append(value)
            if owner:
                source.priced[owner], owner = value, ""
        elif kind == "percent":
            source.percents.append(value)
        else:
            (source.numbers if kind == "number" else source.measures).append(value)
            if value % ONE == 0:
                source.names.add(str(value // ONE))
    return source


_short_source = lru_cache(maxsize=2048)(_index)
_long_source = lru_cache(maxsize=32)(_index)


class Evidence:
    """All the evidence of one check. Each view is built when a figure first needs it."""

    def __init__(self, texts: Iterable[str]) -> None:
        sources = map(source_of, [texts] if isinstance(texts, str) else texts)
        # A lookup that is repeated says nothing new, and would make every one of its amounts seem to recur.
        self.sources = list({source.facts: source for source in sources if source.facts}.values())

    @cached_property
    def names(self) -> set[str]:
        return set[str]().union(*(source.names for source in self.sources))

    @cached_property
    def emails(self) -> list[str]:
        return [name for name in self.names if "@" in name]

    @cached_property
    def tails(self) -> set[str]:
        return {name.partition("_")[2] for name in self.names}

    @cached_property
    def endings(self) -> set[str]:
        return {name[-length:] for name in self.names for length in range(3, 9)}

    @cached_property
    def date_parts(self) -> set[int]:
        return set[int]().union(*(source.date_parts for source in self.sources))

    @cached_property
    def yearless(self) -> set[str]:
        return {fact.name for source in self.sources for fact in source.facts if fact.name.endswith("日")}

    @cached_property
    def lengths(self) -> set[int]:
        """How many amounts each string lists, which is how a reply counts a product's variants."""
        return {len(source.money) * ONE for source in self.sources}

    @cached_property
    def amounts(self) -> list[int]:
        """What can be money, sorted: not `32GB`, `60%` or `7 days`."""
        return sorted(value for source in self.sources for value in (*source.money, *source.numbers))

    @cached_property
    def quantities(self) -> list[int]:
        return sorted([*self.amounts, *(value for source in self.sources for value in source.measures)])

    @cached_property
    def percents(self) -> list[int]:
        """What can be a percentage, sorted: `15%`, `15` or `0.15`."""
        written = (value for source in self.sources for value in (*source.percents, *source.numbers))
        return sorted([*written, *(value * 100 for value in self.amounts if value < 10 * ONE and value % ONE)])

    @cached_property
    def fractions(self) -> list[int]:
        """Each percentage as `15` and as `0.15`, sorted."""
        return sorted(value // part for source in self.sources for value in source.percents for part in (1, 100))


def any_between(values: list[int], low: int, high: int) -> bool:
    """Return whether a sorted list has a value from `low` to `high`, both included."""
    index = bisect_left(values, low)
    return index < len(values) and values[index] <= high
