"""The console's figures, by day in the reader's time zone."""

import time
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal

from pydantic import BaseModel

from retinue.checkpoints.conversation_index import DAY_SECONDS, ConversationIndex
from retinue.graphs.support.shop import Shop

QUESTIONS_LISTED = 50


class Figures(BaseModel):
    conversations: int = 0
    needed_a_person: int = 0
    """Those with a ticket, a review or a take-over."""
    refunds: int = 0
    refunded: dict[str, Decimal] = {}
    """By currency."""
    guards: int = 0
    tokens: int = 0
    cost: float = 0
    """In US dollars, of the model calls whose price is known."""
    unpriced_calls: int = 0


class Question(BaseModel):
    text: str
    times: int
    thread_id: str | None


class Overview(BaseModel):
    days: dict[date, Figures]
    total: Figures
    guards: dict[str, int]
    unanswered: list[Question]
    has_refunds: bool
    """Only a desk whose shop is in a database keeps a record of them."""
    is_indexing: bool


def overview_of(index: ConversationIndex, shop: Shop | None, days: int, offset: int, is_indexing: bool) -> Overview:
    """`offset` is how many seconds local time is ahead of UTC."""
    first = int(time.time() + offset) // DAY_SECONDS - days + 1
    since = first * DAY_SECONDS - offset
    by_day, total = {first + each: Figures() for each in range(days)}, Figures()

    def counted_on(day: int) -> list[Figures]:
        return [by_day[day], total] if day in by_day else []  # Another machine's clock may be in tomorrow.

    guards: Counter[str] = Counter()
    questions: Counter[str] = Counter()
    examples: defaultdict[str, int] = defaultdict(int)
    for day, kind, label, threads, amount, example in index.totals(since, offset):
        if kind == "unanswered":
            questions[label] += threads
            examples[label] = max(examples[label], example)
            continue
        if kind == "guard":
            guards[label] += round(amount)
        name, added = {
            "active": ("conversations", threads),
            "person": ("needed_a_person", threads),
            "guard": ("guards", round(amount)),
            "tokens": ("tokens", round(amount)),
            "cost": ("cost", amount),
            "unpriced": ("unpriced_calls", round(amount)),
        }[kind]
        for figures in counted_on(day):
            setattr(figures, name, getattr(figures, name) + added)
    for booked, currency, refunded in shop.refunds_since(since) if shop else ():
        for figures in counted_on(int(booked + offset) // DAY_SECONDS):
            figures.refunds += 1
            figures.refunded[currency] = figures.refunded.get(currency, Decimal(0)) + refunded
    commonest = sorted(questions, key=lambda text: (-questions[text], -examples[text]))[:QUESTIONS_LISTED]
    return Overview(
        days={date(1970, 1, 1) + timedelta(day): figures for day, figures in by_day.items()},
        total=total,
        guards=dict(guards.most_common()),
        unanswered=[
            Question(text=text, times=questions[text], thread_id=index.thread_numbered(examples[text]))
            for text in commonest
        ],
        has_refunds=shop is not None,
        is_indexing=is_indexing,
    )
