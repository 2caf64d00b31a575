"""Take a caller's results for the engine's calls out of an input or an update, before they are stored.

The start of a turn drops them too, but it cannot restore a result that one has replaced under the same id.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph.message import add_messages
from langgraph.types import Command, StateUpdate

from retinue.checkpoints.inputs import copied, messages_in
from retinue.nodes.history.foreign_results import without_foreign_results
from retinue.nodes.spec.errors import InputError
from retinue.nodes.state import State


def results_in(values: Any) -> list[ToolMessage]:
    try:
        return [message for message in messages_in(values) if isinstance(message, ToolMessage)]
    except InputError:  # An update may hold what only LangGraph reads, such as an `Overwrite`.
        return []


def input_without_results(input: Any, state: Mapping[str, Any]) -> Any:
    """Results that come alone close the calls that they name. If those are closed already, they start no turn."""
    if isinstance(input, Command):
        return replace(input, update=_without_results(input.update, state))
    kept = _without_results(input, state)
    if kept is input or kept != {"messages": []}:
        return kept
    return kept if any(result.tool_call_id in state.get("calls", {}) for result in results_in(input)) else None


def updates_without_results(
    supersteps: Sequence[Sequence[StateUpdate]], state: Mapping[str, Any]
) -> list[list[StateUpdate]]:
    """An update with nothing left is skipped, since even an empty one would discard an approval that waits."""
    steps: list[list[StateUpdate]] = []
    for step in supersteps:
        updates = []
        for values, *rest in step:
            kept = _without_results(values, state)
            if kept is values or kept != {"messages": []}:
                updates.append(StateUpdate(kept, *rest))
        if updates:
            steps.append(updates)
    return steps


def _without_results(values: Any, state: Mapping[str, Any]) -> Any:
    if not state.get("turn") or not results_in(values):
        return values
    held = {message.id: message for message in state["messages"] if isinstance(message, ToolMessage)}
    given = [held.get(message.id, message) for message in copied(messages_in(values))]
    merged = add_messages(state["messages"], cast(Any, given))  # It also gives each message an id.
    kept = {message.id for message in without_foreign_results(cast(State, {**state, "messages": merged}))}
    asked = {call["id"] for each in state["messages"] if isinstance(each, AIMessage) for call in each.tool_calls}
    # A result for a call that the thread lacks is left to the turn's start: another update may bring that call.
    dropped = {each.id for each in given if isinstance(each, ToolMessage) and each.tool_call_id in asked} - kept
    return {**values, "messages": [each for each in given if each.id not in dropped]}
