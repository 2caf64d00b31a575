"""Code makes a sub-agent's first call where its arguments settle it, which saves a model call."""

from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from retinue import Result, SubAgent, supervisor, usage
from retinue.testing import ScriptedModel, call


class Parcel(BaseModel):
    request: str
    order_id: str | None = None


def track(order_id: str) -> Result:
    """Say where an order is."""
    return Result.success(f"Order {order_id} has shipped.")


def by_id(order_id: str | None):
    return (track, {"order_id": order_id}) if order_id else None  # With `None`, the sub-agent's model is asked.


parcels = SubAgent("parcels", "Use when asked where a parcel is.", "Track it.", [track], Parcel, shortcut=by_id)

model = ScriptedModel(
    call("parcels", request="Where is order 9527?", order_id="9527", final=True),
    call("parcels", request="Where is my parcel?", final=True),
    "Which order do you mean?",
)
graph = supervisor([parcels], model=model, instructions="You run a shop.", checkpointer=InMemorySaver())

if __name__ == "__main__":
    for thread, question in (("t1", "Where is order 9527?"), ("t2", "Where is my parcel?")):
        state = graph.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": thread}})
        print(state["messages"][-1].text, "Model calls:", usage(graph, thread).model_calls)
