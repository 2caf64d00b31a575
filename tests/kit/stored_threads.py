"""The applications behind the stored threads in `tests/fixtures/`, the same for every release."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware

from retinue import Limits, Result, SubAgent, action, pipeline
from retinue.testing import ScriptedModel, call
from tests.kit.stores import agent, desk, look_up, obey

FIRST_WORDS = "My dog is called Biscuit."
LOOK_UPS = [f"orders {number}" for number in range(1000, 1040)]


def long_thread(store):
    return desk(store, agent("orders", look_up, memory=True), limits=Limits(history_tokens=2_000))


def repairing(store, on_repair=lambda: None):
    """Its sub-agent's first answer has a wrong total. `on_repair` is told when the model is asked to correct it."""

    def total(order: str) -> str:
        """Give an order's total."""
        return "89.90"

    def decide(request):
        if "was not accepted" in request.last:
            on_repair()
            return "It cost $89.90."
        return "It cost $98.90." if request.messages[-1].type == "tool" else obey(request)

    return desk(store, agent("totals", total), model=ScriptedModel(decide, repeat=True))


def ordering(store):
    """A pipeline that asks a question and then waits for approval."""

    def count(request: str, boxes: int | None = None) -> int | Result:
        return Result.ask("How many boxes?", missing=["boxes"]) if boxes is None else boxes

    @action(approval=True)
    def order(count: int) -> str:
        return f"Ordered {count} boxes."

    return pipeline([count, order], checkpointer=store)


def reviewing(store, paid):
    """Its action waits for staff."""

    @action(review=True, preview=lambda order: f"Pay order {order}.")
    def pay(order: str) -> str:
        """Pay an order."""
        paid.append(order)
        return "Paid."

    return desk(store, agent("payer", pay), limits=Limits(review_seconds=100 * 365 * 86_400))


def with_langchain_agent(store):
    """Its sub-agent is one of LangChain's, which waits for approval in its own way."""

    def ship(order: str) -> str:
        """Ship an order."""
        return f"Shipped {order}."

    def decide(request):
        return request.last if request.messages[-1].type == "tool" else call("ship", order=request.last)

    reviewed = [HumanInTheLoopMiddleware({"ship": True})]
    inner = create_agent(ScriptedModel(decide, repeat=True), [ship], middleware=reviewed)
    return desk(store, SubAgent("shipper", "Use to ship.", graph=inner))
