"""Keep the context and the messages that a call's tool takes, for when staff decide it outside any run."""

from typing import Any

from langchain_core.messages import messages_from_dict, messages_to_dict
from langgraph.runtime import Runtime
from pydantic import TypeAdapter, ValidationError

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls.tool_scope import STORED_MESSAGES, messages_of, runtime_of
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.compat import RUNTIME_KEY
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call
from retinue.nodes.text.plain_json import dumps, loads_or_none


def stored_scope(context: RunContext[Agent], call: Call) -> dict[str, Any] | None:
    """As JSON, or `None` where it cannot be kept: with another context, an action might write to the wrong place."""
    agent, given = context.agent, runtime_of(context).context
    tool = agent.callees.get(call["name"])
    takes_them = agent.extensions.tool_wrappers or (
        isinstance(tool, Tool) and tool.takes("runtime", "state", "messages")
    )
    scope = {"messages": loads_or_none(dumps(messages_to_dict(messages_of(context))))} if takes_them else {}
    if given is None or not (takes_them or agent.extensions.context_schema):
        return scope
    if (text := _as_text(agent, given)) is not None:
        return scope | {"context": text}
    if agent.extensions.tool_wrappers or (isinstance(tool, Tool) and tool.takes("runtime")):
        why = f"{call['name']} takes the run's context, which must be stored with its review."
        fix = "Give supervisor() a context_schema= whose values survive as JSON."
        context.record_error(BuildError(f"{why} {fix}"), call=call["key"])
        return None
    return scope


def restored_scope(agent: Agent, scope: dict[str, Any], store: Any) -> dict[str, Any]:
    """Entries for the config in which the call runs."""
    try:
        given = context_adapter(agent).validate_json(scope["context"]) if "context" in scope else None
    except ValidationError:  # The schema has changed since. A tool that reads its context then fails.
        given = None
    return {
        RUNTIME_KEY: Runtime(context=given, store=store),
        STORED_MESSAGES: messages_from_dict(scope.get("messages", [])),
    }


def _as_text(agent: Agent, given: Any) -> str | None:
    """`None` where it would not come back as it is, as a client or a `SecretStr` would not."""
    try:
        adapter = context_adapter(agent)
        text = adapter.dump_json(given, by_alias=True, warnings=False).decode()
        return text if adapter.validate_json(text) == given else None
    except Exception:  # Validators and serializers are the application's own code.
        return None


def context_adapter(agent: Agent) -> TypeAdapter[Any]:
    schema = agent.extensions.context_schema
    # Pydantic refuses `typing.TypedDict` on Python 3.11, and such a context is a plain dictionary anyway.
    return TypeAdapter(Any if schema is None or issubclass(schema, dict) else schema)
