"""The sections on the change from the period before, and on the trend."""

from decimal import Decimal

from retinue.graphs.report import periods
from retinue.graphs.report.analysis import MOST_TREND_POINTS
from retinue.graphs.report.document import Bar, Chart, Section, Table
from retinue.graphs.report.figures import Day
from retinue.graphs.report.findings import Analysis
from retinue.graphs.report.periods import Period, Span
from retinue.graphs.report.wording import Voice, number, share
from retinue.nodes.text.phrases import Phrase

_ROSE = Phrase(
    "Revenue for {now} was {amount}{percent} higher than for {then}.",
    "{now} 的销售额比 {then} 增加 {amount}{percent}。",
)
_FELL = Phrase(
    "Revenue for {now} was {amount}{percent} lower than for {then}.", "{now} 的销售额比 {then} 减少 {amount}{percent}。"
)
_LEVEL = Phrase("Revenue for {now} was the same as for {then}.", "{now} 的销售额与 {then} 持平。")
_NOTHING_BEFORE = Phrase(
    "The files do not cover the whole period before, so there is no like comparison.",
    "数据没有完整覆盖上一期，无法计算整期环比。",
)
_SHORTER = Phrase(
    "The files do not cover the whole period before, so the last two {periods} are compared instead.",
    "数据没有完整覆盖上一期，因此改为比较最近两{periods}。",
)
_PERIODS = {"day": Phrase("days with sales", "个有销售的日期"), "week": Phrase("weeks", "周")}
_MOVED = {
    ("product", True): Phrase("Items that rose most: {names}", "增加最多的项目：{names}"),
    ("product", False): Phrase("Items that fell most: {names}", "减少最多的项目：{names}"),
    ("region", True): Phrase("Regions that rose most: {names}", "增加最多的地区：{names}"),
    ("region", False): Phrase("Regions that fell most: {names}", "减少最多的地区：{names}"),
}
_BEST = Phrase(
    "The best day was {best} with {most}, and the weakest was {worst} with {least}.",
    "销售额最高的一天是 {best}，为 {most}；最低的是 {worst}，为 {least}。",
)
_BEST_PERIOD = Phrase(
    "Of these, {best} was highest with {most}, and {worst} lowest with {least}.",
    "其中最高的是 {best}，为 {most}；最低的是 {worst}，为 {least}。",
)
_BY = {
    "day": Phrase("Revenue by day", "每日销售额"),
    "week": Phrase("Revenue by week, each under its first day", "每周销售额（按起始日标注）"),
    "month": Phrase("Revenue by month", "每月销售额"),
}
_PALE = Phrase(" (pale: partly covered)", "（浅色：数据不完整）")
_LATEST = Phrase("Only the latest {count} are listed.", "仅列出最近 {count} 期。")
BRACKETED = Phrase(" ({text})", "（{text}）")


def change_in_brief(found: Analysis, say: Voice) -> str:
    """For a summary, where a comparison of shorter periods would be taken for the one that was asked for."""
    return say(_NOTHING_BEFORE) if _is_shorter(found) else _change_in_words(found, say)


def _is_shorter(found: Analysis) -> bool:
    change = found.figures.change
    return bool(change and change.period != (found.question.period if found.span else "week"))


def _change_in_words(found: Analysis, say: Voice) -> str:
    if not (moved := found.figures.change):
        return say(_NOTHING_BEFORE)
    now, then = (say.days(each.first_day, each.last_day) for each in (moved.current, moved.previous))
    percent = "" if moved.revenue_percent is None else say(BRACKETED, text=share(abs(moved.revenue_percent)))
    phrase = _ROSE if moved.revenue > 0 else _FELL if moved.revenue else _LEVEL
    why = say(_SHORTER, periods=say(_PERIODS[moved.period])) if _is_shorter(found) and moved.period in _PERIODS else ""
    return say.joined([why, say(phrase, now=now, then=then, amount=say.money(abs(moved.revenue)), percent=percent)])


def change(found: Analysis, say: Voice) -> Section:
    section = Section(heading=say("change"), paragraphs=[_change_in_words(found, say)])
    if not (moved := found.figures.change):
        return section
    pair = moved.previous, moved.current
    rows = [
        [say("revenue"), *(say.money(each.revenue) for each in pair), share(moved.revenue_percent, signed=True)],
        [say("orders"), *(number(each.orders) for each in pair), share(moved.orders_percent, signed=True)],
        [say("buyers"), *(number(each.customers) for each in pair), share(moved.customers_percent, signed=True)],
    ]
    header = ["", *(say.days(each.first_day, each.last_day) for each in pair), say("difference")]
    section.table = Table(header=header, rows=[row for row in rows if row[1] != number(None)])
    for kind, phrase in _MOVED.items():
        movers = [each for each in found.movers if (each.role, each.change > 0) == kind]
        if names := [each.name + say(BRACKETED, text=say.money(each.change, signed=True)) for each in movers]:
            section.points.append(say(phrase, names=say.listed(names)))
    return section


def trend(found: Analysis, say: Voice) -> Section:
    figures, section = found.figures, Section(heading=say("trend"))
    if not (figures.best_day and figures.worst_day and found.all_days and (covered := found.covered)):
        return section
    by, points = figures.trend_by, figures.trend

    def label(point: Day, period: Period) -> str:
        span = periods.whole(period, point.day)
        if period == "day":
            return f"{point.day} {say.weekday(point.day)}"
        text = f"{point.day:%Y-%m}" if period == "month" else say.days(span.first, span.last)
        return f"{text} {say('partial')}" if _is_partial(point, period, covered) else text

    def extremes(phrase: Phrase, best: Day, worst: Day, period: Period) -> str:
        amounts = {"most": say.money(best.revenue), "least": say.money(worst.revenue)}
        return say(phrase, best=label(best, period), worst=label(worst, period), **amounts)

    if found.question.trend_by in (None, "day") and figures.days_with_sales > 1:
        section.paragraphs.append(extremes(_BEST, figures.best_day, figures.worst_day, "day"))
    elif len(ranked := sorted(points, key=lambda each: each.revenue)) > 1:
        section.paragraphs.append(extremes(_BEST_PERIOD, ranked[-1], ranked[0], by))
    if len(points) == MOST_TREND_POINTS and points[0].day > (figures.first_day or covered.first):
        section.paragraphs.append(say(_LATEST, count=len(points)))
    section.table = Table(header=[say(by), say("revenue")], rows=[[label(p, by), say.money(p.revenue)] for p in points])
    if len(points) > 1:
        section.charts.append(_chart("trend", points, by, covered, say))
    if len(found.history) > 1 and found.question.period:
        so_far = Span(found.all_days.first, covered.last)
        section.charts.append(_chart("history", found.history, found.question.period, so_far, say))
    return section


def _is_partial(point: Day, period: Period, covered: Span) -> bool:
    return not (covered.holds(point.day) and covered.holds(periods.whole(period, point.day).last))


def _chart(name: str, points: list[Day], period: Period, covered: Span, say: Voice) -> Chart:
    def bar(point: Day) -> Bar:
        label = f"{point.day:%Y-%m}" if period == "month" else f"{point.day:%m-%d} {say.weekday(point.day)}"
        is_partial = _is_partial(point, period, covered)
        return Bar(label=label, value=float(point.revenue), shown=_briefly(point.revenue, say), is_partial=is_partial)

    bars = list(map(bar, points))
    title = say(_BY[period]) + (say(_PALE) if any(each.is_partial for each in bars) else "")
    return Chart(name=name, title=title, bars=bars, over_time=True)


def _briefly(amount: Decimal, say: Voice) -> str:
    if abs(amount) < 1_000_000:
        return f"{amount:,.0f}"
    return f"{amount / 10_000:,.0f}万" if say.language == "zh" else f"{amount / 1_000_000:,.2f}M"
