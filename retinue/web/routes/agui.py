"""The same turns for an AG-UI client. An approval is an interrupt, which the next run's `resume` answers."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

from ag_ui import core as agui
from ag_ui.encoder import EventEncoder
from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.plain_json import encodable, leaves
from retinue.web.approvals import Approval, waiting_approvals
from retinue.web.errors import ApiError, as_api_error, no_such_thread
from retinue.web.history import conversation_of
from retinue.web.routes.access import Anyone, Served, writable_thread
from retinue.web.routes.streams import KEEP_ALIVE, TurnResponse, progress_of
from retinue.web.service import Service
from retinue.web.turns import Turn, TurnRequest

router = APIRouter(prefix="/api", tags=["chat"])

_RESPONSE_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}},
    "required": ["approved"],
}


@router.post("/agui", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def run_agent(service: Served, who: Anyone, run: agui.RunAgentInput) -> Any:
    """The history is the server's own. Of what the client sends, only its last message and `resume` are read."""
    request = await asyncio.to_thread(_request, service, who.user_id, run)
    turn = await service.turns.start(request, is_streamed=True) if request else None
    return TurnResponse(_encoded(_events(service, run, turn)), turn)


def _request(service: Service, user_id: str, run: agui.RunAgentInput) -> TurnRequest | None:
    """`None` for a run that brings nothing new, and only fetches the conversation."""
    try:
        thread = writable_thread(run.thread_id)
    except ValueError as error:
        raise InputError(f"threadId: {error}.") from None
    if (info := service.records.thread(thread)) and info.holder != user_id:
        raise no_such_thread()
    message = _last_message(service, run)
    decisions = {each.interrupt_id: _decision(each) for each in run.resume or ()}
    service.quotas.check_size("".join(leaves(decisions)))
    if any(each.status == "resolved" for each in run.resume or ()):
        return TurnRequest(thread, user_id, decisions=decisions)
    # A client must answer each interrupt before it may go on, even one that has lapsed.
    waiting = {each.id for each in waiting_approvals(service.graph, thread)} if decisions else set()
    is_new = message is not None and not service.turns.has_heard(thread, message)
    if not is_new and (cancelled := {key: each for key, each in decisions.items() if key in waiting}):
        return TurnRequest(thread, user_id, decisions=cancelled)
    return TurnRequest(thread, user_id, message) if message and (is_new or not decisions) else None


def _last_message(service: Service, run: agui.RunAgentInput) -> dict[str, str] | None:
    """One that has an event's key for its id came from a snapshot, and has been heard."""
    last = run.messages[-1] if run.messages else None
    if not isinstance(last, agui.UserMessage) or (last.id.isalnum() and service.records.event(run.thread_id, last.id)):
        return None
    parts = [agui.TextPart(text=last.content)] if isinstance(last.content, str) else last.content
    texts = [encodable(part.text) for part in parts if isinstance(part, agui.TextPart)]
    if len(texts) < len(parts) or not "".join(texts).strip():
        raise InputError("A message must be text, and not empty.")
    service.quotas.check_size(text := "\n".join(texts))
    return {"id": encodable(last.id), "text": text}


def _decision(entry: agui.ResumeEntry) -> Any:
    """AG-UI's own `approved`, or any decision that the other routes take."""
    given = entry.payload
    if entry.status == "cancelled":
        return {"type": "reject"}
    if not isinstance(given, Mapping) or not isinstance(given.get("approved"), bool):
        return given
    if not given["approved"]:
        return {"type": "reject", "message": given.get("reason")}
    if given.get("editedArgs") is not None:
        return {"type": "edit", "edited_action": {"args": given["editedArgs"]}}
    return {"type": "approve"}


class _Reply:
    """Turns the engine's events into AG-UI's, whose text messages and steps must each be opened and closed."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._open: str | None = None
        self._steps: dict[str, str] = {}

    def events_for(self, event: dict[str, Any]) -> Iterator[agui.BaseEvent]:
        match event["event"]:
            case "started" if event["agent"] not in self._steps.values():
                self._steps[event["call"]] = event["agent"]
                yield agui.StepStartedEvent(step_name=event["agent"])
            case "finished" if event["call"] in self._steps:
                yield agui.StepFinishedEvent(step_name=self._steps.pop(event["call"]))
            case "delta" if event["text"]:
                if self._open is None:
                    self._open = uuid.uuid4().hex
                    self.texts.append("")
                    yield agui.TextMessageStartEvent(message_id=self._open, role="assistant")
                self.texts[-1] += event["text"]
                yield agui.TextMessageContentEvent(message_id=self._open, delta=event["text"])
            case "reset" if self._open:
                yield agui.TextMessageEndEvent(message_id=self._open)
                self._open = None

    def ending(self) -> Iterator[agui.BaseEvent]:
        yield from self.events_for({"event": "reset"})
        for call in list(self._steps):
            yield from self.events_for({"event": "finished", "call": call})


async def _events(service: Service, run: agui.RunAgentInput, turn: Turn | None) -> AsyncIterator[agui.BaseEvent | None]:
    yield agui.RunStartedEvent(thread_id=run.thread_id, run_id=run.run_id)
    reply, failure = _Reply(), None
    if turn:
        async for event in progress_of(turn):
            for each in reply.events_for(event) if event else [None]:
                yield each
        if isinstance(outcome := await turn.outcome(), ApiError):
            failure = outcome
        elif not reply.texts:
            for each in reply.events_for({"event": "delta", "text": outcome.reply}):
                yield each
    for each in reply.ending():
        yield each
    try:
        stored, approvals = await asyncio.to_thread(_stored, service, run.thread_id)
    except Exception as error:
        failure, stored = as_api_error(error), None
    # Only a snapshot can take back words that a guard withdrew, or bring what staff have written.
    held = [*(each.content for each in run.messages if each.role in ("user", "assistant")), *reply.texts]
    if stored is not None and held != [each.content for each in stored]:
        yield agui.MessagesSnapshotEvent(messages=stored)
    if failure:
        yield agui.RunErrorEvent(message=failure.detail, code=failure.code)
    else:
        ending = agui.RunFinishedInterruptOutcome(interrupts=[*map(_interrupt, approvals)]) if approvals else None
        yield agui.RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id, outcome=ending)


def _stored(service: Service, thread: str) -> tuple[list[Any], list[Approval]]:
    conversation = conversation_of(service.graph, thread, is_running=service.turns.is_running(thread))
    messages = [
        agui.UserMessage(id=each.id, content=each.text)
        if each.role == "user"
        else agui.AssistantMessage(id=each.id, content=each.text, name=each.by)
        for each in conversation.messages
        if each.role in ("user", "assistant", "staff")
    ]
    return messages, conversation.approvals


def _interrupt(approval: Approval) -> agui.Interrupt:
    return agui.Interrupt(
        id=approval.id,
        reason="confirmation",
        message=approval.description,
        response_schema=_RESPONSE_SCHEMA,
        metadata={"actions": [each.model_dump() for each in approval.actions]},
    )


async def _encoded(events: AsyncIterator[agui.BaseEvent | None]) -> AsyncIterator[str]:
    encoder = EventEncoder()
    async for event in events:
        yield encoder.encode(event) if event else KEEP_ALIVE
