"""How a text is laid out: which figures share a statement, and which ids a statement is about."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from retinue.nodes.grounding.figures import Figure

_BREAK = re.compile(r"\n|(?<!\bvs)(?<!\bNo)(?<!\be\.g)(?<!\bi\.e)[.!?]\**(?= )|;|。|(?<=[^\x00-\x7f])[!?]")
_REACH = 400


def by_statement(plain: str, figures: Sequence[Figure]) -> list[list[Figure]]:
    """Group figures, which must be in order, by their line or sentence."""
    breaks = [match.start() for match in _BREAK.finditer(plain)] if len(figures) > 1 else []
    return [list(group) for _, group in groupby(figures, lambda figure: bisect_right(breaks, figure.start))]


def words_around(plain: str, first: Figure, last: Figure | None = None) -> str:
    """Return the statement that holds these figures."""
    end = (last or first).end
    before = _BREAK.split(plain[max(0, first.start - _REACH) : first.start])[-1]
    return before + plain[first.start : end] + _BREAK.split(plain[end : end + _REACH], maxsplit=1)[0]
