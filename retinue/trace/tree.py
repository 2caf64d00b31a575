"""Turn a transcript's flat events into one tree for each turn. The terminal and the page both draw these."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, pairwise
from typing import Literal

from retinue.checkpoints.transcripts import Usage
from retinue.nodes.cost.budget import dollars
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.result import read_result
from retinue.nodes.text.plain_json import dumps
from retinue.trace.clock import Clock, began, duration

Kind = Literal[
    "user",
    "model",
    "shortcut",
    "round",
    "agent",
    "tool",
    "approval",
    "review",
    "action",
    "guard",
    "error",
    "cache",
    "result",
    "reply",
    "open",
]

_STATUSES = {"needs_more_input": "a question", "failed": "a failure"}


@dataclass
class Step:
    kind: Kind
    label: str
    text: str
    start: float
    end: float
    data: str = ""
    """A result's data, as JSON."""
    failed: bool = False
    verdict: str = ""
    seconds: float | None = None
    model_calls: list[Event] = field(default_factory=list)
    """With those of the steps below."""
    steps: list["Step"] = field(default_factory=list)
    round: int | None = None
    """For a call. Those that were asked for together have the same number."""

    @property
    def usage(self) -> Usage:
        return Usage.of(self.model_calls)


@dataclass
class Turn:
    number: int
    events: list[Event]
    clock: Clock
    steps: list[Step]

    @property
    def when(self) -> str:
        return datetime.fromtimestamp(self.clock.start).strftime("%Y-%m-%d %H:%M:%S")

    @property
    def cost(self) -> str:
        parts = [duration(self.clock.worked(self.clock.start, self.clock.end))]
        usage = Usage.of(self.events)
        parts += [counted(usage.total_tokens, "token"), *filter(None, [price(usage)])]
        for for_approval, words in ((True, "waiting for approval"), (False, "between steps")):
            if paused := sum(each.end - each.start for each in self.clock.pauses if each.for_approval == for_approval):
                parts.append(f"plus {duration(paused)} {words}")
        return ", ".join(parts)


def turns_of(events: Iterable[Event], last: int | None = None) -> list[Turn]:
    """Turns keep their numbers in the whole thread, also where only the `last` few are wanted."""
    by_turn: dict[str, list[Event]] = {}
    for event in events:
        by_turn.setdefault(event.turn, []).append(event)
    numbered = list(enumerate(by_turn.values(), 1))
    return [_turn(number, own) for number, own in (numbered[-last:] if last else numbered)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def price(usage: Usage) -> str:
    """Empty where it is unknown or there is nothing to pay. The totals say which."""
    return dollars(usage.cost) if usage.cost else ""


def shares(usage: Usage) -> str:
    """The tokens that are billed at another rate, to follow a count of all."""
    counts = {"cached": usage.cached_tokens, "reasoning": usage.reasoning_tokens}
    listed = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f" ({listed})" if listed else ""


def _turn(number: int, events: list[Event]) -> Turn:
    clock = Clock(events)
    root = Step("round", "", "", clock.start, clock.end)
    calls = {"": root}
    returned: dict[str, str] = {}
    rounds: Counter[str] = Counter()
    for event in events:
        if event.type == "call":
            name = event.data["tool"]
            kind: Kind = "agent" if event.data["subagent"] else "tool"
            arguments = event.message.removeprefix(name).strip()
            calls[event.call] = Step(kind, name, arguments, event.time, event.time, round=rounds[_caller(event)])
            calls.get(_caller(event), root).steps.append(calls[event.call])
        elif event.type == "result":
            _add_result(calls.get(event.call, root), event, is_relayed=returned.get(event.call) == event.message)
            returned[_caller(event)] = event.message
            rounds[_caller(event)] += 1  # In a pipeline, no model call stands between two rounds.
        elif event.type == "approval":
            _add_approval(calls.get(event.call, root), event)
        else:
            calls.get(event.call, root).steps.append(_leaf(event))
    waits = _close_calls(root, clock)
    if not waits and not any(event.type == "reply" for event in events):
        why = "ended in that error" if events[-1].type == "error" else "was cut short, or is still running"
        root.steps.append(Step("open", "no reply", f"the turn {why}", clock.end, clock.end))
    return Turn(number, events, clock, root.steps)


def _caller(event: Event) -> str:
    return event.call.rpartition("/")[0]


def _leaf(event: Event) -> Step:
    step = Step(event.type, event.type, event.message, began(event), event.time)  # type: ignore[arg-type]
    match event.type:
        case "model":
            step.label, step.seconds, step.model_calls = f"{event.agent} model", event.seconds, [event]
        case "shortcut":
            step.label, step.failed = f"{event.agent} shortcut", event.data.get("failed", False)
        case "guard":
            step.label = f"{event.data['guard']} guard"
        case "cache":
            step.label = "cache hit"
        case "error":
            step.failed = True
        case "reply" if event.data.get("checked"):
            step.verdict = "grounding passed"
    return step


def _add_result(call: Step, event: Event, *, is_relayed: bool) -> None:
    status = event.data["status"]
    label = f"{event.data['tool']} returns {_STATUSES.get(status, '')}".strip()
    step = Step("result", label, event.message, event.time, event.time, failed=status == "failed")
    if is_relayed:
        step.text = "the same, unchanged"
    elif event.data["kind"] != "value" and (result := read_result(event.message)):
        step.text, step.data = result.message, "" if result.data is None else dumps(result.data)
        step.label += " (cut)" if result.truncated else ""
    if waiting := _waiting(call):
        _end_wait(waiting, "approval never given", event)
    # A call may begin long after it was asked for, behind others. One that was resumed began with its first step.
    call.start, call.end, call.failed = (
        min([began(event), *(each.start for each in call.steps)]),
        event.time,
        step.failed,
    )
    call.steps.append(step)


def _add_approval(call: Step, event: Event) -> None:
    decision = event.data["decision"]
    if decision == "pending":
        call.steps.append(Step("approval", "waits for approval", event.message, event.time, event.time))
        return
    if waiting := _waiting(call):
        _end_wait(waiting, "approval asked", event)
    call.steps.append(Step("approval", "decision", event.message, event.time, event.time))


def _waiting(call: Step) -> Step | None:
    return next((step for step in call.steps if step.label == "waits for approval" and step.kind == "approval"), None)


def _end_wait(step: Step, label: str, event: Event) -> None:
    step.label, step.end, step.seconds = label, event.time, event.time - step.start


def _close_calls(caller: Step, clock: Clock) -> bool:
    """Sum up the calls below, mark those with no result, and group the rounds. True if one waits for approval."""
    any_waits = False
    for call in filter(_is_call, caller.steps):
        waits = _close_calls(call, clock) or bool(_waiting(call))
        any_waits |= waits
        call.model_calls = [each for step in call.steps for each in step.model_calls]
        if any(step.kind == "result" for step in call.steps):
            call.start = min(call.start, *(step.start for step in call.steps))
            call.seconds = clock.worked(call.start, call.end)
            continue
        call.end = clock.end
        if not waits:
            acted = any(step.kind == "action" for step in call.steps)
            why = "it started, and may have taken effect" if acted else "no result is recorded"
            call.steps.append(Step("open", "unfinished", why, clock.end, clock.end))
    runs = [list(run) for _, run in groupby(caller.steps, lambda step: step.round)]
    caller.steps = [step for run in runs for step in ([_round(run, clock)] if run[1:] and _is_call(run[0]) else run)]
    return any_waits


def _is_call(step: Step) -> bool:
    return step.kind in ("agent", "tool")


def _round(calls: Sequence[Step], clock: Clock) -> Step:
    """Calls to one remembering sub-agent share a round, but run in order."""
    overlap = any(later.start < earlier.end for earlier, later in pairwise(sorted(calls, key=lambda call: call.start)))
    start, end = min(call.start for call in calls), max(call.end for call in calls)
    label = f"{len(calls)} calls {'in parallel' if overlap else 'in one round'}"
    asked = [each for call in calls for each in call.model_calls]
    return Step("round", label, "", start, end, seconds=clock.worked(start, end), model_calls=asked, steps=list(calls))
