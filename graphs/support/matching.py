"""Find the order, item, variant or payment method that a customer describes in their own words."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from retinue.graphs.support.glossary import terms, translated
from retinue.graphs.support.records import Account, Item, Order, Product, Variant

T = TypeVar("T")

NAME_WEIGHT = 3
# Words of names and options that a customer says without meaning the product.
_COMMON = terms("the and for with yes none set kit standard type new full size fast high low day one all mini not")
_SEVERAL = re.compile(r"\b(?:all|both|two|three)\b|全部|所有|都|[两三]", re.IGNORECASE)
_ONE_OF_THEM = re.compile(r"\b(?:one|only|just)\b|只|一[个件台]|那[个件台]", re.IGNORECASE)
_A_SIZE = r"([a-z\d.]{1,4})"
_SIZE = re.compile(rf"(?:\bsize|尺码|换成?|\b(?:to|for) an?) ?{_A_SIZE}(?![a-z\d])|{_A_SIZE} ?[码号]|^{_A_SIZE}\W*$")
_SIZE_WORDS = {"s": "small", "m": "medium", "l": "large"}
_ORDER_NUMBER = re.compile(r"[#＃]?[A-Za-zＡ-Ｚａ-ｚ]{0,5}-?\d[\d-]*(?<!-)")
_CALLED_AN_ORDER = r"\border(?: number| no\.?| id)?|订单(?:编?号)?|单号|(?<![a-z] )(?=#)"
_NAMED_NUMBER = re.compile(rf"(?:{_CALLED_AN_ORDER})\s*[:：]?\s*(#?[a-z]{{0,3}}-?\d{{3,}})", re.I)


def best(candidates: Iterable[T], score: Callable[[T], float]) -> list[T]:
    """Those that share the highest score above zero."""
    scored = [(score(each), each) for each in candidates]
    top = max((points for points, _ in scored), default=0)
    return [each for points, each in scored if points == top > 0]


def order_number_in(account: Account, text: str) -> str | None:
    """One of the customer's order numbers, or a number that the text calls an order's. Not a house or a postcode."""
    own = (number for number in _ORDER_NUMBER.findall(text) if account.order(number))
    return number_called_an_order(text) or next(own, None)


def number_called_an_order(text: str) -> str | None:
    return named[1] if (named := _NAMED_NUMBER.search(text)) else None


def orders_numbered(account: Account, text: str) -> list[Order]:
    return [order for number in _ORDER_NUMBER.findall(text) if (order := account.order(number))]


def orders_described(account: Account, text: str, preferred: Sequence[Order]) -> list[Order]:
    """The orders whose items fit best. Where only an option fits, such as a colour, the preferred ones win."""

    def fit(order: Order) -> float:
        points = max((_fit(account, item, text) for item in order.items), default=0)
        return points and points + (order in preferred) * (NAME_WEIGHT - 1.5)

    return best(account.orders, fit)


def orders_named(account: Account, text: str, preferred: Sequence[Order]) -> list[Order]:
    """One order for each different thing that the text names, as in "the shoes and the lamp"."""
    said, found = terms(text), dict[frozenset[str], Order]()
    for order in [*preferred, *account.orders]:
        for item in order.items:
            found.setdefault(_name_terms(account, item) & said, order)
    named = [order for words, order in found.items() if words and not any(words < other for other in found)]
    wanted = frozenset[str]().union(*found)
    if any(wanted <= {term for item in order.items for term in _name_terms(account, item)} for order in account.orders):
        return []  # One order has them all.
    return [order for order in account.orders if order in named]


def names_an_item(account: Account, order: Order, text: str) -> bool:
    return any(_name_fit(account, item, text) for item in order.items)


def items_called(account: Account, items: Sequence[Item], text: str) -> list[Item]:
    """By id or by name. Nothing where a name fits two different items equally."""
    if by_id := [item for item in items if re.search(rf"(?<![\w-]){re.escape(item.item_id)}(?![\w-])", text, re.ASCII)]:
        return by_id
    said = terms(text) - _COMMON
    named: dict[frozenset[str], list[Item]] = {}
    for item in items:
        named.setdefault(_name_terms(account, item) & said, []).append(item)
    # "The electric kettle" does not also name the electric toothbrush.
    groups = [group for words, group in named.items() if words and not any(words < other for other in named)]
    chosen: list[Item] = []
    for group in groups:
        # "Headphones" is also a wider term for earbuds, so the item of that very name comes first.
        fitting = best(group, lambda item: _fit(account, item, text) + 0.5 * (item.name.lower() in text.lower()))
        if len(group) > 1 and ("×" in text or (_SEVERAL.search(text) and not _ONE_OF_THEM.search(text))):
            chosen += fitting
        elif len({item.item_id for item in fitting}) == 1:
            chosen += fitting[:1]
        else:
            return []
    return chosen


def item_by_option(account: Account, items: Sequence[Item], text: str) -> list[Item]:
    """As in "the black one". Nothing where two different items fit."""
    fitting = best(items, lambda item: _fit(account, item, text))
    return fitting[:1] if len({item.item_id for item in fitting}) == 1 else []


def variant_described(product: Product, item: Item, text: str) -> Variant | None:
    """The one that has the options asked for, and otherwise changes least."""

    def fit(variant: Variant) -> float:
        asked = {name for name, value in variant.options.items() if _asks_for(product, name, value, text)}
        changed = {name for name, value in variant.options.items() if item.options.get(name) != value}
        wanted = len(asked & changed) + 10 * (variant.item_id in text or f"{variant.price:.2f}" in text)
        return wanted and wanted * 100 + len(asked - changed) * 60 + variant.available * 50 - len(changed)

    fitting = best((variant for variant in product.variants.values() if variant.item_id != item.item_id), fit)
    return fitting[0] if len(fitting) == 1 else None


def products_described(products: Iterable[Product], text: str) -> list[Product]:
    said = terms(text) - _COMMON
    return best(
        products, lambda each: 10 * (each.product_id in text) + len(terms(" ".join(_spellings(each, each.name))) & said)
    )


def payment_method_described(account: Account, text: str) -> str | None:
    """Where it names two, as in "from my card to PayPal", the one that it names last."""
    wanted = re.sub(r"(?:\b(?:instead of|not|don'?t|rather than)\b|别|不[用要想])[^,，。.;]*", " ", text, flags=re.I)
    said = terms(re.split(r"\bto\b(?! pay| use)|改成|换成|改用|改为", wanted)[-1])
    fitting = best(
        account.customer.payment_methods.values(),
        lambda method: (
            10 * (method.id in text)
            + len(terms(f"{method.source.replace('_', ' ')} {method.brand or ''} {method.last_four or ''}") & said)
            + 0.5 * (method.source == "credit_card" and "card" in said)
        ),
    )
    return fitting[0].id if len(fitting) == 1 else None


def _asks_for(product: Product, name: str, value: str, text: str) -> bool:
    spellings = [each for each in map(terms, _spellings(product, value)) if each - _COMMON]
    if value.isupper() and re.search(rf"(?<![A-Za-z\d'’]){re.escape(value)}(?![A-Za-z\d])", text):
        return True
    text, value = text.strip().lower(), value.lower()
    option = "|".join(re.escape(each.lower()) for each in (name, translated(name, "zh")))
    declined = re.search(rf"(?:\b(?:no|not|without)\b(?: an?)? |[不无没]\w?)(?:{option})|(?:{option}) no", text)
    if value in ("no", "none", "yes"):
        return bool(declined) if value != "yes" else not declined and bool(re.search(option, text))
    if len(value) <= 2 and value.isascii():
        return any(value in found for found in _SIZE.findall(text)) or _SIZE_WORDS.get(value, "") in terms(text)
    is_spelled_out = re.search(rf"(?<![a-z\d.]){re.escape(value)}(?![a-z\d])", text)
    return bool(is_spelled_out) or any(each <= terms(text) for each in spellings)


def _fit(account: Account, item: Item, text: str) -> int:
    product = account.products.get(item.product_id)
    options = terms(" ".join(each for value in item.options.values() for each in _spellings(product, value)))
    telling = {term for term in options - _COMMON if not term.isdigit() and (len(term) > 2 or not term.isascii())}
    return NAME_WEIGHT * _name_fit(account, item, text) + len(telling & terms(text))


def _name_fit(account: Account, item: Item, text: str) -> int:
    return len(_name_terms(account, item) & terms(text))


def _name_terms(account: Account, item: Item) -> frozenset[str]:
    names = terms(" ".join(_spellings(account.products.get(item.product_id), item.name))) - _COMMON
    run_together = terms(" ".join(map("".join, pairwise(re.findall(r"[A-Za-z]+", item.name)))))  # As "lightbulb".
    return frozenset(term for term in names | run_together if len(term) > 1)


def _spellings(product: Product | None, word: str) -> list[str]:
    translations = (product.translations or {}).values() if product else ()
    return [word, *(each[word] for each in translations if word in each)]
