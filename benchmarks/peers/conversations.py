"""Seeded support conversations: what the customer says in each turn, and the reply that is right."""

import random
from collections import Counter
from dataclasses import dataclass
from functools import cache

from benchmarks.peers import support
from benchmarks.peers.help_pages import PAGES
from benchmarks.peers.support import HELP, ORDERS, PARCELS, REFUNDS, find_orders, get_order, track_order
from benchmarks.peers.team import Intent

SEED, SHORTEST, LONGEST, CONVERSATIONS = 0, 4, 12, 20
WELCOME = "You are welcome! If anything else comes up, just write to us here."

BY_ID, BY_ITEM, QUESTION = "Look-up by id", "Look-up by item", "Question"
REFUND, FOLLOW_UP, THANKS = "Refund", "Follow-up", "Thanks"

MONEY_BACK = Intent("When will I see the money on my card?", REFUNDS, (support.refund_status,))
PRICE_PAID = Intent("And how much did I pay for that one?", ORDERS, (get_order,))
KINDS = {
    BY_ID: (
        Intent("Hi, can you tell me where order {order} is?", PARCELS, (track_order,)),
        Intent("I am still waiting for order {order}. When will it arrive?", PARCELS, (track_order,)),
        Intent("Could you check what was in order {order}?", ORDERS, (get_order,)),
    ),
    BY_ITEM: (
        Intent("Has the {item} that I bought last week shipped yet?", PARCELS, (find_orders, track_order)),
        Intent("I cannot find the email for my {item}. Which card did I use?", ORDERS, (find_orders, get_order)),
    ),
    QUESTION: tuple(Intent(question, HELP, (support.search_help,)) for question, _ in PAGES.values()),
    REFUND: (Intent("I no longer need order {order}. Please refund it.", REFUNDS, (support.request_refund,)),),
    FOLLOW_UP: (MONEY_BACK, PRICE_PAID),
    THANKS: (Intent("Great, thanks for your help."),),
}
INTENTS = tuple(intent for intents in KINDS.values() for intent in intents)
FURTHER_TURNS = {BY_ID: 4, BY_ITEM: 2, QUESTION: 3, FOLLOW_UP: 1}
"""The weights of the turns that fill a conversation to its length."""


@dataclass(frozen=True)
class Turn:
    kind: str
    intent: Intent
    text: str
    reply: str
    order: str | None = None


def _turn(kind: str, dice: random.Random, intent: Intent | None = None, order: str | None = None) -> Turn:
    intent, item = intent or dice.choice(KINDS[kind]), dice.choice(support.ITEMS)
    if kind in (QUESTION, THANKS):
        return Turn(kind, intent, intent.words, dict(PAGES.values()).get(intent.words, WELCOME))
    order = order or (support.order_of(item) if kind == BY_ITEM else str(dice.randrange(30_000, 100_000)))
    reply = support.receipt(order) if kind == REFUND else intent.tools[-1](order)
    return Turn(kind, intent, intent.words.format(order=order, item=item), reply, order)


def _refund(dice: random.Random) -> list[Turn]:
    refund = _turn(REFUND, dice)
    return [refund, _turn(FOLLOW_UP, dice, MONEY_BACK, refund.order)]


def conversation(number: int) -> list[Turn]:
    """It opens with a look-up, and has a question and a refund with its follow-up. Half of the longer end in thanks."""
    dice = random.Random(f"{SEED} {number}")
    length = dice.randint(SHORTEST, LONGEST)
    ending = [_turn(THANKS, dice)] if length > SHORTEST and dice.random() < 0.5 else []
    (opening,) = dice.choices([BY_ID, BY_ITEM], [FURTHER_TURNS[BY_ID], FURTHER_TURNS[BY_ITEM]])
    topics = [[_turn(opening, dice)], [_turn(QUESTION, dice)], _refund(dice)]
    for kind in dice.choices(list(FURTHER_TURNS), list(FURTHER_TURNS.values()), k=length - SHORTEST - len(ending)):
        if kind == FOLLOW_UP:
            look_up = dice.choice([topic for topic in topics if topic[0].kind in (BY_ID, BY_ITEM)])
            look_up.append(_turn(kind, dice, PRICE_PAID, look_up[0].order))
        else:
            topics.append([_turn(kind, dice)])
    first, *rest = topics
    dice.shuffle(rest)
    return [turn for topic in (first, *rest, ending) for turn in topic]


@cache
def occurrences() -> Counter[str]:
    """How often each intent's words stand in the conversations."""
    return Counter(turn.intent.words for number in range(CONVERSATIONS) for turn in conversation(number))


def one_of_each(number: int) -> list[Turn]:
    """A conversation with every intent once."""
    dice = random.Random(f"{SEED} each {number}")
    turns = [_turn(kind, dice, intent) for kind in (QUESTION, BY_ITEM, BY_ID) for intent in KINDS[kind]]
    return [*turns, _turn(FOLLOW_UP, dice, PRICE_PAID, turns[-1].order), *_refund(dice), _turn(THANKS, dice)]
