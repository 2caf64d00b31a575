"""Work the figures out in DuckDB, for all the rows or for a part of them."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal

from retinue.graphs.report import netting, periods, reversals, sql
from retinue.graphs.report.figures import (
    Bridge,
    Cancellations,
    Change,
    Day,
    Figures,
    Outlier,
    Share,
    Stretch,
    percent,
    rounded,
)
from retinue.graphs.report.periods import Period, Span
from retinue.graphs.report.sales import Ledger

Measure = Literal["revenue", "units", "orders", "cancelled"]

TOP = 5
LONGEST_NAME = 80
MOST_CHARGES = 1_000
MOST_TREND_POINTS = 31
FEWEST_ORDERS_FOR_OUTLIERS = 12
OUTLIER_TIMES_MEDIAN = 5
_ORDER = sql.name("order")
_CHARGE = (
    r"(?i)(.* )?(postage|shipping|freight|fees?|charges?|surcharge|commission|discount|coupon|adjustment|bad debt)"
    r"|(next day )?(carriage|delivery)|manual|(shipping|postage) (and|&) (handling|packing)|shipping costs?"
    r"|.*(运费|邮费|快递费|配送费|包装费|手续费|服务费|佣金|折扣|优惠券|差价)"
)
_IS_CHARGE = f"regexp_full_match(product, {sql.literal(_CHARGE)})"
_ORDERS = f"count(DISTINCT {_ORDER}) FILTER (sign > 0)"

_SCORES = {"orders": _ORDERS, "cancelled": "coalesce(-sum(revenue) FILTER (sign < 0), 0)"}


@dataclass(frozen=True)
class Scope:
    """A part of the rows. The default is all of them."""

    names: dict[str, list[str]] = field(default_factory=dict)
    """For `product`, `region`, `customer` or `order`: the names, of which a row must have one."""
    span: Span | None = None
    period: Period | None = None
    """What the span is. With no span, the period whose change is wanted."""
    excluding: frozenset[str] = frozenset()
    """The roles for which a row must have none of the names."""

    @property
    def condition(self) -> str:
        """On `lines`, in SQL."""
        tests = [
            f"coalesce({sql.label(sql.name(role))} IN ({sql.listed(names)}), false) = {role not in self.excluding}"
            for role, names in self.names.items()
        ]
        return " AND ".join([*tests, within(self.span) if self.span else "true"])


@dataclass(frozen=True)
class Ranking:
    count: int = TOP
    by: Measure = "revenue"
    lowest: bool = False


def days_of(ledger: Ledger) -> list[date]:
    query = "SELECT DISTINCT day FROM sums WHERE skip IS NULL AND day IS NOT NULL ORDER BY day"
    return [day for (day,) in ledger.db.execute(query).fetchall()]


def figures_of(
    ledger: Ledger, scope: Scope | None = None, ranking: Ranking | None = None, trend_by: Period | None = None
) -> Figures:
    scope, ranking = scope or Scope(), ranking or Ranking()
    everywhen = sums = _Sums.of(ledger, replace(scope, span=None), "sums_of_names")
    if scope.span:
        sums = _Sums.of(ledger, scope, "sums_of_span")
    rows, revenue, units, orders, customers, sold, anonymous = sums.one(
        f"sum(rows), sum(revenue), sum(units), {_ORDERS}, count(DISTINCT customer), "
        "sum(revenue) FILTER (sign > 0), sum(revenue) FILTER (customer IS NULL)"
    )
    by_day = dict(sums.all("day, sum(revenue)", "AND day IS NOT NULL GROUP BY day ORDER BY day"))
    days = [Day(day, rounded(amount)) for day, amount in by_day.items()]
    trend_by, trend = trend_of(by_day, trend_by)
    undone, undone_orders = sums.one(
        f"coalesce(sum(revenue), 0), {_ORDERS}", f"AND sign > 0 AND {reversals.IS_REVERSED}"
    )
    return Figures(
        rows=(rows or 0) + rows_beside(ledger, scope),
        revenue=rounded(revenue),
        currency=ledger.currency,
        units=sums.known("quantity", _units(units)),
        orders=sums.known("order", orders),
        customers=sums.known("customer", customers),
        average_order=rounded((sold - undone) / (orders - undone_orders)) if orders > undone_orders else None,
        first_day=min(by_day, default=None),
        last_day=max(by_day, default=None),
        days_with_sales=len(by_day),
        change=_change(everywhen, scope, days_of(ledger)),
        top_products=sums.top(
            "product",
            revenue,
            ranking,
            "" if "product" in scope.names.keys() - scope.excluding else f"AND NOT {_IS_CHARGE}",
        ),
        charges=sorted(
            sums.top("product", None, Ranking(MOST_CHARGES), f"AND {_IS_CHARGE}"), key=lambda each: -abs(each.revenue)
        )[:TOP],
        top_regions=sums.top("region", revenue, ranking),
        top_customers=sums.top("customer", revenue, ranking),
        no_customer_percent=sums.known("customer", percent(anonymous or 0, revenue)),
        cancellations=_cancellations(sums, scope, ranking.count),
        outliers=_outliers(sums, ranking.count) if orders >= FEWEST_ORDERS_FOR_OUTLIERS else [],
        best_day=max(days, key=lambda each: each.revenue, default=None),
        worst_day=min(days, key=lambda each: each.revenue, default=None),
        trend_by=trend_by,
        trend=trend,
        bridge=_bridge(ledger, scope, rounded(sold), rounded(revenue)),
    )


def rows_beside(ledger: Ledger, scope: Scope) -> int:
    """What takes a count of `lines` to that of the files' rows: orders that were no sale, less the added refunds."""
    counts = "count(*) FILTER (skip IN ('unpaid', 'cancelled')) - count(*) FILTER (is_added)"
    return int(ledger.db.execute(f"SELECT {counts} FROM netted WHERE {scope.condition}").fetchall()[0][0])


def _bridge(ledger: Ledger, scope: Scope, sold: Decimal, revenue: Decimal) -> Bridge:
    sums = ", ".join(f"sum({each})" for each in (*netting.DEDUCTIONS, *netting.APART))
    query = f"SELECT {sums} FROM netted WHERE skip IS DISTINCT FROM 'currency' AND {scope.condition}"
    unpaid, cancelled, discounts, included_tax, tax, shipping = map(rounded, ledger.db.execute(query).fetchall()[0])
    return Bridge(
        gross=sold + unpaid + cancelled + discounts + included_tax,
        unpaid=unpaid,
        cancelled=cancelled,
        discounts=discounts,
        included_tax=included_tax,
        refunds=sold - revenue,
        tax=tax if "tax" in ledger.roles else None,
        shipping=shipping if shipping or "shipping" in ledger.roles else None,
    )


@dataclass(frozen=True)
class _Sums:
    """Queries on a table that `Ledger.add_up` made."""

    ledger: Ledger
    table: str

    @classmethod
    def of(cls, ledger: Ledger, scope: Scope, table: str) -> "_Sums":
        if not scope.names and not scope.span:
            return cls(ledger, "sums")
        ledger.add_up(table, scope.condition)
        return cls(ledger, table)

    def all(self, columns: str, more: str = "", *, by_product: bool = False) -> list[Any]:
        query = f"SELECT {columns} FROM {self.table} WHERE skip IS NULL AND by_product = {by_product} {more}"
        return self.ledger.db.execute(query).fetchall()

    def one(self, columns: str, more: str = "") -> Any:
        return self.all(columns, more)[0]

    def known(self, role: str, value: Any) -> Any:
        return value if role in self.ledger.roles else None

    def top(self, role: str, whole: Decimal | None, ranking: Ranking, condition: str = "") -> list[Share]:
        score = _SCORES.get(ranking.by)
        order = f"{score or f'sum({ranking.by})'} {'ASC' if ranking.lowest else 'DESC'}, {role} LIMIT {ranking.count}"
        # A name with no money on any row is a stock note, such as "damaged".
        more = f"{condition} AND {role} IS NOT NULL GROUP BY {role} HAVING bool_or(sign <> 0) ORDER BY {order}"
        found = self.all(f"{role}, sum(revenue), sum(units), {score or 'NULL'}", more, by_product=role == "product")
        return [
            Share(
                cut(name),
                rounded(revenue),
                percent(revenue, whole),
                self.known("quantity", _units(units)),
                scored if scored is None else rounded(Decimal(scored)),
            )
            for name, revenue, units, scored in found
        ]

    def stretch(self, span: Span) -> Stretch:
        revenue, orders, customers = self.one(
            f"sum(revenue), {_ORDERS}, count(DISTINCT customer)", f"AND {within(span)}"
        )
        counts = self.known("order", orders), self.known("customer", customers)
        return Stretch(span.first, span.last, rounded(revenue), *counts)


def _change(sums: _Sums, scope: Scope, days: list[date]) -> Change | None:
    """`days` are those of all the rows: a region with no sales last week was still open."""
    found: tuple[Period | None, Span, Span] | None
    if scope.span and (earlier := periods.before(scope.span, scope.period, days)):
        found = scope.period, scope.span, earlier
    else:
        found = periods.comparable(scope.period or "week", [d for d in days if not scope.span or scope.span.holds(d)])
    if not found:
        return None
    now, then = sums.stretch(found[1]), sums.stretch(found[2])
    pairs = (now.revenue, then.revenue), (now.orders, then.orders), (now.customers, then.customers)
    growth = [None if new is None or old is None else percent(new - old, old) for new, old in pairs]
    return Change(found[0], now, then, now.revenue - then.revenue, *growth)


def _cancellations(sums: _Sums, scope: Scope, count: int) -> Cancellations:
    rows, orders, amount = sums.one(f"sum(rows), count(DISTINCT {_ORDER}), -sum(revenue)", "AND sign < 0")
    if sums.all("1", f"AND {reversals.IS_ONE_OFF} LIMIT 1"):
        sums.ledger.add_up("sums_of_usual", f"{scope.condition} AND NOT {reversals.IS_ONE_OFF}")
        sums = _Sums(sums.ledger, "sums_of_usual")
    sold, usual = sums.one("sum(revenue) FILTER (sign > 0), coalesce(-sum(revenue) FILTER (sign < 0), 0)")
    ((charged, credited),) = sums.all(
        "coalesce(sum(revenue) FILTER (sign > 0), 0), coalesce(-sum(revenue) FILTER (sign < 0), 0)",
        f"AND {_IS_CHARGE}",
        by_product=True,
    )
    goods = usual - credited
    products = [
        Share(each.name, -each.revenue, percent(-each.revenue, goods), each.units and abs(each.units))
        for each in sums.top("product", None, Ranking(count, lowest=True), f"AND sign < 0 AND NOT {_IS_CHARGE}")
    ]
    return Cancellations(
        rows=rows or 0,
        orders=sums.known("order", orders),
        amount=rounded(amount),
        percent=percent(usual, sold),
        charges=rounded(credited),
        goods=rounded(goods),
        goods_percent=percent(goods, (sold or 0) - charged),
        top_products=products,
        reversed=rounded((amount or 0) - usual),
    )


def _outliers(sums: _Sums, count: int) -> list[Outlier]:
    """Beyond Tukey's fence on a scale of logarithms, since the sizes of orders are skewed."""
    ((low, median, high),) = sums.one(
        "quantile_disc(revenue, [0.25, 0.5, 0.75])", f"AND sign > 0 AND {_ORDER} IS NOT NULL"
    )
    fence = max(high * (high / low) ** Decimal("1.5"), median * OUTLIER_TIMES_MEDIAN)
    far = f"abs(revenue) > {rounded(fence, 6)} ORDER BY abs(revenue) DESC, {_ORDER} LIMIT {count}"
    found = sums.all(
        f"{sql.label(_ORDER)}, day, customer, revenue",
        f"AND {_ORDER} IS NOT NULL AND NOT {reversals.IS_ONE_OFF} AND {far}",
    )
    return [
        Outlier(cut(order or ""), day, customer and cut(customer), rounded(total), rounded(abs(total) / median, 1))
        for order, day, customer, total in found
    ]


def trend_of(by_day: dict[date, Decimal], period: Period | None) -> tuple[Period, list[Day]]:
    """Weeks are counted back from the last day, as for the change."""
    if not by_day:
        return "day", []
    last = max(by_day)
    length = (last - min(by_day)).days + 1
    period = period or ("day" if length <= MOST_TREND_POINTS else "week" if length <= 26 * 7 else "month")
    totals: dict[date, Decimal] = {}
    for day, revenue in by_day.items():
        week = day - timedelta(6 - (last - day).days % 7)
        first = {"day": day, "week": week, "month": day.replace(day=1)}[period]
        totals[first] = totals.get(first, Decimal(0)) + revenue
    return period, [Day(first, rounded(total)) for first, total in totals.items()][-MOST_TREND_POINTS:]


def within(span: Span) -> str:
    return f"day BETWEEN DATE '{span.first}' AND DATE '{span.last}'"


def _units(units: Decimal | None) -> Decimal:
    return Decimal(f"{(units or Decimal(0)).normalize():f}")


def cut(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
