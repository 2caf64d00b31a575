"""Answer with server-sent events while a turn runs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from fastapi.sse import EventSourceResponse
from starlette.types import Receive, Scope, Send

from retinue.web.turns import Turn

KEEP_ALIVE_SECONDS = 10
KEEP_ALIVE = ": keep-alive\n\n"


class TurnResponse(EventSourceResponse):
    """It lasts as long as its turn, even if the client leaves. A server that is told to stop waits for it."""

    def __init__(self, content: AsyncIterator[str], turn: Turn | None) -> None:
        super().__init__(content, headers={"X-Accel-Buffering": "no"})
        self._turn = turn

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self._turn:
                await self._turn.outcome()


async def progress_of(turn: Turn) -> AsyncIterator[dict[str, Any] | None]:
    """`None` after a silence, which a proxy would otherwise take for a dead connection."""
    while True:
        try:
            event = await asyncio.wait_for(turn.events.get(), KEEP_ALIVE_SECONDS)
        except TimeoutError:
            yield None
            continue
        if event is None:
            return
        yield event
