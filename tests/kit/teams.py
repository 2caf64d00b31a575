"""Small scripted trees, and ways to read what they did."""

import json
import threading
from contextlib import contextmanager

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver

from retinue import Limits, Result, SubAgent, action, supervisor, transcript
from retinue.testing import ScriptedModel, call
from tests.kit.turns import on, says

BRIEF = Limits(subagent_timeout_seconds=0.5)
PATIENCE = 20
"""How long a test waits for what should happen at once."""


def worker(*steps, name="worker", repeat=False, instructions="Work.", **options):
    return SubAgent(name, f"Use for {name}.", instructions, model=ScriptedModel(*steps, repeat=repeat), **options)


def team(tools, *steps, repeat=False, **options):
    """A supervisor that plays `steps`, unless it is given a `model`."""
    defaults = {"model": ScriptedModel(*steps, repeat=repeat), "instructions": "Lead.", "checkpointer": InMemorySaver()}
    return supervisor(tools, **defaults | options)


def ask(name="worker", request="Go.", **arguments):
    return call(name, request=request, **arguments)


def then(first, afterwards="Done."):
    """A step that serves any number of calls: `first` to a new request, `afterwards` once there are results."""
    return lambda request: afterwards if isinstance(request.messages[-1], ToolMessage) else first


def delegated(run, agent, said="Go.", **options):
    """The result of one call to `agent`, as the supervisor gets it, and the graph."""
    graph = team([agent], ask(agent.name), "Done.", **options)
    (result,) = results(run(graph, says(said), on()))
    return result, graph


def returns(messages):
    return [message.content for message in messages if isinstance(message, ToolMessage)]


def results(state):
    return [Result(**json.loads(content)) for content in returns(state["messages"])]


def events(graph, kind, thread="t"):
    return [event for event in transcript(graph, thread) if event.type == kind]


def told(model):
    """All the text that a scripted model was ever sent."""
    return "\n".join(message.text for request in model.requests for message in request.messages)


def costing(tokens, step):
    message = AIMessage(step) if isinstance(step, str) else step
    bill = {"input_tokens": tokens - 1, "output_tokens": 1, "total_tokens": tokens}
    return message.model_copy(update={"usage_metadata": bill})


def hang(*_):
    threading.Event().wait(PATIENCE)
    return "Too late."


def lookup(order_id: str = "9527") -> dict:
    """Look an order up."""
    return {"order_id": order_id, "total": 89.9}


def refund_tool(paid, **mark):
    """An action that appends each amount to `paid`."""

    @action(**mark)
    def refund(amount: float) -> str:
        """Pay money back."""
        paid.append(amount)
        return f"Refunded {amount}."

    return refund


class Gauge:
    """Counts how many are inside `with gauge.held():` at once."""

    def __init__(self):
        self.now = self.peak = 0
        self._lock = threading.Lock()

    @contextmanager
    def held(self):
        with self._lock:
            self.now += 1
            self.peak = max(self.peak, self.now)
        try:
            yield
        finally:
            with self._lock:
                self.now -= 1
