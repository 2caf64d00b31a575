"""A supervisor with one sub-agent and one plain tool."""

from retinue import SubAgent, supervisor
from retinue.testing import ScriptedModel, call


def lookup_order(order_id: str) -> dict:
    """Look an order up."""
    return {"order_id": order_id, "state": "shipped"}


def opening_hours() -> str:
    """Give the shop's opening hours."""
    return "9:00 to 17:00"


orders = SubAgent(
    name="order_agent",
    description="Use when the customer asks about an order.",
    instructions="Look the order up and report its state.",
    tools=[lookup_order],
)

model = ScriptedModel(
    call("order_agent", request="Where is order 9527?", final=True),  # The supervisor delegates.
    call("lookup_order", order_id="9527"),  # The sub-agent uses its tool,
    "Order 9527 has shipped.",  # and answers. The call was final, so this is the reply.
)
graph = supervisor([orders, opening_hours], model=model, instructions="You are a shop's assistant.")

if __name__ == "__main__":
    state = graph.invoke({"messages": [("user", "Where is order 9527?")]})
    print(state["messages"][-1].text)
