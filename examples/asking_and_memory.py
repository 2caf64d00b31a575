"""A sub-agent asks the user a question, and remembers it when the answer comes."""

from langgraph.checkpoint.memory import InMemorySaver

from retinue import Result, SubAgent, supervisor
from retinue.testing import ScriptedModel, call


def find_table(day: str, guests: int | None = None) -> Result:
    """Find a free table."""
    if guests is None:
        return Result.ask("For how many guests?", missing=["guests"])
    return Result.success(f"A table for {guests} is free on {day}.")


tables = SubAgent("tables", "Use when a guest wants a table.", "Find a table.", [find_table], memory=True)

model = ScriptedModel(
    call("tables", request="A table on Friday", final=True),
    call("find_table", day="Friday"),
    call("tables", request="4 guests", final=True),  # The supervisor passes on only the answer.
    call("find_table", day="Friday", guests=4),  # The day is in the sub-agent's memory.
)
# open_checkpointer("threads.db") would keep the thread across restarts.
graph = supervisor([tables], model=model, instructions="You run a restaurant.", checkpointer=InMemorySaver())

if __name__ == "__main__":
    for text in ("Do you have a table on Friday?", "4"):
        state = graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "t1"}})
        print(state["messages"][-1].text)
