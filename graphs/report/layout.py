"""Put sections together: a whole report, or the answer to one question."""

from pydantic import BaseModel

from retinue.graphs.report import periods
from retinue.graphs.report.actions import actions_for
from retinue.graphs.report.document import Document, Section, Table
from retinue.graphs.report.findings import LONGEST_RANKING, Analysis, Rows, Topic
from retinue.graphs.report.over_time import BRACKETED, change_in_brief
from retinue.graphs.report.sections import NEEDS, gross_to_net, key_figures, section_on
from retinue.graphs.report.wording import Voice, number
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase

NAMES_SHOWN = 3
LONGEST_TREND_TABLE = 12
_IN_A_REPORT: list[Topic] = ["change", "trend", "products", "regions", "customers", "cancellations", "outliers"]
_OVERVIEW: list[Topic] = ["totals", "change"]
_TITLES = {
    None: Phrase("Sales report", "销售报告"),
    "day": Phrase("Daily sales report", "销售日报"),
    "week": Phrase("Weekly sales report", "销售周报"),
    "month": Phrase("Monthly sales report", "销售月报"),
}
_ALL = Phrase("All sales", "全部销售")
_WITHOUT = Phrase("Without: {names}", "不含{names}")
_MORE = Phrase(" and {count} more", " 等，另有 {count} 个")
_MANY_MORE = Phrase(" and many more", " 等多个")
_PARTIAL = Phrase(
    "The files cover only a part of {asked}, so these are not the figures of the whole period.",
    "数据只覆盖了 {asked} 的一部分，因此这不是整期的数字。",
)
_TOTAL = Phrase(
    "Total of all rows read: {revenue}, after cancellations. Rows: {rows}{days}.",
    "全部数据的销售总额为 {revenue}（已扣除取消与退货），共 {rows} 行{days}。",
)
_CURRENCY = Phrase("The files name no currency, so amounts have none.", "文件没有注明币种，金额不带货币单位。")
_OPEN_DAYS = Phrase("Days with sales: {count} of {length}.", "{length} 天中有 {count} 天有销售记录。")
_AVERAGE = Phrase(
    "Orders and the average order count sales before refunds. The average leaves out fully reversed orders.",
    "订单数和平均订单金额按扣除退款之前的销售计算。平均订单金额不含整单冲销的订单。",
)
_QUERY = Phrase("Query: {query}", "查询语句：{query}")
_NO_ROWS = Phrase("The query found no rows.", "查询没有结果。")
_CUT = Phrase("Only the first {count} rows are shown.", "仅显示前 {count} 行。")


class Commentary(BaseModel):
    """The part of a report that is the writer's own."""

    summary: list[str]
    actions: list[str]


def commentary_on(found: Analysis, language: Language) -> Commentary:
    say = Voice(language, found.figures.currency)
    topics: list[Topic] = ["products", "regions", "cancellations"]
    known = [topic for topic in topics if NEEDS.get(topic, "") not in (*found.lacking, *found.question.only)]
    leads = [text for topic in known for text in section_on(topic, found, say).paragraphs[:1]]
    change = [] if "date" in found.lacking else [change_in_brief(found, say)]
    summary = [*section_on("totals", found, say).paragraphs, *change, *leads]
    return Commentary(summary=summary, actions=actions_for(found, say))


def report(found: Analysis, commentary: Commentary, language: Language) -> Document:
    say = Voice(language, found.figures.currency)
    sections = [section_on(topic, found, say) for topic in _IN_A_REPORT if NEEDS.get(topic) not in found.lacking]
    for section in sections:
        if section.charts and section.charts[0].over_time and len(section.charts[0].bars) > LONGEST_TREND_TABLE:
            section.table = None
    return Document(
        language=language,
        title=say(_TITLES[found.question.period if found.span else None]),
        subtitle=_scope(found, say),
        key_figures=key_figures(found, say),
        sections=[
            Section(heading=say("summary"), paragraphs=_warnings(found, say), points=commentary.summary),
            Section(heading=say("actions"), points=commentary.actions),
            *filter(None, [gross_to_net(found, say)]),
            *(section for section in sections if section.paragraphs),
            Section(heading=say("about"), points=_about(found, say)),
        ],
    )


def answer(found: Analysis, language: Language) -> Document:
    say = Voice(language, found.figures.currency)
    sections = [section_on(topic, found, say) for topic in dict.fromkeys(found.question.topics or _OVERVIEW)]
    sections[0].heading = ""
    closing = Section(paragraphs=[say.joined([*_warnings(found, say), *found.notes])])
    return Document(language=language, subtitle=_scope(found, say), sections=[*sections, closing])


def table(rows: Rows, language: Language) -> Document:
    """With its query, since only that says what the numbers are."""
    shown = Table(header=rows.columns, rows=rows.rows)
    found = Section(table=shown) if rows.rows else Section(paragraphs=[_NO_ROWS.say(language)])
    cut = [_CUT.say(language, count=len(rows.rows))] if rows.has_more else []
    closing = Section(paragraphs=[*cut, _QUERY.say(language, query=rows.query)])
    return Document(language=language, sections=[found, closing])


def _scope(found: Analysis, say: Voice) -> str:
    parts = []
    for role, names in found.question.names.items():
        rest = len(names) - NAMES_SHOWN
        more = say(_MANY_MORE if len(names) == LONGEST_RANKING else _MORE, count=rest) if rest > 0 else ""
        listed = f"{say(role)} {say.listed(names[:NAMES_SHOWN])}{more}"
        parts.append(say(_WITHOUT, names=listed) if role in found.question.excluding else listed)
    days = [say.days(found.covered.first, found.covered.last)] if found.covered else []
    return " · ".join([*(parts or [say(_ALL)]), *days])


def _warnings(found: Analysis, say: Voice) -> list[str]:
    said = [*found.warnings, *found.remarks]
    if not found.span or not found.covered:
        return said
    period = found.question.period
    asked = periods.whole(period, found.span.first) if period else found.span
    asked = periods.Span(asked.first, max(asked.last, found.question.last_day or asked.last))
    return said + ([] if asked == found.covered else [say(_PARTIAL, asked=say.days(asked.first, asked.last))])


def _about(found: Analysis, say: Voice) -> list[str]:
    days = say(BRACKETED, text=say.days(found.all_days.first, found.all_days.last)) if found.all_days else ""
    points = [say(_TOTAL, revenue=say.money(found.all_revenue), rows=number(found.all_rows), days=days)]
    if found.covered and (length := (found.covered.last - found.covered.first).days + 1) > 1:
        points.append(say(_OPEN_DAYS, count=found.figures.days_with_sales, length=length))
    points += [say(_AVERAGE)] if found.figures.orders and found.figures.cancellations.rows else []
    return points + ([] if say.currency else [say(_CURRENCY)]) + found.notes
