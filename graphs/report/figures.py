"""The figures of some sales. Money is exact, and rounded to the cent only here. `None` means that no column gave it."""

import json
from dataclasses import asdict, dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from retinue.graphs.report.periods import Period

_EXACT = Context(prec=60, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Share:
    """A product, a region or a customer. `percent` is of the revenue."""

    name: str
    revenue: Decimal
    percent: Decimal | None
    units: Decimal | None
    score: Decimal | None = None
    """Its orders or its cancelled amount, in a ranking by those."""


@dataclass(frozen=True)
class Stretch:
    first_day: date
    last_day: date
    revenue: Decimal
    orders: int | None
    customers: int | None


@dataclass(frozen=True)
class Change:
    period: Period | None
    current: Stretch
    previous: Stretch
    revenue: Decimal
    revenue_percent: Decimal | None
    orders_percent: Decimal | None
    customers_percent: Decimal | None


@dataclass(frozen=True)
class Cancellations:
    """Refunds and other negative rows. Each percentage is of the like sales before them.

    Only `rows`, `orders` and `amount` include what is `reversed`.
    """

    rows: int
    orders: int | None
    amount: Decimal
    percent: Decimal | None
    charges: Decimal
    """The part of the amount that is fees, discounts and the like."""
    goods: Decimal
    goods_percent: Decimal | None
    top_products: list[Share]
    reversed: Decimal = Decimal(0)
    """The part of the amount that undoes one-off orders in full."""


@dataclass(frozen=True)
class Bridge:
    """`gross`, less the next five, is the revenue."""

    gross: Decimal
    unpaid: Decimal
    cancelled: Decimal
    discounts: Decimal
    included_tax: Decimal
    refunds: Decimal
    tax: Decimal | None
    """Kept after refunds, and no part of the revenue. So is `shipping`."""
    shipping: Decimal | None


@dataclass(frozen=True)
class Outlier:
    """An order, or a cancellation, far larger than most."""

    order: str
    day: date | None
    customer: str | None
    revenue: Decimal
    times_median: Decimal


@dataclass(frozen=True)
class Day:
    day: date
    revenue: Decimal


@dataclass(frozen=True)
class Figures:
    rows: int
    revenue: Decimal
    """What was paid for goods, after discounts and refunds. In a plain ledger, quantity × price over all rows."""
    currency: str | None
    units: Decimal | None
    orders: int | None
    """Distinct order numbers with something sold."""
    customers: int | None
    average_order: Decimal | None
    first_day: date | None
    last_day: date | None
    days_with_sales: int
    change: Change | None
    top_products: list[Share]
    charges: list[Share]
    """Postage, fees and the like, largest first. They count in the revenue, and are not ranked as products."""
    top_regions: list[Share]
    top_customers: list[Share]
    no_customer_percent: Decimal | None
    """The revenue of rows that name no customer."""
    cancellations: Cancellations
    outliers: list[Outlier]
    best_day: Day | None
    worst_day: Day | None
    trend_by: Period
    trend: list[Day]
    """The revenue of the latest days, weeks or months, each under its first day."""
    bridge: Bridge | None = None


def rounded(value: Decimal | None, places: int = 2) -> Decimal:
    return _EXACT.plus((value or Decimal(0)).quantize(Decimal(1).scaleb(-places), context=_EXACT))


def percent(part: Decimal | int | None, whole: Decimal | int | None) -> Decimal | None:
    return None if part is None or whole is None or whole <= 0 else rounded(Decimal(part) * 100 / whole, 1)


def as_json(figures: Figures, **more: Any) -> str:
    """With money as JSON numbers, digit for digit. The json module would take it through a float."""

    def written(value: Any, indent: str) -> str:
        inner = f"{indent}  "
        if isinstance(value, dict) and value:
            items = [f"{inner}{json.dumps(key)}: {written(each, inner)}" for key, each in value.items()]
            return "{\n" + ",\n".join(items) + f"\n{indent}}}"
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(inner + written(each, inner) for each in value) + f"\n{indent}]"
        return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False, default=str)

    return written(asdict(figures) | more, "")
