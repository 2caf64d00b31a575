"""Decide whether a figure follows from supported ones, where the text does not show how.

Free sums over many prices reach almost any number. So results come in families, the most plausible operands first,
and a family counts only where it is sparse: where a wrong figure nearby would seldom hit one of its results by chance.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, combinations, islice, pairwise, product
from typing import Literal, NamedTuple, cast

from retinue.nodes.grounding.attribution import ids_meant, totals
from retinue.nodes.grounding.figures import CENT, ONE, Figure
from retinue.nodes.grounding.index import SAID, WORKED_OUT, Evidence, Source
from retinue.nodes.grounding.layout import words_around
from retinue.nodes.grounding.stated import honest_range, is_small
from retinue.nodes.grounding.vocabulary import may_be_percent

_NEAR = 50
_FAMILY = 3000
_OPERANDS = 40
_FEW = 8
_SOURCES = 40


class Rivals(NamedTuple):
    """How many may be results: of the 10,000 amounts in cents near a figure, and of the 100 a whole number away."""

    cents: int
    whole: int


_LIKELY, _POSSIBLE, _FAR_FETCHED = Rivals(300, 14), Rivals(250, 6), Rivals(40, 2)

Operation = Literal["sum", "difference", "any"]
Family = tuple[Operation, Rivals, Iterable[int]]
"""Results of one kind, with the limit that holds where the words around a figure present it as such a result."""

_CUES: dict[Operation, re.Pattern[str]] = {
    "sum": re.compile(
        r"total|\bsum|combined|together|both|overall|\ball\b|comes? to|\bfor \w+ \w+s\b|each|\bper\b|average|spen[dt]"
        r"|refund|charg|\bpa[iy]|\bowe|\bdue|back|receive|compensat|certificate|credit|original|\bnew\b|fee|tax|tip"
        r"|gesamt|summe|betrag|erstatt|[=+×共总合退付均费]",
        re.IGNORECASE,
    ),
    "difference": re.compile(
        r"diff|refund|charg|\bpay|\bowe|\bnet\b|\bdue|sav(?:e|ing)|more|less|extra|addition|cheaper|back|increase"
        r"|decrease|higher|lower|receive|balance|remain|\brest\b|leav|left|short|cover|over|under|exceed|upgrade|after"
        r"|change|discount|erstatt|aufpreis|verbleib|[-−+=差退补付省多少余剩]",
        re.IGNORECASE,
    ),
}
_DESCRIBES_A_RECORD = re.compile(r"balance|certificate|credit|each|\bper\b|[-+]|余额", re.IGNORECASE)
_MULTIPLE = re.compile(r"total|\ball\b|both|refund|charg|\bpa[iy]|gesamt|[共总合退付]", re.IGNORECASE)
_SHARE = re.compile(
    r"each|\bper\b|/[a-z]|average|mean|split|half|apiece|\bpro\b|\bje\b|schnitt|[每均半]", re.IGNORECASE
)
_COUNT_WORDS = ("", "", "two|both|twice|double|pair|half|round.trip|zwei|beide|两|二", "three|drei|三", "four|vier|四",
                "five|fünf|五", "six|sechs|六", "seven|七", "eight|八", "nine|九", "ten|十")  # fmt: skip
_COUNT_WORD = re.compile("|".join(rf"((?<![a-z])(?:{words})(?![a-z]))" for words in _COUNT_WORDS[2:]), re.IGNORECASE)


class Arithmetic:
    """The results that one text could have worked out. `shown` are its supported figures, in order."""

    def __init__(self, plain: str, evidence: Evidence, shown: Sequence[Figure], *, exact: bool) -> None:
        self._plain, self._evidence, self._shown, self._exact = plain, evidence, shown, exact
        self._sources = evidence.sources[:_SOURCES]
        self._built: list[Family] = []
        self._unbuilt = self._from_the_evidence()

    def result_near(self, figure: Figure, *, only_nearby: bool = False) -> int | None:
        """Return the result that the figure is, or rounds, unless chance could as well have given it."""
        low, high = honest_range(figure, self._exact)
        words = words_around(self._plain, figure)
        said = re.sub(r"^[\s*•-]+|(?<=\w)-(?=\w)| - ", " ", words)
        cued: set[Operation] = {operation for operation, cue in _CUES.items() if cue.search(said)}
        if self._exact or len(self._pool) <= _FEW or not _is_amount(figure):
            cued = set(_CUES)
        else:
            only_nearby = only_nearby or self._is_given_as_a_record_has_it(figure, said)
        nearby = [_built(family) for family in self._from_its_neighbours(figure, words)]

        def families(*, is_rounded: bool) -> Iterator[tuple[Rivals, Iterable[int]]]:
            wider = self._wider() if _is_amount(figure) else map(_built, self._quantities(figure))
            for operation, limit, results in chain(nearby, () if only_nearby else wider):
                is_cued = operation in cued or (operation == "any" and (cued or limit is _LIKELY))
                if is_rounded:
                    yield (Rivals(4, 4) if is_cued and limit is _LIKELY else Rivals(1, 1)), results
                elif cued or limit is _LIKELY:
                    yield limit if is_cued else _POSSIBLE if limit is _LIKELY else _FAR_FETCHED, results

        hit = _sparse_hit(families(is_rounded=False), figure.value, min(high - low, CENT) or 1)
        if hit is None and high - low > CENT and cued:
            return _sparse_hit(families(is_rounded=True), (low + high) // 2, high - low)
        return hit

    def _is_given_as_a_record_has_it(self, figure: Figure, words: str) -> bool:
        """In "card 4471 (balance $40)", an id stands before it and no word presents it as a result."""
        words = _DESCRIBES_A_RECORD.sub(" ", words)
        place = bisect_left(self._shown, figure.start, key=lambda each: each.start)
        before = [each for each in self._shown[max(0, place - 12) : place] if self._shares_line(each, figure)]
        return bool(ids_meant(before, self._evidence)) and not any(cue.search(words) for cue in _CUES.values())

    def _from_its_neighbours(self, figure: Figure, words: str) -> Iterator[Family]:
        place = bisect_left(self._shown, figure.start, key=lambda each: each.start)
        earlier, later = self._shown[max(0, place - 150) : place][::-1], self._shown[place : place + 30]
        operands = [each for each in earlier if _is_operand(each, figure)]
        before, after = [f.value for f in operands], [f.value for f in later if _is_operand(f, figure)]
        near = list(dict.fromkeys([*before[:3], *after[:2]]))
        around = [f for f in (*earlier[:8], *later[:4]) if abs(f.start - figure.start) < 160]
        if figure.kind == "percent":
            amounts = [f.value for f in around if f.kind in ("money", "measure", "number")]
            yield "any", _LIKELY, chain(_pairs(near), _shares(amounts))
            return
        counts = _counts(around, words)
        ids = [ids_meant(side, self._evidence)[:5] if _is_amount(figure) else [] for side in (earlier[:40], later[:8])]
        closest = [*ids[0][:1], *ids[1][:1]]
        named = [total for side in ids for total in totals(side[:2], self._evidence)]
        parts = [sum(column) for column in self._columns_of(closest)]
        ends = self._line_ends(operands[:_OPERANDS], figure)
        yield "any", _LIKELY, named
        yield "sum", _LIKELY, chain(_running_sums(before), _running_sums(ends), _running_sums(after[:_FEW]))
        yield "difference", _LIKELY, chain(_differences(before[:2]), _differences(ends[:3]), _differences(after[:2]))
        yield (
            "sum",
            _LIKELY,
            chain(parts, (t for side in ids for n in (3, 4, 5) for t in totals(side[:n], self._evidence))),
        )
        yield "sum", _LIKELY, _times(before[:2] + after[:1], counts)
        if _is_amount(figure) and (own_counts := _counts([f for f in around if self._shares_line(f, figure)], "")):
            yield "any", _LIKELY, _times(self._loose, own_counts)
        if self._exact and _is_amount(figure):
            yield from (("any", _LIKELY, results) for results in self._left_to_pay())
        yield "any", _LIKELY, _with_rates(near, [f.value for f in around if f.kind == "percent"])
        yield "difference", _LIKELY, chain(_differences(near), _differences(ends[:5]))
        if _SHARE.search(words):
            yield "any", _LIKELY, (value // count for value in near for count in counts or self._counts)
            yield "any", _LIKELY, (sum(s[:n]) // n for s in (before, after) for n in range(2, min(len(s), 12) + 1))
        quantities = [f.value for f in around if f.kind in ("measure", "number") and not is_small(f.value)]
        yield "sum", _LIKELY, (value * quantity // ONE for value in near for quantity in quantities)
        yield "sum", _LIKELY, chain(_pairs(near), _columns_above(before))
        if _is_amount(figure):
            own = [amount.value for name in closest for amount in self._evidence.held_by(name)]
            counts = sorted({*counts, *self._counts}) if self._exact or _MULTIPLE.search(words) else counts
            yield "sum", _LIKELY, _times({*named, *parts, *own[:3], *before[:1], sum(before[:2])}, counts)
            yield "difference", _LIKELY, _times(_differences(before[:2]), counts)
            yield "difference", _POSSIBLE, _shifted(own[:2] if len(set(own)) <= 2 else [], near[:2])

    def _shares_line(self, one: Figure, other: Figure) -> bool:
        return self._plain.find("\n", min(one.end, other.end), max(one.start, other.start)) < 0

    def _left_to_pay(self) -> Iterator[list[int]]:
        """What an action names, times one of its counts, then with a fee, less its other amounts."""
        paid = sum(figure.value for figure in self._shown if _is_amount(figure))
        counts = [1, *_counts(self._shown, "")]
        due = [(total * count - paid, count) for total in self._named_totals for count in counts]
        yield [amount for amount, _ in due if amount > 0]
        yield [amount + fee * count for amount, count in due for fee in self._loose if amount + fee * count > 0]

    def _line_ends(self, operands: Sequence[Figure], figure: Figure) -> list[int]:
        """The last amount of each line above, which is the line's result where it has working."""
        pairs = zip(operands, [figure, *operands], strict=False)
        return [one.value for one, following in pairs if self._plain.find("\n", one.end, following.start) >= 0]

    def _wider(self) -> Iterator[Family]:
        """These are the same for every amount of the text. Each is built once, when those before it have failed."""
        yield from self._built
        for family in self._unbuilt:
            self._built.append(_built(family))
            yield self._built[-1]

    def _from_the_evidence(self) -> Iterator[Family]:
        shown, counts, loose, named = self._amounts, self._counts, self._loose, self._named_totals
        focus = list(dict.fromkeys([*shown, *self._said]))[:_OPERANDS]
        small = [source for source in self._sources if 0 < len(source.amounts) <= 2 * _FEW]
        own_columns = [column for source in small for column in source.columns if len(column) <= _FEW]
        own_sums = list(dict.fromkeys(map(sum, own_columns)))
        yield "sum", _LIKELY, named
        yield "sum", _LIKELY, _times(named, counts)
        yield "sum", _LIKELY, own_sums
        yield "sum", _LIKELY, (total for column in own_columns for total in map(sum, pairwise(column)))
        yield "sum", _LIKELY, chain.from_iterable([*s.products, sum(s.products)] for s in small if s.products)
        yield "difference", _LIKELY, _differences(shown)
        yield "difference", _LIKELY, _differences(list(dict.fromkeys([*shown[-3:], *self._said[:4]])))
        yield "sum", _POSSIBLE, _times(loose, counts)
        yield "sum", _LIKELY, chain.from_iterable(_running_sums(shown[index:]) for index in range(len(shown)))
        if len(pool := self._pool) <= _FEW:
            multiples = list(_times(pool, counts))
            for results in (_pairs(pool), multiples, _subset_sums(pool), _shifted(multiples, pool)):
                yield "any", _LIKELY, results
            yield "any", _LIKELY, (value * quantity // ONE for value in pool for quantity in self._measures)
            yield "any", _POSSIBLE, (sum(column) // len(column) for column in own_columns)
        yield "sum", _POSSIBLE, _times(focus, counts)
        yield "difference", _POSSIBLE, _shifted(shown, own_sums[:_FEW])
        yield from (("sum", _POSSIBLE, results) for results in self._across_records())
        yield "any", _POSSIBLE, _pairs(focus)
        yield "any", _POSSIBLE, _with_rates(shown or pool[:_FEW], self._rates)
        held = list(dict.fromkeys(amount.value for name in self._ids for amount in self._evidence.held_by(name)))
        in_focus = self._changes({*shown, *held[:_OPERANDS]}, {*shown, *held[:_OPERANDS]})
        yield "difference", _POSSIBLE, chain.from_iterable(in_focus)
        yield "any", _POSSIBLE, _one_from_each(in_focus)
        bases = list(dict.fromkeys([*focus[:4], *named, *_times(named, counts)]))
        yield "difference", _POSSIBLE, _shifted(bases, self._lone)
        yield (
            "sum",
            _POSSIBLE,
            (base + fee for base in bases for fee in (*loose, *_times(loose, counts)) if fee != base),
        )
        yield "difference", _POSSIBLE, _times(_differences(shown[:_FEW]), counts)
        yield "sum", _POSSIBLE, map(sum, self._columns)
        yield "sum", _POSSIBLE, _times(own_sums, counts)
        yield "any", _POSSIBLE, _signed_sums(shown[:6])
        parts = [total for column in own_columns for total in _subset_sums(column)]
        yield "sum", _POSSIBLE, parts
        yield "sum", _POSSIBLE, _subset_sums(shown[:12])
        yield "sum", _POSSIBLE, _times(self._recurring or pool, counts)
        in_play = self._changes({*self._recurring, *focus}, {*self._recurring, *focus, *held})
        yield "difference", _POSSIBLE, _one_from_each(in_play)
        yield "difference", _POSSIBLE, _shifted(self._lone, parts)
        yield "difference", _FAR_FETCHED, _shifted(self._lone, _one_from_each(in_play))
        to_any = self._changes({*self._recurring, *shown}, None)
        yield "difference", _FAR_FETCHED if shown else _POSSIBLE, chain.from_iterable(to_any)
        if not shown:  # Then every operand has to be guessed.
            yield "any", _POSSIBLE, _pairs(self._recurring)
            yield "any", _LIKELY, _one_from_each(to_any)

    def _quantities(self, figure: Figure) -> Iterator[Family]:
        if figure.kind == "percent":
            known = [*self._pool, *self._measures]
            yield "any", _POSSIBLE, _shares(known if len(known) <= _FEW else [])
            return
        shown = list(dict.fromkeys(f.value for f in self._shown if _is_operand(f, figure)))[-_OPERANDS:]
        yield "any", _LIKELY, _pairs(shown)
        yield "any", _LIKELY, _times(shown, self._counts)
        for source in self._sources[:_FEW]:
            if len(known := source.values.get(figure.unit or "quantity", [])) <= _FEW:
                yield "any", _LIKELY, chain(_pairs(known), [sum(known)], _signed_sums(known if len(known) <= 3 else []))
        if len(known := sorted(set(self._evidence.values(figure.unit or "quantity")))) <= _FEW:
            yield "any", _POSSIBLE, _pairs(known)
        yield "any", _POSSIBLE, map(sum, self._columns)

    def _across_records(self) -> Iterator[Iterable[int]]:
        """Sums of what several look-ups have under one key, such as the totals of several orders."""
        by_label: dict[str, dict[int, None]] = {}
        for source in self._sources:
            own: dict[str, list[int]] = {}
            for amount in source.amounts[: 5 * _OPERANDS]:
                own.setdefault(amount.label, []).append(amount.value)
            for label, values in own.items():
                if len(values) <= 2 and not label.endswith("_") and (label or not any(map(is_small, values))):
                    by_label.setdefault(label, {})[sum(values)] = None
        yield (sum(values) for values in by_label.values())
        yield (total for values in by_label.values() for total in _subset_sums(list(values)[:_FEW]))

    def _changes(self, old: set[int], new: set[int] | None) -> list[list[int]]:
        """For each list, what it costs to go from one of its amounts that is in `old` to one in `new`, or to any."""
        found = []
        for column in self._columns:
            held = [value for value in column if value in old][:_FEW]
            others = [value for value in column[:_OPERANDS] if new is None or value in new]
            if changes := sorted({to - start for start in held for to in others if to != start}):
                found.append(changes)
        return found

    def _columns_of(self, ids: Sequence[str]) -> Iterator[list[int]]:
        for source, name in product(self._sources, ids):
            columns: dict[str, list[int]] = {}
            for amount in source.held.get(name, [])[:_OPERANDS]:
                columns.setdefault(amount.label, []).append(amount.value)
            yield from (column for column in columns.values() if len(column) > 1)

    @cached_property
    def _amounts(self) -> list[int]:
        return list(dict.fromkeys(f.value for f in self._shown if _is_amount(f) and f.value))[-_OPERANDS:]

    @cached_property
    def _ids(self) -> list[str]:
        return ids_meant(self._shown[-10 * _OPERANDS :], self._evidence)[:_OPERANDS]

    @cached_property
    def _named_totals(self) -> list[int]:
        """The totals of neighbouring ids in the text. In an action's arguments, also what one id has."""
        ids = self._ids
        runs = (ids[start : start + length] for length in (len(ids), 2, 3, 4) for start in range(len(ids) - length + 1))
        found = [total for run in runs for total in sorted(totals(run, self._evidence))]
        if self._exact:
            found += [a.value for name in ids if len(held := self._evidence.held_by(name)) <= _FEW for a in held]
        return list(dict.fromkeys(found))

    @cached_property
    def _said(self) -> list[int]:
        said = (a.value for source in self._sources for a in source.amounts if a.label in (SAID, WORKED_OUT))
        return list(dict.fromkeys(said))[: 2 * _FEW]

    @cached_property
    def _loose(self) -> list[int]:
        """Amounts in prose with no id, which is how instructions give a fee and a user gives a sum."""
        facts = (f for source in self._evidence.sources for f in source.facts if f.kind == "money" and not f.name)
        return list(dict.fromkeys(fact.value for fact in facts if fact.value))[: 2 * _FEW]

    @cached_property
    def _lone(self) -> list[int]:
        """Amounts that are in no long list, as a balance or a total is."""
        listed = {value for column in self._columns if len(column) > 3 for value in column}
        few = (source for source in self._sources if len(source.amounts) <= _FEW)
        return list(dict.fromkeys(v for source in few for v in _money(source) if v not in listed))[: 2 * _FEW]

    @cached_property
    def _pool(self) -> list[int]:
        return list(dict.fromkeys(value for source in self._sources for value in _money(source)))

    @cached_property
    def _recurring(self) -> list[int]:
        """Amounts that a second string repeats, or whose id it does. They are the ones under discussion."""
        sources = [source for source in self._sources if not any(a.label == SAID for a in source.amounts[:1])]
        seen = Counter(value for source in sources for value in set(_money(source)))
        names = Counter(name for source in sources for name in source.ids)
        owned = (
            a.value
            for s in sources
            for name, held in s.held.items()
            if names[name] > 1 and len(held) == 1
            for a in held
        )
        return list(dict.fromkeys([*(value for value, times in seen.items() if times > 1), *owned]))[:_OPERANDS]

    @cached_property
    def _columns(self) -> list[list[int]]:
        return [column for source in self._sources for column in source.columns][: 5 * _OPERANDS]

    @cached_property
    def _counts(self) -> list[int]:
        """Those that the text gives, and those of the records that it names. Failing that, the evidence's newest."""
        beside = [fact for name in self._ids for fact in self._evidence.beside(name)]
        given = _counts(self._shown, self._plain[:4000])
        given += [fact.value // ONE for fact in beside if fact.kind == "length" and is_small(fact.value)]
        if not given or len(self._pool) <= _FEW or self._exact:
            facts = (f for source in self._sources if len(source.amounts) <= _FEW for f in source.facts)
            values = (f.value for f in facts if f.kind in ("length", "measure", "number") and is_small(f.value))
            given += list(dict.fromkeys(value // ONE for value in values if value > ONE))[:3]
        return sorted(set(given) - {0, 1})

    @cached_property
    def _measures(self) -> list[int]:
        shown = [f.value for f in self._shown if f.kind in ("measure", "number") and not is_small(f.value)]
        known = (fact.value for fact in self._evidence.facts("measure") if not is_small(fact.value))
        return list(dict.fromkeys([*shown, *known]))[:4]

    @cached_property
    def _rates(self) -> list[int]:
        written = [fact.value for fact in self._evidence.facts("percent")]
        held = (a.value for source in self._sources for a in source.amounts if may_be_percent(a.label))
        return [*written, *(value * 100 if value < ONE else value for value in held if value < 100 * ONE)][:4]


def _money(source: Source) -> Iterator[int]:
    """A small number with no key is far more often a count than an amount."""
    for kind, value, label in source.facts:
        if value and (kind == "money" or (kind == "number" and (label or not is_small(value)))):
            yield value


def _is_amount(figure: Figure) -> bool:
    # A bare 9529 could be an order, so it is held to the operands of money, which leave out small counts.
    return figure.kind == "money" or (
        figure.kind == "number" and not is_small(figure.value) and (figure.step < ONE or figure.value >= 1000 * ONE)
    )


def _is_operand(figure: Figure, result: Figure) -> bool:
    if _is_amount(result) or result.kind == "percent":
        return figure.kind == "percent" if result.kind == "percent" else _is_amount(figure) and figure.value > 0
    return figure.kind in ("measure", "number") and figure.unit in (result.unit, "")


def _counts(figures: Iterable[Figure], words: str) -> list[int]:
    counts = {
        f.value // ONE for f in figures if f.kind in ("number", "measure") and is_small(f.value) and not _is_rank(f)
    }
    counts |= {(match.lastindex or 0) + 1 for match in _COUNT_WORD.finditer(words)}
    return sorted(counts - {0, 1})


def _is_rank(figure: Figure) -> bool:
    return bool(re.search(r"(?:option|step|leg|flight|^\|)[\s*]*$", figure.before[-12:].rpartition("\n")[2], re.I))


def _built(family: Family) -> Family:
    operation, limit, results = family
    return operation, limit, sorted({abs(result) for result in islice(results, _FAMILY)})


def _sparse_hit(families: Iterable[tuple[Rivals, Iterable[int]]], middle: int, width: int) -> int | None:
    """Cut the line around `middle` into cells of `width`, and return its own cell's result if few others are filled."""
    near = _NEAR * ONE if width <= CENT else _NEAR * width
    stride = max(ONE // width, 1)
    filled: set[int] = set()
    for limit, results in families:
        family = cast(list[int], results)
        first, last = bisect_left(family, middle - near), bisect_right(family, middle + near)
        if last - first > 2 * limit.cents:
            continue
        own = {(result - middle + width // 2) // width: result for result in family[first:last]}
        cells = filled.union(own)
        if len(cells) <= limit.cents and sum(cell % stride == 0 for cell in cells) <= limit.whole:
            if 0 in own:
                return own[0]
            filled = cells
    return None


def _running_sums(values: Sequence[int]) -> Iterator[int]:
    return islice(accumulate(values), 1, None)


def _columns_above(values: Sequence[int]) -> Iterator[int]:
    """Sums of every second or third value, which is a column of a table."""
    return (total for stride in (2, 3) for start in (0, stride - 1) for total in _running_sums(values[start::stride]))


def _differences(values: Sequence[int]) -> Iterator[int]:
    return (first - second for first, second in combinations(values, 2))


def _pairs(values: Sequence[int]) -> Iterator[int]:
    return (first + sign * second for first, second in combinations(values, 2) for sign in (1, -1))


def _times(values: Iterable[int], counts: Iterable[int]) -> Iterator[int]:
    return (value * count for value, count in product(values, counts))


def _with_rates(values: Sequence[int], percents: Sequence[int]) -> Iterator[int]:
    for value, percent in product(values, percents):
        share = value * percent // (100 * ONE)
        yield from (share, value + share, value - share)


def _shares(values: Sequence[int]) -> Iterator[int]:
    """Each value as a percentage of another, and the change from one to the other."""
    for part, whole in product(values, repeat=2):
        if whole and part != whole:
            yield from (100 * ONE * part // whole, 100 * ONE * abs(part - whole) // whole)


def _subset_sums(values: Sequence[int]) -> Iterator[int]:
    return (sum(subset) for size in range(1, len(values) + 1) for subset in combinations(values, size))


def _signed_sums(values: Sequence[int]) -> Iterator[int]:
    return map(sum, product(*((0, value, -value) for value in values)))


def _shifted(bases: Sequence[int], changes: Iterable[int]) -> Iterator[int]:
    """With no base nothing is yielded, so no bound on the results would stop the walk through the changes."""
    return (
        base + sign * change
        for change in (changes if bases else ())
        for base in bases
        for sign in (1, -1)
        if base != change
    )


def _one_from_each(lists: list[list[int]]) -> Iterator[int]:
    """Sums of at most one value from each list, the fewest lists first."""
    for size in range(1, min(len(lists), _FEW) + 1):
        for chosen in combinations(lists[:_FEW], size):
            yield from map(sum, product(*chosen))
