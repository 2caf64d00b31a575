"""How a reply ended. Each provider has its own field and its own words for it."""

import re
from typing import Literal

from langchain_core.messages import AIMessage

from retinue.nodes.chat.reasoning import AUTHOR

Ending = Literal["complete", "cut_off", "refused", "flagged", "rejected", "lost_call"]
"""`refused`: the model declined, or a filter stopped its reply.
`flagged`: Claude's refusal, which it repeats for as long as the turn stays in the history.
`rejected`: a filter stopped the request, and will stop any other that holds the same words.
`lost_call`: the provider could not parse the model's call, and threw it away."""

_LET_A_BROKEN_STREAM_PASS = ("ChatOllama:", "ChatGoogleGenerativeAI:")
_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
# Searched for and not compared, since summing a stream's chunks joins a reason that came twice: "lengthlength".
_REASONS: dict[Ending, re.Pattern[str]] = {
    "refused": re.compile(
        "content_filter|refusal|safety|recitation|blocklist|prohibited|spii|language|model_armor|sensitive|guardrail"
    ),
    "lost_call": re.compile("malformed|unexpected_tool_call"),
    "cut_off": re.compile(
        "length|max_tokens|token_limit|context_|incomplete|in_progress|queued|pause_turn|continuation|too_many"
        "|insufficient_system_resource|error|failed|cancel|abort|time_?out|other"
    ),
}


def ending_of(reply: AIMessage) -> Ending:
    metadata = reply.response_metadata
    if metadata.get("stop_reason") == "refusal":
        return "flagged"
    if (metadata.get("prompt_feedback") or {}).get("block_reason"):
        return "rejected"
    if reply.additional_kwargs.get("refusal") or any(
        isinstance(block, dict) and block.get("type") == "refusal" for block in _blocks(reply)
    ):
        return "refused"
    reasons = [metadata.get(field) for field in _FIELDS]
    if details := metadata.get("incomplete_details"):
        reasons += ["incomplete", details.get("reason")]
    if (normalized := metadata.get("normalized_finish_reason")) != "other":  # Its word for any that it does not know.
        reasons.append(normalized)
    said = " ".join(reason for reason in reasons if isinstance(reason, str)).lower()
    if not said and metadata.get(AUTHOR, "").startswith(_LET_A_BROKEN_STREAM_PASS):
        return "cut_off"
    return next((ending for ending, words in _REASONS.items() if words.search(said)), "complete")


def _blocks(reply: AIMessage) -> list[object]:
    """LangChain's standard format wraps a block that it has no type for."""
    content = [] if isinstance(reply.content, str) else reply.content
    return [block.get("value", block) if isinstance(block, dict) else block for block in content]
