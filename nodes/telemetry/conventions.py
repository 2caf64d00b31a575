"""Retinue's things in the words of the conventions."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.nodes.agents.agent import Agent, Pipeline
from retinue.nodes.chat.model_forms import models_in
from retinue.nodes.cost.source import Source, source_of
from retinue.nodes.keyless.model import EMBEDDED, is_keyless

OPERATION = "gen_ai.operation.name"
AGENT = "gen_ai.agent.name"
CONVERSATION = "gen_ai.conversation.id"
PROVIDER = "gen_ai.provider.name"
TOOL = "gen_ai.tool.name"
INPUT = "gen_ai.input.messages"
OUTPUT = "gen_ai.output.messages"
TURN = "retinue.turn.id"

# By LangChain's name. The others are the same in both.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "aws": "aws.bedrock",
    "amazon_bedrock": "aws.bedrock",
    "google_genai": "gcp.gemini",
    "google_vertexai": "gcp.vertex_ai",
    "ibm": "ibm.watsonx.ai",
    "mistral": "mistral_ai",
    "mistralai": "mistral_ai",
    "xai": "x_ai",
}
_ROLES = {"human": "user", "ai": "assistant"}


def of_agent(agent: Agent) -> tuple[str, dict[str, Any]]:
    """The name of its span, and the attributes."""
    if isinstance(agent, Pipeline):
        return f"invoke_workflow {agent.name}", {OPERATION: "invoke_workflow", "gen_ai.workflow.name": agent.name}
    source = first_source(agent)
    return f"invoke_agent {agent.name}", {
        OPERATION: "invoke_agent",
        AGENT: agent.name,
        PROVIDER: source and provider_of(source),
    }


def first_source(agent: Agent) -> Source | None:
    """Of the model that is asked first, where that is known before the request."""
    if is_keyless(agent.model):
        return EMBEDDED
    if agent.model is None or isinstance(agent.model, str):
        return None
    return next(map(source_of, models_in(agent.model)), None)


def of_source(source: Source) -> dict[str, Any]:
    url = urlsplit(source["url"])
    port = url.port or {"https": 443, "http": 80}.get(url.scheme)
    where = {"server.address": url.hostname, "server.port": port}
    return {PROVIDER: provider_of(source), "gen_ai.request.model": source["model"], **where}


def provider_of(source: Source) -> str:
    client = "azure" if source["client"] == "openai" and ".azure.com" in source["url"] else source["client"]
    return _PROVIDERS.get(client, client) or "local"


def as_messages(messages: Sequence[AnyMessage]) -> list[dict[str, Any]]:
    """Words and calls. Images, files and reasoning are left out."""
    return [{"role": _ROLES.get(each.type, each.type), "parts": _parts(each)} for each in messages]


def _parts(message: AnyMessage) -> list[dict[str, Any]]:
    text = str(message.text)
    if isinstance(message, ToolMessage):
        return [{"type": "tool_call_response", "id": message.tool_call_id, "response": text}]
    calls = [
        {"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": call["args"]}
        for call in getattr(message, "tool_calls", ())
    ]
    return [{"type": "text", "content": text}, *calls] if text else calls
