"""An action waits for a person, and runs once."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from retinue import Result, SubAgent, action, supervisor
from retinue.testing import ScriptedModel, call

payments: dict[str, float] = {}


@action(approval=True, preview=lambda amount: f"Pay back ${amount:.2f}?")
def refund(amount: float, idempotency_key: str) -> Result:
    """Pay money back."""
    payments.setdefault(idempotency_key, amount)  # After a crash the call comes again, with the same key.
    return Result.success(f"${amount:.2f} is on its way.")


refunds = SubAgent("refunds", "Use when the customer wants money back.", "Refund what is asked.", [refund])

model = ScriptedModel(call("refunds", request="Refund $25", final=True), call("refund", amount=25))
graph = supervisor([refunds], model=model, instructions="You run a shop.", checkpointer=InMemorySaver())

if __name__ == "__main__":
    config = {"configurable": {"thread_id": "t1", "user_id": "ann"}}
    (waiting,) = graph.invoke({"messages": [("user", "Please refund my $25.")]}, config)["__interrupt__"]
    print(waiting.value["action_requests"][0]["description"], "Payments:", len(payments))
    state = graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
    print(state["messages"][-1].text, "Payments:", len(payments))
