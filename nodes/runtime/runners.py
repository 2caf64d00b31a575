"""The only code that differs between `invoke` and `ainvoke`.

Nodes are written once, as coroutines that await a runner. `AsyncRunner` suspends them on the event loop. `SyncRunner`
never suspends, so `run_sync` can run the same coroutine to its end on the calling thread.
"""

import asyncio
import inspect
import os
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Hashable, Iterator
from concurrent import futures
from contextlib import asynccontextmanager, contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from langchain_core.runnables import Runnable, RunnableConfig

from retinue.nodes.runtime import background_loop, daemon_threads, hung_calls

T = TypeVar("T")


class Invocation(NamedTuple, Generic[T]):
    """A call into code that may hang, such as a model or a tool. It has a sync form, an async form, or both."""

    run: Callable[[], T] | None
    arun: Callable[[], Coroutine[Any, Any, T]] | None
    name: str = ""
    """What its hung calls are counted under. Without one, that is the function's own name."""


class DeadlineError(Exception):
    """An invocation missed its deadline. It was abandoned, and may still have its effect."""


def invocation_of(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Invocation[Any]:
    call = partial(function, *args, **kwargs)
    name = _name_of(function)
    return Invocation(None, call, name) if is_async(function) else Invocation(call, None, name)


def _name_of(function: object) -> str:
    """A method of a tool or a guard goes by the name of that tool or guard."""
    owner = getattr(function, "__self__", None)
    return str(getattr(owner, "name", None) or getattr(function, "__qualname__", type(function).__name__))


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends, with no event loop."""
    try:
        work.send(None)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
    work.close()
    raise RuntimeError("A node awaited something other than its runner.")


class SyncRunner:
    """Under `invoke`. Its methods block the calling thread."""

    async def blocking(self, work: Callable[[], T]) -> T:
        return work()

    async def shielded(self, work: Callable[[], None]) -> None:
        work()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def invoke(self, graph: Runnable[Any, Any], state: Any, config: RunnableConfig) -> Any:
        return graph.invoke(state, config)

    async def with_deadline(self, seconds: float, invocation: Invocation[T]) -> T:
        with _in_daemon_thread(invocation, seconds) as running:
            if not futures.wait([running], seconds).done:
                raise DeadlineError(f"It did not return within {seconds:g} seconds.")
            return running.result()

    @asynccontextmanager
    async def slot(
        self, pool: Hashable, size: int, before_waiting: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[None]:
        semaphore = _shared(pool, threading.Semaphore, size)
        if not semaphore.acquire(blocking=False):
            await before_waiting()
            semaphore.acquire()
        try:
            yield
        finally:
            semaphore.release()


class AsyncRunner:
    """Under `ainvoke`. Blocking work goes to a thread, and the event loop stays free."""

    async def blocking(self, work: Callable[[], T]) -> T:
        return await asyncio.to_thread(work)

    async def shielded(self, work: Callable[[], None]) -> None:
        """For freeing a lock. A cancellation would otherwise drop work that still waits for a worker."""
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, work))

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def invoke(self, graph: Runnable[Any, Any], state: Any, config: RunnableConfig) -> Any:
        return await graph.ainvoke(state, config)

    async def with_deadline(self, seconds: float, invocation: Invocation[T]) -> T:
        if invocation.arun:
            return await self._within(seconds, asyncio.create_task(invocation.arun()))
        with _in_daemon_thread(invocation, seconds) as running:
            return await self._within(seconds, asyncio.wrap_future(running))

    async def _within(self, seconds: float, running: asyncio.Future[T]) -> T:
        try:
            # Not `asyncio.timeout`, which waits on a call that swallows its cancellation.
            await asyncio.wait([running], timeout=seconds)
            if not running.done():
                raise DeadlineError(f"It did not return within {seconds:g} seconds.")
            if running.cancelled():  # It cancelled itself. Raised as such, that would cancel the whole turn.
                raise RuntimeError("The call was cancelled.")
            return running.result()
        finally:
            running.cancel()

    @asynccontextmanager
    async def slot(
        self, pool: Hashable, size: int, before_waiting: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[None]:
        semaphore = _shared((pool, asyncio.get_running_loop()), asyncio.Semaphore, size)
        if semaphore.locked():
            await before_waiting()
        async with semaphore:
            yield


Runner = SyncRunner | AsyncRunner

# A semaphore matters only while someone holds it or waits for it, so a turn leaves nothing to clean up.
_pools: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_pools_lock = threading.Lock()


def _shared(pool: Hashable, kind: Callable[[int], T], size: int) -> T:
    with _pools_lock:
        semaphore: T = _pools.setdefault(pool, kind(size))
        return semaphore


def _renew_pools_lock() -> None:
    """A Python thread that held it at a fork does not exist in the child."""
    global _pools_lock
    _pools_lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_pools_lock)


@contextmanager
def _in_daemon_thread(invocation: Invocation[T], seconds: float) -> Iterator[futures.Future[T]]:
    """A call that still runs when the block ends counts as hung."""
    name = invocation.name or _name_of(invocation.run or invocation.arun)
    hung_calls.check_room(name)
    outcome: futures.Future[T] = futures.Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            value: Any = invocation.run() if invocation.run else invocation.arun and invocation.arun()
            # `run` returns a coroutine too, where a plain decorator wraps an async function.
            if inspect.iscoroutine(value):
                bounded = partial(AsyncRunner().with_deadline, seconds, Invocation(None, lambda: value))
                value = background_loop.run(bounded, seconds)
            outcome.set_result(value)
        except StopIteration as error:  # An asyncio future refuses to carry this one.
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    daemon_threads.run(partial(copy_context().run, work))
    try:
        yield outcome
    finally:
        hung_calls.abandon(name, outcome)
