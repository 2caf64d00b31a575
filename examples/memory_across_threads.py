"""A tool keeps facts about a user in LangGraph's store, and the instructions bring them into each later thread."""

from langchain.tools import ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from retinue import Caller, supervisor
from retinue.testing import ScriptedModel, call

store = InMemoryStore()  # To outlive the process, use LangGraph's SqliteStore or PostgresStore.


@tool
def remember(fact: str, runtime: ToolRuntime) -> str:
    """Keep a lasting fact about the customer."""
    runtime.store.put(("facts", runtime.config["configurable"]["user_id"]), fact, {})
    return "Noted."


def instructions(caller: Caller) -> str:
    facts = [item.key for item in store.search(("facts", str(caller.user_id)))]
    return f"You run a café. You know of this customer: {'; '.join(facts) or 'nothing yet'}."


model = ScriptedModel(call("remember", fact="takes oat milk"), "I will remember that.", "With oat milk?", "With milk?")
graph = supervisor([remember], model=model, instructions=instructions, store=store, checkpointer=InMemorySaver())

if __name__ == "__main__":
    for thread, user, text in ("t1", "ann", "I take oat milk."), ("t2", "ann", "Coffee."), ("t3", "bo", "Coffee."):
        graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread, "user_id": user}})
        print(f"{thread}, {user}: {model.requests[-1].messages[0].text.splitlines()[-1]}")
