"""Runs an agent's guards. It owns their order, their deadline, their record in the transcript and the single repair."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Protocol

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from retinue.nodes.chat import prompts
from retinue.nodes.grounding.evidence import guards_words, is_quick, merge_evidence
from retinue.nodes.grounding.index import LONG
from retinue.nodes.guards.base import Author, CallRequest, Guard, GuardContext, Hook, ReadsFigures, Verdict, has_hook
from retinue.nodes.runtime.records import EventType
from retinue.nodes.runtime.runners import Invocation, invocation_of
from retinue.nodes.spec.result import Result, read_result
from retinue.nodes.state import Progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps, encodable

_DECISIONS: dict[Hook, set[str]] = {
    "on_message": {"allow", "deny", "retry"},
    "before_call": {"allow", "deny", "retry", "ask", "review"},
    "after_call": {"allow", "deny", "retry", "truncate"},
    "after_round": {"allow", "deny"},
    "on_answer": {"allow", "deny", "retry"},
}
_REPLACEMENTS: dict[Hook, tuple[type, ...]] = {
    "on_message": (str,),
    "after_call": (str, Result),
    "on_answer": (str, Result),
}


class Host(Protocol):
    """What the runner needs of the node that it runs in."""

    evidence: list[str]
    guards_spoke: bool

    def record(self, kind: EventType, message: str, **fields: Any) -> object: ...

    def record_error(self, error: BaseException, **fields: Any) -> None: ...

    async def commit(self) -> None: ...

    async def with_deadline(self, seconds: float, invocation: Invocation[Any]) -> Any: ...


@dataclass
class Ruling:
    """What the guards made of one message, call, result or answer."""

    text: str = ""
    """After their changes."""
    result: Result | None = None
    decision: Literal["allow", "deny", "retry"] = "allow"
    reason: str = ""
    """Of a `retry`, for the model. Of a `deny`, for whoever was waiting."""
    repair_failed: bool = False
    """A `deny` that was a `retry`, where the repair had been used or no model could make one."""
    asks: list[str] = field(default_factory=list)
    """The reasons of the guards that want the user's approval."""
    reviews: list[str] = field(default_factory=list)
    """The reasons of those that want staff's."""
    uncut: str | None = None
    """The text before it was truncated."""
    evidence: list[str] = field(default_factory=list)
    """The figures in the guards' own words, such as the 30 of "only within 30 days"."""
    doubt: tuple[Guard, Verdict] | None = None
    """It is settled once the other guards have said whether a person will decide."""
    warning: str = ""
    """For that person."""

    def correction(self, draft: str) -> list[AnyMessage]:
        """The messages that ask a model to repair `draft`."""
        return [AIMessage(draft), HumanMessage(prompts.TRY_AGAIN.format(fault=self.reason))]


@dataclass
class GuardRunner:
    host: Host
    guards: Mapping[Hook, Sequence[Guard]]
    context: GuardContext
    deadline: float
    can_repair: bool
    """A model writes this agent's calls and answers, so it can be asked to try again."""

    async def on_message(
        self, text: str, record_message: Callable[[Ruling], None] | None = None, by: Author = "user"
    ) -> Ruling:
        """`record_message` lets the transcript list the message, as the guards left it, before what they did."""
        ruling, records = await self._run("on_message", Ruling(text), replace(self.context, written_by=by))
        if record_message:
            record_message(ruling)
        return self._settle(self._heard(ruling), records)

    async def before_call(self, call: CallRequest, key: str, progress: Progress, *, is_asked: bool = False) -> Ruling:
        """The calls of one round share a guard's repair, since the model gets all their results together.

        `is_asked` says that a person decides on the call even if no guard wants that.
        """

        def claim_repair(guard: str) -> bool:
            earlier_rounds = {f"{guard} in round {number}" for number in range(progress["rounds"])}
            used = not earlier_rounds.isdisjoint(progress["repairs"])
            progress["repairs"] = [*progress["repairs"], f"{guard} in round {progress['rounds']}"]
            return not used

        ruling, records = await self._run("before_call", Ruling(), self.context, call, claim_repair)
        if ruling.doubt and ruling.decision == "allow":
            guard, doubt = ruling.doubt
            if is_asked or ruling.asks or ruling.reviews or call.is_approved:
                ruling.warning = doubt.warning
            else:
                repairs = self.can_repair and claim_repair(guard.name)
                note = _stop(ruling, replace(doubt, decision="retry"), "before_call", repairs)
                records.append(self._record(guard, "before_call", ruling, note))
        return self._settle(ruling, records, call=key)

    async def after_call(self, call: CallRequest, key: str, text: str, result: Result | None, by: Author) -> Ruling:
        ruling, records = await self._run(
            "after_call", Ruling(text, result), replace(self.context, written_by=by), call
        )
        return self._settle(ruling, records, call=key)

    async def after_round(self, messages: Sequence[AnyMessage]) -> Ruling:
        ruling, records = await self._run("after_round", Ruling(), replace(self.context, messages=tuple(messages)))
        return self._settle(self._heard(ruling), records)

    async def on_answer(
        self, answer: str | Result, by: Author, messages: Sequence[AnyMessage], progress: Progress
    ) -> Ruling:
        def claim_repair(guard: str) -> bool:
            used = guard in progress["repairs"] or by == "retinue"
            progress["repairs"] = [*progress["repairs"], guard]
            return not used

        ruling = Ruling(answer) if isinstance(answer, str) else Ruling(answer.message, answer)
        draft = ruling.result or Result.success(ruling.text)
        evidence = self.evidence_with(progress)
        context = replace(self.context, written_by=by, messages=tuple(messages), draft=draft, evidence=evidence)
        ruling, records = await self._run("on_answer", ruling, context, claim_repair=claim_repair)
        if ruling.evidence:
            progress["found"] = merge_evidence(progress["found"], ruling.evidence)
        return self._settle(ruling, records)

    def evidence_with(self, progress: Progress) -> tuple[str, ...]:
        """The evidence, and what guards have told this agent since it was stored."""
        known = self.context.evidence
        return (*known, *(piece for piece in progress["found"] if piece not in known))

    async def on_preamble(self, text: str, messages: Sequence[AnyMessage], guards: Sequence[Guard]) -> str:
        """Words that a model sends along with calls, which a chat may show. Only `guards` judge them. No repair."""
        judges = [guard for guard in guards if has_hook(guard, "on_answer")]
        context = replace(self.context, messages=tuple(messages), draft=Result.success(text))
        ruling = self._settle(*await self._run("on_answer", Ruling(text), context, guards=judges))
        return ruling.text if ruling.decision == "allow" else ""

    async def _run(
        self,
        hook: Hook,
        ruling: Ruling,
        context: GuardContext,
        call: CallRequest | None = None,
        claim_repair: Callable[[str], bool] = lambda guard: False,
        guards: Sequence[Guard] | None = None,
    ) -> tuple[Ruling, list[Callable[..., object]]]:
        """Each guard gets the text as the one before left it. The first to stop it has the last word."""
        records: list[Callable[..., object]] = []
        for guard in self.guards[hook] if guards is None else guards:
            given = [*([call] if call else []), *([ruling.text] if hook in _REPLACEMENTS else [])]
            response = await self._ask(guard, hook, [*given, replace(context, result=ruling.result)])
            if isinstance(response, BaseException):
                records.append(partial(self.host.record_error, response))
                response = Verdict.deny(phrases.GUARD_FAILED.say(context.caller.language, guard=guard.name))
            if words := _own_words(guard, response, ruling, hook):
                judged = dumps(call.arguments) if call and hook == "before_call" else ruling.text
                judged += dumps(ruling.result.data) if ruling.result and hook == "on_answer" else ""
                weigh = partial(guards_words, words, judged, context.evidence)
                found = weigh() if is_quick(judged) else await self._aside(weigh)
                ruling.evidence = merge_evidence(ruling.evidence, [found])
            elif isinstance(response, Verdict) and response.passed:
                ruling.evidence = merge_evidence(ruling.evidence, [response.passed])
            if isinstance(response, Verdict) and response.decision == "doubt":
                ruling.doubt, note = (guard, response), ""
            elif isinstance(response, Verdict) and response.decision in ("deny", "retry"):
                repairs = response.decision == "retry" and self.can_repair and claim_repair(guard.name)
                note = _stop(ruling, response, hook, repairs)
            else:
                note = _apply(ruling, response, hook)
            if note:
                records.append(self._record(guard, hook, ruling, note))
            if ruling.decision != "allow":
                break
        return ruling, records

    def _record(self, guard: Guard, hook: Hook, ruling: Ruling, note: str) -> Callable[..., object]:
        decision = "change" if ruling.decision == "allow" else ruling.decision
        return partial(self.host.record, "guard", note, data={"guard": guard.name, "hook": hook, "decision": decision})

    async def _ask(self, guard: Guard, hook: Hook, given: list[Any]) -> str | Result | Verdict | BaseException | None:
        method = getattr(guard, hook)
        inline = guard.inline and not inspect.iscoroutinefunction(method)
        is_grounding = isinstance(guard, ReadsFigures)
        if is_grounding and hook != "after_call":
            inline = _is_quick_to_ground(given[0], given[-1])
        if not inline:
            await self.host.commit()  # Outside the `try`: a store that fails is no guard's fault.
            given = [deepcopy(each) if isinstance(each, CallRequest) else each for each in given]
        try:
            response = (
                method(*given)
                if inline
                else await self.host.with_deadline(self.deadline, invocation_of(method, *given))
            )
        except (Exception, SystemExit) as error:
            return error
        is_verdict = isinstance(response, Verdict) and (is_grounding or response.decision in _DECISIONS[hook])
        if response is None or is_verdict or isinstance(response, _REPLACEMENTS.get(hook, ())):
            return response  # type: ignore[no-any-return]
        returned = f"Verdict.{response.decision}" if isinstance(response, Verdict) else type(response).__name__
        allowed = f"None{', a string' if hook in _REPLACEMENTS else ''} or a Verdict: {sorted(_DECISIONS[hook])}"
        return TypeError(f"{guard.name}.{hook} returned {returned}. Return {allowed}.")

    async def _aside(self, work: Callable[[], str]) -> str:
        return str(await self.host.with_deadline(self.deadline, invocation_of(work)))

    def _heard(self, ruling: Ruling) -> Ruling:
        """These hooks end in no outcome that could carry the guards' words, so the node is given them."""
        if ruling.evidence:
            self.host.evidence, self.host.guards_spoke = merge_evidence(self.host.evidence, ruling.evidence), True
        return ruling

    def _settle(self, ruling: Ruling, records: list[Callable[..., object]], **fields: Any) -> Ruling:
        for record in records:
            record(**fields)
        return ruling


def _own_words(guard: Guard, response: object, ruling: Ruling, hook: Hook) -> str:
    """What a guard said that a model or the user will read. Of a changed answer, only the new figures will count."""
    if isinstance(guard, ReadsFigures):
        return ""
    if isinstance(response, Verdict):
        return f"{response.reason}\n{response.text}" if response.decision == "retry" else str(response.reason)
    text = response.message if isinstance(response, Result) else response
    return text if isinstance(text, str) and hook == "on_answer" and text != ruling.text else ""


def _is_quick_to_ground(judged: str | CallRequest, context: GuardContext) -> bool:
    if isinstance(judged, CallRequest) and not judged.is_action:
        return True
    text = judged if isinstance(judged, str) else dumps(judged.arguments)
    data = dumps(context.result.data) if context.result and context.result.data else ""
    return is_quick(text, data) and max(map(len, context.evidence), default=0) <= LONG


def _stop(ruling: Ruling, verdict: Verdict, hook: Hook, repairs: bool) -> str:
    """Returns the line for the transcript."""
    ruling.repair_failed = verdict.decision == "retry" and not repairs
    ruling.decision = "retry" if repairs else "deny"
    ruling.reason = encodable(str(verdict.text if ruling.repair_failed else verdict.reason))
    if hook != "on_answer":
        return str(verdict.reason) or "Denied."
    return f"{verdict.reason} The answer was: {ruling.result.to_json() if ruling.result else ruling.text}"


def _apply(ruling: Ruling, response: str | Result | Verdict | None, hook: Hook) -> str:
    """Returns the line for the transcript, if any. It never quotes the text, which may be what was taken out."""
    before = ruling.text
    match response:
        case Verdict(decision="ask"):
            ruling.asks.append(response.reason)
        case Verdict(decision="review"):
            ruling.reviews.append(response.reason)
        case Verdict(decision="truncate"):
            _apply(ruling, response.text, hook)
            ruling.uncut = before
            return f"Cut from {len(before):,} characters."
        case Result():
            ruling.text, ruling.result = response.to_json() if hook == "after_call" else response.message, response
        case str() if response != before:
            ruling.text, ruling.uncut = encodable(response), None
            if ruling.result and hook == "after_call":
                ruling.result = read_result(ruling.text)
            elif ruling.result:
                ruling.result = ruling.result.model_copy(update={"message": ruling.text})
    return "" if ruling.text == before else f"Changed the text in {hook}."
