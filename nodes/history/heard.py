"""Tell the user's messages that guards have read from those that are new, whatever a caller has done to the history."""

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage

from retinue.nodes.state import State, Turn
from retinue.nodes.text.plain_json import digest


def fingerprint(message: BaseMessage) -> str:
    return digest(message.id, str(message.text))


def unheard(messages: list[AnyMessage], turn: Turn | None) -> list[HumanMessage]:
    """The user's messages after the last one that a turn took in. If that was removed, those after the last answer."""
    start = 0
    if turn:
        ids = [message.id for message in messages]
        answers = [index for index, message in enumerate(messages) if isinstance(message, AIMessage)]
        start = (ids.index(turn["last_heard"]) if turn["last_heard"] in ids else max(answers, default=-1)) + 1
    return [message for message in messages[start:] if isinstance(message, HumanMessage)]


def edited(state: State, new: list[HumanMessage]) -> list[HumanMessage]:
    """The user's earlier messages that a caller has changed or put in."""
    if (known := state.get("heard")) is None:
        return []
    new_ids = {message.id for message in new}
    said = [each for each in state["messages"] if isinstance(each, HumanMessage) and each.id not in new_ids]
    return [message for message in said if fingerprint(message) not in known]


def heard_in(messages: list[AnyMessage], known: dict[str, str]) -> dict[str, str]:
    """The state's `heard` for this window. `known` holds all that a guard has changed."""
    kept = [fingerprint(message) for message in messages if isinstance(message, HumanMessage)]
    return {each: known.get(each, "") for each in kept}
