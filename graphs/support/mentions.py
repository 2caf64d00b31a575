"""The items and amounts that a customer's message names."""

import re
from collections.abc import Sequence
from decimal import Decimal

from retinue.graphs.support import matching
from retinue.graphs.support.money import rounded
from retinue.graphs.support.records import Account, Item, Order
from retinue.nodes.grounding.figures import ONE, Figure, read_figures

MOST_ITEMS_COUNTED = 4

_EVERYTHING = re.compile(
    r"\b(?:(?<!at )all|everything|whole|entire|both|every item|the rest|the lot|(?:in )?full(?! size))\b"
    r"|全部|所有|整个|整单|都退|都要|都不要|都取消|全退|都给我退|全额|剩下|其[他余]",
    re.IGNORECASE,
)
_PART = re.compile(
    r"[.!?](?!\d)|[,;，。；！？\n]|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])|\b(?:but|(?=not |except |keep|apart "
    r"|other than ))|但是?|(?=除了|都[退取]|别的|其[他余])",
    re.I,
)
_LEFT_OUT = re.compile(
    r"^\W*(?:not (?!work)|except|apart from|other than)|\b(?:keep(?:ing)?|leave) (?!(?!everyth)\w+ing|it\b)"
    r"|\bstill (?:want|need)|(?:is|are|'s) (?:fine|ok|okay|good|great|perfect)\b|\bstays?\b"
    r"|\b(?:love|(?<!n't )(?<!nt )(?<!not )likes?) the\b"
    r"|\b(?:don'?t|do not) (?:want to )?(?:return|refund|cancel|touch)"
    r"|除了|(?<![不别])留(?!言)|(?:不|不用|不要|别)(?:退|取消|动|改)|没问题|挺好|还得?要|(?<![不想])要的$"
    r"|照[常发]|是好的|不是",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"[.!?](?!\d)|[;。；！？\n]|\bbut\b|但", re.IGNORECASE)
_THE_WHOLE = re.compile(r"whole|entire|everything|整|全部商品", re.IGNORECASE)
_THE_OTHERS = re.compile(r"\bothers?\b|\belse\b|另外|别的", re.IGNORECASE)
_CORRECTION = re.compile(
    r"\bno,? wait\b|\bwait,? no\b|\bi mean\b|\bmeant\b|\bscratch that\b"
    r"|\bsorry(?=\W+(?:it'?s )?\d)|写错|不对|说[错岔]|打错|口误",
    re.IGNORECASE,
)
_AN_ORDER = re.compile(r"\border\b|单", re.IGNORECASE)
_A_PART = re.compile(
    r"\b(?:only|just|one|two|from|in|of|items?|part|others?|keep|stays?)\b|[只里的留]|其中|[一两][件个样]|别的|另外",
    re.I,
)
_WANTS_BACK = re.compile(r"back|refund|compensat|\boff\b|discount|credit|give me|[退赔补返]", re.IGNORECASE)
_ASKS_FOR = re.compile(
    r"(?:refund|credit|give me|want|[退赔补返][款偿还]?)(?: ?(?:me|of|just|only|给?我|个))* ?$", re.I
)
_COUNTS_NOTHING = re.compile(r"[刀欧]? ?(?:$|[^\w\s]|(?:back|for|on|from|and|please|pls|is|to)\b|[就吧给算行即])", re.I)
_ALSO = re.compile(r"\b(?:too|also|as well|both)\b(?! (?:big|small|\w+y)\b)|也|一起|这俩", re.IGNORECASE)
_HALF = re.compile(r"\bhalf\b(?! (?:an? )?(?:hour|day|week|month|year|size))|一半|半价", re.IGNORECASE)


def says_everything(text: str) -> bool:
    return any(_EVERYTHING.search(part) and not _LEFT_OUT.search(part) for part in _PART.split(text))


def withdraws(text: str, verb: str) -> bool:
    """The last that it says of the act is a bare "don't". A threat, or a word on some other item, is not bare."""
    parts = [part for part in _PART.split(text) if part and re.search(verb, part, re.IGNORECASE)]
    bare = rf"\W*(?:please |[先就那我也])*(?:don'?t |do not |不[用要]?|别)(?:{verb})(?: it| anything|[了啦吧货款])*\W*"
    return bool(parts and re.fullmatch(bare, parts[-1], re.IGNORECASE))


def adds_to_the_last(text: str) -> bool:
    return bool(_ALSO.search(text))


def items_named(account: Account, items: Sequence[Item], text: str) -> list[Item]:
    """Those that the text asks about, less those that it leaves out. Empty where it names none, or not clearly."""
    wanted, _ = split_off_what_stays(account, text)
    kept = {item.item_id for item in items_kept(account, items, text)}
    named = matching.items_called(account, items, wanted)
    is_all = says_everything(text) or bool(kept and _THE_OTHERS.search(wanted))
    if is_all and (not named or _THE_WHOLE.search(wanted)):
        named = list(items)
    return [item for item in named if item.item_id not in kept]


def items_kept(account: Account, items: Sequence[Item], text: str) -> list[Item]:
    return matching.items_called(account, items, split_off_what_stays(account, text)[1])


def is_scattered(account: Account, items: Sequence[Item], text: str) -> bool:
    """Different sentences name different items, and only an understanding of each could say which are meant."""
    sentences = (split_off_what_stays(account, each)[0] for each in _SENTENCE.split(_corrected(account, text)))
    named = {frozenset(item.item_id for item in matching.items_called(account, items, each)) for each in sentences}
    return len(named - {frozenset()}) > 1


def is_a_correction(text: str) -> bool:
    return bool(_CORRECTION.search(text))


def split_off_what_stays(account: Account, text: str) -> tuple[str, str]:
    """The parts that ask about something, and those that say what is to stay as it is."""
    text = _corrected(account, text)
    parts = [part for part in _PART.split(text) if part]
    wanted, left_out = (
        ", ".join(part for part in parts if bool(_LEFT_OUT.search(part)) is side) for side in (False, True)
    )
    return wanted, left_out


def means_the_order(text: str, order: Order) -> bool:
    """It speaks of an order, and of no part. Once that has arrived, its number alone may only say where an item is."""
    is_named = _AN_ORDER.search(text) or (order.status != "delivered" and re.search(r"\d{4}", text))
    return says_everything(text) or bool(is_named and not _A_PART.search(text))


def amount_asked(text: str, whole: Decimal, currency: str) -> Decimal | None:
    """The one amount that the customer wants back, where that is not the whole."""
    parts = (part for part in _PART.split(text) if part and _WANTS_BACK.search(part))
    asking = [text] if _is_a_bare_correction(text) else parts
    amounts = {amount for part in asking for amount in amounts_named(part, whole, currency)}
    return amounts.pop() if len(amounts) == 1 and whole not in amounts else None


def amounts_named(text: str, whole: Decimal, currency: str) -> list[Decimal]:
    """Money, and shares of `whole` such as "half" or "20%"."""
    corrects, wants_back = _is_a_bare_correction(text), _WANTS_BACK.search(text)
    figures = [
        figure
        for figure in read_figures(text)
        if figure.kind in ("money", "percent")
        or (figure.kind == "number" and (corrects or (wants_back and _is_asked_for(figure))))
    ]
    amounts = [Decimal(each.value) / ONE * (whole / 100 if each.kind == "percent" else 1) for each in figures]
    return list(dict.fromkeys(rounded(each, currency) for each in [*amounts, *[whole / 2] * bool(_HALF.search(text))]))


def has_figure(text: str, amount: Decimal) -> bool:
    """In any role, where `amounts_named` takes only what is surely money."""
    numbers = (figure for figure in read_figures(text) if figure.kind in ("money", "number"))
    return any(Decimal(each.value) / ONE == amount for each in numbers)


def _is_asked_for(number: Figure) -> bool:
    """People leave the currency out, as in "refund me 20". A small number counts items, a long one is an id."""
    stands_alone = _ASKS_FOR.search(number.before) and _COUNTS_NOTHING.match(number.after)
    return bool(stands_alone) and MOST_ITEMS_COUNTED < number.value / ONE < 1000


def _is_a_bare_correction(text: str) -> bool:
    """As "sorry, I meant 15". An order's number is longer."""
    return bool(_CORRECTION.search(text)) and len(text) < 50 and not re.search(r"\d{4}|size|码", text)


def _corrected(account: Account, text: str) -> str:
    """After a correction that names an item, only the order's number is left of what came before."""
    *earlier, corrected = _CORRECTION.split(text)
    if earlier and any(matching.names_an_item(account, order, corrected) for order in account.orders):
        return f"{matching.order_number_in(account, text) or ''}, {corrected}"
    return text
