"""What a call costs in US dollars: by the user's own price, or else by the list that `genai-prices` ships with.

That library is imported for the first call that it may know, and its updates over the network are never started.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from retinue.nodes.cost.source import Source
from retinue.nodes.cost.tokens import Tokens

DECIMALS = 10
"""Of a dollar. More would only be a float's noise."""

# Only its maker runs such a model, so an unknown server that offers it is a proxy. Any other may run on that server.
_CLOSED_MODEL = re.compile(r"(?:^|[/:])((?:gpt-(?!oss|j|neo)\d|o\d\b|claude-|gemini-|grok-)[^/]*)$", re.IGNORECASE)
_SETS_THE_RATE = ("service_tier", "speed")


def cost_of(tokens: Tokens, source: Source, metadata: Mapping[str, Any]) -> float | None:
    """`metadata` is the reply's. `None` where the price is unknown."""
    if source["price"]:
        return _at_own_price(tokens, source["price"])
    facts = {**metadata, **(metadata.get("usage") or {})} if isinstance(metadata.get("usage"), dict) else metadata
    rate = {name: facts[name] for name in _SETS_THE_RATE if isinstance(facts.get(name), str)}
    for name, provider in _listings(source, answered_by(source, metadata)):
        with suppress(LookupError, ValueError):
            return _at_list_price(tokens, name, provider, rate)
    return None


def load_price_list() -> None:
    """For a server that forbids reading files on its event loop, where the first call would otherwise do so."""
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()


def has_price(source: Source) -> bool:
    return cost_of(Tokens(1, 1), source, {}) is not None


def answered_by(source: Source, metadata: Mapping[str, Any]) -> str:
    """A deployment, a router or a local server may answer with another model than the one that was named."""
    names = (metadata.get(key) for key in ("model_name", "model"))
    return next((name for name in names if isinstance(name, str) and name), source["model"])


def _listings(source: Source, answered: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The names to look up, each with its provider, the surest first."""
    url, client = source["url"], source["client"]
    if url.startswith("https://") or (client and not url):  # No listed provider serves plain HTTP.
        provider = {"provider_api_url": url} if url else {"provider_id": client}
        for name in dict.fromkeys([answered, source["model"]]):
            yield name.removeprefix("models/"), provider
    if closed := _CLOSED_MODEL.search(answered):
        yield closed[1], {}


def _at_list_price(tokens: Tokens, name: str, provider: dict[str, Any], rate: dict[str, str]) -> float:
    from genai_prices import Usage, calc_price

    counts = {
        "cache_read_tokens": tokens.cached,
        "cache_write_tokens": tokens.cache_write,
        "cache_write_1h_tokens": tokens.cache_write_1h,
        "output_reasoning_tokens": tokens.reasoning,
    }
    usage = Usage(input_tokens=tokens.input, output_tokens=tokens.output, **{k: n for k, n in counts.items() if n})
    priced = calc_price(usage, name, price_context=rate, **provider)
    # The list also has entries with no price at all, such as a router that may choose any model.
    if priced.model_price.input_mtok is None and not name.endswith(":free"):
        raise LookupError(name)
    return round(float(priced.total_price), DECIMALS)


def _at_own_price(tokens: Tokens, price: Mapping[str, float]) -> float:
    millionths = (
        (tokens.input - tokens.cached - tokens.cache_write) * price["input"]
        + tokens.cached * price.get("cached", price["input"])
        + tokens.cache_write * price.get("cache_write", price["input"])
        + tokens.output * price["output"]
    )
    return round(millionths / 1e6, DECIMALS)
