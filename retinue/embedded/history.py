"""What the conversation so far has left open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft
from retinue.embedded.small_talk import REPLIES
from retinue.nodes.result import Result, read_result
from retinue.nodes.window import split_turns

WAITING = "waiting_for"
"""Where the model's own question keeps the call that it could not complete."""


@dataclass(frozen=True)
class History:
    questions: list[Draft]
    """The calls that ended in the latest question that is still open."""
    just_asked: bool
    """That question was the last thing said, apart from small talk."""
    last_calls: list[Draft]


def read_history(messages: Sequence[AnyMessage], offers: dict[str, Offer]) -> History:
    open_questions: dict[Offer, list[Draft]] = {}
    last_calls: list[Draft] = []
    just_asked = False
    for turn in split_turns(messages):
        results = {m.tool_call_id: read_result(m.text) for m in turn if isinstance(m, ToolMessage)}
        replies = [message for message in turn if isinstance(message, AIMessage)]
        calls = [
            (Draft(offers[call["name"]], _own(offers[call["name"]], call["args"])), results.get(call["id"] or ""))
            for reply in replies
            for call in reply.tool_calls
            if call["name"] in offers
        ]
        asked = [_asking(draft, result) for draft, result in calls if result and result.status == "needs_more_input"]
        asked += [draft for reply in replies for draft in _waiting(reply, offers)]
        if any(reply.text in REPLIES["drop"] for reply in replies):
            open_questions.clear()
        for draft in (*(draft for draft, _ in calls), *asked):
            open_questions.pop(draft.offer, None)
        for draft in asked:
            open_questions.setdefault(draft.offer, []).append(draft)
        if calls or asked:
            last_calls, just_asked = [draft for draft, _ in calls], bool(asked)
    return History(next(reversed(open_questions.values()), []), just_asked, last_calls)


def waiting_note(draft: Draft) -> dict[str, Any]:
    return {WAITING: {"tool": draft.offer.name, "arguments": draft.arguments, "missing": [draft.missing[0].name]}}


def _own(offer: Offer, arguments: dict[str, Any]) -> dict[str, Any]:
    return {field.name: arguments[field.name] for field in offer.fields if arguments.get(field.name) is not None}


def _asking(draft: Draft, result: Result) -> Draft:
    """A question that does not say which fields it is about is taken to be about all that are empty."""
    named = result.data.get("missing") if isinstance(result.data, dict) else None
    empty = [field.name for field in draft.offer.fields if field.name not in draft.arguments]
    asked = named if isinstance(named, list) else empty
    return Draft(
        draft.offer, {name: value for name, value in draft.arguments.items() if name not in asked}, asked or ["?"]
    )


def _waiting(reply: AIMessage, offers: dict[str, Offer]) -> list[Draft]:
    result = read_result(reply.text)
    notes = result.data if result and isinstance(result.data, dict) else reply.additional_kwargs
    note = notes.get(WAITING)
    if not note or note["tool"] not in offers:
        return []
    return [Draft(offers[note["tool"]], note["arguments"], note["missing"])]
