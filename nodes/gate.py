"""Everything that a call must pass before it runs, in order."""

from collections.abc import Sequence
from typing import Any

from retinue.nodes.agents import prompts
from retinue.nodes.calls import actions
from retinue.nodes.calls.outcomes import fault, settle
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only, ungrounded_arguments
from retinue.nodes.guards.base import CallRequest, Verdict
from retinue.nodes.run_tool import attempt
from retinue.nodes.runtime.runners import task_of
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import FINAL, Retired, SubAgentSpec
from retinue.nodes.spec.tool import Tool
from retinue.nodes.spec.validation import InvalidArgumentsError, validate
from retinue.nodes.state import Call, Outcome, Progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps

ACTION_REPAIR = "action"
REPAIR_FAILED = "action, repaired in vain"


class StoppedError(Exception):
    def __init__(self, guard: str, outcome: Outcome, note: str = "") -> None:
        self.guard, self.outcome, self.note = guard, outcome, note


async def admit(
    context: RunContext, call: Call, progress: Progress, evidence: list[str], found: list[str], handed: dict[str, Any]
) -> Call:
    """The call as `ready`, `awaiting` approval, or `done` with the reason why it will not run.

    An approver's edit and an action's preview are new evidence, and are added to `found`. `handed` has the
    results of the siblings that it takes.
    """
    edited = call["stage"] == "edited"
    try:
        callee = _callee(context, call, progress)
        call = _fitted(context, call, callee, handed)
        is_action = isinstance(callee, Tool) and callee.action is not None
        if edited:
            found.append(figures_only(dumps(call["arguments"])))
        elif is_action:
            _check_figures(context, call, progress, evidence)
        elif isinstance(callee, Tool) and context.agent.grounding == "always":
            call = call | {"guessed": _unsupported(context, call, evidence)}
        asks = await _policies_ask(context, call, is_action)
    except StoppedError as stopped:
        result = stopped.note or Result.model_validate_json(stopped.outcome["content"]).message
        context.record_guard(stopped.guard, result, call=call["key"])
        return settle(context, call, stopped.outcome)

    if isinstance(callee, Tool) and callee.action:
        if preview := callee.preview(call["arguments"], context.caller):
            shown = await attempt(context, call, preview, context.agent.seconds_left(progress))
            if shown["kind"] != "value":
                return settle(context, call, shown, from_tool=shown["kind"] == "result")
            call = call | {"description": shown["content"]}
            found.append(figures_only(shown["content"]))
        earlier_key = await actions.key_in_doubt(context, call)
        call = call | {"idempotency_key": earlier_key or actions.new_key(context, call)}
        if earlier_key and not callee.keyed:
            asks.append(phrases.MAY_REPEAT.say(context.turn["language"]))
        elif callee.action.approval:
            asks.append("")
    if edited or not asks:
        return call | {"stage": "ready"}
    description = "\n".join(
        filter(None, [call.get("description") or f"{call['name']} {dumps(call['arguments'])}", *asks])
    )
    context.record("approval", description, call=call["key"], data={"decision": "pending"})
    return call | {"stage": "awaiting", "description": description}


def refuse_round(context: RunContext, calls: Sequence[Call]) -> list[Call]:
    limit = context.agent.limits.max_calls_per_round
    context.record_guard("round size", f"{len(calls)} calls in one round; the limit is {limit}.")
    return [
        settle(context, call, fault(f"Not run: too many calls in one round. The limit is {limit}.")) for call in calls
    ]


def _callee(context: RunContext, call: Call, progress: Progress) -> Tool | SubAgentSpec:
    offered = context.agent.offered(context.turn)
    names = f"The tools are: {', '.join(offered)}." if offered else "You have no tools."
    if call["name"] not in offered:
        raise StoppedError("unknown tool", fault(f"There is no tool named {call['name']}. {names}"))
    if isinstance(offered[call["name"]], Retired):
        raise StoppedError("unknown tool", fault(phrases.RETIRED.say(context.turn["language"], name=call["name"])))
    if why := progress["unreadable"].get(call["id"]):
        raise StoppedError("arguments", fault(f"{call['name']} did not run. {why} Call it again."))
    return offered[call["name"]]


def _fitted(context: RunContext, call: Call, callee: Tool | SubAgentSpec, handed: dict[str, Any]) -> Call:
    signature = callee.signature
    hidden = signature.hidden - signature.handed.keys() if context.agent.by_code else signature.hidden
    given: dict[str, Any] = handed | {k: v for k, v in call["arguments"].items() if k not in hidden}
    try:
        if isinstance(callee, Tool):
            return {**call, "arguments": callee.validate(given)}
        final = str(given.pop(FINAL, call["final"])).lower() == "true"
        return call | {"arguments": validate(callee.signature.arguments, given), "final": final}
    except InvalidArgumentsError as error:
        cause = str(error)
        if lacking := [source for name, source in signature.handed.items() if name not in given and name in cause]:
            first = phrases.NEEDS_RESULT.say(context.turn["language"], name=call["name"], source=lacking[0])
            raise StoppedError("arguments", fault(first)) from None
    except Exception as error:  # From a validator that the application wrote.
        context.record_error(error, call=call["key"])
        cause = "they could not be checked"
    raise StoppedError("arguments", fault(f"{call['name']} did not run. Its arguments are invalid: {cause}."))


def _unsupported(context: RunContext, call: Call, evidence: list[str]) -> list[str]:
    return ungrounded_arguments(call["arguments"], [*evidence, context.agent.instructed_figures])


def _check_figures(context: RunContext, call: Call, progress: Progress, evidence: list[str]) -> None:
    figures = _unsupported(context, call, evidence)
    if not figures:
        return
    repair = f"{call['name']} did not run. {prompts.UNSUPPORTED_FIGURES.format(figures=', '.join(figures))}"
    this_round = f"{ACTION_REPAIR} {progress['rounds']}"
    if all(used == this_round or not used.startswith(ACTION_REPAIR) for used in progress["repairs"]):
        progress["repairs"] = [*progress["repairs"], this_round]
        # Plain text, so that the rejected figure is never part of a `Result`.
        raise StoppedError("grounding", Outcome(kind="fault", content=repair, evidence=[], seconds=0), repair)
    message = phrases.ACTION_UNSUPPORTED.say(context.turn["language"], name=call["name"])
    progress["repairs"] = [*progress["repairs"], REPAIR_FAILED]
    raise StoppedError("grounding", fault(message, halt=True), repair)


async def _policies_ask(context: RunContext, call: Call, is_action: bool) -> list[str]:
    """The reasons of the policies that want approval. One that fails or hangs denies."""
    asks = []
    for policy in context.agent.tree.policies:
        request = CallRequest(
            context.agent.name, call["name"], dict(call["arguments"]), context.user, context.thread, is_action
        )
        try:
            verdict = await context.with_deadline(
                context.agent.limits.subagent_timeout_seconds, task_of(policy, request)
            )
            if not isinstance(verdict, Verdict):
                raise TypeError(f"A policy returned {verdict!r}. Return Verdict.allow(), .deny(reason) or .ask().")
        except Exception as error:
            context.record_error(error, call=call["key"])
            verdict = Verdict.deny("the policy failed.")
        if verdict.decision == "ask":
            asks.append(verdict.reason)
        elif verdict.decision != "allow":
            denial = phrases.DENIED.say(context.turn["language"], name=call["name"], reason=verdict.reason)
            raise StoppedError("policy", fault(denial))
    return asks
