"""What the conversation so far has left open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft
from retinue.embedded.lookups import with_found
from retinue.embedded.small_talk import REPLIES
from retinue.nodes.history.window import split_turns
from retinue.nodes.spec.result import CANCELLED, REJECTED, Result, read_result
from retinue.nodes.text.plain_json import loads_or_none

WORDS_KEPT = 1_000
MESSAGES_KEPT = 3
WAITING = "waiting_for"
"""Where the model's own question keeps the call that it could not complete."""
UNCLEAR = "unclear"
"""Where the model's own choices keep the request that they are about."""
AFTER_LOOKUPS = "after_lookups"
"""Where a round of look-ups keeps the calls that they are for."""


class Made(NamedTuple):
    draft: Draft
    result: Result | None
    """`None` where the call returned plain data."""
    before_lookups: Draft | None = None


@dataclass(frozen=True)
class History:
    open_questions: list[list[Draft]]
    """For each tool that is waiting for an answer, oldest first, its calls that ended in a question."""
    just_asked: bool
    """The latest question was the last thing said, apart from small talk."""
    last_calls: list[Draft]
    unclear: str
    """The request that the last reply offered choices for."""
    earlier_words: list[str]
    """The user's last few messages before this one, newest first, since a change was made or turned down."""
    was_rejected: bool
    """The last call was put to the user, who said no."""

    @property
    def questions(self) -> list[Draft]:
        return self.open_questions[-1] if self.open_questions else []


def read_history(messages: Sequence[AnyMessage], offers: dict[str, Offer]) -> History:
    open_questions: dict[Offer, list[Draft]] = {}
    last_calls: list[Draft] = []
    just_asked = was_rejected = False
    words: list[str] = []
    for turn in split_turns(messages):
        words += [each.text[:WORDS_KEPT] for each in turn if isinstance(each, HumanMessage)]
        for reply in (message for message in turn if isinstance(message, AIMessage)):
            calls = calls_of(reply, turn, offers)
            asked = [_asking(*made[:2]) for made in calls if made.result and made.result.status == "needs_more_input"]
            asked += _waiting(reply, offers)
            result = read_result(reply.text)
            if (result.message if result else reply.text) in REPLIES["drop"]:
                open_questions.clear()
            for draft in (*(made.draft for made in calls), *asked):
                open_questions.pop(draft.offer, None)
            for draft in asked:
                open_questions.setdefault(draft.offer, []).append(draft)
            if calls or asked:
                last_calls, just_asked = [made.draft for made in calls], bool(asked)
                results = [(made.draft.offer, made.result) for made in calls if made.result]
                was_rejected = any(result.data == REJECTED for _, result in results)
                if any(offer.writes == "may" and _settles(result) for offer, result in results):
                    words = []
    last = next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)
    unclear = notes_in(last).get(UNCLEAR, "") if last else ""
    earlier = words[-2 : -2 - MESSAGES_KEPT : -1]
    return History(list(open_questions.values()), just_asked, last_calls, unclear, earlier, was_rejected)


def _settles(result: Result) -> bool:
    return result.status == "success" or result.data in (REJECTED, CANCELLED)


def calls_of(reply: AIMessage, turn: Sequence[AnyMessage], offers: dict[str, Offer]) -> list[Made]:
    """A round's calls. Look-ups count as the call that they are for, with what they found."""
    answers = {message.tool_call_id: message for message in turn if isinstance(message, ToolMessage)}
    made = []
    for note in reply.additional_kwargs.get(AFTER_LOOKUPS, ()):
        if draft := _noted(note, offers):
            returned = {answers[each].name or "": answers[each].text for each in note["lookups"] if each in answers}
            result = next(filter(None, map(read_result, returned.values())), None)
            made.append(
                Made(with_found(draft, {name: loads_or_none(text) for name, text in returned.items()}), result, draft)
            )
    return made or [
        Made(
            Draft(
                offer,
                {name: value for name, value in call["args"].items() if name in offer.names and value is not None},
            ),
            read_result(answers[call["id"]].text) if call["id"] in answers else None,
        )
        for call in reply.tool_calls
        if (offer := offers.get(call["name"])) and call["id"]
    ]


def note_of(draft: Draft, asked: Sequence[str]) -> dict[str, Any]:
    return {"tool": draft.offer.name, "arguments": draft.arguments, "missing": list(asked)}


def _noted(note: dict[str, Any] | None, offers: dict[str, Offer]) -> Draft | None:
    return Draft(offers[note["tool"]], note["arguments"], note["missing"]) if note and note["tool"] in offers else None


def _asking(draft: Draft, result: Result | None) -> Draft:
    """A question that does not say which fields it is about is taken to be about all that are empty."""
    named = result.data.get("missing") if result and isinstance(result.data, dict) else None
    asked = named if isinstance(named, list) else [name for name in draft.offer.names if name not in draft.arguments]
    if result and isinstance(result.data, dict) and {WAITING, UNCLEAR} & result.data.keys():
        asked = [*asked, WAITING, *[UNCLEAR] * (UNCLEAR in result.data)]
    return Draft(draft.offer, {name: value for name, value in draft.arguments.items() if name not in asked}, asked)


def notes_in(reply: AIMessage) -> dict[str, Any]:
    result = read_result(reply.text)
    return result.data if result and isinstance(result.data, dict) else reply.additional_kwargs


def _waiting(reply: AIMessage, offers: dict[str, Offer]) -> list[Draft]:
    return [draft] if (draft := _noted(notes_in(reply).get(WAITING), offers)) else []
