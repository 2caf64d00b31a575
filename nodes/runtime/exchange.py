"""Run someone's wrapper, `wrap(request, handler)`, while the node itself does the work behind `handler`.

The wrapper runs apart, so it can be sync or async under either runner, and can be given up on. Each call of `handler`
comes back to the node as a message, and so passes the same deadlines, guards and records as any other work.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from contextvars import Context, copy_context
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from retinue.nodes.runtime import background_loop, daemon_threads, hung_calls
from retinue.nodes.runtime.runners import AsyncRunner, DeadlineError, Runner

MAX_HANDLER_CALLS = 100


class Raised(NamedTuple):
    """Returned by the node's work, to have `handler` raise. What the work itself raises ends the wrapper unasked."""

    error: BaseException


class _Asked(NamedTuple):
    request: Any
    variables: Context
    answer: Future[Any]


class Exchange:
    """One run of one wrapper. `seconds` bounds the wrapper's own time, without that of the work."""

    def __init__(self, runner: Runner, name: str, seconds: float) -> None:
        self._name, self._seconds = name, seconds
        self._loop = asyncio.get_running_loop() if isinstance(runner, AsyncRunner) else None
        self._inbox: SimpleQueue[_Asked | None] = SimpleQueue()
        self._arrived = asyncio.Semaphore(0)
        self._outcome: Future[Any] = Future()
        self._task: asyncio.Task[None] | None = None
        self._answers: list[Future[Any]] = []
        self._lock = threading.Lock()
        self._is_over = False

    async def run(self, wrap: Any, awrap: Any, request: Any, work: Callable[[Any], Awaitable[Any]]) -> Any:
        """What the wrapper returned, or `Raised`."""
        try:
            hung_calls.check_room(self._name)
        except hung_calls.NotStartedError as error:
            return Raised(error)
        own_variables = copy_context()
        if awrap and self._loop:
            self._task = self._loop.create_task(self._run_async(awrap, request))
        else:
            daemon_threads.run(lambda: own_variables.copy().run(self._run_in_thread, wrap, awrap, request))
        try:
            for calls in range(MAX_HANDLER_CALLS + 1):
                if (asked := await self._next()) is None:
                    return self._outcome.result()
                if calls < MAX_HANDLER_CALLS and not asked.answer.cancelled():
                    with _variables_of(asked.variables, own_variables):
                        _settle(asked.answer, await work(asked.request))
            return Raised(RuntimeError(f"{self._name} called its handler more than {MAX_HANDLER_CALLS} times."))
        finally:
            self._end()

    def _run_in_thread(self, wrap: Any, awrap: Any, request: Any) -> None:
        try:
            if wrap:
                self._finish(wrap(request, lambda asked: _opened(self._ask(asked).result())))
            else:
                background_loop.run(lambda: self._run_async(awrap, request), self._seconds)
        except BaseException as error:
            self._finish(Raised(error))

    async def _run_async(self, awrap: Any, request: Any) -> None:
        async def handler(asked: Any) -> Any:
            return _opened(await asyncio.wrap_future(self._ask(asked)))

        try:
            self._finish(await awrap(request, handler))
        except BaseException as error:
            self._finish(Raised(error))

    def _ask(self, request: Any) -> Future[Any]:
        answer: Future[Any] = Future()
        with self._lock:
            self._answers.append(answer)
            if self._is_over:
                _settle(answer, Raised(asyncio.CancelledError()))
        self._post(_Asked(request, copy_context(), answer))
        return answer

    def _finish(self, value: Any) -> None:
        if isinstance(value, Raised) and isinstance(value.error, asyncio.CancelledError | SystemExit):
            value = Raised(RuntimeError(f"{self._name} raised {value.error!r}."))  # As it is, it would end the turn.
        self._outcome.set_result(value)
        self._post(None)

    def _post(self, message: _Asked | None) -> None:
        self._inbox.put(message)
        if self._loop:
            with suppress(RuntimeError):  # The loop has closed since the wrapper was given up on.
                self._loop.call_soon_threadsafe(self._arrived.release)

    async def _next(self) -> _Asked | None:
        started = time.perf_counter()
        try:
            if self._loop:
                await asyncio.wait_for(self._arrived.acquire(), self._seconds)
            return self._inbox.get(timeout=max(0, self._seconds))
        except (Empty, TimeoutError):
            raise DeadlineError(f"{self._name} did not return in time.") from None
        finally:
            self._seconds -= time.perf_counter() - started

    def _end(self) -> None:
        """A wrapper that still waits is unwound by an exception that `except Exception` does not retry."""
        with self._lock:
            self._is_over = True
            for answer in self._answers:
                _settle(answer, Raised(asyncio.CancelledError()))
        if self._task:
            self._task.cancel()
        elif self._seconds <= 0:
            hung_calls.abandon(self._name, self._outcome)


def _settle(answer: Future[Any], value: Any) -> None:
    with suppress(InvalidStateError):  # It is settled already, or the wrapper has stopped waiting.
        answer.set_result(value)


def _opened(value: Any) -> Any:
    if isinstance(value, Raised):
        raise value.error
    return value


@contextmanager
def _variables_of(wrapper: Context, own: Context) -> Iterator[None]:
    """The work sees the context variables that the wrapper set around it, such as a tracer's span."""
    tokens = [name.set(value) for name, value in wrapper.items() if name not in own or own[name] is not value]
    try:
        yield
    finally:
        for token in reversed(tokens):
            token.var.reset(token)
