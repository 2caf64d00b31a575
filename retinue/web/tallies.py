"""What the console counts and searches in a thread's events."""

from collections.abc import Iterator

from retinue.checkpoints.conversation_index import Indexed, Tally
from retinue.nodes.history.recall import search_terms
from retinue.nodes.runtime.records import Event, Records
from retinue.nodes.spec.errors import one_line
from retinue.nodes.spec.result import read_result

LONGEST_TERM = 64
CHARS_INDEXED = 10_000
_SEARCHED = ("user", "reply", "approval", "review")


def terms_in(text: str) -> set[str]:
    return {term[:LONGEST_TERM] for term in search_terms(text[:CHARS_INDEXED])}


def describe(records: Records, thread: str, events: list[Event]) -> Indexed:
    holder = records.holder(thread)
    texts = [holder or "", *(event.message for event in events if event.type in _SEARCHED)]
    terms = set[str]().union(*map(terms_in, texts), [customer_term(holder)] if holder else [])
    return Indexed(terms, [tally for event in events for tally in _tallies(records, thread, event)])


def customer_term(user_id: str) -> str:
    """Finds one customer's threads, and none that only mentions them."""
    return f"@{user_id.encode('unicode_escape').decode()}"[: 4 * LONGEST_TERM]


def _tallies(records: Records, thread: str, event: Event) -> Iterator[Tally]:
    match event.type:
        case "user":
            yield Tally(event.time, "active")
        case "staff" | "review":
            yield from _needed_a_person(event)
        case "guard":
            yield Tally(event.time, "guard", event.data["guard"])
        case "model":
            yield Tally(event.time, "tokens", amount=event.tokens)
            cost = event.data.get("cost")
            yield Tally(event.time, "unpriced") if cost is None else Tally(event.time, "cost", amount=cost)
        # A sub-agent's result repeats that of its tool.
        case "result" if event.agent != event.data["tool"] and (result := read_result(event.message)):
            data = result.data if isinstance(result.data, dict) else {}
            if "ticket" in data:
                yield from _needed_a_person(event)
            if event.data["tool"] == "search_help" and data.get("found") is False:
                for asked in records.events(thread, event.turn, ("user",), last=1):
                    yield Tally(event.time, "unanswered", one_line(asked.message, 200))


def _needed_a_person(event: Event) -> Iterator[Tally]:
    """It is one of that day's conversations even if the customer wrote nothing on it, or the share could pass 100%."""
    yield Tally(event.time, "active")
    yield Tally(event.time, "person")
