"""The tokens of one model call, by the way in which each is billed."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self


class Tokens(NamedTuple):
    input: int
    """With those that were read from the prompt cache or written to it."""
    output: int
    """With the reasoning."""
    cached: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""
    reasoning: int = 0

    @classmethod
    def reported(cls, usage: Mapping[str, Any]) -> Self:
        """From LangChain's `usage_metadata`. No part is left larger than its whole, whatever a server says."""
        sent = max(usage["input_tokens"], 0)
        # Some servers count reasoning in the total alone, and bill it as output.
        received = max(usage["output_tokens"], usage["total_tokens"] - sent, 0)
        of_input, of_output = usage.get("input_token_details") or {}, usage.get("output_token_details") or {}
        cached = _part(of_input, "cache_read", sent)
        for_an_hour = _part(of_input, "ephemeral_1h_input_tokens", sent - cached)
        by_lifetime = for_an_hour + _part(of_input, "ephemeral_5m_input_tokens", sent - cached - for_an_hour)
        written = max(by_lifetime, _part(of_input, "cache_creation", sent - cached))
        return cls(sent, received, cached, written, for_an_hour, _part(of_output, "reasoning", received))


def _part(details: Mapping[str, Any], name: str, whole: int) -> int:
    """OpenAI's client puts the service tier before the name, as in `flex_cache_read`."""
    count: int = sum(value or 0 for key, value in details.items() if key.endswith(name))
    return min(max(count, 0), whole)
