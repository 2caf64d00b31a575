"""Find the tool messages that a caller wrote for the engine's calls. Only the engine knows how a call ended.

A chat UI adds one such as "Successfully handled tool call." for each open call, which a model would believe.
"""

from itertools import takewhile

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from retinue.nodes.calls.outcomes import new_call
from retinue.nodes.state import State, Turn
from retinue.nodes.text.plain_json import digest


def without_foreign_results(state: State) -> list[AnyMessage]:
    """A caller's own history stays: all that comes before the first turn, and later each call with its one result."""
    messages, turn = state["messages"], state.get("turn")
    if not turn:
        return messages
    ids = [message.id for message in messages]
    start = ids.index(turn["last_heard"]) + 1 if turn["last_heard"] in ids else 0
    own_ids = _own_result_ids(messages[start:], turn) if start else {}
    kept = messages[:start]
    unanswered: set[str | None] = set()
    for message in messages[start:]:
        if isinstance(message, AIMessage):
            unanswered.update(call["id"] for call in message.tool_calls)
        elif isinstance(message, ToolMessage):
            call = message.tool_call_id
            # The engine writes a round's results in the step that empties `calls`.
            if call in state.get("calls", {}) or call not in unanswered or own_ids.get(call, message.id) != message.id:
                continue
            unanswered.remove(call)
            own_ids.pop(call, None)
        kept.append(message)
    return kept


def _own_result_ids(after_user: list[AnyMessage], turn: Turn) -> dict[str | None, str]:
    """By call id: the ids of the results that this turn has written, and of those that its last round still owes."""
    messages = list(takewhile(lambda message: not isinstance(message, HumanMessage), after_user))
    present = {message.id for message in after_user}
    written = [message for message in messages if isinstance(message, AIMessage)]
    has_replied = any(not message.tool_calls for message in written)
    own_ids = {}
    for message in written:
        for asked in message.tool_calls:
            result_id = digest("message", new_call(turn["id"], "", message, asked)["key"])
            if result_id in present or (message is written[-1] and not has_replied):
                own_ids[asked["id"]] = result_id
    return own_ids
