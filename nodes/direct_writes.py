"""Give a step's writes straight to a checkpointer that only holds them in memory.

LangGraph's loops pass each one to a worker thread or a task and wait for it, which costs a tenth of a turn's CPU. There
is no setting for that, so Retinue's own graphs run LangGraph's `stream` and `astream` on subclasses of its loops. Other
graphs are not touched.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from concurrent import futures
from types import FunctionType, coroutine
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel import Pregel
from langgraph.pregel._loop import AsyncPregelLoop, PregelLoop, SyncPregelLoop

from retinue.nodes.runtime.write_buffer import holder_of


class _Submitter:
    def __init__(self, loop: PregelLoop) -> None:
        self._in_background: Any = loop.submit
        self._writers = (loop.checkpointer_put_writes, loop._checkpointer_put_after_previous)
        self._now = self._started if isinstance(loop, AsyncPregelLoop) else self._called

    def submit(self, work: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        return self._now(work, *args) if work in self._writers else self._in_background(work, *args, **options)

    def _called(self, work: Callable[..., Any], *args: Any) -> Any:
        done: futures.Future[Any] = futures.Future()
        try:
            done.set_result(work(*args))
        except Exception as error:
            return self._in_background(_raise, error)  # The executor reports it where LangGraph expects.
        return done

    def _started(self, work: Callable[..., Any], *args: Any) -> Any:
        """It gets a task only if it must wait, as with Python 3.12's eager tasks."""
        writing = work(*args)
        try:
            awaited = writing.send(None)
        except StopIteration as end:
            done = asyncio.get_running_loop().create_future()
            done.set_result(end.value)
            return done
        except Exception as error:
            return self._in_background(asyncio.to_thread, _raise, error)
        return self._in_background(_finished, writing, awaited)


def _raise(error: Exception) -> None:
    raise error


async def _finished(begun: Coroutine[Any, Any, Any], awaited: asyncio.Future[Any]) -> Any:
    await asyncio.wait([awaited])
    return await _resumed(begun)


@coroutine
def _resumed(begun: Coroutine[Any, Any, Any]) -> Generator[Any, None, Any]:
    """`await` refuses a coroutine that has begun."""
    return (yield from begun)


class _Direct(PregelLoop):
    def _first(self, **options: Any) -> set[str] | None:
        """The loop has its executor by now, and has written nothing yet."""
        if holder_of(self.checkpointer, str(self.config["configurable"].get("thread_id"))):
            self.submit = _Submitter(self).submit  # type: ignore[assignment]
        return super()._first(**options)


def _on_own_loop(method: Any, loop: type[PregelLoop]) -> Any:
    names = method.__globals__ | {loop.__name__: type(loop.__name__, (_Direct, loop), {})}
    copy = FunctionType(method.__code__, names, method.__name__, method.__defaults__, method.__closure__)
    copy.__kwdefaults__ = method.__kwdefaults__
    return copy


_stream: Callable[..., Iterator[Any]] = _on_own_loop(Pregel.stream, SyncPregelLoop)
_astream: Callable[..., AsyncIterator[Any]] = _on_own_loop(Pregel.astream, AsyncPregelLoop)


class WritesDirectly(CompiledStateGraph[Any, Any, Any, Any]):
    def stream(self, *args: Any, **options: Any) -> Iterator[Any]:
        return _stream(self, *args, **options)

    def astream(self, *args: Any, **options: Any) -> AsyncIterator[Any]:
        return _astream(self, *args, **options)
