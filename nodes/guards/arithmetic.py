"""Decide whether a figure is a simple sum or difference of supported ones.

Free sums over many prices reach almost any number. So results come in families, the most plausible operands first,
and a family counts only where it is sparse: where a wrong figure nearby would seldom hit one of its results by chance.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations, islice, product

from retinue.nodes.guards.figure_evidence import Evidence
from retinue.nodes.guards.figures import CENT, ONE, SMALL_COUNT

_NEAR = 50 * ONE
"""How far to each side of a figure its rivals are counted."""
_RIVALS = 300
"""Of the 10,000 amounts in cents that are near, how many may be results."""
_WHOLE_RIVALS = 10
"""Of the 100 amounts that are near and a whole number away, how many may be results."""
_FAMILY = 4000
_OPERANDS = 60
_BASKET = 8
_SOURCES = 40


class Arithmetic:
    """The results that one text could have worked out.

    `shown` are the text's supported values in order, `named` its supported identifiers and `counts` its quantities.
    """

    def __init__(self, evidence: Evidence, shown: Sequence[int], named: set[str], counts: set[int], money: bool):
        self._evidence, self._named, self._money = evidence, named, money
        self._shown = [value for value in shown if value][-_OPERANDS:]
        self._counts = counts
        self._families: dict[bool, list[list[int]]] = {}

    def reaches(self, low: int, high: int, *, is_balance: bool) -> bool:
        """Return whether a result lies from `low` to `high`, in a family too sparse for that to be chance."""
        if is_balance not in self._families:
            self._families[is_balance] = [
                sorted({abs(value) for value in islice(family, _FAMILY)}) for family in self._results(is_balance)
            ]
        middle, width = (low + high) // 2, max(high - low, CENT)
        near = max(_NEAR, 50 * width)
        rivals: set[int] = set()
        for family in self._families[is_balance]:
            results = family[bisect_left(family, middle - near) : bisect_right(family, middle + near)]
            widened = rivals.union((value - middle + width // 2) // width for value in results)
            stride = max(ONE // width, 1)
            if len(widened) > _RIVALS or sum(rival % stride == 0 for rival in widened) > _WHOLE_RIVALS:
                continue
            if any(low <= value <= high for value in results):
                return True
            rivals = widened
        return False

    def _results(self, is_balance: bool) -> Iterator[Iterable[int]]:
        shown, focus = list(dict.fromkeys(self._shown)), self._focus
        yield _runs(self._shown)
        yield (sum(amounts) for amounts in self._lists)
        yield _pairs(shown)
        yield (value * count for value in focus for count in sorted(self._counts))
        yield _net_changes(self._swaps(set(focus)))
        yield _pairs(focus)
        yield _net_changes(self._swaps(self._recurring.union(focus)))
        yield (total for basket in self._baskets for total in _subset_sums(basket))
        if is_balance:
            yield _shifted(self._balances, shown)
            yield _shifted(self._balances, _net_changes(self._swaps(self._recurring.union(focus))))
            yield _shifted(self._balances, [total for basket in self._baskets for total in _subset_sums(basket)])
        yield (change for changes in self._swaps(None) for change in changes)
        yield _subset_sums(focus[-12:])
        yield _signed_sums(focus[-7:])
        pool = list(dict.fromkeys(value for amounts in self._lists for value in amounts))
        if len(pool) <= _BASKET:
            yield _pairs(pool)
            yield (value * count for value in pool for count in sorted(self._stated_counts))
            yield _subset_sums(pool)
            yield _shifted([value * count for value in pool for count in sorted(self._stated_counts)], pool)
        yield _pairs(list(dict.fromkeys(value for basket in self._baskets for value in basket))[-_OPERANDS:])
        yield _net_changes(self._swaps(None))

    @cached_property
    def _lists(self) -> list[list[int]]:
        """The operands of each evidence string, newest last."""
        if self._money:
            lists = (
                source.money or [value for value in source.numbers if value > SMALL_COUNT or value % ONE]
                for source in self._evidence.sources
            )
        else:
            lists = (source.numbers + source.measures + source.money for source in self._evidence.sources)
        return [amounts for amounts in lists if amounts][-_SOURCES:]

    @cached_property
    def _stated_counts(self) -> set[int]:
        values = (value for source in self._evidence.sources for value in (*source.numbers, *source.measures))
        return self._counts | {value // ONE for value in values if ONE < value <= SMALL_COUNT and value % ONE == 0}

    @cached_property
    def _focus(self) -> list[int]:
        """The amounts that the text shows, or points at by naming their owner."""
        sources = self._evidence.sources if self._money else []
        owned = (value for source in sources for name, value in source.priced.items() if name in self._named)
        return list(dict.fromkeys([*owned, *self._shown]))[-_OPERANDS:]

    @cached_property
    def _recurring(self) -> set[int]:
        """Amounts that a second string repeats or names: the item that was bought, and the one that was chosen."""
        sources = self._evidence.sources[-5 * _SOURCES :]
        seen = Counter(value for amounts in self._lists for value in set(amounts))
        names = Counter(name for source in sources for name in source.names)
        owned = {value for source in sources for name, value in source.priced.items() if names[name] > 1}
        return owned | {value for value, times in seen.items() if times > 1}

    @cached_property
    def _baskets(self) -> list[list[int]]:
        """Lists short enough to be one order's, without the total that they may hold."""
        return [_without_total(amounts) for amounts in self._lists if len(amounts) <= _BASKET]

    @cached_property
    def _balances(self) -> list[int]:
        return list(dict.fromkeys(value for amounts in self._lists if len(amounts) <= 3 for value in amounts))

    def _swaps(self, chosen: set[int] | None) -> list[list[int]]:
        """For each list of alternatives, the changes from an amount in play to a chosen one, or to any other."""
        swaps = []
        for amounts in self._lists:
            if len(amounts) > _OPERANDS or len(_without_total(amounts)) < len(amounts):
                continue
            held = [value for value in amounts if value in self._recurring]
            held = [value for value in held if value in self._bought] or held or [*set(amounts) & set(self._focus)]
            others = [value for value in amounts if chosen is None or value in chosen]
            if changes := sorted({new - old for old in held[:_BASKET] for new in others if new != old}):
                swaps.append(changes)
                # Two items of one kind can be swapped at once.
                if len(held) > 1:
                    swaps.append(changes)
        return swaps

    @cached_property
    def _bought(self) -> set[int]:
        """Amounts in a list that also holds their total, as an order does and a catalogue does not."""
        return {value for amounts in self._lists if len(_without_total(amounts)) < len(amounts) for value in amounts}


def _without_total(amounts: list[int]) -> list[int]:
    """Return the leading amounts that the next one totals, or all of them."""
    for length, total in enumerate(accumulate(amounts[:-1]), 1):
        if total == amounts[length] and (length > 1 or len(amounts) <= 3):
            return amounts[:length]
    return amounts


def _runs(values: Sequence[int]) -> Iterator[int]:
    """Sums of neighbours, and of every second or third value, which is a column of a table."""
    for stride in (1, 2, 3):
        for start in range(len(values)):
            yield from islice(accumulate(values[start::stride]), 1, None if start < stride else _BASKET)


def _pairs(values: Sequence[int]) -> Iterator[int]:
    for first, second in combinations(values, 2):
        yield first + second
        yield first - second


def _subset_sums(values: Sequence[int]) -> Iterator[int]:
    return (sum(subset) for size in range(1, len(values) + 1) for subset in combinations(values, size))


def _signed_sums(values: Sequence[int]) -> Iterator[int]:
    return map(sum, product(*((0, value, -value) for value in values)))


def _shifted(bases: Sequence[int], changes: Iterable[int]) -> Iterator[int]:
    return (base + sign * change for change in changes for base in bases for sign in (1, -1))


def _net_changes(swaps: list[list[int]]) -> Iterator[int]:
    """Sums of at most one change from each list, the fewest lists first."""
    recent = swaps[-_BASKET:]
    for size in range(1, len(recent) + 1):
        for lists in combinations(recent, size):
            yield from map(sum, product(*lists))
