"""Decide whether a figure is a simple sum or difference of supported ones.

Free sums over many prices reach almost any number. So results come in families, the most plausible operands first,
and a family counts only where it is sparse: where a wrong figure nearby would seldom hit one of its results by chance.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, combinations, islice, product
from typing import Literal

from retinue.nodes.grounding.figures import CENT, ONE, SMALL_COUNT
from retinue.nodes.grounding.index import Evidence, any_between

Claim = Literal["none", "result", "balance"]
"""What the words around a figure say it is."""

_NEAR = 50
_RIVALS = (200, 10)
"""How many may be results: of the 10,000 amounts in cents near a figure, and of the 100 a whole number away."""
_FEW_RIVALS = (40, 4)
"""The same, for a figure that is rounded or is not presented as a result."""
_MANY_RIVALS = (500, 12)
"""The same, where the text shows no operand and so every one has to be guessed."""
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
        self._counts = sorted(counts)
        self._built: dict[bool, tuple[list[list[int]], Iterator[Iterable[int]]]] = {}

    def reaches(self, value: int, low: int, high: int, claim: Claim) -> bool:
        """Return whether `value`, or what rounds to it from `low` to `high`, is a result that chance would not give."""
        if not any(any_between(family, low, high) for family in self._families(claim)):
            return False
        is_likely = claim != "none" or len(self._pool) <= _BASKET
        limits = _FEW_RIVALS if not is_likely else _RIVALS if self._shown else _MANY_RIVALS
        if _is_sparse_hit(self._families(claim), value, min(high - low, CENT) or 1, *limits):
            return True
        is_rounded = high - low > CENT and is_likely
        return is_rounded and _is_sparse_hit(self._families(claim), (low + high) // 2, high - low, *_FEW_RIVALS)

    def _families(self, claim: Claim) -> Iterator[list[int]]:
        """Build each family once, and only when those before it have not settled the matter."""
        is_balance = claim == "balance"
        built, rest = self._built.setdefault(is_balance, ([], self._results(is_balance)))
        yield from built
        for results in rest:
            built.append(sorted({abs(result) for result in islice(results, _FAMILY)}))
            yield built[-1]

    def _results(self, is_balance: bool) -> Iterator[Iterable[int]]:
        shown, focus = list(dict.fromkeys(self._shown)), self._focus
        yield (sum(amounts) for amounts in self._lists)
        yield _runs(self._shown)
        in_focus = self._swaps(set(focus))
        yield chain.from_iterable(in_focus)
        stated = set(self._pool)
        yield _signed_sums([value for value in shown if value not in stated][-5:])
        yield _pairs(shown)
        yield (value * count for value in focus for count in self._counts)
        yield _net_changes(in_focus)
        yield _pairs(focus)
        in_play = self._swaps(self._recurring.union(focus))
        yield _net_changes(in_play)
        parts = [total for basket in self._baskets for total in _subset_sums(basket)]
        yield parts
        if is_balance:
            yield _shifted(self._balances, shown)
            yield _shifted(self._balances, _net_changes(in_play))
            yield _shifted(self._balances, parts)
        totals = [sum(basket) for basket in self._baskets if not self._bought.isdisjoint(basket)]
        yield _subset_sums(totals[-_BASKET:])
        touched = [sum(basket) for basket in self._baskets if not self._recurring.isdisjoint(basket)]
        yield _shifted(touched, _net_changes(in_play), signs=(1,))
        yield (total - value for total in totals for value in shown)
        unchosen = self._swaps(None)
        yield chain.from_iterable(unchosen)
        yield _subset_sums(focus[-12:])
        yield _signed_sums(focus[-7:])
        if len(pool := self._pool) <= _BASKET:
            multiples = [value * count for value in pool for count in self._stated_counts]
            yield from (_pairs(pool), multiples, _subset_sums(pool), _shifted(multiples, pool))
        listed = dict.fromkeys(value for basket in self._baskets for value in basket)
        items = [value for value in listed if value in self._bought or not self._bought][-_OPERANDS:]
        yield _pairs(items)
        if not shown:
            yield _net_changes(unchosen)
            yield _subset_sums(items)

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
    def _pool(self) -> list[int]:
        return list(dict.fromkeys(value for amounts in self._lists for value in amounts))

    @cached_property
    def _stated_counts(self) -> list[int]:
        values = (value for source in self._evidence.sources for value in (*source.numbers, *source.measures))
        stated = (value // ONE for value in values if ONE < value <= SMALL_COUNT and value % ONE == 0)
        return sorted({*self._counts, *stated})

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
        lone = dict.fromkeys(value for amounts in self._lists if len(amounts) <= 3 for value in amounts)
        return [value for value in lone if value not in self._bought]

    def _swaps(self, chosen: set[int] | None) -> list[list[int]]:
        """For each list of alternatives, the changes from an amount in play to a chosen one, or to any other."""
        swaps = []
        for amounts in self._lists:
            if len(amounts) > _OPERANDS or len(_without_total(amounts)) < len(amounts):
                continue
            held = (
                [self._paid.get(value, value) for value in amounts if value in self._bought or value in self._paid]
                or [value for value in amounts if value in self._recurring]
                or [value for value in amounts if value in self._focus]
            )
            if chosen is not None:
                held = [value for value in held if value in self._focus] or held
            others = [value for value in amounts if chosen is None or value in chosen]
            if changes := sorted({new - old for old in held[:_BASKET] for new in others if new != old}):
                swaps.append(changes)
                # Two items of one kind can be swapped at once.
                if len(held) > 1:
                    swaps.append(changes)
        return swaps

    @cached_property
    def _paid(self) -> dict[int, int]:
        """For the listed price of an item that was bought, the price paid, which may have been another."""
        priced = [pair for source in self._evidence.sources[-_SOURCES:] for pair in source.priced.items()]
        paid = {name: value for name, value in priced if value in self._bought}
        return {value: paid[name] for name, value in priced if name in paid}

    @cached_property
    def _bought(self) -> set[int]:
        """Amounts in a list that also holds their total, as an order does and a catalogue does not."""
        return {value for amounts in self._lists if len(_without_total(amounts)) < len(amounts) for value in amounts}


def follows_from(value: int, neighbours: Sequence[int], counts: Sequence[int]) -> bool:
    """Return whether a value is worked out from the few beside it, as in one row of a table of any length."""
    products = (neighbour * count for neighbour in neighbours for count in counts)
    return any(abs(result) == value for result in chain(_pairs(neighbours), products))


def _is_sparse_hit(families: Iterable[list[int]], middle: int, width: int, most: int, most_whole: int) -> bool:
    """Cut the line around `middle` into cells of `width`, and see whether few are filled when its own is."""
    near = _NEAR * ONE if width <= CENT else _NEAR * width
    stride = max(ONE // width, 1)
    filled: set[int] = set()
    for family in families:
        first, last = bisect_left(family, middle - near), bisect_right(family, middle + near)
        if last - first > 2 * most:
            continue
        cells = filled.union((result - middle + width // 2) // width for result in family[first:last])
        if len(cells) <= most and sum(cell % stride == 0 for cell in cells) <= most_whole:
            if 0 in cells:
                return True
            filled = cells
    return False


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


def _shifted(bases: Sequence[int], changes: Iterable[int], signs: Sequence[int] = (1, -1)) -> Iterator[int]:
    """With no base nothing is yielded, so no bound on the results would stop the walk through the changes."""
    return (base + sign * change for change in (changes if bases else ()) for base in bases for sign in signs)


def _net_changes(swaps: list[list[int]]) -> Iterator[int]:
    """Sums of at most one change from each list, the fewest lists first."""
    recent = swaps[-_BASKET:]
    for size in range(1, len(recent) + 1):
        for lists in combinations(recent, size):
            yield from map(sum, product(*lists))
