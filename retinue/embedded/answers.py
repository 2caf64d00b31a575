"""Tell the answer to an open question from a change of subject."""

from typing import Any

from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import Clause, clauses_of, refers_back, rejoined, yes_or_no
from retinue.embedded.history import UNCLEAR, WAITING, History
from retinue.embedded.reader import Reader
from retinue.embedded.requests import distinct, filled, ids_of, is_a_detail, is_only_ids, requests_in

INTERRUPTION_FLOOR = 0.55
ASKER_ADVANTAGE = 0.1
THEN_ANSWERED = "\n→ "
PICKED = "✓ "
"""Stands before a choice that was picked by its number."""


def as_picked_answer(reader: Reader, history: History, text: str, given: dict[str, Any]) -> list[Draft]:
    """A picked choice answers the question, and tells nothing else, whatever its words."""
    if not text.startswith(PICKED) or not history.questions:
        return []
    asker = history.questions[-1]
    if not asker.offer.can_be_final and asker.offer.names.isdisjoint(asker.asked):
        return []  # The choices were other requests.
    draft = fill(reader, asker, text, given)[0]
    unasked = {each.name for each in asker.offer.of_kind("clause", "flag")} - {*asker.asked, *asker.arguments}
    return [
        Draft(draft.offer, {name: value for name, value in draft.arguments.items() if name not in unasked}, draft.asked)
    ]


def as_detour(reader: Reader, history: History, text: str) -> list[Draft]:
    """An answer that is for another tool than the one that asked."""
    for offer in reader.choices:
        if unblocked_by(history, offer) and (history.just_asked or reader.wanted(text) is offer):
            drafts = fill(reader, Draft(offer), text)
            if offer.ids_in(text) and not drafts[-1].missing:
                return drafts[-1:]
    return []


def as_answer(reader: Reader, history: History, text: str, clauses: list[Clause]) -> list[Draft]:
    """The calls that take the message to whoever asked, and those for anything else that it asks."""
    if not history.questions:
        return []
    asker = history.questions[-1]
    if UNCLEAR in asker.asked and text not in asker.offer.examples:
        return []
    if drops(reader, clauses):
        # A sub-agent is told, or it would take the next request for the answer to its question.
        tellable = asker.offer.can_be_final and "request" in asker.offer.names and not asker.missing
        return [Draft(asker.offer, asker.arguments | {"request": text})] if tellable else []
    if starts_over(reader, asker, text):
        return []
    others = [clause for clause in clauses if is_other_request(reader, asker, clause)]
    answer = [
        c for c in clauses if c not in others and (yes_or_no(c.text) is not None or not reader.small_talk(c.text))
    ]
    if all(
        clause.is_question and not reader.wanted(clause.text) and not asker.offer.ids_in(clause.text)
        for clause in answer
    ):
        return []
    said = rejoined(answer) if others else text
    if (others or not history.just_asked) and not _answers_unprompted(reader, asker, said, alone=not others):
        return []
    drafts = [_retold(question, draft) for question in history.questions for draft in fill(reader, question, said)]
    drafts = [Draft(asker.offer, arguments) for arguments in distinct([draft.arguments for draft in drafts])]
    return drafts + filled(reader, requests_in(reader, others), text, drafts)


def unblocked_by(history: History, offer: Offer) -> list[Draft]:
    """The calls that asked for what `offer` takes, as a look-up asks for a sign-in. They can now run again."""
    asking = [draft for questions in history.open_questions for draft in questions]
    return [Draft(draft.offer, draft.arguments) for draft in asking if _asks_for(draft, offer)]


def drops(reader: Reader, clauses: list[Clause]) -> bool:
    """The user lets the matter go, and asks for nothing else."""
    kinds = [reader.small_talk(clause.text) for clause in clauses]
    return "drop" in kinds and not any(clause.asks_for_something and reader.wanted(clause.text) for clause in clauses)


def starts_over(reader: Reader, asker: Draft, text: str) -> bool:
    """A new request to the one that asked, which the ids from before must not follow."""
    if not ids_of(asker, asker.offer) or refers_back(text) or _fills_what_was_asked(reader, asker, text):
        return False
    wishes = [clause.text for clause in clauses_of(text) if clause.asks_for_something]
    return any(
        reader.wanted(each) is asker.offer and reader.nearness(each, asker.offer) >= INTERRUPTION_FLOOR
        for each in wishes
    )


def is_other_request(reader: Reader, asker: Draft, clause: Clause) -> bool:
    offer = reader.wanted(clause.text)
    if offer is None or offer is asker.offer or clause.is_cause or clause.is_condition:
        return False
    if is_only_ids(offer, clause.text) or is_only_ids(asker.offer, clause.text):
        return False
    if clause.is_question:
        return True
    if not asker.offer.of_kind("pattern") and is_a_detail(reader, clause, offer):
        return False
    ids = {str(found.value) for found in asker.offer.ids_in(clause.text)}
    known = {str(value) for value in ids_of(asker, asker.offer).values()}
    near = reader.nearness(clause.text, offer)
    if ids and known and not ids & known:
        return near >= INTERRUPTION_FLOOR
    as_answer = [reader.nearness(clause.text, field) for field in asker.offer.of_kind("clause")]
    as_answer += [meant[1] for f in asker.offer.of_kind("flag", "choice") if (meant := reader.meaning(clause.text, f))]
    as_answer.append(reader.nearness(clause.text, asker.offer) + ASKER_ADVANTAGE)
    names_the_thing = bool(ids) and len(clause.text.split()) <= 3  # "Booking 4410", to "which one?"
    return clause.asks_for_something and not names_the_thing and near > max(INTERRUPTION_FLOOR, *as_answer)


def _asks_for(question: Draft, offer: Offer) -> bool:
    required = {field.name for field in offer.fields if field.required}
    return offer is not question.offer and bool(required & set(question.asked) - question.offer.names)


def _fills_what_was_asked(reader: Reader, asker: Draft, text: str) -> bool:
    """The words would fill it even if nobody had asked."""
    found = fill(reader, Draft(asker.offer, asker.arguments), text)[0].arguments.keys() - asker.arguments.keys()
    return any(each.name in found and each.name in asker.asked and each.kind != "flag" for each in asker.offer.fields)


def _retold(question: Draft, answered: Draft) -> Draft:
    """A sub-agent that asked for a missing argument may have no memory, so it gets the exchange so far."""
    if WAITING not in question.asked or "request" not in question.arguments:
        return answered
    request = f"{question.arguments['request']}{THEN_ANSWERED}{answered.arguments['request']}"
    return Draft(answered.offer, answered.arguments | {"request": request})


def _answers_unprompted(reader: Reader, asker: Draft, text: str, *, alone: bool) -> bool:
    """After a change of subject, words count as the answer if they fill what was asked, or fit nothing else."""
    if _fills_what_was_asked(reader, asker, text):
        return True
    if not alone or yes_or_no(text) is not None or reader.is_out_of_scope(text):
        return False
    offer = reader.wanted(text)
    if offer is None or offer is asker.offer:
        return True
    return (
        not any(clause.is_question for clause in clauses_of(text)) and reader.nearness(text, offer) < INTERRUPTION_FLOOR
    )
