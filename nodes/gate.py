"""What a call must pass before it runs: it names a tool, its arguments fit, the guards allow it, and it is approved."""

from typing import Any

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions
from retinue.nodes.calls.arguments import RefusedError, guarded_request, validated
from retinue.nodes.calls.outcomes import call_request, fault, finish_call, refuse_call
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.guards.runner import Ruling
from retinue.nodes.run_tool import attempt
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Outcome, Progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps


async def admit(
    context: RunContext[Agent], call: Call, progress: Progress, handed: dict[str, Any], found: list[str]
) -> Call:
    """The call as `ready`, as `awaiting` approval, or as `done` with the reason why it will not run.

    Args:
        handed: The siblings' results that fill its `result_of` fields.
        found: Gets the new evidence: the figures of an approver's edit and of an action's preview.
    """
    is_approved = call["stage"] == "edited"  # Whoever edits a call approves it as edited.
    try:  # A sub-agent's own guards read its request here, in `on_message`.
        call = await guarded_request(context, validated(context, call, progress, handed))
    except RefusedError as refusal:
        if refusal.limit:
            context.record_limit(refusal.limit, str(refusal), call=call["key"])
        return refuse_call(context, call, fault(str(refusal)))
    if is_approved:
        found.append(figures_only(dumps(call["arguments"])))

    ruling = await context.guards.before_call(call_request(context, call), call["key"], progress)
    if ruling.decision != "allow" or ruling.reviews:  # A call that a guard leaves to staff does not run in this turn.
        return refuse_call(context, call, _refusal(context, call, ruling))
    reasons_to_ask = ruling.asks

    tool = context.agent.callees.get(call["name"])
    if isinstance(tool, Tool) and tool.action:
        if preview := tool.preview(call["arguments"], context.caller):
            shown = await attempt(context, call, preview, context.agent.seconds_left(progress))
            if shown["kind"] != "value":  # The preview failed, or answered in the action's place.
                return await finish_call(context, call, shown, is_evidence=shown["kind"] == "result")
            call = call | {"description": shown["content"]}
            found.append(figures_only(shown["content"]))
        earlier_key = await actions.key_in_doubt(context, call)
        call = call | {"idempotency_key": earlier_key or actions.new_key(context, call)}
        if earlier_key and not tool.keyed:
            reasons_to_ask.append(phrases.MAY_REPEAT.say(context.turn["language"]))
        elif tool.action.approval:
            reasons_to_ask.append("")  # It asks, and has no reason to add to the preview.

    if is_approved or not reasons_to_ask:
        return call | {"stage": "ready"}
    summary = call.get("description") or f"{call['name']} {dumps(call['arguments'])}"
    description = "\n".join(filter(None, [summary, *reasons_to_ask]))
    context.record("approval", description, call=call["key"], data={"decision": "pending"})
    return call | {"stage": "awaiting", "description": description}


def within_round_size(context: RunContext[Agent], calls: list[Call]) -> list[Call]:
    """Past `max_calls_per_round`, none of the calls runs."""
    limit = context.agent.limits.max_calls_per_round
    if len(calls) <= limit:
        return calls
    context.record_limit("round size", f"{len(calls)} calls in one round; the limit is {limit}.")
    refusal = fault(f"Not run: too many calls in one round. The limit is {limit}.")
    return [refuse_call(context, call, refusal) for call in calls]


def _refusal(context: RunContext[Agent], call: Call, ruling: Ruling) -> Outcome:
    """What the calling model reads about a call that a guard stopped."""
    name, language = call["name"], context.turn["language"]
    if ruling.decision == "retry":
        # Plain text and no `Result`, so that a rejected figure in the reason is never passed on to the user.
        return Outcome(kind="fault", content=f"{name} did not run. {ruling.reason}", evidence=[], seconds=0)
    if ruling.repair_failed:
        return fault(phrases.NOT_RUN.say(language, name=name, reason=ruling.reason), halt=True) | {
            "repair_failed": True
        }
    if ruling.decision == "deny":
        return fault(phrases.DENIED.say(language, name=name, reason=ruling.reason))
    needs_staff = phrases.NEEDS_STAFF.say(language, reason=" ".join(ruling.reviews)).strip()
    return fault(phrases.NOT_RUN.say(language, name=name, reason=needs_staff))
