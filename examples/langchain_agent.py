"""An agent from LangChain's create_agent as a sub-agent. Any compiled graph fits the same way."""

from langchain.agents import create_agent

from retinue import SubAgent, supervisor, usage
from retinue.testing import ScriptedModel, call


def price_of(item: str) -> str:
    """Give an item's price."""
    return {"tea": "$12.50"}.get(item, "not sold here")


existing = create_agent(ScriptedModel(call("price_of", item="tea"), "Tea costs $12.50."), [price_of])
prices = SubAgent("prices", "Use when asked what something costs.", graph=existing)

model = ScriptedModel(call("prices", request="What does tea cost?", final=True))
graph = supervisor([prices], model=model, instructions="You run a shop.")

if __name__ == "__main__":
    state = graph.invoke({"messages": [("user", "How much is tea?")]}, {"configurable": {"thread_id": "t1"}})
    print(state["messages"][-1].text)
    print(usage(graph, "t1").calls_by_agent)
