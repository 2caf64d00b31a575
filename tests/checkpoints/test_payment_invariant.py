"""Every payment equals one approved description, and no approved description is paid twice."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from langgraph.types import Command

from retinue import InputError, NotWaitingError, Verdict, decide, pending_reviews
from tests.kit.cashier import Cashier, Killed
from tests.kit.turns import on

STEPS = 60
CONFIG = on("t", "ann")


class Day:
    """What a user, staff, the shop and an operator may do, in any order. Orders from C up need staff too."""

    def __init__(self, store, chance):
        self.cashier, self.chance = Cashier(store), chance
        self.graph = self.cashier.desk(
            names=chance.choice([(), ("clerk",), ("clerk", "teller")]),
            copies=2,
            rounds=2,
            policy=lambda call: Verdict.review() if call.arguments.get("order", "") >= "C" else Verdict.allow(),
        )
        self.sent, self.reviews, self.by_user, self.by_staff = [], [], Counter(), Counter()

    def message(self):
        words = self.chance.choice(["pay A", "pay A", "pay B", "pay C", "pay C", "thanks"])
        self.sent.append({"messages": [{"role": "user", "content": words, "id": f"m{len(self.sent)}"}]})
        self.graph.invoke(self.sent[-1], CONFIG)

    def resend(self):
        if self.sent:
            self.graph.invoke(self.chance.choice(self.sent[-2:]), CONFIG)

    def answer(self):
        choice, resume, shown = self.chance.choice(["approve"] * 4 + ["reject"]), {}, set()
        for each in self.graph.get_state(CONFIG).interrupts:
            requests = each.value["action_requests"]
            resume[each.id] = {"decisions": [{"type": choice}] * len(requests)}
            shown |= {request["description"] for request in requests}
        if resume:
            self.by_user.update(shown if choice == "approve" else ())
            self.graph.invoke(Command(resume=resume), CONFIG)

    def review(self):
        self.reviews += pending_reviews(self.graph)
        if self.reviews:
            review, choice = self.chance.choice(self.reviews[-2:]), self.chance.choice(["approve"] * 3 + ["reject"])
            if choice == "approve" and any(e.id == review.id and not e.decision for e in pending_reviews(self.graph)):
                self.by_staff[review.description] += 1
            with suppress(NotWaitingError):
                decide(self.graph, review.id, choice, by="sam")

    def change_price(self):
        self.cashier.price = self.chance.choice([10, 10, 20])

    def arm_kill(self):
        self.cashier.dies = self.chance.choice(["before", "after"])

    def recover(self):
        with suppress(InputError):
            self.graph.invoke(None, CONFIG)

    def replay(self):
        if history := list(self.graph.get_state_history(CONFIG, limit=8)):
            self.graph.invoke(None, self.chance.choice(history).config)


@pytest.mark.parametrize("seed", range(6))
def test_whatever_happens_each_payment_was_approved_once(store, seed):
    day = Day(store, random.Random(seed))
    moves = [day.message] * 3 + [day.answer] * 5 + [day.review] * 2
    moves += [day.resend, day.change_price, day.arm_kill, day.recover, day.replay]
    for _ in range(STEPS):
        with suppress(Killed):
            day.chance.choice(moves)()
        for description, times in Counter(day.cashier.paid).items():
            assert times <= day.by_user[description]
            assert "order C" not in description or times <= day.by_staff[description]
    assert day.cashier.paid
