"""Carry a supervisor's state from turn to turn where it is a node of another graph, which starts it afresh each time.

The state waits in a note on the thread. It is taken up only by a run whose messages go on from the same turn, so a
node that calls the graph with a fresh question each time still gets a fresh conversation.
"""

import re
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, cast

from langchain_core.messages import RemoveMessage, messages_from_dict, messages_to_dict
from langgraph.graph import END
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Command

from retinue.nodes.agents.agent import Supervisor
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY, parent_namespace
from retinue.nodes.state import State, merged
from retinue.nodes.text.plain_json import digest, jsonable

Context = RunContext[Supervisor]
Logic = Callable[[Context, State], Coroutine[Any, Any, Command[str]]]

_CARRIED = ("turn", "evidence", "heard")
_TASK_IDS = re.compile(r":[^|]*")


def carrying_state(logic: Logic) -> Logic:
    @wraps(logic)
    async def carry(context: Context, state: State) -> Command[str]:
        if context.keeps_thread or not context.config["configurable"].get(CHECKPOINTER_KEY):
            return await logic(context, state)
        place = _TASK_IDS.sub("", parent_namespace(context.config["configurable"]["checkpoint_ns"]))
        name = digest("as node", place, context.user)
        starts, given = "turn" not in state, state["messages"]
        if starts:
            state = await _continued(context, state, name)
        command = await logic(context, state)
        update = cast(dict[str, Any], command.update)
        update["memory"] = memory = merged(state["memory"], update.get("memory", {}))
        if starts:
            _note_window(context, name, update, given, state["messages"])
        if starts or command.goto == END:
            now = {key: value for key, value in {**state, **update}.items() if key in _CARRIED}
            kept = {path: messages_to_dict(messages) for path, messages in memory.items()}
            context.notes[name] = jsonable(now | {"memory": kept})
        return command

    return carry


async def _continued(context: Context, state: State, name: str) -> State:
    messages = state["messages"]
    ids = [message.id for message in messages]
    last = await context.use_store(context.records.note, context.thread, name)
    if not last or last["turn"]["last_heard"] not in ids:
        return state
    cut = await context.use_store(context.records.note, context.thread, f"{name} window")
    if cut and cut["until"] in ids:
        start = ids.index(cut["until"]) + 1
        messages = [*(each for each in messages[:start] if each.id in cut["but"]), *messages[start:]]
    context.evidence = last["evidence"]
    memory = {path: messages_from_dict(kept) for path, kept in last["memory"].items()}
    return cast(State, {**state, **last, "memory": memory, "messages": messages})


def _note_window(context: Context, name: str, update: dict[str, Any], given: list[Any], continued: list[Any]) -> None:
    """The other graph keeps every message, so the next turn must know which of them have left the window."""
    if not any(isinstance(each, RemoveMessage) for each in update["messages"]):
        update["messages"] = [RemoveMessage(REMOVE_ALL_MESSAGES), *continued, *update["messages"]]
    ids, kept = [each.id for each in given], {each.id for each in update["messages"]}
    if dropped := [index for index, each in enumerate(ids) if each not in kept]:
        but = [each for each in ids[: dropped[-1]] if each in kept]
        context.notes[f"{name} window"] = {"until": ids[dropped[-1]], "but": but}
