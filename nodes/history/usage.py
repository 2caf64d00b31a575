"""Record what a model call cost."""

import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, AnyMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.cost.prices import answered_by, cost_of
from retinue.nodes.cost.source import Source
from retinue.nodes.cost.tokens import Tokens
from retinue.nodes.history.tokens import tokens_in
from retinue.nodes.runtime.records import Event
from retinue.nodes.state import Progress
from retinue.nodes.text.language import estimate_tokens
from retinue.nodes.text.plain_json import dumps, encodable

LONGEST_MODEL_NAME = 200


class ModelCall(NamedTuple):
    source: Source
    request: Sequence[AnyMessage]
    tools: Sequence[Any]
    raw: AIMessage
    seconds: float


def record_model_call(
    context: RunContext[Agent], progress: Progress, call: ModelCall, cleaned: AIMessage | None = None
) -> Event:
    """Only the choice is recorded here. The words follow as a result or a reply, once the guards have passed them."""
    bill = _bill(call)
    progress["seconds"] += call.seconds
    progress["tokens"] += (tokens := bill["input"] + bill["output"])
    choice = ", ".join(each["name"] for each in (cleaned or call.raw).tool_calls)
    event = context.record(
        "model",
        f"calls {choice}" if choice else "answers",
        key=uuid.uuid4().hex,  # Asked again after a crash, a model is billed again.
        seconds=call.seconds,
        tokens=tokens,
        data=bill,
    )
    context.spans.answered(call.source, call.request, call.raw, event)
    return event


def _bill(call: ModelCall) -> dict[str, Any]:
    """What is zero or unknown is left out, since every call's is stored."""
    usage: dict[str, Any] = {**(call.raw.usage_metadata or {})}
    tokens = Tokens.reported(usage) if usage else Tokens(0, 0)
    if estimated := not (tokens.input or tokens.output):  # Some proxies write zeros for what they do not know.
        tokens = Tokens(tokens_in(call.request) + estimate_tokens(dumps(call.tools)), tokens_in([call.raw]))
    from_llm_cache = usage.get("total_cost") == 0  # LangChain's mark on a reply that no provider was asked for.
    cost = 0.0 if from_llm_cache else cost_of(tokens, call.source, call.raw.response_metadata)
    name = encodable(answered_by(call.source, call.raw.response_metadata)[:LONGEST_MODEL_NAME])
    parts = {"cached": tokens.cached, "cache_write": tokens.cache_write, "reasoning": tokens.reasoning}
    return (
        {"model": name, "input": tokens.input, "output": tokens.output}
        | {part: value for part, value in (parts | {"estimated": estimated}).items() if value}
        | ({} if cost is None else {"cost": cost})
    )
