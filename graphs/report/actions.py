"""What the figures suggest doing, the most pressing first. Each action names the figure that calls for it."""

from collections.abc import Iterator
from itertools import islice

from retinue.graphs.report.figures import percent
from retinue.graphs.report.findings import Analysis
from retinue.graphs.report.wording import Voice, number, share
from retinue.nodes.text.phrases import Phrase

MOST_ACTIONS = 5
# In percent of revenue, or of the goods sold.
NOTABLE_CHANGE = 5
NOTABLE_CHARGE = 5
NOTABLE_RETURNS = 3
NOTABLE_ORDER = 5
LARGE_CUSTOMER = 15
LARGE_REGION = 70
MANY_ANONYMOUS = 10

_CHARGE = Phrase(
    "Have finance check {name}: it takes {amount} off revenue, and may belong under costs.",
    "请财务核对 {name}：它使销售额减少了 {amount}，可能应当计入费用。",
)
_ONE_OFF = Phrase(
    "Do not plan on this growth yet: order {order} alone brought {amount}, and revenue rose by {rise}.",
    "暂勿按这一增速做计划：销售额增加了 {rise}，而仅订单 {order} 就贡献了 {amount}。",
)
_FELL = Phrase(
    "Find out why {name} fell by {amount}, as revenue fell {share}: check stock, prices and lost orders.",
    "查明 {name} 为何减少 {amount}（整体销售额下降 {share}）：检查库存、价格和流失的订单。",
)
_ROSE = Phrase(
    "Find out what lifted {name} by {amount}, and whether it can be repeated.",
    "了解 {name} 增加 {amount} 的原因，评估能否延续。",
)
_RETURNS = Phrase(
    "Ask why {name} comes back: it is {amount} of the cancelled goods, which are {share} of goods sold.",
    "排查 {name} 的退货原因：商品取消与退货占商品销售的 {share}，其中它占 {amount}。",
)
_CONFIRM = Phrase(
    "Confirm order {order} ({amount}), which is {times} times the median order.",
    "核实订单 {order}（{amount}）：金额是订单中位数的 {times} 倍。",
)
_CUSTOMER = Phrase(
    "Stay close to customer {name}, who brings {share} of revenue.", "重点维护客户 {name}：其贡献了 {share} 的销售额。"
)
_REGION = Phrase(
    "{name} brings {share} of revenue. To depend on it less, try a promotion in {second}, the next largest.",
    "{name} 占销售额的 {share}。为降低依赖，可在排名第二的 {second} 试做推广。",
)
_ANONYMOUS = Phrase(
    "Record the customer on every sale: {share} of revenue has none, and cannot be followed up.",
    "补全客户信息：{share} 的销售额没有客户记录，无法跟进。",
)
_STOCK = Phrase(
    "Check the stock of {name}, the best seller at {amount}.", "检查 {name} 的库存：它的销售额最高，为 {amount}。"
)
_NOTHING = Phrase("Nothing in these figures calls for action.", "这些数据中没有需要特别处理的事项。")


def actions_for(found: Analysis, say: Voice) -> list[str]:
    every = (action for rule in (_on_charges, _on_change, _on_risks, _on_leaders) for action in rule(found, say))
    return list(islice(every, MOST_ACTIONS)) or [say(_NOTHING)]


def _on_charges(found: Analysis, say: Voice) -> Iterator[str]:
    for charge in found.figures.charges:
        if charge.revenue < 0 and -charge.revenue * 100 >= NOTABLE_CHARGE * abs(found.figures.revenue):
            yield say(_CHARGE, name=charge.name, amount=say.money(-charge.revenue))


def _on_change(found: Analysis, say: Voice) -> Iterator[str]:
    change = found.figures.change
    if not change or change.revenue_percent is None or abs(change.revenue_percent) < NOTABLE_CHANGE:
        return
    if change.period == "day" and found.question.period != "day":  # One day against another is no trend.
        return
    recent = [o for o in found.figures.outliers if o.day and o.day >= change.current.first_day]
    if one_off := next((each for each in recent if 0 < change.revenue < each.revenue * 2), None):
        yield say(_ONE_OFF, order=one_off.order, amount=say.money(one_off.revenue), rise=say.money(change.revenue))
        return
    charges = {each.name for each in found.figures.charges}
    for mover in [each for each in found.movers if each.change * change.revenue > 0 and each.name not in charges][:1]:
        values = {"name": mover.name, "amount": say.money(abs(mover.change))}
        yield say(_ROSE if mover.change > 0 else _FELL, share=share(abs(change.revenue_percent)), **values)


def _on_risks(found: Analysis, say: Voice) -> Iterator[str]:
    figures, cancelled = found.figures, found.figures.cancellations
    if cancelled.top_products and (cancelled.goods_percent or 0) >= NOTABLE_RETURNS:
        first = cancelled.top_products[0]
        yield say(_RETURNS, name=first.name, amount=say.money(first.revenue), share=share(cancelled.goods_percent))
    for order in figures.outliers[:1]:
        amount = say.money(order.revenue)
        if (percent(abs(order.revenue), figures.revenue) or 0) >= NOTABLE_ORDER:
            yield say(_CONFIRM, order=order.order, amount=amount, times=number(order.times_median))
    if (figures.no_customer_percent or 0) >= MANY_ANONYMOUS:
        yield say(_ANONYMOUS, share=share(figures.no_customer_percent))


def _on_leaders(found: Analysis, say: Voice) -> Iterator[str]:
    if found.question.lowest or found.question.by != "revenue":
        return
    figures = found.figures
    customers, regions, products = figures.top_customers, figures.top_regions, figures.top_products
    if len(customers) > 1 and (customers[0].percent or 0) >= LARGE_CUSTOMER:
        yield say(_CUSTOMER, name=customers[0].name, share=share(customers[0].percent))
    if len(regions) > 1 and regions[1].revenue > 0 and (regions[0].percent or 0) >= LARGE_REGION:
        yield say(_REGION, name=regions[0].name, share=share(regions[0].percent), second=regions[1].name)
    if len(products) > 1 and products[0].revenue > 0:
        yield say(_STOCK, name=products[0].name, amount=say.money(products[0].revenue))
