"""The words of a report, and how its numbers and dates are spelled."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase

WORDS = {
    "revenue": Phrase("Revenue", "销售额"),
    "orders": Phrase("Orders", "订单数"),
    "buyers": Phrase("Customers", "客户数"),
    "average": Phrase("Average order", "平均订单金额"),
    "price": Phrase("Average price", "平均单价"),
    "units": Phrase("Units", "销量"),
    "quantity": Phrase("Units", "数量"),
    "share": Phrase("Share", "占比"),
    "amount": Phrase("Amount", "金额"),
    "product": Phrase("Product", "商品"),
    "region": Phrase("Region", "地区"),
    "customer": Phrase("Customer", "客户"),
    "order": Phrase("Order", "订单"),
    "day": Phrase("Day", "日期"),
    "week": Phrase("Week", "周"),
    "month": Phrase("Month", "月份"),
    "item": Phrase("Largest item", "主要项目"),
    "times": Phrase("× median", "中位数倍数"),
    "difference": Phrase("Change", "变化"),
    "partial": Phrase("(part)", "（不完整）"),
    "summary": Phrase("Summary", "摘要"),
    "actions": Phrase("Suggested actions", "建议行动"),
    "change": Phrase("Change on the period before", "环比变化"),
    "trend": Phrase("Revenue over time", "销售走势"),
    "products": Phrase("Products", "商品排行"),
    "regions": Phrase("Regions", "地区排行"),
    "customers": Phrase("Customers", "客户排行"),
    "cancellations": Phrase("Cancellations", "取消与退货"),
    "outliers": Phrase("Unusual orders", "异常订单"),
    "bridge": Phrase("From gross to net", "从下单金额到销售额"),
    "gross": Phrase("Gross, before discounts", "下单金额（折扣前）"),
    "unpaid": Phrase("Unpaid or failed orders", "未付款或支付失败"),
    "cancelled": Phrase("Cancelled orders", "已取消的订单"),
    "discounts": Phrase("Discounts", "折扣与优惠"),
    "included_tax": Phrase("Tax included in prices", "价内税"),
    "refunds": Phrase("Refunds and other negative rows", "退款及其他负数记录"),
    "tax": Phrase("tax", "税费"),
    "shipping": Phrase("shipping and other charges", "运费及其他费用"),
    "about": Phrase("About the data", "数据说明"),
}
_WEEKDAYS = Phrase("Mon Tue Wed Thu Fri Sat Sun", "周一 周二 周三 周四 周五 周六 周日")
_DAYS = Phrase("{first} to {last}", "{first} 至 {last}")


@dataclass(frozen=True)
class Voice:
    language: Language
    currency: str | None

    def __call__(self, phrase: Phrase | str, **values: object) -> str:
        """A text is a key of `WORDS`."""
        return (WORDS[phrase] if isinstance(phrase, str) else phrase).say(self.language, **values)

    def money(self, amount: Decimal, *, signed: bool = False) -> str:
        sign, digits = "-" if amount < 0 else "+" * signed, f"{abs(amount):,.2f}"
        if self.currency and self.currency.isalpha():
            return f"{sign}{digits} {self.currency}"
        return f"{sign}{self.currency or ''}{digits}"

    def days(self, first: date, last: date) -> str:
        return str(first) if first == last else self(_DAYS, first=first, last=last)

    def weekday(self, day: date) -> str:
        return self(_WEEKDAYS).split()[day.weekday()]

    def listed(self, items: list[str]) -> str:
        return self(Phrase(", ", "、")).join(items)

    def joined(self, sentences: list[str]) -> str:
        return self(Phrase(" ", "")).join(filter(None, sentences))


def number(value: Decimal | int | None) -> str:
    return "–" if value is None else f"{value:,}"


def share(percent: Decimal | None, *, signed: bool = False) -> str:
    return "–" if percent is None else f"{percent:{'+' * signed},}%"
