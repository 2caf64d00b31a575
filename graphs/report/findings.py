"""A question in the analyst's terms, and what DuckDB finds for it."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field

from retinue.graphs.report import periods, sql
from retinue.graphs.report.analysis import (
    TOP,
    Measure,
    Ranking,
    Scope,
    cut,
    days_of,
    figures_of,
    rows_beside,
    trend_of,
    within,
)
from retinue.graphs.report.columns import ROLES
from retinue.graphs.report.figures import Day, Figures, rounded
from retinue.graphs.report.periods import Period, Span
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.sales import Ledger
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase

Topic = Literal["totals", "change", "trend", "products", "regions", "customers", "cancellations", "outliers"]
Role = Literal["product", "region", "customer", "order"]

LONGEST_RANKING = 30
MOVERS_EACH_WAY = 2
PERIODS_OF_HISTORY = 12
NOTES_SHOWN = 20
NO_COLUMN = Phrase("The files have no {role} column, so I cannot tell.", "文件里没有{role}列，无法回答。")
_NO_SALES = Phrase(
    "The files have no such sales from {first} to {last}. They cover {start} to {end}.",
    "文件里没有 {first} 至 {last} 的相关销售记录。数据范围是 {start} 至 {end}。",
)
_NOT_TOGETHER = Phrase("No row has all of these: {names}.", "没有同时符合这些条件的记录：{names}。")


class Question(BaseModel):
    topics: list[Topic] = Field(default=[], description="What to show. Leave it empty for a report or an overview.")
    period: Period | None = Field(default=None, description="Only the data's latest day, week or month.")
    periods_back: int = Field(default=0, ge=0, le=1000, description="1 for the period before the latest.")
    first_day: date | None = None
    last_day: date | None = None
    names: dict[Role, list[str]] = Field(default={}, description="Only these, by their names or parts of them.")
    excluding: list[Role] = Field(default=[], description="The kinds whose names are left out instead.")
    count: int = Field(default=TOP, ge=1, le=LONGEST_RANKING, description="The length of a ranking.")
    by: Measure = "revenue"
    lowest: bool = False
    trend_by: Period | None = None

    @property
    def only(self) -> dict[Role, list[str]]:
        return {role: names for role, names in self.names.items() if role not in self.excluding}


class Mover(BaseModel):
    role: Literal["product", "region"]
    name: str
    change: Decimal


class Analysis(BaseModel):
    question: Question
    span: Span | None
    """The days that were asked for. `None` is all of them."""
    figures: Figures
    all_rows: int
    all_revenue: Decimal
    all_days: Span | None
    movers: list[Mover]
    """What rose and fell most in `figures.change`."""
    history: list[Day]
    """The latest periods of the length that was asked for."""
    mostly: dict[str, str]
    """The largest item of each outlier."""
    lacking: list[str]
    """The roles that no column has."""
    notes: list[str]
    """On how the files were read."""
    remarks: list[str] = []
    """On how the request was read."""
    warnings: list[str] = []
    """On what may make the total wrong."""

    @property
    def covered(self) -> Span | None:
        """The days that were asked for, as far as the files reach."""
        if not self.span or not self.all_days:
            return self.all_days
        return Span(max(self.span.first, self.all_days.first), min(self.span.last, self.all_days.last))


class Rows(BaseModel):
    """What a model's own query gave."""

    query: str
    columns: list[str]
    rows: list[list[str]]
    has_more: bool


class Findings(BaseModel):
    """Only the tools make these. Never write them yourself."""

    analysis: Analysis | None = None
    table: Rows | None = None


def analyse(ledger: Ledger, question: Question, language: Language) -> Analysis:
    """The question's names are spelled as in the data."""
    days = days_of(ledger)
    if question.by == "orders" and "products" in (question.topics or ["products"]):  # Orders are not kept by product.
        question = question.model_copy(update={"by": "units"})
    if (role := {"units": "quantity", "orders": "order"}.get(question.by)) and role not in ledger.roles:
        raise DataError(NO_COLUMN, role=ROLES[role])
    span = _span(question, days)
    named: dict[str, list[str]] = {role: names for role, names in question.names.items() if names}
    scope = Scope(named, span, _period(question, span), frozenset(question.excluding))
    figures = figures_of(ledger, scope, Ranking(question.count, question.by, question.lowest), question.trend_by)
    if not figures.rows and span:
        raise DataError(_NO_SALES, first=span.first, last=span.last, start=days[0], end=days[-1])
    if not figures.rows:
        raise DataError(
            _NOT_TOGETHER, names=", ".join(cut(names[0]) + "…" * (len(names) > 1) for names in scope.names.values())
        )
    query = "SELECT sum(rows), sum(revenue) FROM sums WHERE by_product AND skip IS NULL"
    ((rows, revenue),) = ledger.db.execute(query).fetchall()
    shown = {role: [cut(name) for name in names[:LONGEST_RANKING]] for role, names in question.names.items()}
    return Analysis(
        question=question.model_copy(update={"names": shown, "period": scope.period}),
        span=span,
        figures=figures,
        all_rows=(rows or 0) + rows_beside(ledger, Scope()),
        all_revenue=rounded(revenue),
        all_days=Span(days[0], days[-1]) if days else None,
        movers=_movers(ledger, scope, figures),
        history=_history(ledger, scope),
        mostly=_mostly(ledger, scope, [each.order for each in figures.outliers]),
        lacking=[role for role in ("date", "order", "product", "customer", "region") if role not in ledger.roles],
        notes=[note.say(language) for note in ledger.notes[:NOTES_SHOWN]],
        warnings=[note.say(language) for note in ledger.warnings],
    )


def _span(question: Question, days: list[date]) -> Span | None:
    if question.first_day or question.last_day:
        if not days:
            raise DataError(NO_COLUMN, role=ROLES["date"])
        first = question.first_day or min(days[0], question.last_day or days[0])
        first, last = sorted([first, question.last_day or max(days[-1], first)])
        # A month that is still running is compared with as many days of the month before.
        return Span(first, days[-1] if first <= days[-1] < last else last)
    if not question.period or not days:
        return None
    span = periods.latest(question.period, days[-1])
    for _ in range(question.periods_back):
        span = periods.latest(question.period, span.first - timedelta(1))
    return span


def _period(question: Question, span: Span | None) -> Period | None:
    """Days that were given by their dates are a period only if they make one."""
    if not span or not (question.first_day or question.last_day):
        return question.period
    month = periods.whole("month", span.first.replace(day=1))
    if span.first == month.first and month.last in (span.last, question.last_day):
        return "month"
    return "day" if span.first == span.last else "week" if span == periods.whole("week", span.first) else None


def _movers(ledger: Ledger, scope: Scope, figures: Figures) -> list[Mover]:
    if not (change := figures.change):
        return []
    now, then = (within(Span(each.first_day, each.last_day)) for each in (change.current, change.previous))
    moved = ledger.db.execute(f"""
        SELECT if(grouping(product) = 0, 'product', 'region'), coalesce(product, region) AS name, sum(moved) AS change
        FROM (
            SELECT {sql.label("product")} AS product, {sql.label("region")} AS region,
                if({now}, amount, -amount) AS moved
            FROM lines WHERE skip IS NULL AND ({now} OR {then}) AND {replace(scope, span=None).condition}
        ) GROUP BY GROUPING SETS (product, region) HAVING name IS NOT NULL
        ORDER BY abs(change) DESC, name""").fetchall()
    movers: list[Mover] = []
    for role in ("product", "region"):
        own = [each for each in moved if each[0] == role]
        for sign in (1, -1) if len(own) > 1 else ():
            largest = [each for each in own if rounded(each[2]) * sign > 0][:MOVERS_EACH_WAY]
            movers += [Mover(role=role, name=cut(name), change=rounded(amount)) for _, name, amount in largest]
    return movers


def _history(ledger: Ledger, scope: Scope) -> list[Day]:
    if not scope.span or not scope.period:
        return []
    condition = f"skip IS NULL AND day <= DATE '{scope.span.last}' AND {replace(scope, span=None).condition}"
    by_day = ledger.db.execute(f"SELECT day, sum(amount) FROM lines WHERE {condition} GROUP BY day ORDER BY day")
    # Weeks are counted back from the span's last day, even if nothing was sold on it.
    days = dict(by_day.fetchall())
    days.setdefault(scope.span.last, Decimal(0))
    return trend_of(days, scope.period)[1][-PERIODS_OF_HISTORY:]


def _mostly(ledger: Ledger, scope: Scope, orders: list[str]) -> dict[str, str]:
    if not orders:
        return {}
    condition = f"{scope.condition} AND {Scope({'order': orders}).condition}"
    query = f"""SELECT {sql.label(sql.name("order"))}, arg_max({sql.label("product")}, (abs(amount), product))
        FROM lines WHERE skip IS NULL AND {condition} GROUP BY ALL"""
    return {order: cut(product) for order, product in ledger.db.execute(query).fetchall() if product}
