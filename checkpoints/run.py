"""Prepare a run for LangGraph: adjust its input, claim the thread for its user, and buffer its writes."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.errors import EmptyInputError

from retinue.checkpoints.inputs import messages_in, unprocessed_messages, with_unused_last_id
from retinue.checkpoints.saver import ThreadStore
from retinue.checkpoints.write_buffer import BufferedSaver, RunStart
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


async def prepare_run(
    runner: Runner, run: Run, saver: BaseCheckpointSaver[Any], records: Records, whole: RunnableConfig, user: str | None
) -> Run:
    """The caller holds the thread's lock. `whole` is the run's config merged with the graph's own."""
    thread = str(whole["configurable"]["thread_id"])
    latest = await _starting_point(runner, run.input, saver, whole)
    # With any other durability, a kill loses the step that chose an action, and with it the action's key.
    options = run.options | {"durability": run.options.get("durability") or "sync"}
    run = run._replace(input=_with_thread_messages(run.input, latest, whole), options=options)
    if isinstance(saver, ThreadStore) and options["durability"] == "sync":
        is_new_turn = isinstance(run.input, Mapping) and not whole["configurable"].get("checkpoint_id")
        buffer = BufferedSaver(saver, thread, RunStart(latest, is_new_turn))
        run = run._replace(config=with_configurable(run.config, **{CHECKPOINTER_KEY: buffer}), buffer=buffer)
        if await runner.blocking(partial(records.owner, thread)) == user:  # Only the time of use changes.
            buffer.defer(partial(saver.retinue_records.touch, thread, user))
            return run
    check_owner(await runner.blocking(partial(records.begin_turn, thread, user)), user)
    return run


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


def _with_thread_messages(input: Any, latest: CheckpointTuple | None, config: RunnableConfig) -> Any:
    messages, fork = messages_in(input), config["configurable"].get("checkpoint_id")
    if latest is None or not isinstance(input, Mapping):
        return input
    # A fork from a stored input is meant to replace it.
    return {
        **input,
        "messages": [*([] if fork else unprocessed_messages(latest)), *with_unused_last_id(messages, latest)],
    }


def with_configurable(config: RunnableConfig | None, **configured: Any) -> RunnableConfig:
    config = config or {}
    return {**config, "configurable": {**config.get("configurable", {}), **configured}}


def check_owner(owner: str | None, user: str | None) -> None:
    if owner is not None and owner != user:
        raise ThreadOwnerError("This thread belongs to another user. Pass its own user_id, or start a new thread.")
