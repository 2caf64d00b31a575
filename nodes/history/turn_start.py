"""Take in a user's new message: mend what the last turn left open, move the window, and gather evidence."""

from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import bounded, merge_evidence
from retinue.nodes.history.patch_tool_calls import mend
from retinue.nodes.history.window import window
from retinue.nodes.spec.errors import InputError
from retinue.nodes.state import State, Turn, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.language import language_of
from retinue.nodes.text.plain_json import digest, encodable

STUB_CHARS = 200


def is_mid_turn(state: State) -> bool:
    """The supervisor is back from a round of calls, and not in front of new input."""
    messages, turn = state["messages"], state.get("turn")
    return bool(turn and isinstance(messages[-1], ToolMessage) and not unheard(messages, turn))


async def start_turn(context: RunContext, state: State) -> tuple[dict[str, Any], list[AnyMessage], int]:
    """The state's update, the messages as they now stand, and the length of a message that is too long, or 0."""
    last = state.get("turn")
    said = [message for message in state["messages"] if isinstance(message, HumanMessage)]
    if not said:
        raise InputError('There is no user message. Pass {"messages": [{"role": "user", "content": "…"}]}.')
    limits = context.agent.limits
    language = language_of(said[-1].text[: limits.max_message_chars], last["language"] if last else "en")
    context.turn = Turn(id=context.id, language=language, last_heard=said[-1].id or "", window_moved=False)

    mended = await mend(context, state)
    new = unheard(state["messages"], last)
    for message in new:
        # Not this step's id, since the turn after a crash hears the same message again. A client may reuse its own.
        context.record("user", message.text, key=digest("user", last and last["id"], message.id, str(message.text)))
    too_long = max((len(m.text) for m in new[-1:] if len(m.text) > limits.max_message_chars), default=0)
    new_ids = {message.id for message in new}
    whole = [_storable(m, limits.max_message_chars) if m.id in new_ids else m for m in mended.messages]
    messages = window(whole, limits.history_tokens, turns_kept=max(len(new), 1) + 1)
    context.turn["window_moved"] = len(messages) < len(whole) or bool(last and last["window_moved"])

    # Tool messages that a caller passes in with the first message are the caller's word, like the user's own.
    trusted = (HumanMessage, SystemMessage) if last else (HumanMessage, SystemMessage, ToolMessage)
    given = [figures_only(message.text) for message in messages if isinstance(message, trusted)]
    given.append(figures_only(context.user or ""))
    update: dict[str, Any] = {
        "turn": context.turn,
        "progress": new_progress(),
        "calls": None,
        "evidence": merge_evidence(bounded(state.get("evidence", []), limits.history_tokens), mended.evidence, given),
        "messages": [] if _same(messages, state["messages"]) else [RemoveMessage(REMOVE_ALL_MESSAGES), *messages],
    }
    if mended.memory:
        update["memory"] = mended.memory
    return update, messages, too_long


def refusal_of_length(context: RunContext, length: int) -> str:
    refusal = phrases.TOO_LONG.say(
        context.turn["language"], length=length, limit=context.agent.limits.max_message_chars
    )
    context.record_guard("message size", refusal)
    return refusal


def unheard(messages: list[AnyMessage], turn: Turn | None) -> list[HumanMessage]:
    """The user's messages after the last one that a turn took in."""
    ids = [message.id for message in messages]
    start = ids.index(turn["last_heard"]) + 1 if turn and turn["last_heard"] in ids else 0
    return [message for message in messages[start:] if isinstance(message, HumanMessage)]


def _storable(message: AnyMessage, limit: int) -> AnyMessage:
    """The transcript has all of an oversized message. The window gets its opening, so later turns do not pay for it."""
    if len(message.text) > limit:
        return message.model_copy(
            update={"content": f"{encodable(message.text[: min(limit, STUB_CHARS)])}… [too long]"}
        )
    if isinstance(message.content, str) and (content := encodable(message.content)) != message.content:
        return message.model_copy(update={"content": content})
    return message


def _same(messages: list[AnyMessage], others: list[AnyMessage]) -> bool:
    return len(messages) == len(others) and all(a is b for a, b in zip(messages, others, strict=True))
