"""Start a turn: close what the last one left open, guard the new message, move the window, and gather evidence."""

from itertools import takewhile
from typing import Any, NamedTuple

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
)
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls.attachments import attachments_in
from retinue.nodes.chat.content_filter import still_filtered
from retinue.nodes.chat.replies import with_text
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import bounded, merge_evidence
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.history.evidence import given_in
from retinue.nodes.history.foreign_results import without_foreign_results
from retinue.nodes.history.heard import edited, fingerprint, heard_in, unheard
from retinue.nodes.history.patch_tool_calls import patch_tool_calls
from retinue.nodes.history.reply_language import with_spoken_language
from retinue.nodes.history.staff_messages import untold
from retinue.nodes.history.window import window
from retinue.nodes.history.window_size import window_size
from retinue.nodes.spec.errors import InputError
from retinue.nodes.state import State, Turn, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.language import language_of
from retinue.nodes.text.plain_json import digest, encodable


class TurnStart(NamedTuple):
    update: dict[str, Any]
    messages: list[AnyMessage]
    """The window as it stands after the update."""
    refusal: str | None
    """The reply, where a guard has denied the user's last message."""


def is_mid_turn(state: State) -> bool:
    """Whether the supervisor is back from a round of calls, with no new message to answer."""
    messages, turn = state["messages"], state.get("turn")
    if not turn or not isinstance(messages[-1], ToolMessage) or unheard(messages, turn):
        return False
    return len(without_foreign_results(state)) == len(messages)


async def start_turn(context: RunContext[Agent], state: State) -> TurnStart:
    """It also sets the context's `turn` and `evidence`."""
    last, limits = state.get("turn"), context.agent.limits
    said = [message for message in state["messages"] if isinstance(message, HumanMessage)]
    if not said:
        raise InputError('There is no user message. Pass {"messages": [{"role": "user", "content": "…"}]}.')
    language = language_of(said[-1].text[: limits.max_message_chars], last["language"] if last else "en")
    context.turn = Turn(id=context.step_id, language=language, last_heard=said[-1].id or "", window_moved=False)
    context.turn = with_spoken_language(context.turn, context.agent, said[-1].text, last)
    if context.keeps_thread:
        context.turn["number"] = (last.get("number", 0) if last else 0) + 1

    patched = await patch_tool_calls(context, state | {"messages": without_foreign_results(state)})
    heard: dict[str | None, AnyMessage] = {}
    new, known, refusal = unheard(state["messages"], last), dict(state.get("heard", {})), None
    changed = edited(state, new)
    # A caller that replaces the history may bring back messages that had left the window.
    listed = await _words_in_transcript(context) if changed and last and last["window_moved"] else set()
    for message in [*changed, *new]:
        heard[message.id], denial = await _hear(context, message, last, listed if message in changed else set())
        refusal = denial if message is said[-1] else None
        if heard[message.id].text != message.text:
            known[fingerprint(heard[message.id])] = fingerprint(message)
    whole = [heard.get(message.id, message) if message.id else message for message in patched.messages]
    if from_staff := await untold(context, state["messages"]):
        place = next((index for index, message in enumerate(whole) if new and message.id == new[0].id), len(whole))
        whole[place:place] = from_staff
    messages = window(whole, window_size(context.agent, state.get("progress")), turns_kept=max(len(new), 1) + 1)
    context.turn["window_moved"] = len(messages) < len(whole) or bool(last and last["window_moved"])

    # Tool messages that a caller passes in with the first message are the caller's word, like the user's own.
    trusted = (HumanMessage, SystemMessage) if last else (HumanMessage, SystemMessage, ToolMessage)
    given = await given_in(context, [message for message in messages if isinstance(message, trusted)])
    given += [figures_only(message.text) for message in from_staff]
    earlier = bounded(context.evidence, limits.history_tokens)
    context.evidence = merge_evidence(earlier, patched.evidence, given, [figures_only(context.user or "")])
    update: dict[str, Any] = {
        "turn": context.turn,
        "progress": new_progress(),
        "calls": None,
        "evidence": context.evidence,
        "heard": heard_in(messages, known),
        "messages": [] if _same(messages, state["messages"]) else [RemoveMessage(REMOVE_ALL_MESSAGES), *messages],
    }
    if filtered := still_filtered(state.get("progress"), messages):
        update["progress"]["filtered"] = filtered
    if patched.memory:
        update["memory"] = patched.memory
    if context.agent.passes_attachments:
        update["attachments"] = attachments_in([heard[message.id] for message in _unanswered(new, state["messages"])])
    return TurnStart(update, messages, refusal)


def user_event_key(message: BaseMessage, last: Turn | None) -> str:
    """It leaves out the step's id, since the turn after a crash hears the same message again."""
    return digest("user", last and last["id"], message.id, str(message.text))


def _unanswered(new: list[HumanMessage], messages: list[AnyMessage]) -> list[HumanMessage]:
    """A first input may hold a whole conversation, of which only the end is this turn's."""
    since = {each.id for each in takewhile(lambda each: not isinstance(each, AIMessage), reversed(messages))}
    return [message for message in new if message.id in since]


async def _words_in_transcript(context: RunContext[Agent]) -> set[str]:
    return {event.message for event in await context.use_store(context.records.events, context.thread, types=("user",))}


async def _hear(
    context: RunContext[Agent], message: HumanMessage, last: Turn | None, listed: set[str]
) -> tuple[AnyMessage, str | None]:
    """The message as models may read it, and the reason if it is denied. Only the transcript keeps a denied one."""
    text = str(message.text)

    def record(ruling: Ruling) -> None:
        if ruling.text not in listed:
            data = {} if ruling.decision == "allow" else {"withheld": True}
            context.record("user", ruling.text, key=user_event_key(message, last), data=data)

    ruling, language = await context.guards.on_message(encodable(text), record), context.turn["language"]
    if ruling.decision != "allow":
        withheld = message.model_copy(update={"content": phrases.MESSAGE_WITHHELD.say(language)})
        return withheld, ruling.reason or phrases.MESSAGE_WITHHELD.say(language)
    return with_text(message, ruling.text), None


def _same(messages: list[AnyMessage], others: list[AnyMessage]) -> bool:
    return len(messages) == len(others) and all(a is b for a, b in zip(messages, others, strict=True))
