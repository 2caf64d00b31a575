"""What the evidence holds, arranged for look-up."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from retinue.nodes.grounding.codes import has_random_shape
from retinue.nodes.grounding.figures import ONE
from retinue.nodes.grounding.records import Fact, Record, read_record, short_form
from retinue.nodes.grounding.vocabulary import SECONDS, TIME_UNITS, is_surely_money, may_be_percent

LONG = 8000
"""The cache keeps its keys alive, so strings longer than this get few places in it."""

SAID, WORKED_OUT = "said_", "worked_out_"
"""The labels of amounts in an answer that passed. A key's label never ends in an underscore."""


class Amount(NamedTuple):
    value: int
    label: str
    owners: frozenset[str]
    """The ids of its record and of those around it."""


@dataclass(eq=False)
class Source:
    """One evidence string, indexed."""

    text: str
    """Its short form."""
    facts: list[Fact] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    amounts: list[Amount] = field(default_factory=list)
    """What can be money: not `32GB`, `60%` or `7 days`."""
    columns: list[list[int]] = field(default_factory=list)
    """The amounts that one key has across one list: the prices of an order's items, or of a journey's legs."""
    products: list[int] = field(default_factory=list)
    """A price times the quantity beside it, for each record that has just those."""
    held: dict[str, list[Amount]] = field(default_factory=dict)
    """The amounts in and below the record of each id."""
    beside: dict[str, list[Fact]] = field(default_factory=dict)
    """The other facts in and below the record of each id."""

    @cached_property
    def names(self) -> set[str]:
        """Identifiers, dates, times and whole numbers, with each shorter way to refer to them."""
        return {name for fact in set(self.facts) for name in _names_of(fact)}

    @cached_property
    def values(self) -> dict[str, list[int]]:
        """The sorted values that can support each kind of figure."""
        found: dict[str, set[int]] = {}
        for fact in set(self.facts):
            for kind, value in _supported_by(fact):
                found.setdefault(kind, set()).add(value)
        return {kind: sorted(values) for kind, values in found.items()}


def source_of(text: str) -> Source:
    """Return the index of an evidence string. It is shared between calls, so it must not be changed."""
    return _long_source(text) if len(text) > LONG else _short_source(text)


def _index(text: str) -> Source:
    record = read_record(text)
    source = Source(short_form(record))
    _enter(source, record, frozenset())
    return source


_short_source = lru_cache(maxsize=4096)(_index)
_long_source = lru_cache(maxsize=32)(_index)


def _enter(source: Source, record: Record, above: frozenset[str]) -> list[Amount]:
    """Index a record and its parts, and return the amounts of the record itself."""
    ids = {fact.name.replace("-", "") for fact in record.facts if fact.kind == "id"}
    source.ids |= ids
    ids = ids if len(ids) <= 12 else set()  # So many are a list of ids, and no record's own.
    owners, first_amount, first_fact = above | ids if ids else above, len(source.amounts), len(source.facts)
    own = [Amount(fact.value, fact.name, owners) for fact in record.facts if fact.kind in ("money", "number")]
    source.facts += record.facts
    source.amounts += own
    quantities = [fact.value for fact in record.facts if fact.kind == "measure"]
    if len(own) <= 2 and len(quantities) == 1:
        source.products += [amount.value * quantities[0] // ONE for amount in own]
    columns: dict[str, list[int]] = {}
    for amount in [*own, *(amount for part in record.parts for amount in _enter(source, part, owners))]:
        columns.setdefault(amount.label, []).append(amount.value)
    source.columns += [values for label, values in columns.items() if len(values) > 1 and not label.endswith("_")]
    for name in ids:
        source.held.setdefault(name, []).extend(source.amounts[first_amount:])
        source.beside.setdefault(name, []).extend(f for f in source.facts[first_fact:] if f.kind != "id")
    return own


def _names_of(fact: Fact) -> Iterator[str]:
    kind, value, name = fact
    if kind in ("id", "word"):
        yield name.replace("-", "")
        if "@" not in name:
            yield from re.findall(r"\d{3,}", name)
            yield from re.findall(r"(?<![a-z])[a-z]++\d+", name)
            yield from phone_forms(name)
    elif kind == "date":
        yield name
        if name.count("-") == 2:
            year, month, day = map(int, name.split("-"))
            yield from (f"{year}-{month:02}", f"{month}月{day}日")
    elif kind == "time":
        yield from (name, name[:5], name.replace("24:", "00:")[:5] if name.startswith("24:") else name)
    elif kind in ("number", "measure") and value % ONE == 0:
        yield str(value // ONE)


def phone_forms(name: str) -> Iterator[str]:
    """Yield the ways to write a telephone number with and without its country's code."""
    digits = re.sub(r"[-+.]", "", name)
    if not (digits.isdigit() and 9 <= len(digits) <= 15):
        return
    yield digits
    if name[0] == "+":
        code = name[1:].partition("-")[0]
        for length in [len(code)] if len(code) <= 3 else (1, 2, 3):
            yield from (digits[length:], f"0{digits[length:]}")


def _supported_by(fact: Fact) -> Iterator[tuple[str, int]]:
    """Each kind of figure that a fact can support. A number with no unit supports any."""
    kind, value, name = fact
    if kind in ("money", "number"):
        yield "money", value
        is_open = kind == "number" or not is_surely_money(name)
        if is_open and not name.endswith("_"):
            yield "quantity", value
        if kind == "number" or may_be_percent(name):
            yield "percent", value
        if (is_open or may_be_percent(name) or value < ONE) and value < 10 * ONE and value % ONE:
            yield "percent", value * 100
    elif kind == "measure":
        yield name if name in (*TIME_UNITS, "points") else "quantity", value
        yield "measure", value
        if name in SECONDS:
            yield "span", value * SECONDS[name]
    elif kind == "percent":
        yield "percent", value
        yield from (("fraction", each) for each in (value, value // 100, ONE + value // 100, ONE - value // 100))
    elif kind == "length":
        yield "length", value
    elif kind == "date":
        yield from (("date part", int(part) * ONE) for part in re.findall(r"\d+", name))


class Evidence:
    """All the evidence of one check, the newest first, since that is what an answer is most often about."""

    def __init__(self, texts: Iterable[str]) -> None:
        sources = [source_of(text) for text in ([texts] if isinstance(texts, str) else texts)]
        # A look-up that is repeated says nothing new, and would make every one of its amounts seem to recur.
        self.sources = list({source.text: source for source in reversed(sources) if source.facts}.values())
        self._meant: dict[str, list[str]] = {}

    def has_name(self, name: str) -> bool:
        return any(name in source.names for source in self.sources)

    def has_value(self, low: int, high: int, *kinds: str) -> bool:
        return any(any_between(source.values.get(kind, []), low, high) for source in self.sources for kind in kinds)

    def values(self, kind: str) -> list[int]:
        """Sorted, with a value once for each source that has it."""
        return sorted(value for source in self.sources for value in source.values.get(kind, []))

    def facts(self, kind: str) -> list[Fact]:
        return list(dict.fromkeys(fact for source in self.sources for fact in source.facts if fact.kind == kind))

    def held_by(self, name: str) -> list[Amount]:
        return [amount for source in self.sources for amount in source.held.get(name, ())]

    def beside(self, name: str) -> list[Fact]:
        return [fact for source in self.sources for fact in source.beside.get(name, ())]

    def ids_where(self, test: Callable[[str], object]) -> list[str]:
        return [name for name in self.ids if test(name)]

    def meant_by(self, name: str) -> list[str]:
        """Return the ids that a name stands for: itself, or those that end in it, as in "the card ending in 9212"."""
        name = name.replace("-", "")
        if name not in self._meant:
            is_known = any(name in source.ids for source in self.sources)
            self._meant[name] = [name] * is_known
            if name[-3:].isdigit() and not any(name in source.held for source in self.sources):
                self._meant[name] = self.ids_where(lambda each: each.endswith(name))
        return self._meant[name]

    @cached_property
    def ids(self) -> list[str]:
        return sorted(set[str]().union(*(source.ids for source in self.sources)))

    @cached_property
    def is_crowded(self) -> bool:
        seen: set[int] = set()
        for source in self.sources:
            seen.update(source.values.get("money", ()))
            if len(seen) > 3:
                return True
        return False

    @cached_property
    def code_lengths(self) -> set[int]:
        """The lengths of the ids that have no digit, or that could as well have had none."""
        return {len(name) for name in self.ids if name.isalpha() or has_random_shape(name)}


def any_between(values: list[int], low: int, high: int) -> bool:
    """Return whether a sorted list has a value from `low` to `high`, both included."""
    index = bisect_left(values, low)
    return index < len(values) and values[index] <= high
