"""Run the turns that clients ask for, so that none depends on its connection or on its worker.

A turn is a task of its own. Once it is accepted, its input stays in a note on the thread until it ends. A note whose
lock is free is thus a turn whose worker died, and any worker finishes it by sending that input again: the engine hears
a message once for each id, and a decision once for each approval.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.types import Command
from pydantic import BaseModel

from retinue.checkpoints.locks import LockQueue
from retinue.checkpoints.resends import was_sent
from retinue.checkpoints.saver import ThreadStore
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.nodes.runtime.records import Release
from retinue.nodes.runtime.runners import AsyncRunner
from retinue.nodes.spec.application import lasting_name
from retinue.nodes.spec.choices import Choice, choices_in
from retinue.nodes.spec.errors import StoreError
from retinue.nodes.text.plain_json import digest
from retinue.web.approvals import Approval, resume_values, waiting_approvals
from retinue.web.errors import ApiError, as_api_error, no_such_thread
from retinue.web.quotas import Quotas
from retinue.web.run_context import RunContexts

ACCEPTED = "accepted turn"
"""The name of the note. The thread store has an index for it."""
ATTEMPTS = 5
"""A turn that kills each worker which takes it up must be given up at last."""
# A tool's artifacts, and whatever else it writes to the stream, are not meant for customers.
_SHOWN_EVENTS = ("started", "tool", "finished", "delta", "reset", "reply")

logger = logging.getLogger("retinue")

Progress = Callable[[dict[str, Any]], None]


class Answer(BaseModel):
    reply: str = ""
    """Empty while an approval waits, or while staff have the conversation."""
    approvals: list[Approval] = []
    choices: list[Choice] = []


@dataclass(frozen=True)
class TurnRequest:
    """Either a `message`, with its `id` and `text`, or `decisions` by the ids of their approvals."""

    thread: str
    user_id: str
    message: Mapping[str, str] | None = None
    decisions: Mapping[str, Any] = field(default_factory=dict)


class Turn:
    """A running turn, as the request that started it sees it."""

    def __init__(self) -> None:
        self.accepted: asyncio.Future[ApiError | None] = asyncio.get_running_loop().create_future()
        """With the refusal, if it was not."""
        self.events: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        """Its progress, and then `None`."""
        self.task: asyncio.Task[Answer | ApiError]

    async def outcome(self) -> Answer | ApiError:
        return await asyncio.shield(self.task)


class Turns:
    def __init__(self, graph: ThreadGraph, store: ThreadStore, quotas: Quotas, *, may_edit: bool) -> None:
        self._graph, self._store, self._records, self._quotas = graph, store, store.retinue_records, quotas
        self._may_edit, self._contexts = may_edit, RunContexts(graph)
        agent = graph.builder.agent
        self._application = digest(lasting_name(agent.tree.application), sorted(agent.callees))
        self._tasks: set[asyncio.Task[Any]] = set()

    async def start(self, request: TurnRequest, *, is_streamed: bool) -> Turn:
        """Returns once the turn is accepted, after any earlier one on its thread. A refusal is raised."""
        turn = Turn()
        turn.task = self._spawn(self._serve(request, turn, is_streamed))
        if refusal := await asyncio.shield(turn.accepted):
            raise refusal
        return turn

    def is_running(self, thread: str) -> bool:
        return self._records.note(thread, ACCEPTED) is not None

    def has_heard(self, thread: str, message: Mapping[str, str]) -> bool:
        return was_sent(_message(message), self._records, thread)

    async def finish_abandoned(self, thread: str) -> None:
        """It does nothing where the thread's turn is still running."""
        await asyncio.shield(self._spawn(self._finish_if_free(thread)))

    async def finish_all_abandoned(self) -> None:
        """Those of another application on the same store are left to its own workers."""
        for thread, note in (await asyncio.to_thread(self._records.notes_named, ACCEPTED)).items():
            if note["application"] == self._application:
                self._spawn(self._finish_if_free(thread))

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _serve(self, request: TurnRequest, turn: Turn, is_streamed: bool) -> Answer | ApiError:
        try:
            await asyncio.to_thread(self._admit, request)
            async with self._locked(request.thread):
                await self._finish_noted(request.thread)
                note, is_resend = await asyncio.to_thread(self._accept, request)
                turn.accepted.set_result(None)
                # A turn that is over has no events to send again.
                progress = turn.events.put_nowait if is_streamed and not is_resend else None
                return await self._run(request.thread, note, progress)
        except Exception as error:
            failure = as_api_error(error)
            if not turn.accepted.done():
                turn.accepted.set_result(failure)
            return failure
        finally:
            turn.events.put_nowait(None)

    def _admit(self, request: TurnRequest) -> None:
        """A thread that nobody holds is the operator's, from the command line, and is not for the first comer."""
        info = self._records.thread(request.thread)
        if info.holder != request.user_id if info else not request.message:
            raise no_such_thread()
        self._quotas.count_message(request.user_id)

    def _accept(self, request: TurnRequest) -> tuple[dict[str, Any], bool]:
        thread, user_id, is_resend = request.thread, request.user_id, False
        note: dict[str, Any] = {"application": self._application, "user_id": user_id, "attempts": 1}
        if request.message:
            note["message"] = dict(request.message)
            if not (is_resend := self.has_heard(thread, request.message)):
                self._quotas.check_tokens(user_id)
        else:
            waiting = waiting_approvals(self._graph, thread)
            note["resume"] = resume_values(waiting, request.decisions, may_edit=self._may_edit)
        if self._records.begin_turn(thread, user_id) != user_id:
            raise no_such_thread()
        self._records.write(thread, [], {ACCEPTED: note})
        return note, is_resend

    async def _run(self, thread: str, note: dict[str, Any], progress: Progress | None = None) -> Answer:
        given: Any = {"messages": [_message(note["message"])]} if "message" in note else Command(resume=note["resume"])
        started, answer, is_over = time.time(), None, False
        try:
            config = {"configurable": {"thread_id": thread, "user_id": note["user_id"]}}
            run = {"input": given, "config": config, "context": self._contexts.of(note["user_id"])}
            answer = await (self._streamed(run, progress) if progress else self._invoked(run))
            is_over = True
        except Exception as error:
            is_over = not isinstance(error, StoreError)  # The database may be back in a moment.
            raise
        finally:
            await asyncio.to_thread(self._settle, thread, note["user_id"], started, is_over)
        return answer or Answer(approvals=await asyncio.to_thread(waiting_approvals, self._graph, thread))

    async def _streamed(self, run: dict[str, Any], progress: Progress) -> Answer | None:
        answer = None
        async for event in self._graph.astream(**run, stream_mode="custom"):
            if isinstance(event, dict) and event.get("event") in _SHOWN_EVENTS:
                progress(event)
                if event["event"] == "reply":
                    answer = Answer(reply=event["text"], choices=choices_in(event))
        return answer

    async def _invoked(self, run: dict[str, Any]) -> Answer | None:
        state = await self._graph.ainvoke(**run)
        last = state["messages"][-1]
        if state.get("__interrupt__") or not isinstance(last, AIMessage) or last.tool_calls:
            return None
        return Answer(reply=last.text, choices=choices_in(last.additional_kwargs))

    def _settle(self, thread: str, user_id: str, started: float, is_over: bool) -> None:
        if is_over:
            self._records.write(thread, [], {ACCEPTED: None})
        for last in self._records.events(thread, last=1):
            calls = self._records.events(thread, last.turn, ("model",))
            self._quotas.spend_tokens(user_id, sum(call.tokens for call in calls if call.time >= started))

    async def _finish_if_free(self, thread: str) -> None:
        try:
            if release := await asyncio.to_thread(self._records.try_lock, _lock_name(thread)):
                async with _holding(release):
                    await self._finish_noted(thread)
        except StoreError as error:
            logger.error("%s", error)

    async def _finish_noted(self, thread: str) -> None:
        """The caller holds the lock, so no worker is on the noted turn."""
        if (note := await asyncio.to_thread(self._records.note, thread, ACCEPTED)) is None:
            return
        again = note | {"attempts": note["attempts"] + 1} if note["attempts"] < ATTEMPTS else None
        await asyncio.to_thread(self._records.write, thread, [], {ACCEPTED: again})
        if again is None:
            logger.error("A turn on thread %r was cut short %d times, and is given up.", thread, ATTEMPTS)
            return
        try:
            await self._run(thread, again)
        except StoreError:
            raise
        except Exception:
            logger.exception("A turn on thread %r was cut short, and could not be finished", thread)

    @asynccontextmanager
    async def _locked(self, thread: str) -> AsyncIterator[None]:
        """Around the engine's own lock, so that an approval which was found waiting is not decided by another."""
        with LockQueue(self._records, _lock_name(thread), self._store.lock_seconds) as queue:
            release = await queue.acquire(AsyncRunner())
        async with _holding(release):
            yield


@asynccontextmanager
async def _holding(release: Release) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await AsyncRunner().shielded(release)


def _lock_name(thread: str) -> str:
    return f"{thread}\0web"


def _message(sent: Mapping[str, str]) -> HumanMessage:
    """The prefix keeps a client's id apart from those of the engine's messages and from LangChain's own."""
    return HumanMessage(sent["text"], id=f"web:{sent['id']}")
