"""Fill a tool's arguments from the user's words, by their schema. Nothing is guessed: what is not found stays out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from retinue.embedded.fields import Field, Found, Offer
from retinue.embedded.grammar import Clause, clauses_of, is_filler, is_negated, joined, proper_names, yes_or_no
from retinue.embedded.reader import Reader
from retinue.nodes.text.language import estimate_tokens

CLAUSE_FLOOR = 0.42
STATEMENT_MARGIN = 0.1
ANSWER_MARGIN = 0.1
CLEAR_CHOICE = 0.55
BESIDE_FLOOR = 0.22
BARE_ANSWER_TOKENS = 3
LONGEST_ANSWERED_NAME = 80


@dataclass(frozen=True)
class Draft:
    """A call in the making, or one that ended in a question."""

    offer: Offer
    arguments: dict[str, Any] = field(default_factory=dict)
    asked: Sequence[str] = ()
    """The fields that the user was asked for."""

    @property
    def missing(self) -> list[Field]:
        return [each for each in self.offer.fields if each.required and each.name not in self.arguments]


def fill(reader: Reader, earlier: Draft, text: str, given: dict[str, Any] | None = None) -> list[Draft]:
    """One draft for each id or choice that the text names. `given` arguments stand whatever the text says."""
    offer, given = earlier.offer, given or {}
    spelled, rest = _spelled(earlier, text)
    drafts = []
    for found in _fanned_out({name: values for name, values in spelled.items() if name not in given}):
        found |= {
            each.name: given[each.name] for each in offer.fields if each.name in given and each.allows(given[each.name])
        }
        # Another id starts another matter, to which the old answers do not belong.
        same = all(
            found.get(f.name, old) == old for f in offer.of_kind("pattern") if (old := earlier.arguments.get(f.name))
        )
        known, asked = (earlier.arguments, earlier.asked) if same else ({}, ())
        arguments = known | {each.name: text for each in offer.of_kind("message")} | found
        open_fields = [each for each in offer.fields if each.name not in arguments]
        meant = _meant(
            reader,
            offer,
            open_fields,
            asked,
            text,
            is_bare=is_filler(rest),
        )
        drafts.append(Draft(offer, arguments | meant, asked))
    return drafts


def _spelled(earlier: Draft, text: str) -> tuple[dict[str, list[Any]], str]:
    """The values that stand in the text, by field, and the text without them."""
    offer = earlier.offer
    fields = [*offer.of_kind("pattern"), *offer.of_kind("choice", "name"), *offer.of_kind("number")]
    if earlier.asked:
        # A bare number answers the question, and is not a new value for a field that is already filled.
        fields.sort(key=lambda each: each.name not in earlier.asked)
    values: dict[str, list[Any]] = {}
    for each in fields:
        if earlier.asked and each.name in earlier.arguments and each.kind == "number":
            continue
        found = _apart(each.spelled_in(text))
        later = fields[fields.index(each) + 1 :]
        rivals = [other for other in later if other.name not in earlier.arguments and other.spelled_in(text)]
        if not each.is_list and any(_overlap(found, other.spelled_in(text)) for other in rivals):
            found = found[:1]  # Fields of one form, such as "from" and "to", take the values in turn.
        for one in found:
            text = f"{text[: one.start]}{' ' * (one.end - one.start)}{text[one.end :]}"
        if distinct := list(dict.fromkeys(one.value for one in found)):
            values[each.name] = [distinct] if each.is_list else distinct
    # Two numbers for one field could be anything. Two ids or two choices are two requests.
    return {n: v for n, v in values.items() if len(v) == 1 or n not in {f.name for f in offer.of_kind("number")}}, text


def _apart(found: list[Found]) -> list[Found]:
    kept: list[Found] = []
    for one in found:
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
    return kept


def _overlap(found: list[Found], others: list[Found]) -> bool:
    return len(found) > 1 and {one.end for one in found} == {other.end for other in others}


def _fanned_out(values: dict[str, list[Any]]) -> list[dict[str, Any]]:
    count = max(map(len, values.values()), default=1)
    return [
        {
            name: each[index] if len(each) == count else each[0]
            for name, each in values.items()
            if len(each) in (1, count)
        }
        for index in range(count)
    ]


def _meant(
    reader: Reader,
    offer: Offer,
    fields: list[Field],
    asked: Sequence[str],
    text: str,
    *,
    is_bare: bool,
) -> dict[str, Any]:
    """The values that only the meaning of a clause gives."""
    clauses = [clause for clause in clauses_of(text) if not clause.is_condition]
    values: dict[str, Any] = {}
    spent: dict[Clause, float] = {}
    for each in (each for each in fields if each.kind in ("flag", "choice")):
        if found := _said(reader, offer, each, clauses, each.name in asked):
            clause, value, nearness = found
            spent[clause] = nearness
            values[each.name] = [value] if each.is_list else value
    for each in (each for each in fields if each.kind == "clause" and not is_bare):
        stated = [c for c in clauses if _states(reader, offer, each, c, each.name in asked, spent.get(c, 0))]
        if asked and each.name not in asked and estimate_tokens(text) <= BARE_ANSWER_TOKENS:
            stated = []  # It only answers the question, as "the shoes" does.
        elif not stated and offer.writes == "always" and not any(c.is_condition for c in clauses_of(text)):
            stated = _beside_the_request(reader, offer, each, clauses)
        stated = [clause for clause in stated if clause not in spent] or stated
        if stated:
            values[each.name] = joined([clause.text for clause in stated])
            spent |= dict.fromkeys(stated, 1.0)
    names = [each for each in fields if each.kind == "name"]
    left = joined([clause.text for clause in clauses if clause not in spent])
    answered = next((each for each in names if each.name in asked), None)
    proper = proper_names(text)
    if len(proper) == 1 and (answered or (len(names) == 1 and names[0].required)):
        name, value = answered or names[0], proper[0]
    elif answered and not is_bare and not is_filler(re.sub(r"\d", "", left)) and len(left) <= LONGEST_ANSWERED_NAME:
        name, value = answered, left
    else:
        return values
    values[name.name] = [value] if name.is_list else value
    return values


def _said(
    reader: Reader, offer: Offer, field: Field, clauses: list[Clause], was_asked: bool
) -> tuple[Clause, Any, float] | None:
    found = []
    for clause in clauses:
        if field.kind == "flag" and was_asked and (bare := yes_or_no(clause.text)) is not None:
            found.append((clause, bare, 1.0))
        elif field.kind == "flag" and not field.sayings and field.name.replace("_", " ") in clause.text.lower():
            found.append((clause, not is_negated(clause.text.lower().partition(field.name.replace("_", " "))[0]), 0.0))
        elif field.kind == "choice" and (value := reader.translated_choice(clause.text, field)) is not None:
            found.append((clause, value, 1.0))
        elif not (field.kind == "flag" and clause.is_question) and (meant := reader.meaning(clause.text, field)):
            # The request itself lies near every value that it could have, so it gives none unless one is needed.
            is_prompted = was_asked or clause.is_cause or (field.required and field.kind == "choice")
            is_prompted |= field.kind == "choice" and len(clauses) > 1 and meant[1] >= CLEAR_CHOICE
            if is_prompted or meant[1] + STATEMENT_MARGIN * (not clause.asks_for_something) > reader.nearness(
                clause.text, offer
            ):
                found.append((clause, *meant))
    return max(found, key=lambda each: each[2], default=None)


def _states(reader: Reader, offer: Offer, field: Field, clause: Clause, was_asked: bool, spent: float) -> bool:
    """Whether the clause gives this free-text field, and is not the request itself or another field's value."""
    if (
        clause.is_question
        or len(clause.text) < 2
        or yes_or_no(clause.text) is not None
        or reader.small_talk(clause.text)
    ):
        return False
    near = reader.nearness(clause.text, field)
    if clause.is_cause:
        return True
    if near < spent:
        return False
    if was_asked:
        return near + ANSWER_MARGIN >= reader.nearness(clause.text, offer)
    return near >= max(CLAUSE_FLOOR, reader.nearness(clause.text, offer))


def _beside_the_request(reader: Reader, offer: Offer, field: Field, clauses: list[Clause]) -> list[Clause]:
    """What else the user tells, in a message that asks for a write, is most likely why."""
    request = max(clauses, key=lambda clause: reader.nearness(clause.text, offer), default=None)
    told = [
        clause
        for clause in clauses
        if clause is not request
        and not (
            clause.is_question or reader.small_talk(clause.text) or is_filler(re.sub(r"\S*\d\S*", "", clause.text))
        )
        and reader.nearness(clause.text, field)
        >= max(BESIDE_FLOOR, reader.nearness(clause.text, offer) - STATEMENT_MARGIN)
    ]
    return sorted(told, key=lambda clause: -reader.nearness(clause.text, field))[:1]
