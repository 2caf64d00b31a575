"""Give a request its one system prompt, at the front. Some providers refuse a system message anywhere else."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage, SystemMessage

from retinue.nodes.agents.agent import ModelAgent
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.runtime.runners import invocation_of
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.instructions import Content, fixed_content, joined
from retinue.nodes.state import Progress


async def with_system_prompt(
    context: RunContext[ModelAgent], progress: Progress, messages: Sequence[AnyMessage]
) -> tuple[SystemMessage, Sequence[AnyMessage]]:
    """The prompt and the other messages.

    What never changes comes first, since a provider's cache holds only up to the first difference. What a function
    wrote for this caller follows it, and then the caller's own system messages, the latest last.
    """
    own, prompt = await _written_now(context, progress), context.agent.prompt
    given = {str(each.text): each.content for each in reversed(messages) if isinstance(each, SystemMessage)}
    if not own and not given:
        return prompt, messages
    others = [message for message in messages if not isinstance(message, SystemMessage)]
    return SystemMessage(joined(prompt.content, own, *reversed(given.values()))), others


async def _written_now(context: RunContext[ModelAgent], progress: Progress) -> Content:
    """Instructions that are a function are asked once a turn, or once for each call to a sub-agent."""
    agent = context.agent
    if callable(agent.instructions) and "instructions" not in progress:
        asked = invocation_of(agent.instructions, context.caller)
        written = await context.with_deadline(agent.seconds_left(progress), asked)
        if not isinstance(written, str | SystemMessage):
            kind = type(written).__name__
            raise BuildError(f"The instructions of {agent.name} returned a {kind}. Return text or a SystemMessage.")
        progress["instructions"] = fixed_content(written)
        figures = [figures_only(SystemMessage(fixed_content(written)).text)]
        context.evidence = merge_evidence(context.evidence, figures)
        progress["prompted"] = merge_evidence(progress.get("prompted", []), figures)
        if context.inside:
            progress["found"] = merge_evidence(progress["found"], figures)
    return progress.get("instructions", "")
