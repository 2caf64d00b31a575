"""Random trees with random faults. Each model's choice follows from the seed and its request, not from timing."""

import random
import time
from collections import Counter

import pytest
from langchain_core.messages import AIMessage, convert_to_openai_messages
from langchain_core.tools import ToolException
from langgraph.types import Command

from retinue import Limits, Result, SubAgent, Verdict, action, transcript, usage
from retinue.testing import ScriptedModel
from tests.kit.endpoint import history_fault
from tests.kit.teams import Gauge, costing, hang, returns, team
from tests.kit.turns import on, reply, says

CALL_COST = 100
ANSWERS = ["Fine.", "Fine.", "", "对不起，我无法完成", "It is $987.65.", "Long. " * 200, Result.ask("Which?").to_json()]
ARGUMENTS = [{"request": "Go."}] * 3 + [{"request": "On.", "final": True}, {"request": "Pay $987.65."}, {"wrong": 1}]
DECISIONS = [
    {"type": "approve"},
    {"type": "reject"},
    {"type": "edit", "edited_action": {"args": {"request": "Edited."}}},
    {"type": "edit", "edited_action": {"args": {}}},
]


class World:
    def __init__(self, seed):
        self.seed, self.dice = seed, random.Random(seed)
        self.gauge, self.requests, self.paid, self.agents = Gauge(), [], [], 0
        self.limits = Limits(
            max_concurrency=self.dice.randint(1, 3),
            max_tool_rounds=self.dice.randint(1, 3),
            max_tokens=self.dice.choice([450, 1500, 1500]),
            max_result_chars=self.dice.choice([200, 600]),
            max_calls_per_round=3,
            history_tokens=self.dice.choice([50, 4000]),
        )
        self.graph = team(self.callees(3), model=self.model(), limits=self.limits, policy=self.policy)

    def callees(self, levels):
        agents = [self.agent(levels - 1) for _ in range(self.dice.randint(levels == 3, 2) if levels else 0)]
        return [*agents, self.tool("read"), action(approval=True)(self.tool("pay"))]

    def agent(self, levels):
        self.agents += 1
        if self.dice.random() < 0.1:
            hangs = {"model": ScriptedModel(hang, repeat=True), "limits": Limits(subagent_timeout_seconds=0.01)}
            return SubAgent(f"hangs_{self.agents}", "Hangs.", "", **hangs)
        name, memory = f"agent_{self.agents}", self.dice.random() < 0.4
        return SubAgent(name, "Works.", name, self.callees(levels), model=self.model(), memory=memory)

    def tool(self, name):
        kinds = ["Read.", "", "x" * 2000, Result.success("Did it."), Result.failed("No."), OSError(), ToolException()]
        outcome = self.dice.choice(kinds)

        def tool(request: str, idempotency_key: str = ""):
            """Work."""
            self.work()
            self.paid += [request] * (name == "pay")
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        tool.__name__ = name
        return tool

    def work(self):
        with self.gauge.held():
            time.sleep(0.001)

    def policy(self, request):
        dice = random.Random(f"{self.seed} {request.caller} {request.tool}")
        return dice.choice([Verdict.allow()] * 8 + [Verdict.deny("no."), Verdict.ask()])

    def model(self):
        return ScriptedModel(self.choose, repeat=True)

    def choose(self, request):
        self.work()
        self.requests.append(request.messages)
        dice = random.Random(f"{self.seed} {[each.text for each in request.messages]}")
        if dice.random() < 0.05 and request.messages[0].text.startswith("agent"):
            return RuntimeError("The model broke.")
        if dice.random() < (0.15 if request.messages[-1].type == "human" else 0.6):
            return costing(CALL_COST, dice.choice(ANSWERS))
        names = [each["function"]["name"] for each in request.tools]
        names += [*names[:-2] * 3, "no such tool"]
        calls = [
            {"name": dice.choice(names), "args": dice.choice(ARGUMENTS), "id": dice.choice(["same", "", None])}
            for _ in range(dice.choice([1, 1, 2, 2, 3, 3, 4]))
        ]
        broken = [{"name": "read", "args": '{"request', "id": "same"}] * (dice.random() < 0.1)
        return costing(CALL_COST, AIMessage("", tool_calls=calls, invalid_tool_calls=broken))

    def turn(self, run, said, *, settles):
        state = run(self.graph, says(said), on())
        while settles and (waiting := state.get("__interrupt__")):
            dice = random.Random(f"{self.seed} {said}")
            first = min(waiting, key=lambda each: str(each.value))
            decisions = [dice.choice(DECISIONS) for _ in first.value["action_requests"]]
            state = run(self.graph, Command(resume={first.id: {"decisions": decisions}}), on())
        return state


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 150))])
def test_any_tree_with_any_faults_keeps_the_invariants(run, seed):
    world = World(seed)
    limits = world.limits
    world.turn(run, "First.", settles=seed % 3 != 0)
    state = world.turn(run, "Second.", settles=True)
    events = transcript(world.graph, "t")
    assert reply(state).strip()

    # Every call gets exactly one result, also in a turn that a new message dropped.
    calls = [event.call for event in events if event.type == "call"]
    answered = Counter(event.call for event in events if event.type == "result")
    assert [answered[call] for call in calls] == [1] * len(calls)

    # Every request is a history that a provider accepts.
    for messages in [*world.requests, state["messages"]]:
        assert history_fault(convert_to_openai_messages(messages)) is None
        assert all(0 < len(content) <= limits.max_result_chars for content in returns(messages))

    # No limit is passed.
    assert world.gauge.peak <= limits.max_concurrency
    for turn in {event.turn for event in events}:
        spent = sum(event.tokens for event in events if event.turn == turn)
        assert spent < limits.max_tokens + limits.max_concurrency * CALL_COST
    for messages in world.requests:
        start = max(n for n, each in enumerate(messages) if each.type == "human" and "not accepted" not in each.text)
        assert sum(bool(each.type == "ai" and each.tool_calls) for each in messages[start:]) <= limits.max_tool_rounds
    assert usage(world.graph, "t").total_tokens == CALL_COST * usage(world.graph, "t").model_calls

    # No action runs twice, unapproved, or on an invented amount that no approver was told of.
    approved = {e.call for e in events if e.type == "approval" and e.data["decision"] in ("approve", "edit")}
    started = [event.call for event in events if event.type == "action"]
    assert len(world.paid) == len(started)
    assert set(started) <= approved
    asked = [event for event in events if event.type == "approval" and event.data["decision"] == "pending"]
    if "Pay $987.65." in world.paid:
        assert "confirms: $987.65" in next(event.message for event in asked if "Pay $987.65." in event.message)
