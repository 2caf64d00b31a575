"""What LangGraph's server needs to run a Retinue graph on the settings' thread store."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command
from pydantic import ValidationError

from retinue.applications import APPLICATIONS
from retinue.checkpoints.saver import ThreadStore, open_checkpointer
from retinue.checkpoints.served import ServedStore
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.nodes.approval import decisions_for
from retinue.nodes.cost.prices import load_price_list
from retinue.nodes.runtime.compat import as_subclass
from retinue.nodes.spec.errors import InputError, RetinueError
from retinue.nodes.text.plain_json import loads_or_none
from retinue.settings import read_settings
from retinue.thread_app import remember_app

_WORDS = {
    "approve": "approve",
    "yes": "approve",
    "确认": "approve",
    "reject": "reject",
    "no": "reject",
    "取消": "reject",
}


@asynccontextmanager
async def checkpointer() -> AsyncIterator[ServedStore]:
    """For `langgraph.json`. Studio draws a thread from its checkpoints, so every turn keeps them."""
    store = await asyncio.to_thread(lambda: open_checkpointer(read_settings().threads, keep_turns=None))
    try:
        yield ServedStore(store)
    finally:
        await asyncio.to_thread(store.close)


def served(graph: ThreadGraph, name: str) -> ThreadGraph:
    """A copy of the graph for `langgraph.json`, which Studio lists under `name`."""
    load_price_list()
    return as_subclass(graph, ServedGraph, name=name, checkpointer=None)


class ServedGraph(ThreadGraph):
    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        config = config or {}
        thread = str(config.get("configurable", {}).get("thread_id"))
        # The server fills in "async" where a client says nothing, and a kill would then lose an action's key.
        if options.get("durability") == "async":
            options["durability"] = "sync" if self.checkpointer else None
        try:
            if self.checkpointer:
                await asyncio.to_thread(self._name_app, thread)
                input = await self._with_decisions(input, config)
            async with aclosing(cast(AsyncGenerator[Any], super().astream(input, config, **options))) as chunks:
                async for chunk in chunks:
                    yield chunk
        except RetinueError as error:
            if isinstance(error, ValueError):
                raise
            # A client is shown the text of a few built-in kinds only, and else "An internal error occurred".
            raise RuntimeError(f"{type(error).__name__}: {error}") from error
        finally:
            if not self.checkpointer:  # A run with no thread, to which the server gave an id all the same.
                self.builder.records.forget(thread)

    def _name_app(self, thread: str) -> None:
        """So that the command line continues the thread with the same application."""
        store = cast(ThreadStore, self.checkpointer)
        if self.name in APPLICATIONS and store.retinue_records.thread(thread) is None:
            remember_app(store, thread, self.name, {})

    async def _with_decisions(self, input: Any, config: RunnableConfig) -> Any:
        """Read what a person typed for an approval. The answer to any other `interrupt` stays as it is."""
        if not isinstance(input, Command) or input.resume is None:
            return input
        waiting = (await self.aget_state(config)).interrupts
        counts = {
            each.id: len(each.value["action_requests"])
            for each in waiting
            if isinstance(each.value, dict) and "action_requests" in each.value
        }
        resume = _parsed(input.resume)
        if isinstance(resume, dict) and resume.keys() & counts.keys():
            resume = {key: _decisions(each, counts[key]) if key in counts else each for key, each in resume.items()}
        elif len(waiting) == len(counts) == 1:
            resume = _decisions(resume, *counts.values())
            await asyncio.to_thread(self._check_seen, config["configurable"])
        else:
            return input
        return replace(input, resume=resume)

    def _check_seen(self, configured: dict[str, Any]) -> None:
        """After a wait in the server's queue, the second of two clicks would settle the next approval."""
        sent = configured.get("__request_start_time_ms__")
        events = self.records.events(str(configured["thread_id"]), types=("approval",))
        if sent and any(event.data["decision"] == "pending" and int(event.time * 1000) > sent for event in events):
            raise InputError("This approval came up after the decision was sent, so it still waits. Decide again.")


def _parsed(typed: Any) -> Any:
    """The content of a text box may arrive as text."""
    return (loads_or_none(typed) or typed) if isinstance(typed, str) else typed


def _decisions(typed: Any, count: int) -> dict[str, Any]:
    given = _parsed(typed)
    if isinstance(given, str):
        given = {"type": _WORDS.get(given.strip().lower())}
    if isinstance(given, dict):
        given = given.get("decisions", [given] * count)
    try:
        decisions_for(count).model_validate({"decisions": given})
    except ValidationError as error:
        raise InputError(
            'That is no decision, so the approval still waits. Resume with "approve" or "reject", or with one '
            'decision for each action: {"decisions": [{"type": "approve"}]}.'
        ) from error
    return {"decisions": given}
