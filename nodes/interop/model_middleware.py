"""LangChain's `wrap_model_call`, around each request to an agent's model.

Every attempt is a request of its own, within the budget and the deadline. Whatever comes back out, from the model or
not, is checked as a model's message is.
"""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.agent import ModelAgent
from retinue.nodes.calls.tool_scope import runtime_of
from retinue.nodes.chat.bound_model import BoundModel
from retinue.nodes.chat.replies import Reply, clean_reply
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only, ungrounded
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.interop.middleware import through
from retinue.nodes.runtime.exchange import Raised
from retinue.nodes.spec.binding import Binding
from retinue.nodes.spec.callables import name_of
from retinue.nodes.spec.errors import BuildError, StoreError
from retinue.nodes.spec.tool_views import view_of
from retinue.nodes.state import Progress

Context = RunContext[ModelAgent]
Send = Callable[[BoundModel, list[AnyMessage]], Awaitable[Reply]]


async def wrapped_request(
    context: RunContext[Any],
    progress: Progress,
    sent: list[AnyMessage],
    history: Sequence[AnyMessage],
    send: Send,
    final_errors: tuple[type[Exception], ...],
) -> Reply:
    """`sent` begins with the system prompt. `final_errors` are those of `send` that no wrapper may retry."""
    from langchain.agents.middleware import ModelResponse

    replies: list[Reply] = []

    async def attempt(request: Any) -> Any:
        model, messages = _model_for(context, request), _messages_for(context.agent, request)
        _add_evidence(context, progress, sent, messages)
        started = time.perf_counter()
        try:
            if model.warm_up:
                await context.runner.blocking(model.warm_up)
            replies.append(reply := await send(model, messages))
        except Exception as error:
            if isinstance(error, (GraphBubbleUp, StoreError, *final_errors)):
                raise
            progress["seconds"] += time.perf_counter() - started
            context.record_error(error)
            return Raised(error)
        assert reply.raw
        facts = {"usage_metadata": reply.raw.usage_metadata, "response_metadata": reply.raw.response_metadata}
        return ModelResponse([reply.message.model_copy(update=facts, deep=True)])

    wrappers = context.agent.extensions.model_wrappers
    ended = await through(context, wrappers, _request(context, sent, history), attempt, _as_response)
    if isinstance(ended, Raised):
        raise ended.error
    reply = clean_reply(ended.result[0], history)
    # A call that was cut off or unreadable has lost its arguments, and a wrapper's copy of it must not run either.
    unreadable = {call: why for each in (*replies, reply) for call, why in each.unreadable.items()}
    same = next((each for each in replies if each.message.id == reply.message.id), reply)
    return reply._replace(unreadable=unreadable, ending=reply.ending if reply.refused or reply.cut_off else same.ending)


def _request(context: Context, sent: list[AnyMessage], history: Sequence[AnyMessage]) -> Any:
    """Its messages are copies, so that a wrapper which edits them in place changes no stored history."""
    from langchain.agents.middleware import ModelRequest

    agent = context.agent
    prompt, *messages = [each.model_copy(deep=True) for each in sent]
    assert agent.model and isinstance(prompt, SystemMessage)
    return ModelRequest(
        model=cast(BaseChatModel, agent.model),  # With its wrappers, if any, so that a fallback is not lost.
        messages=messages,
        system_message=prompt,
        tools=[*map(view_of, agent.offered(context.turn).values()), *agent.extensions.provider_tools],
        state={"messages": [each.model_copy(deep=True) for each in history]},
        runtime=runtime_of(context),
    )


def _model_for(context: Context, request: Any) -> BoundModel:
    agent, offered = context.agent, context.agent.offered(context.turn)
    if request.response_format is not None:
        raise BuildError("Middleware cannot set response_format. Pass output=.")
    chosen = {
        each.name if isinstance(each, BaseTool) else name_of(each): each
        for each in request.tools
        if not isinstance(each, dict)
    }
    if unknown := chosen.keys() - offered.keys():
        raise BuildError(
            f"Middleware added the tool {min(unknown)}, which {agent.name} does not have. "
            "List every tool in tools=, and let the middleware leave some out."
        )
    objects = {
        name: each
        for name, each in chosen.items()
        if isinstance(each, BaseTool) and (each.extras or each is not view_of(offered[name]))
    }
    settings = request.model_settings | ({} if request.tool_choice is None else {"tool_choice": request.tool_choice})
    binding = Binding(objects, [each for each in request.tools if isinstance(each, dict)], settings)
    if request.model is agent.model and [*chosen] == [*offered] and binding == agent.binding:
        return agent.bound_model(context.turn)
    return agent.bind(request.model, [offered[name] for name in chosen], binding)


def _messages_for(agent: ModelAgent, request: Any) -> list[Any]:
    """A dynamic prompt replaces the instructions. The engine's rules stay, or a model would not know how to answer."""
    prompt = request.system_message or SystemMessage("")
    if agent.rules not in prompt.text:
        if isinstance(prompt.content, str):
            content: Any = f"{prompt.content}\n\n{agent.rules}".strip()
        else:
            content = [*prompt.content, {"type": "text", "text": f"\n\n{agent.rules}"}]
        prompt = prompt.model_copy(update={"content": content})
    return [prompt, *convert_to_messages(request.messages)]


def _add_evidence(context: Context, progress: Progress, before: list[AnyMessage], after: list[AnyMessage]) -> None:
    """The figures that a wrapper put into the request are the application's own, as those in instructions are."""
    known = dict.fromkeys(str(each.text) for each in before)
    added = [text for each in after if (text := str(each.text)) not in known and not isinstance(each, AIMessage)]
    if added:
        # Line by line, since a wrapper's copy of a repair holds the figure that was rejected.
        lines = [line for text in added for line in text.splitlines() if ungrounded(line, [*known])]
        figures = [figures_only("\n".join(lines))] if lines else []
        progress["prompted"] = merge_evidence(progress.get("prompted", []), figures)
        context.evidence = merge_evidence(context.evidence, figures)
        if context.inside:
            progress["found"] = merge_evidence(progress["found"], figures)


def _as_response(returned: Any) -> Any:
    """The form that the next wrapper out expects."""
    from langchain.agents.middleware import ExtendedModelResponse, ModelResponse

    if isinstance(returned, ExtendedModelResponse):
        if returned.command:
            raise BuildError("Middleware cannot update the state with a Command. Keep the value in runtime.store.")
        returned = returned.model_response
    response = ModelResponse([returned]) if isinstance(returned, AIMessage) else returned
    if not isinstance(response, ModelResponse) or [isinstance(each, AIMessage) for each in response.result] != [True]:
        raise BuildError("wrap_model_call must return what its handler gave, or one AIMessage.")
    return response
