"""Record what a model call cost."""

import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.history.tokens import tokens_in
from retinue.nodes.state import Progress
from retinue.nodes.text.language import estimate_tokens
from retinue.nodes.text.plain_json import dumps


def record_model_call(
    context: RunContext[Agent],
    progress: Progress,
    raw: AIMessage,
    request: Sequence[AnyMessage],
    tools: Sequence[Any],
    seconds: float,
    cleaned: AIMessage | None = None,
) -> None:
    """Only the choice is recorded here. The words follow as a result or a reply, once the guards have passed them."""
    used = _tokens_used(raw, request, tools)
    progress["seconds"] += seconds
    progress["tokens"] += used["total"]
    choice = ", ".join(call["name"] for call in (cleaned or raw).tool_calls)
    context.record(
        "model",
        f"calls {choice}" if choice else "answers",
        key=uuid.uuid4().hex,  # Asked again after a crash, a model is billed again.
        seconds=seconds,
        tokens=used.pop("total"),
        data=used,
    )


def _tokens_used(raw: AIMessage, request: Sequence[AnyMessage], tools: Sequence[Any]) -> dict[str, int]:
    if used := raw.usage_metadata:
        return {"input": used["input_tokens"], "output": used["output_tokens"], "total": used["total_tokens"]}
    sent, received = tokens_in(request) + estimate_tokens(dumps(tools)), tokens_in([raw])
    return {"input": sent, "output": received, "total": sent + received, "estimated": True}
