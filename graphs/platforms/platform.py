"""Recognise a platform's export by its header. Each file in `tables/` describes one kind of export."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files


@dataclass(frozen=True, eq=False)
class Platform:
    """The roles that `columns` may have, beside the plain `order`, `date`, `quantity`, `price` and the like:

    - `amount`: a row's goods before discounts. `list_total`: the same for the whole order.
    - `subtotal`: the goods after discounts. `total`: all that was charged, with `tax` and `shipping`.
    - `refund`: what was given back of the total. It counts unless a `refund_status` differs from `refund_done`.
    - `status`, `payment_status`, `item_status`, `captured`, `dispute_status`: words that `statuses` explains.
    - `paid_at`, `cancelled_at`: only whether they are filled in matters.
    """

    name: str
    recognised_by: Sequence[str]
    """The roles that a header must have."""
    columns: Mapping[str, Sequence[str]]
    """For each role, the names of its column, the likeliest first."""
    per_order: Sequence[str] = ()
    """The roles that belong to the order, whether they are on its first row only or on each."""
    statuses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Patterns that go before those of `statuses.toml`."""
    currency: str | None = None
    """Where no column names it."""
    tax_included_in: Sequence[str] = ()
    """The currencies of the markets whose prices include tax, for an export with no total that would show it."""
    total_may_be_after_refunds: bool = False
    refund_done: str = ""
    region_is_address: bool = False
    caveat: Mapping[str, str] = field(default_factory=dict)
    """What the export cannot show, in `en` and `zh`."""

    def positions_in(self, header: Sequence[str]) -> dict[str, int]:
        at = {cell.strip().casefold(): position for position, cell in reversed(list(enumerate(header)))}
        found = {role: [at[n.casefold()] for n in names if n.casefold() in at] for role, names in self.columns.items()}
        return {role: positions[0] for role, positions in found.items() if positions}


@cache
def platforms() -> list[Platform]:
    tables = sorted(files("retinue.graphs.platforms").joinpath("tables").iterdir(), key=lambda each: each.name)
    return [Platform(**tomllib.loads(table.read_text(encoding="utf-8"))) for table in tables]


def platform_of(header: Sequence[str]) -> Platform | None:
    return next((each for each in platforms() if each.positions_in(header).keys() >= set(each.recognised_by)), None)
