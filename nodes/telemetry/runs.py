"""The span of one run of a graph: a turn, or the part of one before or after an approval."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

from retinue.nodes.agents.agent import Agent
from retinue.nodes.telemetry.conventions import CONVERSATION, of_agent
from retinue.nodes.telemetry.spans import OpenSpan, current, ending, inside, is_tracing, start

Stream = TypeVar("Stream", bound=Callable[..., Iterator[Any] | AsyncIterator[Any]])

_NO_MORE = object()


def traced(stream: Stream) -> Stream:
    """For a graph's `stream` or `astream`. The span is current while the graph works, and not while its caller does."""

    @wraps(stream)
    def in_a_span(graph: Any, input: Any, config: Any = None, **options: Any) -> Any:
        chunks = stream(graph, input, config, **options)
        if not is_tracing():
            return chunks
        run = (graph.builder.agent, (config or {}).get("configurable", {}).get("thread_id"))
        return _chunks(chunks, *run) if isinstance(chunks, Generator) else _achunks(cast(Any, chunks), *run)

    return cast(Stream, in_a_span)


def run_span(agent: Agent, thread: object) -> AbstractContextManager[object]:
    """For the engine's work outside a graph, as on staff's decision."""
    return inside(_start(agent, thread)) if is_tracing() else nullcontext()


def _start(agent: Agent, thread: object) -> OpenSpan:
    name, attributes = of_agent(agent)
    return replace(start(name, attributes | {CONVERSATION: None if thread is None else str(thread)}), turn=None)


def _chunks(chunks: Generator[Any], agent: Agent, thread: object) -> Iterator[Any]:
    with ending(_start(agent, thread)) as opened:
        try:
            while True:
                with current(opened):
                    chunk = next(chunks, _NO_MORE)
                if chunk is _NO_MORE:
                    return
                yield chunk
        finally:
            chunks.close()


async def _achunks(chunks: AsyncGenerator[Any], agent: Agent, thread: object) -> AsyncIterator[Any]:
    with ending(_start(agent, thread)) as opened:
        try:
            while True:
                with current(opened):
                    chunk = await anext(chunks, _NO_MORE)
                if chunk is _NO_MORE:
                    return
                yield chunk
        finally:
            await chunks.aclose()
