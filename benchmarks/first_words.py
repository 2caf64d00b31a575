"""How soon a reply's first words show, through the real OpenAI client and a paced server on loopback.

Run `python -m benchmarks.first_words`. docs/streaming.md has the figures.
"""

import time
from functools import partial

from retinue import SubAgent, supervisor
from tests.kit.writing import WritingEndpoint, calling, tokens

TOKENS, TOKENS_A_SECOND = 300, 30
SENTENCE = "Your order 9527 came to $89.90, and it left our warehouse this morning in one parcel. "


def lookup(order_id: str) -> dict[str, object]:
    """Look an order up."""
    return {"order_id": order_id, "total": 89.9}


def measure(*, is_delegated: bool) -> tuple[float, float]:
    """The seconds to the first delta, and to the end of the turn."""
    pause = partial(time.sleep, 1 / TOKENS_A_SECOND)
    reply = [step for token in tokens(SENTENCE * TOKENS)[:TOKENS] for step in (pause, {"content": token})]
    calls = [[calling("orders", request="Order 9527?", final=True)], [calling("lookup", order_id="9527")]]
    tools = [SubAgent("orders", "Use for orders.", "Help.", [lookup])] if is_delegated else [lookup]
    with WritingEndpoint(*calls[not is_delegated :], reply) as server:
        graph = supervisor(tools, model=server.model(), instructions="You run a shop.")
        started = time.perf_counter()
        events = graph.stream({"messages": [("user", "Where is my order 9527?")]}, stream_mode="custom")
        shown = [time.perf_counter() - started for event in events if event["event"] == "delta"]
        return shown[0], time.perf_counter() - started


if __name__ == "__main__":
    for writer, is_delegated in ("the supervisor", False), ("a final sub-agent", True):
        first, whole = measure(is_delegated=is_delegated)
        print(f"From {writer}: first words after {first:.2f} s of {whole:.2f} s ({first / whole:.0%})")
