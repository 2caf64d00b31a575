"""What a user can say about the files, to settle what they leave open."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from retinue.graphs.report.columns import CHOICES
from retinue.nodes.spec.errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")
MEANINGS = ("paid", "unpaid", "cancelled", "refunded", "credit")
"""A `refunded` row is a sale that was paid back. A `credit` row is itself the refund."""


@dataclass(frozen=True)
class Reading:
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a role such as `price`, the column's name, or its number from 1."""
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False
    """Leave out and count the rows that cannot be read, in place of stopping at the first."""
    statuses: Mapping[str, str] = field(default_factory=dict)
    """For a word in a status column, which of `MEANINGS` it has."""
    currency: str | None = None
    """Only the rows that a currency column gives this code."""
    ignore: Sequence[str] = ()
    """Columns that are neither used nor warned of."""

    def __post_init__(self) -> None:
        choices = [("--date-order", self.date_order, DATE_ORDERS), ("--decimal", self.decimal, DECIMAL_MARKS)]
        choices += [("--status", meaning, MEANINGS) for meaning in self.statuses.values()]
        for option, value, known in [*choices, *(("--column", role, CHOICES) for role in self.columns)]:
            if value is not None and value not in known:
                raise InputError(f"{option} does not take {value!r}. Choose from: {', '.join(known)}.")
        try:
            codecs.encode("", self.encoding or "utf-8").decode(self.encoding or "utf-8")
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"--encoding {self.encoding} is not known. Try utf-8, gbk, big5 or cp1252.") from None
