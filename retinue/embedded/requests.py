"""Split a message into its separate requests, and fill a call for each."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from retinue.embedded.doubt import DOUBTED, UnclearError, safely
from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import Clause, is_filler, is_negated, rejoined
from retinue.embedded.reader import Reader
from retinue.nodes.text.language import estimate_tokens

SAME_REQUEST_MARGIN = 0.1
DETAIL_TOKENS = 5
TERSE_REQUEST_FLOOR = 0.75
FURTHER_REQUEST_FLOOR = 0.45
WRITE_REQUEST_FLOOR = 0.42
UNMARKED_REQUEST_FLOOR = 0.55


@dataclass
class Request:
    """The clauses that belong to one call, or to one for each of its ids."""

    offer: Offer
    clauses: list[Clause] = field(default_factory=list)

    @property
    def text(self) -> str:
        return rejoined(self.clauses)


def requests_in(reader: Reader, clauses: list[Clause]) -> list[Request]:
    """A clause opens a request if it asks for something new. A statement or a condition joins its neighbour."""
    requests: list[Request] = []
    leading: list[Clause] = []
    for clause in clauses:
        if offer := _opens(reader, clause, requests[-1] if requests else None, clauses):
            requests.append(Request(offer, [*leading, clause]))
            leading = []
        elif requests and not clause.is_condition:
            requests[-1].clauses += [*leading, clause]
            leading = []
        else:
            leading.append(clause)
    if requests:
        requests[-1].clauses += leading
    return requests


def filled(reader: Reader, requests: list[Request], message: str, before: list[Draft] | None = None) -> list[Draft]:
    """A request with no id of its own is about those of its neighbour."""
    drafts: list[Draft] = []
    with_ids = [request for request in requests if request.offer.ids_in(request.text)]
    neighbours = before or [draft for each in with_ids[:1] for draft in fill(reader, Draft(each.offer), each.text)]
    for request in requests:
        inherited = [] if request in with_ids else [ids_of(each, request.offer) for each in neighbours]
        whole = {each.name: message for each in request.offer.fields if each.takes_whole_message}
        neighbours = [
            draft
            for ids in distinct(inherited) or [{}]
            for draft in fill(reader, Draft(request.offer, ids), request.text, whole)
        ]
        with suppress(UnclearError):  # What is clear goes ahead, and the user can ask for the rest again.
            safe = safely(reader, neighbours, request.text)
            drafts += [each for each in safe if not str(each.arguments.get("request")).startswith(DOUBTED)]
    return drafts


def ids_of(draft: Draft, offer: Offer) -> dict[str, Any]:
    return {each.name: draft.arguments[each.name] for each in offer.of_kind("pattern") if each.name in draft.arguments}


def is_only_ids(offer: Offer, text: str) -> bool:
    ids = offer.ids_in(text)
    for found in ids:
        text = text.replace(str(found.value), " ")
    for each in offer.of_kind("pattern"):
        text = re.sub(rf"\b{re.escape(each.cue)}s?\b", " ", text, flags=re.IGNORECASE)
    return bool(ids) and is_filler(text)


def is_a_detail(reader: Reader, clause: Clause, offer: Offer) -> bool:
    """A label and its number, or a name, such as "room 412" or "New York", which only seems to ask for `offer`."""
    if clause.is_question or clause.is_wish or estimate_tokens(re.sub(r"\d", "", clause.text)) > DETAIL_TOKENS:
        return False
    only_gives_a_value = any(each.required for each in offer.of_kind("pattern"))
    is_terse_request = reader.nearness(clause.text, offer) >= TERSE_REQUEST_FLOOR and not only_gives_a_value
    return not is_terse_request and (clause.text.istitle() or bool(re.search(r"\d", clause.text)))


def distinct(values: list[Any]) -> list[Any]:
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _opens(reader: Reader, clause: Clause, current: Request | None, clauses: list[Clause]) -> Offer | None:
    offer = None if clause.is_condition or clause.is_cause else reader.wanted(clause.text)
    if offer is None or len(clauses) == 1:
        return offer
    if offer.writes != "never" and is_negated(clause.text) and not clause.is_wish:
        return None  # It says what is not wanted, or what is wrong.
    is_clear = reader.nearness(clause.text, offer) >= FURTHER_REQUEST_FLOOR
    # A request with no id of its own may hold any number as a detail.
    if current and not current.offer.of_kind("pattern") and is_a_detail(reader, clause, offer):
        return None
    if is_clear and any(each.required and each.spelled_in(clause.text) for each in offer.of_kind("pattern")):
        return offer
    if is_only_ids(offer, clause.text):
        return None
    own = {str(found.value) for found in offer.ids_in(clause.text)}
    elsewhere = {str(found.value) for other in clauses if other is not clause for found in offer.ids_in(other.text)}
    # Ids of one kind have one length. A number of another length is no second id.
    stands_alone = is_clear or (clause.asks_for_something and not is_a_detail(reader, clause, offer))
    if stands_alone and {len(each) for each in own} & {len(each) for each in elsewhere - own}:
        return offer
    # Chinese marks no command, and an English statement can look like one. For a write, the match decides.
    is_request = clause.asks_for_something
    if offer.writes == "may" or (offer.writes == "always" and (is_request or not offer.can_be_final)):
        is_request = reader.nearness(clause.text, offer) >= (
            WRITE_REQUEST_FLOOR if is_request else UNMARKED_REQUEST_FLOOR
        )
        is_request &= all(
            reader.nearness(clause.text, f) < reader.nearness(clause.text, offer) for f in offer.of_kind("clause")
        )
        is_request &= clause.asks_for_something or not clause.text.isascii() or not any(c.is_question for c in clauses)
    if not is_request or current is None:
        return offer if is_request else None
    if offer is current.offer:
        values = offer.of_kind("choice", "name", "number")
        return offer if any(each.spelled_in(clause.text) and each.spelled_in(current.text) for each in values) else None
    near = reader.nearness(clause.text, offer)
    if any(reader.nearness(clause.text, each) >= near for each in current.offer.of_kind("clause")):
        return None
    stands_out = near - reader.nearness(clause.text, current.offer) > SAME_REQUEST_MARGIN
    return offer if stands_out and (is_clear or not offer.examples) else None
