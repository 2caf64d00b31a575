"""Find an amount that is given for one id, while the evidence has it only under another."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, groupby, islice, product
from typing import Literal, NamedTuple

from retinue.nodes.grounding.figures import Figure
from retinue.nodes.grounding.index import SAID, Amount, Evidence
from retinue.nodes.grounding.layout import words_around

_HEADED_LINES = 6
_MOST = 200
_LABELS = re.compile(r"[\s*:(|`–—-]*(?:(?:balance|has|with|余额)[\s*:]*)?", re.IGNORECASE)
_BALANCE = re.compile("balance|余额", re.IGNORECASE)
_LONG_LIST = 16
_COMPARES = re.compile(
    r"\b(?:than|vs|versus|instead|compared?|alternative|other|cheape\w+|lowest|highest|not|n't|only|enough"
    r"|from \W|between|range|while|whereas|but|cover|budget|limit|transfer\w*|mov\w+)\b"
    r"|[(,] ?(?:it |they )?w(?:as|ere)\b|[比而但]|不是|不够|转",
    re.IGNORECASE,
)


class Claim(NamedTuple):
    """Amounts, and the ids that a text gives them for."""

    ids: list[str]
    amounts: list[Figure]
    tie: Literal["label", "listing", "words", "doubtful"]
    """`label`: only punctuation parts the amount from the id. `listing`: a few words at most. `doubtful`: the statement
    compares them with something else."""


def claims(plain: str, statements: Sequence[Sequence[Figure]], evidence: Evidence) -> Iterator[Claim]:
    """A statement with no id is about the ids of the lines above it, as far as a blank line."""
    heading: list[str] = []
    above: list[Figure] = []
    end = 0
    for statement in statements:
        gap, end = plain[end : statement[0].start], statement[-1].end
        if re.search(r"\n\s*\n|\}", gap) or gap.count("\n") > _HEADED_LINES:
            heading, above = [], []
        kept = [each for each in statement if each.kind == "money" or ids_meant([each], evidence)]
        runs = [list(run) for _, run in groupby(kept, lambda figure: figure.kind == "money")]
        ids, amounts = ids_meant(statement, evidence), [each for each in statement if each.kind == "money"]
        compares = bool(amounts and _COMPARES.search(words_around(plain, statement[0], statement[-1])))
        if len(runs) > 1 and len(runs) % 2 == 0:  # "A is $10 and B is $20", or "$10 for A and $20 for B".
            for one, other in zip(runs[::2], runs[1::2], strict=True):
                named, given = (other, one) if one[0].kind == "money" else (one, other)
                link = plain[one[-1].end : other[0].start]
                yield Claim(ids_meant(named, evidence), given, "doubtful" if compares else _tie(link))
        elif amounts:
            is_doubtful = compares or (not ids and above)  # The id's own amount may have been given already.
            yield Claim(ids or heading, amounts, "doubtful" if is_doubtful else "words")
        heading, above = (ids, amounts) if ids else (heading, above + amounts)


def _tie(link: str) -> Literal["label", "listing", "words"]:
    if _LABELS.fullmatch(link):
        return "label"
    return "listing" if len(re.findall(r"\b[a-z]{2,}\b|[\u3400-\u9fff]{1,2}", link)) <= 2 else "words"


def ids_meant(figures: Sequence[Figure], evidence: Evidence) -> list[str]:
    """Return the ids among these figures that have amounts in the evidence."""
    named = (
        f.names[0]
        for f in figures
        if f.names and (f.kind in ("id", "ending") or (f.kind == "number" and len(f.names[0]) > 3))
    )
    meant = dict.fromkeys(each for name in named for each in evidence.meant_by(name))
    return [name for name in meant if any(source.held.get(name) for source in evidence.sources)]


def totals(ids: Sequence[str], evidence: Evidence) -> set[int]:
    """Return the sums of what these ids have under one key, such as the economy fares of a journey's legs."""
    by_label: list[dict[str, dict[int, None]]] = []
    for name in ids:
        by_label.append({})
        for amount in evidence.held_by(name):
            by_label[-1].setdefault(amount.label, {})[amount.value] = None
    found: set[int] = set()
    for label in {label for held in by_label for label in held}:
        if len(values := [held[label] for held in by_label if label in held]) > 1:
            found.update(map(sum, islice(product(*values), 16)))
    return found


def exchanged(given: Sequence[Claim], evidence: Evidence) -> Iterator[Figure]:
    """Yield amounts that have changed places: each belongs to the other's ids, and not to its own."""
    owned = [(claim, _own_values(claim.ids, evidence)) for claim in given[:_MOST] if claim.ids]
    strays = [(figure, claim, own) for claim, own in owned for figure in claim.amounts if figure.value not in own]
    for (one, first, own), (other, second, theirs) in combinations(strays[:_MOST], 2):
        if one.value in theirs and other.value in own and first is not second:
            # "B costs $20, where you paid $10" gives both, and so has mixed up neither.
            shown = [{figure.value for figure in claim.amounts} for claim in (first, second)]
            if other.value not in shown[0] and one.value not in shown[1]:
                yield from (one, other)


def strays(claim: Claim, named: Collection[str], evidence: Evidence) -> Iterator[Figure]:
    """Yield the amounts of a claim that the evidence has only under other ids. `named` are all the ids of the text.

    In "refund $50 to card A" the amount is rightly an order's. So it counts as stray only where a record like the
    claim's own has it, where it is called the id's balance, or where it is from a long list that nobody spoke of.
    """
    own = {amount.value for name in claim.ids for amount in evidence.held_by(name)}
    # In "B is $20, down from $10" only the first amount is B's.
    for figure in claim.amounts if claim.tie != "doubtful" and own else ():
        if figure.value in own:
            return
        places = places_of(figure.value, evidence)
        if not places or not all(amount.owners for amount in places):
            continue
        is_named = any(not amount.owners.isdisjoint(named) for amount in places)
        if any(is_rival(amount, claim.ids, evidence) for amount in places):
            if is_named or claim.tie != "words":
                yield figure
        elif claim.tie == "label" and not is_named:
            is_balance = _BALANCE.search(figure.before[-14:] + figure.after[:10])
            if is_balance or _is_only_listed(figure.value, evidence):
                yield figure


def _is_only_listed(value: int, evidence: Evidence) -> bool:
    holders = (source for source in evidence.sources if any(amount.value == value for amount in source.amounts))
    return all(len(source.amounts) > _LONG_LIST and not source.amounts[0].label.endswith("_") for source in holders)


def places_of(value: int, evidence: Evidence) -> list[Amount]:
    """That an earlier answer repeated an amount does not say whose it is."""
    return [
        each for source in evidence.sources for each in source.amounts if each.value == value and each.label != SAID
    ]


def is_rival(amount: Amount, ids: Sequence[str], evidence: Evidence) -> bool:
    """Return whether one of the ids has its own amount under that key, and looks like the id that has this one."""
    return any(
        any(_is_alike(name, owner) for owner in amount.owners)
        and any(own.label == amount.label for own in evidence.held_by(name))
        for name in ids
    )


def _is_alike(one: str, other: str) -> bool:
    if "_" in one or "_" in other:
        return one.rpartition("_")[0] == other.rpartition("_")[0]
    return abs(len(one) - len(other)) <= one.isdigit() and one.isdigit() == other.isdigit()


def _own_values(ids: Sequence[str], evidence: Evidence) -> set[int]:
    return {amount.value for name in ids for amount in evidence.held_by(name)} | totals(ids, evidence)
