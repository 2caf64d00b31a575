"""Fill the fields marked `result_of`, so that one sub-agent's findings reach another with no model retyping them."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.spec.result import read_result
from retinue.nodes.state import Call


def sources_first(agent: Agent, calls: Sequence[Call]) -> list[int]:
    """The calls' positions in order, except that a call which takes another's result comes after it."""
    rank = {name: place for place, name in enumerate(agent.result_takers)}
    return sorted(range(len(calls)), key=lambda index: rank.get(calls[index]["name"], -1))


def must_wait(agent: Agent, call: Call, calls: Sequence[Call]) -> bool:
    """Whether it takes the result of a call in this round that has not finished."""
    sources = agent.callees[call["name"]].signature.sources if call["name"] in agent.result_takers else ()
    return any(other["stage"] != "done" and other["name"] in sources for other in calls)


def handed_to(agent: Agent, call: Call, messages: Sequence[AnyMessage], calls: Sequence[Call]) -> dict[str, Any]:
    """The value of each such field whose source's latest call succeeded."""
    callee = agent.callees.get(call["name"])
    if callee is None or not callee.signature.handed:
        return {}
    latest = {message.name: str(message.text) for message in messages if isinstance(message, ToolMessage)}
    latest |= {other["name"]: other["outcome"]["content"] for other in calls if other["stage"] == "done"}
    results = {field: read_result(latest.get(source, "")) for field, source in callee.signature.handed.items()}
    return {field: each.data for field, each in results.items() if each and each.status == "success" and each.data}
