"""Make doubt safe. A question starts no write, and a write needs a clearer match than a look-up does."""

from dataclasses import dataclass

from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import clauses_of, is_negated, rejoined
from retinue.embedded.reader import Reader

CLEAR_WRITE = 0.4
CLEAR_INSIDE = 0.28
"""In a sub-agent, whose caller has judged the request once already."""
CLEAR_BESIDE_A_QUESTION = 0.5
CLEAR_WITH_NO_CUE = 0.55
CLEAR_MARGIN = 0.1
AS_ITS_EXAMPLES = 0.52
SIGN_ADVANTAGE = 0.15
DOUBTED = "(unclear) "
"""Stands before a request that a sub-agent must ask about."""
CHOICES_SHOWN = 3


@dataclass
class UnclearError(Exception):
    """The message may ask for any of these, and the user must say which."""

    request: str
    offers: list[Offer]


def safely(reader: Reader, drafts: list[Draft], text: str, floor: float = CLEAR_WRITE) -> list[Draft]:
    """The drafts for one request, or a look-up in the place of a write that it does not clearly ask for."""
    offer = drafts[0].offer if drafts else None
    if offer and offer.writes == "may" and (look_up := _look_up_asked_for(reader, offer, text)):
        return fill(reader, Draft(look_up), text)
    if offer is None or offer.writes != "always" or not offer.examples or _spells_its_arguments(reader, offer, text):
        return drafts
    if offer in signalled(reader, text):
        return drafts
    look_ups = [each for each in reader.choices if each.writes != "always" and each.examples]
    clauses = [clause for clause in clauses_of(text) if not reader.small_talk(clause.text)] or clauses_of(text)
    whole = [] if any(clause.forbids for clause in clauses) else [text]
    clauses = [clause for clause in clauses if not clause.forbids]
    if inquiries := [clause.text for clause in clauses if clause.is_inquiry]:
        told = [clause for clause in clauses if not (clause.is_inquiry or clause.is_condition)]
        texts = [rejoined(told), *(clause.text for clause in told)] if told else []
        is_request = any(_is_its_question(reader, offer, each) for each in inquiries)
        if is_request or _is_clear(reader, offer, texts, CLEAR_BESIDE_A_QUESTION):
            return drafts
        if instead := reader.nearest(text, among=look_ups):
            return fill(reader, Draft(instead), text)
    elif _is_clear(reader, offer, [*whole, *(clause.text for clause in clauses)], floor):
        return drafts
    if fallback := next((each for each in reader.offers.values() if each.is_fallback and each.writes == "never"), None):
        return fill(reader, Draft(fallback), text)
    if offer.can_be_final and "request" in offer.names:  # It knows better what there is to choose from.
        return [Draft(offer, each.arguments | {"request": DOUBTED + text}) for each in drafts]
    raise unclear(reader, text, offer)


def signalled(reader: Reader, text: str) -> list[Offer]:
    """The tools whose sign stands in a plain statement or request, and that fit nearly as well as any other."""
    offers = [
        each for each in reader.choices if any(not _is_denied(text, sign.start()) for sign in each.signs_in(text))
    ]
    if not offers or any(clause.is_inquiry or clause.is_condition for clause in clauses_of(text)):
        return []
    best = max((reader.nearness(text, each) for each in reader.rivals), default=0)
    return [each for each in offers if reader.nearness(text, each) + SIGN_ADVANTAGE >= best]


def unclear(reader: Reader, text: str, *first: Offer) -> UnclearError:
    ranked = sorted((each for each in reader.choices if each.examples), key=lambda each: -reader.rank(text, each))
    return UnclearError(text, list(dict.fromkeys([*first, *ranked]))[:CHOICES_SHOWN])


def _is_denied(text: str, at: int) -> bool:
    return any(is_negated(clause.text) for clause in clauses_of(text[: at + 1])[-1:])


def _look_up_asked_for(reader: Reader, offer: Offer, text: str) -> Offer | None:
    """A question that fits a look-up nearly as well goes there, unless the rest clearly asks for more."""
    clauses = clauses_of(text)
    if not (inquiry := rejoined([clause for clause in clauses if clause.is_inquiry])):
        return None
    wishes = [clause.text for clause in clauses if not clause.is_inquiry and not is_negated(clause.text)]
    look_up = reader.nearest(inquiry, among=[each for each in reader.choices if each.writes == "never"])
    if not look_up or any(reader.nearness(each, offer) >= CLEAR_BESIDE_A_QUESTION for each in wishes):
        return None
    return look_up if reader.rank(inquiry, look_up) + CLEAR_MARGIN >= reader.rank(inquiry, offer) else None


def _is_its_question(reader: Reader, offer: Offer, text: str) -> bool:
    """A tool's own examples say which questions are requests, such as "Is there anyone I can talk to?"."""
    return reader.nearness_to_questions(text, offer) >= AS_ITS_EXAMPLES and _is_clear(reader, offer, [text], 0)


def _is_clear(reader: Reader, offer: Offer, texts: list[str], floor: float) -> bool:
    def is_clear(text: str) -> bool:
        near, rank = reader.nearness(text, offer), reader.rank(text, offer)
        others = [each for each in reader.rivals if each.writes != "always"]
        return (
            near >= floor
            and (near >= CLEAR_WITH_NO_CUE or reader.has_cue(text, offer))
            and all(rank - reader.rank(text, each) >= CLEAR_MARGIN for each in others)
        )

    return any(map(is_clear, texts))


def _spells_its_arguments(reader: Reader, offer: Offer, text: str) -> bool:
    """Whoever types an email address for a tool that needs one means that tool."""
    needed = [each for each in offer.of_kind("pattern") if each.required]
    is_inquiry = any(clause.is_inquiry for clause in clauses_of(text))
    is_nearest = reader.nearness(text, offer) >= CLEAR_INSIDE
    return bool(needed) and is_nearest and not is_inquiry and all(each.spelled_in(text) for each in needed)
