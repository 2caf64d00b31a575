"""A customer's routes: a guest's token, messages, decisions and the history."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Body, Header, Query, Request, Response
from fastapi.sse import format_sse_event
from pydantic import BaseModel

from retinue.graphs.support.desk import GUEST_PREFIX
from retinue.nodes.text.plain_json import digest, dumps, leaves
from retinue.web.errors import ApiError, no_such_thread
from retinue.web.history import Conversation, conversation_of
from retinue.web.routes.access import Anyone, MessageId, Served, Words, WritableThread
from retinue.web.routes.streams import KEEP_ALIVE, TurnResponse, progress_of
from retinue.web.service import Service
from retinue.web.tokens import issue
from retinue.web.turns import Answer, Turn, TurnRequest

GUEST_SECONDS = 30 * 86_400
THREADS_LISTED = 20
FRESH_SECONDS = 60
"""A review that expires leaves no event, so an unchanged thread is sent again after this long."""

router = APIRouter(prefix="/api", tags=["chat"])
Accept = Annotated[str, Header(description="With `text/event-stream`, the answer is the turn's events.")]


class Message(BaseModel):
    id: MessageId
    """A message that is sent again with the same id and text is heard once."""
    text: Words


class GuestToken(BaseModel):
    token: str


class Me(BaseModel):
    user_id: str
    role: str
    threads: list[str]
    """The most recently used first."""
    updated: dict[str, float]
    """When each was last written to."""


@router.post("/guests")
def become_a_guest(service: Served, request: Request) -> GuestToken:
    if not service.settings.guests:
        raise ApiError(403, "no_guests", "This server takes no guests. Sign in on the site first.")
    service.quotas.count_guest(request.client.host if request.client else "")
    return GuestToken(token=issue(service.secret, GUEST_PREFIX + secrets.token_hex(12), "customer", GUEST_SECONDS))


@router.get("/me")
def who_am_i(service: Served, who: Anyone) -> Me:
    threads = service.records.threads_owned(who.user_id, THREADS_LISTED)
    updated = {each.id: each.updated for each in threads}
    return Me(user_id=who.user_id, role=who.role, threads=list(updated), updated=updated)


@router.post("/threads/{thread}/messages", response_model=Answer)
async def send_message(
    service: Served, who: Anyone, thread: WritableThread, message: Message, accept: Accept = ""
) -> Any:
    service.quotas.check_size(message.text)
    return await _answered(service, TurnRequest(thread, who.user_id, message.model_dump()), accept)


@router.post("/threads/{thread}/approvals/{approval}", response_model=Answer)
async def decide_approval(
    service: Served,
    who: Anyone,
    thread: WritableThread,
    approval: str,
    decision: Annotated[dict[str, Any], Body(examples=[{"type": "approve"}])],
    accept: Accept = "",
) -> Any:
    service.quotas.check_size("".join(leaves(decision)))
    return await _answered(service, TurnRequest(thread, who.user_id, decisions={approval: decision}), accept)


@router.get("/threads/{thread:path}", response_model=Conversation)
async def read_thread(
    service: Served,
    who: Anyone,
    thread: str,
    response: Response,
    afterwards: BackgroundTasks,
    last: Annotated[int | None, Query(ge=1, le=1_000_000, description="Only the end, of so many entries.")] = None,
    if_none_match: Annotated[str, Header()] = "",
) -> Any:
    def read() -> Conversation | None:
        is_staff, records = who.role == "staff", service.records
        if (info := records.thread(thread)) is None or not (is_staff or info.holder == who.user_id):
            raise no_such_thread()
        is_running, newest = service.turns.is_running(thread), [each.key for each in records.events(thread, last=1)]
        if is_running and not is_staff:  # A mounted application may get no lifespan, and so do no upkeep.
            afterwards.add_task(service.turns.finish_abandoned, thread)
        response.headers["ETag"] = f'"{digest(newest, is_running, last, time.time() // FRESH_SECONDS)}"'
        if if_none_match.removeprefix("W/") == response.headers["ETag"]:
            return None
        return conversation_of(service.graph, thread, is_running=is_running, for_staff=is_staff, last=last)

    return await asyncio.to_thread(read) or Response(status_code=304, headers=response.headers)


async def _answered(service: Service, request: TurnRequest, accept: str) -> Answer | Response:
    is_streamed = "text/event-stream" in accept.lower()
    turn = await service.turns.start(request, is_streamed=is_streamed)
    if is_streamed:
        return TurnResponse(_events(turn), turn)
    if isinstance(outcome := await turn.outcome(), ApiError):
        raise outcome
    return outcome


async def _events(turn: Turn) -> AsyncIterator[str]:
    async for event in progress_of(turn):
        yield _as_sse(event) if event else KEEP_ALIVE
    if isinstance(outcome := await turn.outcome(), ApiError):
        yield _as_sse({"event": "error", **outcome.body})
    else:
        yield _as_sse({"event": "done", **outcome.model_dump()})


def _as_sse(event: dict[str, Any]) -> str:
    return format_sse_event(data_str=dumps(event), event=event["event"]).decode()
