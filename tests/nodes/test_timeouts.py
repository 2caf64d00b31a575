import asyncio
import subprocess
import sys
import threading
import time

import pytest

from retinue import Limits, ModelError, Result, action
from retinue.testing import call
from tests.kit.teams import BRIEF, PATIENCE, ask, delegated, hang, refund_tool, results, team, then, worker
from tests.kit.turns import decides, on, pending, reply, says

INSTANT = Limits(subagent_timeout_seconds=0.05)


def stuck() -> str:
    """Never return."""
    return hang()


async def stubborn() -> str:
    """Never return, and ignore being cancelled once."""
    try:
        await asyncio.sleep(PATIENCE)
    except asyncio.CancelledError:
        await asyncio.sleep(0.01)
    return "Too late."


def test_each_subagent_that_hangs_fails_alone(run):
    agents = [
        worker(hang, name="in_model", limits=BRIEF),
        worker(call("stuck"), name="in_tool", tools=[stuck], limits=BRIEF),
        worker(call("stubborn"), name="in_coroutine", tools=[stubborn], limits=BRIEF),
        worker("Fine.", name="sibling"),
    ]
    *hung, sibling = results(run(team(agents, [ask(each.name) for each in agents], "Done."), says("Go."), on()))
    assert [(each.status, "timed out" in each.message) for each in hung] == [("failed", True)] * 3
    assert sibling == Result.success("Fine.")


def test_the_time_limit_covers_all_of_a_subagents_steps_together(run):
    def slow(step: int) -> int:
        """Take a while."""
        time.sleep(0.02)
        return step

    agent = worker(*(call("slow", step=step) for step in range(8)), "Done.", tools=[slow], limits=INSTANT)
    assert "timed out" in delegated(run, agent)[0].message


def test_a_head_outlives_the_subagent_that_hangs_below_it(run):
    head = worker(ask(), "It did not answer.", name="head", tools=[worker(hang, limits=INSTANT)])
    assert delegated(run, head)[0] == Result.success("It did not answer.")


def test_time_spent_queued_or_waiting_for_approval_does_not_count(run):
    paid = []

    def slow() -> str:
        """Hold the only slot for longer than the other may work."""
        time.sleep(0.6)
        return "Slow."

    agent = worker(call("refund", amount=5), "Paid.", tools=[refund_tool(paid, approval=True)], limits=BRIEF)
    graph = team([slow, agent], [call("slow"), ask()], "Done.", limits=Limits(max_concurrency=1))
    assert pending(run(graph, says("Refund $5."), on()))
    time.sleep(0.6)
    assert Result.success("Paid.").to_json() == run(graph, decides("approve"), on())["messages"][-2].content


def test_a_supervisors_model_that_hangs_names_the_setting(run):
    with pytest.raises(ModelError, match="subagent_timeout_seconds"):
        run(team([], hang, limits=INSTANT), says("Hello"), on())


def test_an_action_that_times_out_is_unknown_at_every_level_and_keeps_its_key(run):
    keys = []

    @action
    def pay(amount: float, idempotency_key: str) -> str:
        """Pay."""
        keys.append(idempotency_key)
        return hang() if len(keys) == 1 else "Paid."

    payer = worker(then(call("pay", amount=5), "Paid."), repeat=True, tools=[pay], limits=BRIEF)
    head = worker(then(ask(), "All paid."), repeat=True, name="head", tools=[payer])
    graph = team([head], ask("head", final=True), ModelError("Down."), *[ask("head", final=True)] * 2)

    state = run(graph, says("Pay $5."), on())
    (result,) = results(state)
    assert (result.status, result.data) == ("failed", {"outcome": "unknown"})
    assert "The outcome of pay is unknown" in reply(state)
    assert len(payer.model.requests) == 1
    assert '"data":{"outcome":"unknown"}' in head.model.requests[1].last

    assert reply(run(graph, says("Try again."), on())) == "All paid."
    run(graph, says("Pay $5 more."), on())
    assert keys[0] == keys[1] != keys[2]


def test_a_head_that_settles_an_unknown_outcome_succeeds(run):
    first = threading.Lock()

    @action
    def pay(idempotency_key: str) -> Result:
        """Pay."""
        return hang() if first.acquire(blocking=False) else Result.success("Paid.")

    payer = worker(call("pay"), repeat=True, tools=[pay], limits=BRIEF)
    head = worker(ask(), ask(final=True), name="head", tools=[payer])
    assert delegated(run, head)[0] == Result.success("Paid.")


@pytest.mark.parametrize("fault", [hang, lambda: 1 / 0], ids=["time-out", "exception"])
def test_an_action_with_no_key_is_repeated_only_with_approval(run, fault):
    paid = []

    @action
    def pay(amount: float) -> str:
        """Pay."""
        paid.append(amount)
        return fault() if len(paid) == 1 else "Paid."

    agent = worker(then(call("pay", amount=5)), repeat=True, tools=[pay], limits=BRIEF)
    graph = team([agent], ask(), ask(request="Again."), "Done.")
    (waiting,) = pending(run(graph, says("Pay $5."), on()))
    assert "twice" in waiting["description"]
    assert paid == [5]
    run(graph, decides("approve"), on())
    assert paid == [5, 5]


HANGS_AND_EXITS = """
import asyncio, threading
from retinue import Limits, SubAgent, supervisor
from retinue.testing import ScriptedModel, call

reached = threading.Semaphore(0)

def stuck(request: str = "") -> str:
    "Never return."
    reached.release()
    threading.Event().wait()

def turn():
    limits = Limits(subagent_timeout_seconds=0.5)
    agents = [
        SubAgent(name, "Hangs.", "", [stuck], model=ScriptedModel(step), limits=limits)
        for name, step in [("in_tool", call("stuck")), ("in_model", stuck)]
    ]
    model = ScriptedModel([call(agent.name, request="Go.") for agent in agents], "Done.")
    return supervisor(agents, model=model, instructions="")

go = {"messages": [{"role": "user", "content": "Go."}]}
print(turn().invoke(go)["messages"][-1].text, asyncio.run(turn().ainvoke(go))["messages"][-1].text)
print(all(reached.acquire(timeout=20) for _ in range(4)))
"""


@pytest.mark.slow
def test_the_process_exits_while_tools_and_models_still_hang():
    done = subprocess.run([sys.executable, "-c", HANGS_AND_EXITS], capture_output=True, text=True, timeout=90)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["Done.", "Done.", "True"], "")
