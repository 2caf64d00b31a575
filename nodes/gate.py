"""What a call must pass before it runs: it names a tool, its arguments fit, the guards allow it, and it is approved."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions, consent
from retinue.nodes.calls.arguments import RefusedError, guarded_request, validated
from retinue.nodes.calls.attempts import look_up
from retinue.nodes.calls.outcomes import call_request, fault, finish_call, refuse_call, result_in
from retinue.nodes.calls.reviews import leave_to_staff
from retinue.nodes.calls.tool_scope import ToolScope
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.spec.decorators import Action
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Outcome, Progress, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps


async def admit(
    context: RunContext[Agent], call: Call, progress: Progress, handed: dict[str, Any], before: Sequence[Call] = ()
) -> Call:
    """The call as `ready`, as `awaiting` approval, or as `done` with the reason why it will not run.

    Args:
        handed: The siblings' results that fill its `result_of` fields.
        before: The calls ahead of it in its round. If it repeats an action among them, it stays `new` until that is
            done, and then shares its outcome.
    """
    if (call := await _well_formed(context, call, progress, handed))["stage"] == "done":
        return call
    if not actions.declaration(context, call):
        return await _judged(context, call, progress)
    if twin := actions.twin_among(context, call, before):
        if twin["stage"] != "done":
            return call
        wants_repair = twin["outcome"]["kind"] == "fault" and not result_in(twin["outcome"])
        return refuse_call(context, call, twin["outcome"], is_repairable=wants_repair)
    async with actions.exclusive(context, call):
        if earlier := await actions.earlier_outcome(context, call):
            return await finish_call(context, call, earlier, is_evidence=True)
        return await _judged(context, call, progress)


async def recheck(context: RunContext[Agent], call: Call) -> Call:
    """As `admit`, for a tool that is about to run: the application, its rules and the preview may all have changed."""
    handed = context.agent.offered(context.turn)[call["name"]].signature.handed
    kept = {name: value for name, value in call["arguments"].items() if name in handed}
    call = await _well_formed(context, call, new_progress(), kept)
    return call if call["stage"] == "done" else await _judged(context, call, new_progress())


def within_round_size(context: RunContext[Agent], calls: list[Call]) -> list[Call]:
    """Past `max_calls_per_round`, none of the calls runs."""
    limit = context.agent.limits.max_calls_per_round
    if len(calls) <= limit:
        return calls
    context.record_limit("round size", f"{len(calls)} calls in one round; the limit is {limit}.")
    refusal = fault(f"Not run: too many calls in one round. The limit is {limit}.")
    return [refuse_call(context, call, refusal, is_repairable=True) for call in calls]


async def _well_formed(context: RunContext[Agent], call: Call, progress: Progress, handed: dict[str, Any]) -> Call:
    known = context.evidence
    try:  # A sub-agent's own guards read its request here, in `on_message`.
        return await guarded_request(context, validated(context, call, progress, handed))
    except RefusedError as refusal:
        if refusal.limit:
            context.record_limit(refusal.limit, str(refusal), call=call["key"])
        outcome = fault(str(refusal)) | {"evidence": [each for each in context.evidence if each not in known]}
        if call["stage"] in ("approved", "ready") and refusal.limit:  # It did fit once.
            outcome["notice"] = phrases.APPLICATION_CHANGED.say(context.turn["language"], name=call["name"])
        return refuse_call(context, call, outcome, is_repairable=call["stage"] == "new" and bool(refusal.limit))


async def _judged(context: RunContext[Agent], call: Call, progress: Progress) -> Call:
    """The preview comes first, so that guards can judge what the call would do."""
    was_approved, was_reviewed = "approved" in call, "review" in call
    request = call_request(context, call)
    call, in_its_place = await previewed(context, call, progress)
    action = actions.declaration(context, call)
    request = replace(
        request, preview=call.get("preview"), vouched=_vouched(action, call, is_accepted=not in_its_place)
    )
    is_asked = bool(action and (action.approval or action.review))
    ruling = await context.guards.before_call(request, call["key"], progress, is_asked=is_asked)
    if ruling.decision != "allow":
        refusal = _refusal(context, call, ruling) | {"evidence": ruling.evidence}
        return refuse_call(context, call, refusal, is_repairable=ruling.decision == "retry")
    if ruling.evidence:
        call = call | {"evidence": ruling.evidence}
    # A preview may refuse because the run that was cut short took effect. Only running again, by its key, can tell.
    if in_its_place and not call.get("in_doubt"):
        return await finish_call(context, call, in_its_place, is_evidence=in_its_place["kind"] == "result")

    # Whoever was asked once is asked again about other words, even if no guard would ask now.
    asks, reviews = ruling.asks + [""] * was_approved, ruling.reviews + [""] * was_reviewed
    if action:
        key, warning = await actions.key_and_warning(context, call)
        call = call | {"idempotency_key": key}
        asks += [warning] if warning or action.approval else []
        reviews += [""] if action.review else []
    if ruling.warning:  # Not to one who has said yes already, who would be asked anew whenever the evidence changed.
        asks += [ruling.warning] if asks and not was_approved else []
        reviews += [ruling.warning] if reviews and not was_reviewed else []
    if call["stage"] == "edited":  # Whoever edits a call approves it as edited.
        call = call | {"approved": consent.description_of(call, asks)}
        if was_reviewed:
            call["reviewed"] = consent.description_of(call, reviews)

    if asks and not consent.covers(call.get("approved"), call, asks):
        description = consent.description_of(call, asks)
        context.record("approval", description, call=call["key"], data={"decision": "pending"})
        return consent.withdrawn(call) | {"stage": "awaiting", "description": description}
    if reviews and not consent.covers(call.get("reviewed"), call, reviews):
        return await leave_to_staff(context, call, reviews)
    return call | {"stage": "ready"}


def _vouched(action: Action | None, call: Call, *, is_accepted: bool) -> frozenset[str]:
    """A preview has no say about an argument that it does not take."""
    if not action or not action.grounding or call.get("edited"):
        return frozenset(call["arguments"])
    return frozenset(inspect.signature(action.preview).parameters if action.preview and is_accepted else ())


async def previewed(context: RunContext[Agent], call: Call, progress: Progress) -> tuple[Call, Outcome | None]:
    """The call with its preview's text, or the outcome of a preview that failed or answered in the action's place."""
    tool = context.agent.callees.get(call["name"])
    if not isinstance(tool, Tool) or not (
        preview := tool.preview(call["arguments"], ToolScope(context, call, is_preview=True))
    ):
        return call, None
    shown = await look_up(context, call, preview, context.agent.seconds_left(progress))
    return (consent.with_preview(call, shown["content"]), None) if shown["kind"] == "value" else (call, shown)


def _refusal(context: RunContext[Agent], call: Call, ruling: Ruling) -> Outcome:
    """What the calling model reads about a call that a guard stopped."""
    name, language = call["name"], context.turn["language"]
    if ruling.decision == "retry":
        # Plain text and no `Result`, so that a rejected figure in the reason is never passed on to the user.
        return Outcome(kind="fault", content=f"{name} did not run. {ruling.reason}", evidence=[], seconds=0)
    if ruling.repair_failed:
        failure = fault(phrases.NOT_RUN.say(language, name=name, reason=ruling.reason), halt=True)
        return failure | {"repair_failed": True}
    return fault(phrases.DENIED.say(language, name=name, reason=ruling.reason))


def evidence_in(call: Call) -> list[str]:
    """The figures that a call brings before it has a result: its preview's, a guard's, and those a person approved."""
    texts = [call.get("preview", ""), dumps(call["arguments"]) if call.get("edited") or "approved" in call else ""]
    return [*(figures_only(text) for text in texts if text), *call.get("evidence", [])]
