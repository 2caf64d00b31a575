"""One request to a model whose answer may be the reply. Its tokens are read as they come, through a callback.

The request itself is made as any other, so its deadline, its usage and the cleaning of its reply do not change. The
whole answer then meets the guards as usual, and only that decides what the reply is.
"""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

from langchain_core.messages import AIMessage, AIMessageChunk, AnyMessage
from langchain_core.runnables.config import merge_configs

from retinue.nodes.agents.agent import Agent, CalledAgent
from retinue.nodes.agents.listener import Listener
from retinue.nodes.chat.bound_model import BoundModel
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.compat import TokenHandler
from retinue.nodes.runtime.runners import AsyncRunner, DeadlineError, Runner, SyncRunner, run_sync
from retinue.nodes.runtime.stream_events import writer_of
from retinue.nodes.streaming.early_checks import EarlyChecks, can_judge_early
from retinue.nodes.streaming.prose import finished_part, thinks_untagged
from retinue.nodes.streaming.streamed_calls import without_unfinished_calls

# Each look reads the text from its start. A long one must grow by a share first, which keeps the total cost linear.
CHARS_READ_AT_EVERY_TOKEN = 2_000
GROWTH_BETWEEN_LOOKS = 1.03

_ABOUT_STREAMING = re.compile(r"\bstream", re.IGNORECASE)
_think_untagged: WeakSet[BoundModel] = WeakSet()
_cannot_stream: WeakSet[BoundModel] = WeakSet()


class Draft:
    def __init__(self, context: RunContext[Agent], listener: Listener, messages: Sequence[AnyMessage]) -> None:
        self._context, self._shown, self._write = context, listener.shown, writer_of(context.config)
        self._checks = EarlyChecks(context, listener, messages)
        self._lock = threading.Lock()
        self._is_abandoned = False
        self._thinks_first = False
        self.restart()

    def restart(self) -> None:
        """A model is about to be asked, which after a retry or a fallback is not the first time."""
        self._written = self._judged = self._passed = ""
        self._next_look = 0.0
        self._arguments: defaultdict[object, str] = defaultdict(str)

    async def ask(self, model: BoundModel, sent: list[AnyMessage], seconds: float) -> AIMessage:
        context, self._thinks_first = self._context, model in _think_untagged
        blocking, awaiting = (
            model.invocation(sent, merge_configs(context.config, {"callbacks": [handler(self)]}))
            for handler in (_Handler, _AsyncHandler)
        )
        try:
            message = await context.with_deadline(seconds, blocking._replace(arun=awaiting.arun))
        finally:
            with self._lock:  # A call that missed its deadline goes on in its thread.
                self._is_abandoned = True
        if thinks_untagged(self._written):
            _think_untagged.add(model)
        return without_unfinished_calls(message, self._arguments)

    @property
    def is_empty(self) -> bool:
        return not self._written and not self._arguments

    async def take(self, chunk: Any, runner: Runner) -> None:
        message = getattr(chunk, "message", None)
        if not isinstance(message, AIMessageChunk):  # With the token alone, thinking cannot be told from words.
            return
        self._written += message.text
        for piece in message.tool_call_chunks:
            self._arguments[piece["index"]] += piece["args"] or ""
        if self._is_abandoned or self._arguments or not message.text or len(self._written) < self._next_look:
            return
        if len(self._written) > CHARS_READ_AT_EVERY_TOKEN:
            self._next_look = len(self._written) * GROWTH_BETWEEN_LOOKS
        agent = self._context.agent
        beginning = finished_part(
            self._written, [*agent.callees], thinks_first=self._thinks_first, is_subagent=isinstance(agent, CalledAgent)
        )
        if beginning is None or beginning.message == self._judged:
            return
        if not beginning.message.startswith(self._judged):  # What came before has turned out to be thinking.
            self._passed = ""
        self._judged = beginning.message
        passed = await self._checks.passed(beginning, runner)
        with self._lock:
            if passed and passed.startswith(self._passed) and not self._is_abandoned:
                self._passed = passed
                self._shown.begin_with(passed.rstrip(), self._write)


async def streamed_answer(
    context: RunContext[Agent],
    listener: Listener,
    model: BoundModel,
    sent: list[AnyMessage],
    messages: Sequence[AnyMessage],
    seconds: float,
) -> AIMessage:
    """The model's message. It is streamed only where its sentences could be shown early."""
    if model in _cannot_stream or not can_judge_early(context.agent, listener):
        return await context.with_deadline(seconds, model.invocation(sent, context.config))
    draft, started = Draft(context, listener, messages), time.perf_counter()
    try:
        return await draft.ask(model, sent, seconds)
    except Exception as error:
        # Some servers refuse to stream at all, with tools, or for this account. A whole reply is better than none.
        if not draft.is_empty or not _ABOUT_STREAMING.search(str(error)):
            raise
    if (seconds := seconds - (time.perf_counter() - started)) <= 0:
        raise DeadlineError
    message = await context.with_deadline(seconds, model.invocation(sent, context.config))
    _cannot_stream.add(model)
    return message


class _Handler(TokenHandler):
    """Called in the model's own thread, under `astream` too where the model has no async form."""

    run_inline = True

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def on_chat_model_start(self, *args: Any, **details: Any) -> None:
        self._draft.restart()

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **details: Any) -> Any:
        run_sync(self._draft.take(chunk, SyncRunner()))


class _AsyncHandler(_Handler):
    async def on_llm_new_token(self, token: Any, *, chunk: Any = None, **details: Any) -> None:
        await self._draft.take(chunk, AsyncRunner())
