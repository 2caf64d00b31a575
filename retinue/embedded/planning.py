"""Decide which calls a message asks for."""

from dataclasses import dataclass, field
from typing import Any

from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import Clause, clauses_of, is_filler, joined, refers_back, yes_or_no
from retinue.embedded.history import History
from retinue.embedded.reader import Reader

SAME_REQUEST_MARGIN = 0.08


@dataclass
class Request:
    """The clauses that belong to one call, or to one for each of its ids."""

    offer: Offer
    clauses: list[Clause] = field(default_factory=list)

    @property
    def text(self) -> str:
        return joined(
            [
                f"because {c.text}" if c.is_cause and c.text.isascii() else f"因为{c.text}" if c.is_cause else c.text
                for c in self.clauses
            ]
        )


def plan(reader: Reader, history: History, text: str) -> list[Draft]:
    """For a supervisor. No draft means small talk, or that it is unsure."""
    clauses = clauses_of(text)
    if history.questions and (drafts := _as_answer(reader, history, text, clauses)):
        return drafts
    if drafts := _as_follow_up(reader, history, text):
        return drafts
    requests = _requests(reader, clauses)
    if len(requests) > 1:
        return _filled(reader, requests)
    asking = [clause.text for clause in clauses if clause.asks_for_something and reader.wanted(clause.text)]
    offer = reader.wanted(text, *asking)
    if offer is None:
        return []
    earlier = _last_ids(history, offer) if refers_back(text) and not offer.ids_in(text) else {}
    return fill(reader, Draft(offer, earlier), text)


def plan_inside(reader: Reader, history: History, text: str, given: dict[str, Any]) -> list[Draft]:
    """For a sub-agent, whose caller has already decided that the request belongs here."""
    if len(reader.offers) > 1 and not given.keys() - {"request"} and (drafts := plan(reader, history, text)):
        return drafts
    offer = reader.nearest(text)
    if offer is None:
        return []
    earlier = history.questions[-1] if history.questions else None
    if earlier and (earlier.offer is offer or not _is_other_request(reader, earlier, Clause(text))):
        return fill(reader, earlier, text, given)
    remembered = _last_ids(history, offer) if refers_back(text) and not offer.ids_in(text) else {}
    return fill(reader, Draft(offer, remembered), text, given)


def _as_answer(reader: Reader, history: History, text: str, clauses: list[Clause]) -> list[Draft]:
    """The calls that take the message to whoever asked, and those for anything else that it asks."""
    asker = history.questions[-1]
    others = [clause for clause in clauses if _is_other_request(reader, asker, clause)]
    answer = [
        c for c in clauses if c not in others and (yes_or_no(c.text) is not None or not reader.small_talk(c.text))
    ]
    said = Request(asker.offer, answer).text if others else text
    stray_question = all(c.is_question and not reader.wanted(c.text) and not asker.offer.ids_in(c.text) for c in answer)
    if stray_question or any(reader.small_talk(clause.text) == "drop" for clause in clauses):
        return []
    drafts = [draft for question in history.questions for draft in fill(reader, question, said)]
    drafts = [
        draft for index, draft in enumerate(drafts) if draft.arguments not in [d.arguments for d in drafts[:index]]
    ]
    if others or not history.just_asked:
        # Here the words must earn their place, as if nobody had asked for them.
        unasked = [field.name for field in asker.offer.fields if field.kind == "flag" or field.name not in asker.asked]
        found = fill(reader, Draft(asker.offer, asker.arguments), said)[0].arguments.keys() - asker.arguments.keys()
        if not found - set(unasked):
            return []
    return drafts + _filled(reader, _requests(reader, others), drafts)


def _is_other_request(reader: Reader, asker: Draft, clause: Clause) -> bool:
    offer = reader.wanted(clause.text)
    if offer is None or offer is asker.offer or clause.is_cause:
        return False
    ids = {found.value for found in asker.offer.ids_in(clause.text)}
    wants_an_id = any(field.name in asker.asked for field in asker.offer.of_kind("pattern"))
    if ids and _is_only_ids(asker.offer, clause.text):
        return False
    if clause.is_question:
        return True
    if wants_an_id and ids:
        return bool(clause.asks_for_something) and len(clause.text.split()) > 3
    if ids and not ids & {str(value) for value in asker.arguments.values()}:
        return True
    as_answer = [reader.nearness(clause.text, field) for field in asker.offer.of_kind("clause")]
    as_answer += [meant[1] for f in asker.offer.of_kind("flag", "choice") if (meant := reader.meaning(clause.text, f))]
    return clause.asks_for_something and reader.nearness(clause.text, offer) > max(as_answer, default=0)


def _as_follow_up(reader: Reader, history: History, text: str) -> list[Draft]:
    """ "And 1234?" asks the same of another id."""
    if not history.last_calls:
        return []
    last = history.last_calls[-1]
    return fill(reader, Draft(last.offer), text) if _is_only_ids(last.offer, text) else []


def _is_only_ids(offer: Offer, text: str) -> bool:
    ids = offer.ids_in(text)
    for found in ids:
        text = text.replace(str(found.value), " ")
    return bool(ids) and is_filler(text)


def _requests(reader: Reader, clauses: list[Clause]) -> list[Request]:
    """A clause opens a request if it asks for something new. A statement or a condition joins its neighbour."""
    requests: list[Request] = []
    leading: list[Clause] = []
    for clause in clauses:
        offer = _opens(reader, clause, requests[-1] if requests else None, clauses)
        if offer:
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


def _opens(reader: Reader, clause: Clause, current: Request | None, clauses: list[Clause]) -> Offer | None:
    offer = None if clause.is_condition or clause.is_cause else reader.wanted(clause.text)
    if offer is None or (len(clauses) > 1 and _is_only_ids(offer, clause.text)):
        return None
    own = {found.value for found in offer.ids_in(clause.text)}
    elsewhere = {found.value for other in clauses if other is not clause for found in offer.ids_in(other.text)}
    if own and elsewhere - own:
        return offer
    if not clause.asks_for_something and len(clauses) > 1:
        return None
    if current is None:
        return offer
    if offer is current.offer:
        choices = offer.of_kind("choice", "name", "number")
        return offer if any(f.spelled_in(clause.text) and f.spelled_in(current.text) for f in choices) else None
    if any(
        reader.nearness(clause.text, f) >= reader.nearness(clause.text, offer) for f in current.offer.of_kind("clause")
    ):
        return None
    margin = reader.nearness(clause.text, offer) - reader.nearness(clause.text, current.offer)
    return offer if margin > SAME_REQUEST_MARGIN else None


def _filled(reader: Reader, requests: list[Request], before: list[Draft] | None = None) -> list[Draft]:
    """A request with no id of its own is about those of its neighbour."""
    drafts: list[Draft] = []
    neighbours = (
        before or [d for r in requests if r.offer.ids_in(r.text) for d in fill(reader, Draft(r.offer), r.text)][:1]
    )
    for request in requests:
        inherited = [{}] if request.offer.ids_in(request.text) else [_ids(each, request.offer) for each in neighbours]
        distinct = [ids for index, ids in enumerate(inherited) if ids not in inherited[:index]] or [{}]
        neighbours = [draft for ids in distinct for draft in fill(reader, Draft(request.offer, ids), request.text)]
        drafts += neighbours
    return drafts


def _ids(draft: Draft, offer: Offer) -> dict[str, Any]:
    return {f.name: draft.arguments[f.name] for f in offer.of_kind("pattern") if f.name in draft.arguments}


def _last_ids(history: History, offer: Offer) -> dict[str, Any]:
    """What "it" means: the ids of the last turn, if all its calls agree."""
    ids = [_ids(draft, offer) for draft in history.last_calls]
    return ids[0] if ids and all(each == ids[0] for each in ids) else {}
