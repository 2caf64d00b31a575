"""A support desk of a realistic size, which every contender gets where money and waiting are measured."""

import json
import random
import zlib

from benchmarks.peers import shop
from benchmarks.peers.help_pages import PAGES
from benchmarks.peers.team import Specialist, Team, approved, for_the_model

ITEMS = ("desk lamp", "wool blanket", "cast iron pan", "garden chair", "coffee grinder", "linen curtain", "wall clock")
CITIES = ("Columbus", "Denver", "Memphis", "Portland", "Newark")
PAGES_FOUND = 3

INSTRUCTIONS = """\
You are the customer support assistant of Willow Goods, an online shop for home and garden products. You help \
signed-in customers with orders, deliveries, refunds, returns, their account and general questions about the shop.

Tone
- Be warm, direct and brief. Use plain words and no more than four sentences, unless the customer asks for detail.
- Apologise once when the shop is at fault, and then say what happens next. Do not blame the customer or the carrier.
- Write dates in full and amounts with their currency. Do not use emoji, tables or headings.

Rules
- Use your tools for every fact about an order, an account or the shop's terms. Never answer from memory, and never \
make up an order number, a date, a price or a policy.
- Customers often describe an item in place of an order number. Do not ask for the number if the order can be found.
- When a customer says "it" or "that order", they mean the order that was last discussed.
- A question about what is possible is not a request to do it. Change nothing unless the customer clearly asks.
- Do not promise a delivery date, a discount or compensation that a tool has not confirmed.
- Serve only the signed-in customer. Never reveal anything about another person's orders or account, and never ask \
for a password or a full card number.
- If the customer reports an injury or a safety risk, threatens legal action or asks for a person, hand the \
conversation to the support team.
- Answer greetings and thanks yourself. Politely decline anything that has nothing to do with the shop."""


def item_of(order_id: str) -> str:
    return ITEMS[int(order_id) % len(ITEMS)]


def order_of(item: str) -> str:
    """The customer's recent order of that item."""
    return str((3_000 + zlib.crc32(item.encode()) % 1_000) * len(ITEMS) + ITEMS.index(item))


def _total(order_id: str) -> str:
    return f"${random.Random(order_id).randrange(19, 180)}.90"


def _day(order_id: str, later: int = 0) -> str:
    return f"March {random.Random(order_id).randrange(1, 20) + later}, 2026"


@for_the_model
def find_orders(query: str) -> str:
    """List the customer's recent orders, with those that best match the query first. The query is a few words that
    describe an item, such as "blue kettle". Use it when the customer gave no order number."""
    orders = [order_of(ITEMS[ITEMS.index(query) - back]) for back in range(3)]
    return json.dumps([{"id": id, "item": item_of(id), "placed": _day(id), "total": _total(id)} for id in orders])


def get_order(order_id: str) -> str:
    """Give the items, total, payment method and state of one order. The order_id is the number on the customer's
    confirmation email, in digits only."""
    return (
        f"Order {order_id} is for one {item_of(order_id)} and was placed on {_day(order_id)}. You paid "
        f"{_total(order_id)} with your Visa card, delivery included. It has left our warehouse."
    )


def track_order(order_id: str) -> str:
    """Give the carrier, the last scan, the due date and the tracking number of an order's parcel. The order_id is in
    digits only."""
    return (
        f"Order {order_id} ({item_of(order_id)}) is with Swift Post and was last scanned in "
        f"{random.Random(order_id).choice(CITIES)}. It is due on {_day(order_id, 5)}. The tracking number is "
        f"SP{zlib.crc32(order_id.encode())}."
    )


@approved
def request_refund(order_id: str, reason: str) -> str:
    """Refund an order in full to the original payment method. It checks the refund rules itself, and the customer
    is asked to confirm. The reason is a few words, such as "damaged" or "no longer needed"."""
    shop.refunds_paid.append(order_id)
    return receipt(order_id)


def receipt(order_id: str) -> str:
    return (
        f"Order {order_id} is refunded: {_total(order_id)} goes back to your Visa card. We have emailed you a prepaid "
        f"label for returning the {item_of(order_id)}."
    )


def refund_status(order_id: str) -> str:
    """Say how far the refund of an order has got, and when the money should reach the customer."""
    return (
        f"The refund of {_total(order_id)} for order {order_id} has been sent to your bank. It should be on your "
        f"statement by {_day(order_id, 10)}."
    )


@for_the_model
def search_help(question: str) -> str:
    """Search the shop's help pages, and return the three sections that best match the customer's question."""
    words = set(question.split())
    titles = sorted(PAGES, key=lambda title: -len(words & set(PAGES[title][0].split())))
    return "\n".join(f"## {title}\n{PAGES[title][1]}" for title in titles[:PAGES_FOUND])


# A desk also pays for the tools that a conversation does not need. No conversation here calls these.


def cancel_order(order_id: str, reason: str) -> str:
    """Cancel an order that has not yet left the warehouse, and release its payment. The reason is "no longer needed"
    or "ordered by mistake"."""
    raise NotImplementedError


def exchange_item(order_id: str, item: str, replacement: str) -> str:
    """Exchange a delivered item for another size or colour of the same product. Any difference in price is charged
    or refunded to the original payment method."""
    raise NotImplementedError


def change_address(street: str, city: str, state: str, postcode: str, order_id: str = "") -> str:
    """Change the delivery address of an order that has not shipped. With no order_id, change the customer's default
    address for future orders."""
    raise NotImplementedError


def get_profile() -> str:
    """Give the customer's name, email, default address, saved payment methods and gift card balance."""
    raise NotImplementedError


def open_ticket(summary: str, category: str, order_id: str = "") -> str:
    """Record a complaint for the support team, who answer by email within one working day. The category is
    "delivery", "product", "billing" or "service"."""
    raise NotImplementedError


def hand_over(summary: str) -> str:
    """Pass the conversation to a member of the support team, with a summary of the problem and of what was tried."""
    raise NotImplementedError


ORDERS = Specialist(
    "order_agent",
    "Use when the customer asks what an order holds, what it cost, how it was paid or what state it is in.",
    "You answer questions about orders. If you have an order number, call get_order. If the customer only described "
    "an item, call find_orders first and take the order that matches; if several do, ask which they mean. Report "
    "amounts and dates exactly as the tool gives them.",
    (get_order, find_orders),
    by_id=get_order,
)
PARCELS = Specialist(
    "logistics_agent",
    "Use when the customer asks where a parcel is, whether it has shipped, when it will arrive, or for its tracking.",
    "You track parcels. If you have an order number, call track_order. If the customer only described an item, call "
    "find_orders first and take the order that matches. Give the due date as the carrier's estimate, and do not guess "
    "at the reason for a delay.",
    (track_order, find_orders),
    by_id=track_order,
)
REFUNDS = Specialist(
    "refund_agent",
    "Use when the customer wants a refund, a cancellation or an exchange, or asks how far a refund has got.",
    "You handle refunds, cancellations and exchanges. Cancel an order that has not shipped, and refund one that has. "
    "Pass on the customer's own reason, and do not ask for one twice. The tools check the shop's rules: if one "
    "refuses, explain why and do not try another way. Never say that money is on its way before a tool confirms it.",
    (request_refund, refund_status, cancel_order, exchange_item, find_orders),
)
HELP = Specialist(
    "help_agent",
    "Use for a general question about the shop or its terms, such as returns, delivery, payment or the warranty.",
    "You answer general questions from the shop's help pages. Search them, and answer only from the sections that "
    "you are given, keeping every condition and figure. If they do not hold the answer, say so and offer a person.",
    (search_help,),
    by_request=search_help,
)
ACCOUNT = Specialist(
    "account_agent",
    "Use when the customer asks about their account, or wants to change a delivery address.",
    "You look after the customer's account. Before changing an address, make sure that you have the street, city, "
    "state and postcode, and whether it is for one order or for all future ones. Ask for whatever is missing.",
    (get_profile, change_address, find_orders),
)
COMPLAINTS = Specialist(
    "complaint_agent",
    "Use when the customer complains, reports a safety risk or asks for a person.",
    "You handle complaints. Acknowledge the problem in one sentence and open a ticket with a factual summary. Hand "
    "over at once if anyone was hurt, if there is a safety risk, or if the customer asks for a person.",
    (open_ticket, hand_over),
)
TEAM = Team(INSTRUCTIONS, (ORDERS, PARCELS, REFUNDS, HELP, ACCOUNT, COMPLAINTS))
