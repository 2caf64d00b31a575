"""One section for each topic. Its first paragraph answers the question that the topic stands for."""

from collections.abc import Callable
from functools import partial

from retinue.graphs.report import over_time
from retinue.graphs.report.columns import ROLES
from retinue.graphs.report.document import Bar, Chart, Section, Table
from retinue.graphs.report.figures import Share, rounded
from retinue.graphs.report.findings import NO_COLUMN, Analysis, Topic
from retinue.graphs.report.over_time import BRACKETED
from retinue.graphs.report.wording import Voice, number, share
from retinue.nodes.text.phrases import Phrase

NEEDS = {
    "change": "date",
    "trend": "date",
    "products": "product",
    "regions": "region",
    "customers": "customer",
    "outliers": "order",
}
_REVENUE = Phrase("Revenue was {revenue}, after cancellations.", "销售额为 {revenue}（已扣除取消与退货）。")
_LEADS = {
    ("revenue", False): Phrase("{name} led with {revenue}{share}.", "{name} 的销售额最高，为 {revenue}{share}。"),
    ("revenue", True): Phrase("{name} was lowest with {revenue}{share}.", "{name} 的销售额最低，为 {revenue}{share}。"),
    ("orders", False): Phrase("{name} had the most orders: {score}.", "{name} 的订单最多，有 {score} 个。"),
    ("orders", True): Phrase("{name} had the fewest orders: {score}.", "{name} 的订单最少，有 {score} 个。"),
    ("cancelled", False): Phrase("{name} had most cancelled: {score}.", "{name} 的取消与退货最多，为 {score}。"),
    ("cancelled", True): Phrase("{name} had least cancelled: {score}.", "{name} 的取消与退货最少，为 {score}。"),
    ("units", False): Phrase("{name} had the most units: {units}.", "{name} 的销量最高，为 {units}。"),
    ("units", True): Phrase("{name} had the fewest units: {units}.", "{name} 的销量最低，为 {units}。"),
}
_AMONG = {
    "product": Phrase("Among products, {name}", "商品中，{name}"),
    "region": Phrase("Among regions, {name}", "地区中，{name}"),
    "customer": Phrase("Among customers, {name}", "客户中，{name}"),
}
_NAMED = Phrase("{name}: {value}", "{name}：{value}")
_OF_REVENUE = Phrase("{share} of revenue", "占 {share}")
_CHARGES = Phrase(
    "Postage, fees and the like count in revenue, but are not ranked as products. The largest: {names}.",
    "运费、手续费等已计入销售额，但不参与商品排名。金额最大的有：{names}。",
)
_ANONYMOUS = Phrase("Rows that name no customer make up {share} of revenue.", "未记录客户的销售占销售额的 {share}。")
_NONE_CANCELLED = Phrase("The files show no refund and no negative row.", "文件中没有退款或金额为负的记录。")
_CANCELLED = Phrase(
    "Refunds and other negative rows came to {amount}{share}.", "退款、退货等负数记录合计 {amount}{share}。"
)
_REVERSED = Phrase(
    "One-off orders that were reversed in full make up {amount}, and are left out of the shares and the advice.",
    "其中 {amount} 是个别订单的整单冲销，不计入占比和建议。",
)
_REST = Phrase("The rest is {share} of the other sales.", "其余部分占其他销售的 {share}。")
_OF_SALES = Phrase("{share} of gross sales", "占扣除前销售额的 {share}")
_OF_WHICH = Phrase(
    "Of that, {charges} is fees, discounts or adjustments, and {goods} is goods{share}.",
    "其中 {charges} 是费用、折扣或调账，{goods} 是商品{share}。",
)
_OF_GOODS = Phrase("{share} of goods sold", "占商品销售的 {share}")
_MOST_CANCELLED = Phrase(
    "The product cancelled most was {name}, for {amount}.", "取消与退货金额最高的商品是 {name}，为 {amount}。"
)
_CALLED_OFF = Phrase(
    "Orders marked as cancelled came to {amount}, and were never counted as sales.",
    "标记为已取消的订单合计 {amount}，未计入销售。",
)
_APART = Phrase("Apart from revenue: {name}, {amount}.", "不计入销售额的{name}：{amount}。")
_COUNTED = Phrase("Rows affected: {rows}. Orders affected: {orders}.", "共 {rows} 行，涉及 {orders} 个单号。")
_NO_OUTLIER = Phrase(
    "No order stands out, or there are too few orders to tell.", "没有金额明显异常的订单，或订单太少无法判断。"
)
_OUTLIER = Phrase(
    "The most unusual is order {order} for {amount}, {times} times the median order.",
    "最突出的是订单 {order}，金额 {amount}，是订单中位数的 {times} 倍。",
)


def section_on(topic: Topic, found: Analysis, say: Voice) -> Section:
    if (role := NEEDS.get(topic, "")) in found.lacking:
        return Section(heading=say(topic), paragraphs=[say(NO_COLUMN, role=say(ROLES[role]))])
    return _SECTIONS[topic](found, say)


def key_figures(found: Analysis, say: Voice) -> list[tuple[str, str]]:
    figures = found.figures
    counts = {"orders": figures.orders, "buyers": figures.customers, "units": figures.units}
    shown = [(say(name), number(count)) for name, count in counts.items() if count is not None]
    if "product" in found.question.only:  # The rest of its orders is not in the figures.
        shown += [(say("price"), say.money(rounded(figures.revenue / figures.units)))] if figures.units else []
    elif figures.average_order:
        shown.append((say("average"), say.money(figures.average_order)))
    return [(say("revenue"), say.money(figures.revenue)), *shown]


def gross_to_net(found: Analysis, say: Voice) -> Section | None:
    """`None` where gross is net, and nothing is apart."""
    if not (bridge := found.figures.bridge):
        return None
    steps = {name: getattr(bridge, name) for name in ("unpaid", "cancelled", "discounts", "included_tax", "refunds")}
    rows = [[say(name), say.money(-amount)] for name, amount in steps.items() if amount]
    apart = {
        name: amount for name, amount in (("tax", bridge.tax), ("shipping", bridge.shipping)) if amount is not None
    }
    if not rows and not apart:
        return None
    rows = [[say("gross"), say.money(bridge.gross)], *rows, [say("revenue"), say.money(found.figures.revenue)]]
    return Section(
        heading=say("bridge"),
        table=Table(header=["", say("amount")], rows=rows),
        points=[say(_APART, name=say(name), amount=say.money(amount)) for name, amount in apart.items()],
    )


def _totals(found: Analysis, say: Voice) -> Section:
    return Section(
        heading=say("summary"),
        paragraphs=[say(_REVENUE, revenue=say.money(found.figures.revenue))],
        points=[say(_NAMED, name=name, value=value) for name, value in key_figures(found, say)[1:]],
    )


def _ranking(role: str, found: Analysis, say: Voice) -> Section:
    figures, question, section = found.figures, found.question, Section(heading=say(f"{role}s"))
    if shares := {"product": figures.top_products, "region": figures.top_regions}.get(role, figures.top_customers):
        first = shares[0]
        spelled = say.money if question.by == "cancelled" else lambda score: number(int(score))
        scores = [spelled(each.score) for each in shares if each.score is not None]
        name = say(_AMONG[role], name=first.name)
        values = {"revenue": say.money(first.revenue), "units": number(first.units), "score": next(iter(scores), "")}
        part = _part(_OF_REVENUE, share(first.percent), say)
        section.paragraphs.append(say(_LEADS[question.by, question.lowest], name=name, share=part, **values))
        section.table = table = _table(role, "revenue", shares, say)
        if scores:
            table.header.append(say("orders" if question.by == "orders" else "cancellations"))
            table.rows = [[*row, score] for row, score in zip(table.rows, scores, strict=True)]
    if len(shares) > 1 and role != "customer":
        bars = [Bar(label=each.name, value=float(each.revenue), shown=say.money(each.revenue)) for each in shares]
        section.charts.append(Chart(name=f"{role}s", title=say("revenue"), bars=bars))
    if role == "product" and figures.charges and "product" not in question.only:
        names = [each.name + say(BRACKETED, text=say.money(each.revenue)) for each in figures.charges]
        section.points.append(say(_CHARGES, names=say.listed(names)))
    if role == "customer" and figures.no_customer_percent:
        section.points.append(say(_ANONYMOUS, share=share(figures.no_customer_percent)))
    return section


def _cancellations(found: Analysis, say: Voice) -> Section:
    cancelled, section = found.figures.cancellations, Section(heading=say("cancellations"))
    if (bridge := found.figures.bridge) and bridge.cancelled:
        section.points.append(say(_CALLED_OFF, amount=say.money(bridge.cancelled)))
    if not cancelled.rows:
        return section.model_copy(update={"paragraphs": [say(_NONE_CANCELLED)]})
    said = [say(_CANCELLED, amount=say.money(cancelled.amount), share=_part(_OF_SALES, share(cancelled.percent), say))]
    if cancelled.reversed:
        said = [say(_CANCELLED, amount=say.money(cancelled.amount), share="")]
        said.append(say(_REVERSED, amount=say.money(cancelled.reversed)))
        said += [say(_REST, share=share(cancelled.percent))] if cancelled.percent else []
    if cancelled.charges:
        part = _part(_OF_GOODS, share(cancelled.goods_percent), say)
        said.append(say(_OF_WHICH, charges=say.money(cancelled.charges), goods=say.money(cancelled.goods), share=part))
    section.paragraphs.append(say.joined(said))
    if cancelled.orders:
        section.paragraphs.append(say(_COUNTED, rows=number(cancelled.rows), orders=number(cancelled.orders)))
    if cancelled.top_products:
        first = cancelled.top_products[0]
        section.paragraphs.append(say(_MOST_CANCELLED, name=first.name, amount=say.money(first.revenue)))
        section.table = _table("product", "amount", cancelled.top_products, say)
    return section


def _outliers(found: Analysis, say: Voice) -> Section:
    if not (outliers := found.figures.outliers):
        return Section(heading=say("outliers"), paragraphs=[say(_NO_OUTLIER)])
    first = outliers[0]
    rows = [
        [
            *(str(cell or "–") for cell in (each.order, each.day, each.customer, found.mostly.get(each.order))),
            say.money(each.revenue),
            number(each.times_median),
        ]
        for each in outliers
    ]
    header = [say(word) for word in ("order", "day", "customer", "item", "amount", "times")]
    return Section(
        heading=say("outliers"),
        paragraphs=[say(_OUTLIER, order=first.order, amount=say.money(first.revenue), times=first.times_median)],
        table=Table(header=header, rows=rows, text_columns=4),
    )


def _part(phrase: Phrase, percent: str, say: Voice) -> str:
    return "" if percent == share(None) else say(BRACKETED, text=say(phrase, share=percent))


def _table(role: str, measure: str, shares: list[Share], say: Voice) -> Table:
    width = 3 if shares[0].units is None else 4
    rows = [[each.name, say.money(each.revenue), share(each.percent), number(each.units)][:width] for each in shares]
    return Table(
        header=[say(role), say(measure), say("share"), say("units" if measure == "revenue" else "quantity")][:width],
        rows=rows,
    )


_SECTIONS: dict[Topic, Callable[[Analysis, Voice], Section]] = {
    "totals": _totals,
    "change": over_time.change,
    "trend": over_time.trend,
    "products": partial(_ranking, "product"),
    "regions": partial(_ranking, "region"),
    "customers": partial(_ranking, "customer"),
    "cancellations": _cancellations,
    "outliers": _outliers,
}
