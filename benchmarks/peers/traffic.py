"""A run's figures from the requests that its server was sent, or only `failed` if they show a cut corner."""

from collections import Counter
from statistics import mean

from benchmarks.peers import billing
from benchmarks.peers.conversations import conversation


def traffic(requests: list[dict], workload: str, sizes: dict[str, int]) -> dict:
    if workload == "conversations":
        return _by_conversation(requests, sizes["conversations"])
    shown = {request["order"]: request["earlier_turns"] for request in requests if request["agent"] == "supervisor"}
    if workload == "thread" and not all(list(shown.values())[1:]):
        return {"failed": "The supervisor was not shown the earlier turns."}
    sent = Counter()
    for request in requests:
        sent[request["order"]] += request["bytes"]
    return {
        "calls": len(requests) / len(sent),
        "sent": list(sent.values()),
        "repeated": sum(request["repeated"] * request["bytes"] for request in requests) / sent.total(),
        "earlier_turns": mean(shown.values()),
    }


def _by_conversation(requests: list[dict], count: int) -> dict:
    """Tokens, dollars and calls are those of the mean conversation."""
    turns = [(earlier, turn.kind) for number in range(count) for earlier, turn in enumerate(conversation(number))]
    if [request["earlier_turns"] for request in requests if request["opens_turn"]] != [each for each, _ in turns]:
        return {"failed": "The supervisor was not shown each conversation whole."}
    kinds, calls, tokens = (kind for _, kind in turns), Counter(), Counter()
    for request in requests:
        if request["opens_turn"]:
            kind = next(kinds)
        calls[kind] += 1
        tokens.update(request["tokens"] or {})
    taken = Counter(kind for _, kind in turns)
    found = {"calls": len(requests) / count, "calls_by_kind": {kind: calls[kind] / taken[kind] for kind in taken}}
    if tokens:
        bills = [request["tokens"] for request in requests]
        found["tokens"] = {name: total / count for name, total in tokens.items()}
        found["first_request"] = bills[0]["input"]
        found["dollars"] = sum(map(billing.dollars, bills)) / count
        found["dollars_no_minimum"] = (
            sum(billing.dollars(bill | {"cached": bill["repeated"]}) for bill in bills) / count
        )
        found["dollars_uncached"] = sum(billing.dollars(bill | {"cached": 0}) for bill in bills) / count
    return found
