from pathlib import Path

import pytest
from langgraph.types import Command

DATA = Path(__file__).parents[2].parent / "shared" / "data"


def outside(name):
    """A file or folder of the outside data, which the repository does not hold."""
    if not (DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return DATA / name


def says(text):
    return {"messages": [{"role": "user", "content": text}]}


def on(thread="t", user=None):
    return {"configurable": {"thread_id": thread} | ({} if user is None else {"user_id": user})}


def decides(*decisions):
    return Command(resume={"decisions": [{"type": each} if isinstance(each, str) else each for each in decisions]})


def reply(state):
    return state["messages"][-1].content


def pending(state):
    return [action for each in state.get("__interrupt__", ()) for action in each.value["action_requests"]]
