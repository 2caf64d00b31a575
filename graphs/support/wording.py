"""How the desk words a shop's records, in each language."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from babel.numbers import format_currency

from retinue.graphs.support.glossary import translated
from retinue.graphs.support.records import (
    NOT_SHIPPED,
    Account,
    Address,
    Fulfillment,
    Item,
    Order,
    Product,
    Status,
    Translations,
    Variant,
)
from retinue.graphs.support.terms import Terms
from retinue.nodes.text.language import HAN, Language
from retinue.nodes.text.phrases import Phrase

LONGEST_LIST = 20

NO_SUCH_ORDER = Phrase(
    "No such order: I cannot find order {order_id} on your account. Please check the number.",
    "没有找到订单 {order_id}：您的账户下没有这个订单，请核对订单号。",
)
TO_A_PERSON = Phrase("Talk to a person", "转人工")
CATEGORIES = {
    "delivery": Phrase("a delivery problem", "物流问题"),
    "product": Phrase("a product problem", "商品问题"),
    "billing": Phrase("a billing problem", "付款问题"),
    "service": Phrase("a service problem", "服务问题"),
    "other": Phrase("a general matter", "其他问题"),
}
URGENCIES = {"low": Phrase("low", "低"), "normal": Phrase("normal", "一般"), "high": Phrase("high", "高")}
_STATES: dict[Status, Phrase] = {
    "pending": Phrase("has not shipped yet", "尚未发货"),
    "pending (item modified)": Phrase("has not shipped yet; its items were changed", "尚未发货，商品已修改"),
    "processed": Phrase("has shipped", "已发货"),
    "shipped": Phrase("has shipped", "已发货"),
    "delivered": Phrase("was delivered", "已签收"),
    "cancelled": Phrase("was cancelled", "已取消"),
    "refund requested": Phrase("has a refund requested", "已申请退款"),
    "return requested": Phrase("has a return requested", "已申请退货"),
    "exchange requested": Phrase("has an exchange requested", "已申请换货"),
}
_HEADLINE = Phrase("Order {order_id} ({items}) {state}.", "订单 {order_id}（{items}）{state}。")
_SCANS = {
    "picked up": Phrase("It was picked up at {place} on {day}.", "{day}已在{place}揽收。"),
    "in transit": Phrase("It is in transit, last scanned at {place} on {day}.", "正在运输中，{day}到达{place}。"),
    "out for delivery": Phrase("It went out for delivery in {place} on {day}.", "{day}正在{place}派送。"),
    "delivered": Phrase("It arrived in {place} on {day}.", "{day}已送达{place}。"),
}
_EXPECTED = Phrase("It is expected on {day}.", "预计{day}送达。")
_OVERDUE = Phrase("It was expected on {day} and is late.", "原定{day}送达，目前已延误。")
_TRACKING = Phrase("{carrier}tracking number: {numbers}.", "{carrier}运单号：{numbers}。")
_NO_TRACKING = Phrase("There is no tracking until it ships.", "发货后才有物流信息。")
_MORE = Phrase("and {count} more", "以及另外 {count} 项")
_SOURCES = {
    "credit_card": Phrase("credit card", "信用卡"),
    "gift_card": Phrase("gift card", "礼品卡"),
    "paypal": Phrase("PayPal", "PayPal"),
}
_ORIGINAL_METHOD = Phrase("original payment method", "原支付方式")
_NO_ADDRESS = Phrase("(none on record)", "（无记录）")
_ENDING = Phrase("{source} ending in {digits}", "尾号 {digits} 的{source}")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


@dataclass(frozen=True)
class Wording:
    account: Account
    language: Language
    terms: Terms = field(default_factory=Terms)
    said: Sequence[str] = ()
    """The customer's last messages, newest first, which a proposal must account for."""

    def say(self, phrase: Phrase, **values: object) -> str:
        return phrase.say(self.language, **values)

    def sentences(self, *parts: str) -> str:
        return ("" if self.language == "zh" else " ").join(part for part in parts if part)

    def listed(self, parts: Iterable[str], *, strongly: bool = False) -> str:
        return (("、", "；") if self.language == "zh" else (", ", "; "))[strongly].join(parts)

    def bullets(self, heading: str, lines: list[str]) -> str:
        left_out = [self.say(_MORE, count=len(lines) - LONGEST_LIST)] if len(lines) > LONGEST_LIST else []
        return "\n".join([heading, *(f"- {line}" for line in [*lines[-LONGEST_LIST:], *left_out])])

    def currency(self, order: Order | None = None) -> str:
        """A balance or a catalogue's price belongs to no order."""
        return (order and order.currency) or self.terms.currency

    def money(self, amount: Decimal, order: Order | None = None) -> str:
        currency = self.currency(order)
        return format_currency(amount, currency, locale="zh" if self.language == "zh" and currency != "USD" else "en")

    def day(self, day: date) -> str:
        if self.language == "zh":
            return f"{day.year}年{day.month}月{day.day}日"
        return f"{_MONTHS[day.month - 1]} {day.day}, {day.year}"

    def product(self, product: Product) -> str:
        return self._local(product.name, product.translations)

    def options(self, variant: Item | Variant, product: Product | None) -> str:
        """A bare yes, no or number says nothing without the option's name."""
        known = product.translations if product else None
        return self.listed(
            self._local(value, known)
            if (len(value) > 2 and value not in ("yes", "none")) or HAN.search(value)
            else f"{self._local(name, known)} {self._local(value, known)}"
            for name, value in variant.options.items()
        )

    def item(self, item: Item) -> str:
        product = self.account.products.get(item.product_id)
        name = self._local(item.name, product.translations if product else None)
        return self.listed(filter(None, [name, self.options(item, product)]))

    def method(self, method_id: str) -> str:
        if (method := self.account.customer.payment_methods.get(method_id)) is None:
            return method_id or self.say(_ORIGINAL_METHOD)
        source = self.say(_SOURCES[method.source]) if method.source in _SOURCES else method.source
        return self.say(_ENDING, source=source, digits=method.last_four) if method.last_four else source

    def address(self, address: Address | None) -> str:
        if address is None:
            return self.say(_NO_ADDRESS)
        state = "" if address.state == address.city else address.state
        if HAN.search(address.address1):
            return " ".join(filter(None, [state + address.city + address.address1, address.address2, address.zip]))
        parts = [address.address1, address.address2, address.city, f"{state} {address.zip}".strip(), address.country]
        return ", ".join(filter(None, parts))

    def items(self, items: Iterable[Item]) -> str:
        pieces = Counter(map(self.item, items))
        return self.listed(
            (f"{count} × {name}" if count > 1 else name for name, count in pieces.items()), strongly=True
        )

    def state(self, order: Order) -> str:
        return self.say(_STATES[order.status])

    def headline(self, order: Order) -> str:
        return self.say(_HEADLINE, order_id=order.order_id, items=self.items(order.items), state=self.state(order))

    def journey(self, order: Order) -> str:
        """Where its parcels are, and when they are due."""
        return self.sentences(*map(self._parcel, order.fulfillments)) if order.status != "cancelled" else ""

    def tracking(self, order: Order) -> str:
        if order.status in NOT_SHIPPED:
            return self.say(_NO_TRACKING)
        lines = (
            self.say(
                _TRACKING,
                carrier=self._local(parcel.carrier, parcel.translations) + self.say(Phrase(" ", ""))
                if parcel.carrier
                else "",
                numbers=self.listed(parcel.tracking_id),
            )
            for parcel in order.fulfillments
            if parcel.tracking_id
        )
        return self.sentences(*(line[0].upper() + line[1:] for line in lines))

    def _parcel(self, parcel: Fulfillment) -> str:
        last = parcel.events[-1] if parcel.events else None
        scan = due = ""
        if last:
            scan = self.say(
                _SCANS[last.status], place=self._local(last.place, parcel.translations), day=self.day(last.day)
            )
        if parcel.expected_on and not (last and last.status == "delivered"):
            due = self.say(
                _OVERDUE if parcel.expected_on < date.today() else _EXPECTED, day=self.day(parcel.expected_on)
            )
        return self.sentences(scan, due)

    def _local(self, word: str, translations: Translations | None) -> str:
        return (translations or {}).get(self.language, {}).get(word) or translated(word, self.language)
