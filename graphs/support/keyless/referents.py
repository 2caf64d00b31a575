"""Work out which item a message means where it names none: by a description, or by what was said before."""

import re

from retinue.graphs.research.ranking import Similarity
from retinue.graphs.support import matching, mentions
from retinue.graphs.support.records import Account, Order
from retinue.nodes.spec.caller import Caller

ALIKE, AHEAD = 0.36, 0.15
EVENTS_READ = 7
MOST_PRODUCTS = 100

_LONG_WORD = re.compile(r"[a-z]{6,}")


def with_referent(account: Account, fitting: list[Order], query: str, caller: Caller, similarity: Similarity) -> str:
    """What was said before counts only if it was about one of the `fitting` orders."""
    query = _respelled(account, query)
    adds_to_it = mentions.adds_to_the_last(query)
    if (_names_in(account, query) and not adds_to_it) or matching.order_number_in(account, query):
        return query
    if not _names_in(account, query) and (described := _described(account, query, similarity)):
        return f"{query}, {described}"
    events = caller.conversation(EVENTS_READ)[:-1]
    if _names_in(account, query) and not any(event.data.get("decision") in ("reject", "cancelled") for event in events):
        return query
    for event in reversed(events):
        if event.type == "approval" and event.data["decision"] == "approve":
            break  # That matter is settled.
        number, names = matching.order_number_in(account, event.message), _names_in(account, event.message)
        if event.type == "user" and (len(names) == 1 or (number and not names)):
            fits = any(
                order is account.order(number or "") or names & {i.name for i in order.items} for order in fitting
            )
            is_another = mentions.is_a_correction(query) and not re.search(r"\d", query)
            return ", ".join(filter(None, [query, number, *([] if is_another else names)])) if fits else query
        if event.type == "user" and names:
            break
    return query


def _respelled(account: Account, text: str) -> str:
    """Letters typed out of turn, as in "kettel"."""
    words = {word for order in account.orders for item in order.items for word in _LONG_WORD.findall(item.name.lower())}
    by_letters = {(word[0], *sorted(word)): word for word in words}
    return _LONG_WORD.sub(lambda typed: by_letters.get((typed[0][0], *sorted(typed[0])), typed[0]), text)


def _names_in(account: Account, text: str) -> set[str]:
    wanted, _ = mentions.split_off_what_stays(account, text)
    return {item.name for order in account.orders for item in matching.items_called(account, order.items, wanted)}


def _described(account: Account, text: str, similarity: Similarity) -> str | None:
    """As "the thing that boils water". It must be clearly nearer to one product than to the next."""
    names = list(dict.fromkeys(item.name for order in account.orders for item in order.items))[-MOST_PRODUCTS:]
    if len(names) < 2:
        return None
    parts = [part for part in re.split(r"[,.!?，。！？]", text) if part.strip()][:6]
    scores = [max(each) for each in zip(*(similarity(part, names) for part in parts), strict=True)] or [0.0, 0.0]
    first, second, *_ = sorted(scores, reverse=True)
    return names[scores.index(first)] if first >= ALIKE and first - second >= AHEAD else None
