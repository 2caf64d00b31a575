"""Run a list of LangChain's wrappers around a piece of the engine's work."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.exchange import Exchange, Raised
from retinue.nodes.spec.extensions import Wrapper

Work = Callable[[Any], Awaitable[Any]]


async def through(
    context: RunContext[Agent],
    wrappers: Sequence[Wrapper],
    request: Any,
    work: Work,
    normalized: Callable[[Any], Any] = lambda returned: returned,
) -> Any:
    """What the outermost wrapper returned, or `Raised` with what it raised.

    `work` answers in the same way. What it raises is the engine's own business, such as a limit or a pause, and passes
    every wrapper unseen.
    """
    if not wrappers:
        return await work(request)
    outer, *inner = wrappers
    await context.commit()  # A wrapper may wait for long, as between retries.
    exchange = Exchange(context.runner, outer.name, context.agent.limits.subagent_timeout_seconds)
    ended = await exchange.run(
        outer.run, outer.arun, request, lambda asked: through(context, inner, asked, work, normalized)
    )
    if not isinstance(ended, Raised):
        return normalized(ended)
    if isinstance(ended.error, GraphBubbleUp) or not isinstance(ended.error, Exception):
        raise ended.error
    return ended
