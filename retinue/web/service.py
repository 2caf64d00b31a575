"""What the routes work with, and the upkeep that each worker does beside them."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from retinue.checkpoints.conversation_index import ConversationIndex
from retinue.checkpoints.counters import Counters
from retinue.checkpoints.saver import ThreadStore, open_checkpointer
from retinue.checkpoints.sqlite import IN_MEMORY
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.supervisor import shop_of, terms_of, webhooks_of
from retinue.nodes.spec.errors import BuildError, RetinueError
from retinue.web.customers import full_name
from retinue.web.quotas import Quotas
from retinue.web.settings import HOW_TO_MAKE_A_SECRET, SHORTEST_SECRET, WebSettings
from retinue.web.tallies import describe
from retinue.web.turns import Turns

UPKEEP_SECONDS = 3
INDEXING_SECONDS = 0.5

logger = logging.getLogger("retinue")


class Service:
    def __init__(self, graph: Any, settings: WebSettings) -> None:
        if settings.secret is None or not settings.secret.get_secret_value():
            raise BuildError(f"The server needs RETINUE_SECRET, or secret=, to check tokens. {HOW_TO_MAKE_A_SECRET}")
        self.settings, self.secret = settings, settings.secret.get_secret_value()
        if len(self.secret) < SHORTEST_SECRET:
            logger.warning("RETINUE_SECRET is short enough to be guessed. %s", HOW_TO_MAKE_A_SECRET)
        self.graph, store = _with_store(graph)
        self.records, self.is_in_memory = store.retinue_records, store.database.name == IN_MEMORY
        self.orders, self.terms = shop_of(self.graph), terms_of(self.graph)
        self.shop = self.orders if isinstance(self.orders, Shop) else None
        """Only a shop in a database lists its tickets and refunds."""
        self.quotas = Quotas(Counters(store.database), settings, self.graph.builder.agent.limits.max_message_chars)
        self.turns = Turns(self.graph, store, self.quotas, may_edit=settings.customer_edits)
        self.index = ConversationIndex(store.database, partial(describe, self.records))

    def names_of(self, user_ids: Iterable[str | None]) -> dict[str | None, str]:
        """Of those who are the shop's customers."""
        names = self.shop.names_of({each for each in user_ids if each}) if self.shop else {}
        return {user_id: full_name(name).strip() for user_id, name in names.items()}

    def update_index(self) -> bool:
        """Whether it is up to date. A large store that was never indexed takes many calls."""
        deadline = time.monotonic() + INDEXING_SECONDS
        while not (is_done := self.index.catch_up()) and time.monotonic() < deadline:
            if is_done is None:
                time.sleep(0.02)
        return bool(is_done)

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        if webhooks := webhooks_of(self.graph):
            await asyncio.to_thread(webhooks.start)
        # A daemon, since a download must not hold up a server that is told to stop.
        threading.Thread(target=self._warm_up, daemon=True).start()
        upkeep = asyncio.create_task(self._keep_up())
        try:
            yield
        finally:
            upkeep.cancel()
            with suppress(asyncio.CancelledError):
                await upkeep
            await self.turns.drain()
            if webhooks:  # A server that a signal ends runs no exit handler.
                await asyncio.to_thread(webhooks.send)

    def _warm_up(self) -> None:
        try:
            self.graph.builder.agent.warm_up()
        except RetinueError as error:
            logger.error("%s", error)

    async def _keep_up(self) -> None:
        while True:
            is_indexed = True
            try:
                await self.turns.finish_all_abandoned()
                await asyncio.to_thread(self.quotas.delete_expired)
                is_indexed = await asyncio.to_thread(self.update_index)
            except Exception as error:
                logger.warning("The server's upkeep failed, and will be tried again: %s", error)
            await asyncio.sleep(UPKEEP_SECONDS if is_indexed else INDEXING_SECONDS)


def _with_store(graph: Any) -> tuple[ThreadGraph, ThreadStore]:
    if not isinstance(graph, ThreadGraph):
        raise BuildError("The server takes a graph from supervisor(), pipeline() or load().")
    if isinstance(graph.checkpointer, InMemorySaver):  # It has no tables for the console and the limits.
        graph = graph.copy({"checkpointer": open_checkpointer(IN_MEMORY)})
    if not isinstance(graph.checkpointer, ThreadStore):
        raise BuildError('The server needs a graph with checkpointer=open_checkpointer("threads.db"), or a URL there.')
    return graph, graph.checkpointer
