"""Decide which calls a message asks for."""

from typing import Any

from retinue.embedded.answers import (
    PICKED,
    THEN_ANSWERED,
    as_answer,
    as_detour,
    as_picked_answer,
    drops,
    is_other_request,
    starts_over,
)
from retinue.embedded.doubt import CLEAR_INSIDE, DOUBTED, safely, signalled, unclear
from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import Clause, clauses_of, is_negated, refers_back, rejoined, yes_or_no
from retinue.embedded.history import History
from retinue.embedded.reader import FOLLOW_UP, Reader
from retinue.embedded.requests import Request, distinct, filled, ids_of, is_only_ids, requests_in
from retinue.nodes.text.language import estimate_tokens

CLEAR_PART = 0.55
FOLLOW_UP_TOKENS = 12
FOLLOW_UP_ADVANTAGE = 0.15
OWN_MATTER_TOKENS = 6
WHOLE_ADVANTAGE = 0.1


def plan(reader: Reader, history: History, text: str) -> list[Draft]:
    """For a supervisor. No draft means small talk, or that it is unsure."""
    clauses = clauses_of(text)
    if drafts := as_pick(reader, history.unclear, text, {}):
        # A sub-agent is told the pick too, or it would be just as unsure.
        told = {"request": f"{history.unclear}{THEN_ANSWERED}{text}"} if drafts[0].offer.can_be_final else {}
        return [Draft(each.offer, each.arguments | told) for each in drafts]
    if drafts := as_picked_answer(reader, history, text, {}):
        return drafts
    if drafts := as_detour(reader, history, text) or as_answer(reader, history, text, clauses):
        return drafts
    last = history.last_calls[-1].offer if history.last_calls else None
    if last and _follows_up(reader, last, text, clauses):
        return fill(reader, Draft(last), text)
    requests, signs = requests_in(reader, clauses), signalled(reader, text)
    # Around a sign, such as an address, the rest is the story behind it, unless it asks for another change.
    is_one_story = signs and all(each.offer in signs or each.offer.writes != "may" for each in requests)
    if len(requests) > 1 and not is_one_story and _reads_better_apart(reader, text, requests):
        return filled(reader, requests, text)
    offer = _signalled_instead(reader, reader.wanted(*_telling(reader, text, clauses)), text, signs)
    if offer is None:
        return []
    drafts = safely(reader, fill(reader, Draft(offer, _meant_by_it(history, offer, text)), text), text)
    return [_with_told_before(reader, draft, history.earlier_words) for draft in drafts]


def plan_inside(reader: Reader, history: History, text: str, given: dict[str, Any]) -> list[Draft]:
    """For a sub-agent, whose caller has already decided that the request belongs here."""
    earlier = history.questions[-1] if history.questions else None
    told, _, text = text.rpartition(THEN_ANSWERED)
    if drafts := as_pick(reader, told.removeprefix(DOUBTED) or history.unclear, text, given):
        return drafts
    if drafts := as_picked_answer(reader, history, text, given):
        return drafts
    if text.startswith(PICKED):
        text, earlier = text.removeprefix(PICKED), None
    if text.startswith(DOUBTED):
        raise unclear(reader, text.removeprefix(DOUBTED))
    told = "" if told.startswith(DOUBTED) else told
    if not earlier and history.last_calls and reader.is_follow_up(text):
        return fill(reader, _again(history.last_calls[-1]), text, given)
    if told and not earlier and (drafts := plan_inside(reader, history, told, given)):
        earlier = Draft(drafts[0].offer, drafts[0].arguments, [field.name for field in drafts[0].missing[:1]])
    clauses = clauses_of(text)
    if earlier and drops(reader, clauses):
        return []
    if earlier and yes_or_no(text) is not None and _asked_which(earlier):
        return []
    is_looked_up = earlier and any(each.name in earlier.asked for each in earlier.offer.of_kind("found"))
    if earlier and not is_looked_up and starts_over(reader, earlier, text):
        earlier = None
    if earlier and not any(is_other_request(reader, earlier, clause) for clause in clauses):
        return fill(reader, earlier, text, given)
    requests = requests_in(reader, clauses) if len(reader.choices) > 1 else []
    # Tools that share an argument work on one thing, and "stop it and undo it" is then one request, not two.
    if len(requests) > 1 and (
        requests[0].offer.can_be_final
        or not set.intersection(*(r.offer.names for r in requests))
        or all(_is_its_own_matter(reader, each) for each in requests)
    ):
        return filled(reader, requests, text)
    texts = _telling(reader, text, clauses)
    offer = reader.wanted(*texts) or reader.nearest(
        *texts, among=[each for each in reader.choices if each.examples] or None
    )
    offer = _signalled_instead(reader, offer, text, signalled(reader, text))
    drafts = fill(reader, Draft(offer, _meant_by_it(history, offer, text)), text, given) if offer else []
    if history.was_rejected:  # What they want instead, they want for the same reason.
        kept = _again(history.last_calls[-1]).arguments
        drafts = [Draft(each.offer, _taken_by(each.offer, kept) | each.arguments) for each in drafts]
    return safely(reader, drafts, text, CLEAR_INSIDE)


def _signalled_instead(reader: Reader, offer: Offer | None, text: str, signs: list[Offer]) -> Offer | None:
    """A sign outweighs a look-up, but no other write."""
    if offer and offer.writes != "never":
        return offer
    return reader.nearest(text, among=signs) or offer


def _asked_which(question: Draft) -> bool:
    """A bare yes or no cannot name one of the things that a look-up found."""
    asked = [each for each in question.offer.fields if each.name in question.asked]
    return bool(asked) and all(each.found_by for each in asked)


def _follows_up(reader: Reader, last: Offer, text: str, clauses: list[Clause]) -> bool:
    """As "and 1234?". A look-up is also repeated for a few words that clearly ask for nothing else."""
    if last.writes == "always":
        return False
    if is_only_ids(last, text) or reader.is_follow_up(text):
        return True
    meant = rejoined([clause for clause in clauses if not reader.small_talk(clause.text)])
    if last.writes != "never" or not meant or estimate_tokens(meant) > FOLLOW_UP_TOKENS or not last.of_kind("pattern"):
        return False
    nearest = reader.nearest(meant, among=reader.rivals)
    return (
        nearest is not None
        and reader.nearness(meant, nearest) < reader.nearness(meant, FOLLOW_UP) + FOLLOW_UP_ADVANTAGE
    )


def as_pick(reader: Reader, unclear: str, text: str, given: dict[str, Any]) -> list[Draft]:
    """The request that was unclear, for the tool whose example the user has now picked."""
    offer = next((each for each in reader.choices if unclear and text in each.examples), None)
    return fill(reader, Draft(offer), unclear, given) if offer else []


def _is_its_own_matter(reader: Reader, request: Request) -> bool:
    """One of its clauses asks for a write, and is long enough to name what for."""
    return request.offer.writes == "always" and any(
        estimate_tokens(clause.text) >= OWN_MATTER_TOKENS
        and reader.wanted(clause.text) is request.offer
        and reader.has_cue(clause.text, request.offer)
        for clause in request.clauses
    )


def _with_told_before(reader: Reader, draft: Draft, earlier: list[str]) -> Draft:
    """A reason is often told ahead of the request."""
    arguments, fields = draft.arguments, {each.name for each in draft.offer.of_kind("clause")}
    for words in earlier if fields - arguments.keys() else ():
        before = fill(reader, Draft(draft.offer), words)[0].arguments
        arguments = {name: before[name] for name in fields & before.keys()} | arguments
    return Draft(draft.offer, arguments, draft.asked)


def _taken_by(offer: Offer, arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        each.name: arguments[each.name]
        for each in offer.fields
        if each.name in arguments and each.allows(arguments[each.name])
    }


def _again(last: Draft) -> Draft:
    """The same call about another thing: a reason stays, and what was looked up does not."""
    kept = {each.name for each in last.offer.of_kind("clause", "choice", "flag")}
    return Draft(last.offer, {name: value for name, value in last.arguments.items() if name in kept})


def _reads_better_apart(reader: Reader, text: str, requests: list[Request]) -> bool:
    """The halves of "turn off the kitchen and bedroom lights" each fit their tools worse than the whole fits one."""
    whole = reader.nearest(text)
    floor = min(CLEAR_PART, reader.nearness(text, whole) - WHOLE_ADVANTAGE) if whole else 0
    parts = [max(reader.nearness(clause.text, each.offer) for clause in each.clauses) for each in requests]
    return min(parts) >= floor or all(each.offer.ids_in(each.text) for each in requests)


def _telling(reader: Reader, text: str, clauses: list[Clause]) -> list[str]:
    """The message without its greetings and what it does not want, and again the parts of it that ask for something."""
    meant = [clause for clause in clauses if not reader.small_talk(clause.text)]
    if any(_asks(reader, clause) and not is_negated(clause.text) for clause in meant):
        meant = [clause for clause in meant if not _declines(reader, clause)]
    whole = rejoined(meant) if 0 < len(meant) < len(clauses) else text
    return [whole, *(clause.text for clause in meant if _asks(reader, clause))]


def _declines(reader: Reader, clause: Clause) -> bool:
    """It negates a change. Any other negated statement tells what is wrong."""
    offer = reader.wanted(clause.text) if is_negated(clause.text) and not clause.is_question else None
    return offer is not None and offer.writes == ("may" if offer.can_be_final else "always")


def _asks(reader: Reader, clause: Clause) -> bool:
    """By its form, or else by lying so near to a tool that only its form can be unusual."""
    if (offer := reader.wanted(clause.text)) is None:
        return False
    near = reader.nearness(clause.text, offer)
    is_told = any(reader.nearness(clause.text, each) >= near for each in offer.of_kind("clause"))
    return clause.asks_for_something or (near >= CLEAR_PART and not is_told and not is_negated(clause.text))


def _meant_by_it(history: History, offer: Offer, text: str) -> dict[str, Any]:
    """The ids of the last turn, where the text says "it" and all the calls of that turn agree."""
    ids = distinct([ids_of(draft, offer) for draft in history.last_calls])
    return ids[0] if len(ids) == 1 and refers_back(text) and not offer.ids_in(text) else {}
