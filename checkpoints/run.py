"""Prepare a run for LangGraph: adjust its input, claim the thread for its user, and buffer its writes."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.errors import EmptyInputError
from langgraph.types import Command, StateSnapshot

from retinue.checkpoints.caller_results import input_without_results
from retinue.checkpoints.decisions import late_events
from retinue.checkpoints.inputs import copied, messages_in, unprocessed_messages, with_unused_last_id
from retinue.checkpoints.resends import find_resend, identified_message, message_notes
from retinue.checkpoints.saver import ThreadStore
from retinue.checkpoints.whole_history import news_in
from retinue.checkpoints.write_buffer import BufferedSaver, RunStart
from retinue.nodes.agents.agent import Agent
from retinue.nodes.runtime.compat import CHECKPOINTER_KEY
from retinue.nodes.runtime.records import Records
from retinue.nodes.runtime.runners import AsyncRunner, Runner
from retinue.nodes.spec.errors import InputError, ThreadOwnerError


class EmptyThreadError(InputError, EmptyInputError):
    """There is no turn to resume. LangGraph's own graphs raise `EmptyInputError` for that."""


class Run(NamedTuple):
    """What `stream` is called with, and what must be committed and released when it ends."""

    input: Any
    config: RunnableConfig | None
    options: dict[str, Any]
    release: Callable[[], None] = lambda: None
    buffer: BufferedSaver | None = None
    stored_output: dict[str, Any] | None = None
    """Set where the input repeats a message whose turn is over. It is given again, and the graph does not run."""

    async def commit(self, runner: Runner) -> None:
        if self.buffer and not self.buffer.is_stored:
            await runner.blocking(self.buffer.commit)

    def yielding(self) -> AbstractContextManager[None]:
        return self.buffer.yielding() if self.buffer else nullcontext()

    def end(self) -> None:
        try:
            if self.buffer:
                self.buffer.close()
        finally:
            self.release()


class LockedThread(NamedTuple):
    """The thread that a run holds the lock of."""

    saver: BaseCheckpointSaver[Any]
    records: Records
    config: RunnableConfig
    """The run's config merged with the graph's own."""
    user: str | None
    agent: Agent
    snapshot: Callable[[Runner], Awaitable[StateSnapshot]]

    @property
    def id(self) -> str:
        return str(self.config["configurable"]["thread_id"])

    @property
    def is_fork(self) -> bool:
        return bool(self.config["configurable"].get("checkpoint_id"))


async def prepare_run(runner: Runner, run: Run, thread: LockedThread, late: list[Any]) -> Run:
    """`late` holds the decisions that came with the input and found their approvals gone."""
    latest = await _starting_point(runner, run.input, thread.saver, thread.config)
    state: dict[str, Any] = latest.checkpoint["channel_values"] if latest else {}
    resend = None
    if identified_message(run.input) and latest and not thread.is_fork:
        resend = await runner.blocking(partial(find_resend, run.input, state, thread.records, thread.id))
    if resend:
        input, notes = None, {}
    else:
        input = _with_thread_messages(
            input_without_results(_only_news(run.input, state), state), latest, thread.is_fork
        )
        notes = message_notes(run.input, input, state)
    if input is None and await _has_lost_its_tasks(runner, thread, state):
        input = Command(goto="tools")

    # With any other durability, a kill loses the step that chose an action, and with it the action's key.
    options = run.options | {"durability": run.options.get("durability") or "sync"}
    run = await _claimed(runner, run._replace(input=input, options=options), thread, latest)
    events = []
    if late and (turn := state.get("turn")):
        where = (thread.records, thread.id, thread.agent.name, turn["id"])
        events = await runner.blocking(partial(late_events, late, *where))
    if run.buffer:
        run.buffer.add_records(events, notes)
    elif events or notes:
        await runner.blocking(partial(thread.records.write, thread.id, events, notes))
    return run._replace(stored_output=resend.output if resend else None)


async def _claimed(runner: Runner, run: Run, thread: LockedThread, latest: CheckpointTuple | None) -> Run:
    """The run with its buffer, once the thread is known to be its user's."""
    saver, records, user = thread.saver, thread.records, thread.user
    if isinstance(saver, ThreadStore) and run.options["durability"] == "sync":
        is_new_turn = isinstance(run.input, Mapping) and not thread.is_fork
        buffer = BufferedSaver(saver, thread.id, RunStart(latest, is_new_turn))
        run = run._replace(config=with_configurable(run.config, **{CHECKPOINTER_KEY: buffer}), buffer=buffer)
        if await runner.blocking(partial(records.owner, thread.id)) == user:  # Only the time of use changes.
            buffer.defer(partial(saver.retinue_records.touch, thread.id, user))
            return run
    check_owner(await runner.blocking(partial(records.begin_turn, thread.id, user)), user)
    return run


async def _has_lost_its_tasks(runner: Runner, thread: LockedThread, state: Mapping[str, Any]) -> bool:
    """LangGraph drops the task of a sub-agent that a deploy has renamed, and would end the turn with no reply.

    `tools` refuses such a call. It must not be re-entered for a sub-agent that exists, which would start afresh.
    """
    sent = [call["name"] for call in state.get("calls", {}).values() if call["stage"] == "ready"]
    if not sent or any(name in thread.agent.callees for name in sent):
        return False
    return not (await thread.snapshot(runner)).tasks


async def _starting_point(
    runner: Runner, input: Any, saver: BaseCheckpointSaver[Any], config: RunnableConfig
) -> CheckpointTuple | None:
    given = config["configurable"]
    where: RunnableConfig = {"configurable": {"thread_id": str(given["thread_id"]), "checkpoint_ns": ""}}
    if fork := given.get("checkpoint_id"):
        where["configurable"] |= {"checkpoint_id": fork, "checkpoint_ns": given.get("checkpoint_ns", "")}
    latest = await saver.aget_tuple(where) if isinstance(runner, AsyncRunner) else saver.get_tuple(where)
    if latest is None and fork:
        raise InputError(
            "This thread has no such checkpoint. Only its last turns keep theirs, unless keep_turns is None."
        )
    if latest is None and input is None:
        raise EmptyThreadError("This thread has no turn to resume. Check the thread_id, or send a message.")
    return latest


def _only_news(input: Any, state: Mapping[str, Any]) -> Any:
    messages = messages_in(input)
    return {**input, "messages": news_in(messages, state)} if messages else input


def _with_thread_messages(input: Any, latest: CheckpointTuple | None, is_fork: bool) -> Any:
    if not isinstance(input, Mapping):
        return input
    messages = messages_in(input)
    if latest is None:
        return {**input, "messages": copied(messages)} if messages else input
    unprocessed = [] if is_fork else unprocessed_messages(latest)  # A fork from a stored input is meant to replace it.
    return {**input, "messages": copied([*unprocessed, *with_unused_last_id(messages, latest)])}


def with_configurable(config: RunnableConfig | None, **configured: Any) -> RunnableConfig:
    config = config or {}
    return {**config, "configurable": {**config.get("configurable", {}), **configured}}


def check_owner(owner: str | None, user: str | None) -> None:
    if owner is not None and owner != user:
        raise ThreadOwnerError("This thread belongs to another user. Pass its own user_id, or start a new thread.")
