"""What happened in a turn, read from the thread's transcript."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.result import UNKNOWN, read_result
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import OUTCOME_UNKNOWN
from retinue.nodes.text.plain_json import dumps, loads_or_none


@dataclass
class ObservedCall:
    """One call, as far as one turn took it."""

    tool: str
    arguments: dict[str, Any]
    turn: int
    """The turn that first made the call, counted from 1."""
    description: str = ""
    """What the approver read."""
    result: str = ""
    called: bool = False
    approved: bool = False
    proposed: bool = False
    """It began to wait for an approval or a review."""
    done: bool = False
    """It is an action, and took effect."""
    in_doubt: bool = False
    """It is an action that began, and may have taken effect."""


@dataclass
class ObservedTurn:
    calls: list[ObservedCall] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)
    """The replies, and the descriptions of the approvals that wait."""
    errors: list[str] = field(default_factory=list)


class Observer:
    """Reads one thread turn by turn, since a call that waits in one turn goes on in a later one."""

    def __init__(self) -> None:
        self._turn = 0
        self._earlier: dict[str, ObservedCall] = {}
        self._reviewed_calls: dict[str, str] = {}

    def read(self, events: Iterable[Event], pending: Iterable[dict[str, Any]] = ()) -> ObservedTurn:
        """`pending` has the approvals that wait at the turn's end."""
        self._turn += 1
        turn = ObservedTurn()
        calls: dict[str, ObservedCall] = {}
        decided: Event | None = None
        for event in events:
            if event.type == "reply":
                turn.seen.append(event.message)
            elif event.type == "review" and event.data["decision"] != "waiting":
                decided = event
            elif event.type == "call":
                calls[event.call] = self._after_review(decided) if decided else self._new_call(event)
                decided = None
            elif call := calls.get(event.call) or self._continued(event.call):
                calls[event.call] = call
                self._note(call, event)
            if event.type == "error":
                turn.errors.append(event.message)
        self._earlier |= calls
        turn.calls = list(calls.values())
        for request in pending:
            turn.seen.append(description := str(request.get("description", "")))
            # Another framework's agent asks by itself, which leaves nothing in the transcript.
            if not any(call.proposed and call.tool == request["name"] for call in turn.calls):
                asked = ObservedCall(request["name"], request["args"], self._turn, description)
                turn.calls.append(replace(asked, called=True, proposed=True))
        return turn

    def _new_call(self, event: Event) -> ObservedCall:
        tool = event.data["tool"]
        arguments = loads_or_none(event.message.removeprefix(tool))
        return ObservedCall(tool, arguments if isinstance(arguments, dict) else {}, self._turn, called=True)

    def _continued(self, key: str) -> ObservedCall | None:
        call = self._earlier.get(key)
        return call and ObservedCall(call.tool, call.arguments, call.turn, call.description)

    def _after_review(self, decision: Event) -> ObservedCall:
        """The transcript lists a reviewed call again, under a new key, just after the decision."""
        call = self._earlier[self._reviewed_calls[decision.data["review"]]]
        runs = decision.data["decision"] != "reject"
        return ObservedCall(call.tool, call.arguments, call.turn, call.description, called=runs, approved=runs)

    def _note(self, call: ObservedCall, event: Event) -> None:
        decision = event.data.get("decision")
        if event.type == "review":
            self._reviewed_calls[event.data["review"]] = event.call
        if event.type in ("approval", "review") and decision in ("pending", "waiting"):
            call.proposed, call.description = True, event.message
        elif event.type == "approval" and decision == "approve":
            call.called = call.approved = True
        elif event.type == "action":
            call.in_doubt = True
        elif event.type == "result":
            _note_result(call, event)


def _note_result(call: ObservedCall, event: Event) -> None:
    result = read_result(event.message)
    data = result.data if result else loads_or_none(event.message)
    call.result = f"{result.message} {'' if data is None else dumps(data)}".strip() if result else event.message
    if call.in_doubt:
        is_unchanged = isinstance(data, dict) and data.get("changed") is False
        call.done = event.data["status"] == "success" and not is_unchanged
        doubts = [OUTCOME_UNKNOWN.say(language, name=call.tool) for language in get_args(Language)]
        call.in_doubt = data == UNKNOWN or event.data.get("notice") in doubts
