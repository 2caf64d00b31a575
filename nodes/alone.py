"""Run one sub-agent with no supervisor, through the same gate and the same subgraph."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from pydantic import BaseModel

from retinue.nodes import phrases
from retinue.nodes.agent import Agent, Tree
from retinue.nodes.errors import BuildError
from retinue.nodes.guards.grounding import figures_only
from retinue.nodes.language import language_of
from retinue.nodes.limits import Limits
from retinue.nodes.loop import Builder, add_tools, workers_needed
from retinue.nodes.plain_json import dumps, jsonable, leaves
from retinue.nodes.records import MemoryRecords
from retinue.nodes.result import Result
from retinue.nodes.runners import Runner
from retinue.nodes.state import Call, State, Turn, fresh_progress
from retinue.nodes.step import Step
from retinue.nodes.subagent import SubAgent
from retinue.nodes.tools_node import dispatch


async def run_alone(
    runner: Runner,
    declared: SubAgent,
    arguments: Mapping[str, Any] | BaseModel | str,
    model: BaseChatModel | None,
    user_id: str | None,
) -> Result:
    model = model or declared.model
    if model is None:
        raise BuildError(f"{declared.name} has no model. Pass model= here, or to its SubAgent.")
    limits = declared.limits or Limits()
    caller = Agent(Tree(limits, MemoryRecords()), "", {declared.name: declared}, model, limits, "auto")
    builder: Builder = StateGraph(State)
    add_tools(builder, caller, _tools, END)
    builder.add_edge(START, "tools")

    given = {"request": arguments} if isinstance(arguments, str) else jsonable(arguments)
    turn = Turn(id=uuid.uuid4().hex, language=language_of(" ".join(leaves(given))), last_heard="", window_moved=False)
    start = {
        "messages": [AIMessage("", tool_calls=[{"id": turn["id"], "name": declared.name, "args": given}])],
        "turn": turn,
        "progress": fresh_progress(),
        # No model wrote these arguments, so they count as the user's words.
        "evidence": [figures_only(dumps(given))],
    }
    config = RunnableConfig(
        configurable={"thread_id": turn["id"], "user_id": user_id}, max_concurrency=workers_needed(caller)
    )
    end = await runner.invoke(builder.compile(), start, config)
    if waiting := end.get("__interrupt__"):
        asked = waiting[0].value  # Anything at all, where a tool calls `interrupt` itself.
        is_approval = isinstance(asked, dict) and "action_requests" in asked
        name = asked["action_requests"][0]["name"] if is_approval else declared.name
        return Result.failed(phrases.NEEDS_APPROVER.say(turn["language"], name=name))
    return Result.model_validate_json(end["messages"][-1].text)


async def _tools(step: Step, state: State) -> Command[str]:
    return await dispatch(step, state, _close_round)


def _close_round(step: Step, state: State, calls: Sequence[Call], update: dict[str, Any]) -> Command[str]:
    return Command(update=update, goto=END)
