"""The `run_tool` node, which runs one plain tool. `finish_call` passes its result to the guards' `after_call`.

An approval may be days old, so an approved call passes the gate again here, in the same step that runs it.
"""

from functools import partial
from typing import Any

from langgraph.errors import GraphInterrupt

from retinue.nodes import gate
from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions, cache, consent
from retinue.nodes.calls.attempts import Attempt, attempt
from retinue.nodes.calls.outcomes import fault, finish_call, refuse_call
from retinue.nodes.calls.tool_scope import ToolScope
from retinue.nodes.context import RunContext
from retinue.nodes.history.recall import recall
from retinue.nodes.interop.tool_middleware import wrapped_look_up, wrapped_once
from retinue.nodes.spec.recall_tool import RECALL
from retinue.nodes.spec.tool import PreviewChangedError, Tool
from retinue.nodes.state import Call, Job
from retinue.nodes.text import phrases


async def run_tool(context: RunContext[Agent], job: Job) -> dict[str, Any]:
    return {"calls": {job["call"]["id"]: await run_call(context, job["call"], job["seconds_left"])}}


async def run_call(context: RunContext[Agent], call: Call, seconds_left: float) -> Call:
    """The call as `done`, or as `awaiting` a new approval because it is no longer what was approved."""
    with context.spans.call(call):
        return await _run(context, call, seconds_left)


async def _run(context: RunContext[Agent], call: Call, seconds_left: float) -> Call:
    tool = context.agent.offered(context.turn).get(call["name"])
    if not isinstance(tool, Tool):  # The application changed while the turn was waiting.
        return refuse_call(context, call, fault(phrases.RETIRED.say(context.turn["language"], name=call["name"])))
    is_wrapped = bool(context.agent.extensions.tool_wrappers)
    if tool.action:
        act = partial(_act_alone, context, tool)
        return await (wrapped_once(context, call, act) if is_wrapped else act(call))
    if consent.was_given(call) and (call := await gate.recheck(context, call))["stage"] != "ready":
        return call
    if tool is RECALL:
        return await finish_call(context, call, await recall(context, call["arguments"]["query"]))
    scope = ToolScope(context, call)

    async def look_up(call: Call, seconds: float) -> Attempt:
        async with context.slot():
            return await attempt(context, call, tool.invocation(call["arguments"], scope), seconds, tool.output)

    if is_wrapped:
        outcome = await wrapped_look_up(context, call, scope, look_up, seconds_left)
    else:
        outcome = (await look_up(call, seconds_left)).outcome
    return await finish_call(context, call, outcome, is_evidence=True, events=scope.events)


async def _act_alone(context: RunContext[Agent], tool: Tool, call: Call) -> Call:
    async with actions.exclusive(context, call):
        call = await _act_once(context, tool, call)
        await context.commit()
    return call


async def _act_once(context: RunContext[Agent], tool: Tool, call: Call) -> Call:
    """Its start is on disk before it runs, so a node that runs again after a crash knows that it may have happened.

    It then runs again only if it is `keyed`: it takes an idempotency key, by which the shop can tell a repeat.
    """
    if earlier := await actions.earlier_outcome(context, call):
        return await finish_call(context, call, earlier, is_evidence=True)
    state = await actions.state_of(context, call)
    if state == "cut short":
        if not tool.keyed:
            unknown = actions.unknown_outcome(call["name"], context.turn["language"])
            return await finish_call(context, call, unknown, is_evidence=True)
        call = call | {"in_doubt": True}
    if state != "paused" and (consent.was_given(call) or await actions.has_new_doubt(context, call)):
        call = await gate.recheck(context, call)
    return await _act(context, tool, call) if call["stage"] == "ready" else call


async def _act(context: RunContext[Agent], tool: Tool, call: Call) -> Call:
    scope, language = ToolScope(context, call), context.turn["language"]
    invocation = tool.invocation(call["arguments"], scope)
    async with context.slot():
        await actions.begin(context, call)
        try:
            # The full time, however little the sub-agent has left: abandoning an action costs more than waiting.
            ended = await attempt(context, call, invocation, context.agent.limits.subagent_timeout_seconds, tool.output)
        except GraphInterrupt:
            actions.pause(context, call)
            raise
    await cache.empty(context)
    if isinstance(ended.error, PreviewChangedError) and consent.was_given(call):
        await actions.withdraw(context, call)
        return await gate.recheck(context, consent.withdrawn(call))
    outcome = ended.outcome
    if outcome["kind"] == "halt":
        outcome = actions.unknown_outcome(call["name"], language)
    elif not ended.is_certain:
        outcome = outcome | {"notice": phrases.OUTCOME_UNKNOWN.say(language, name=call["name"])}
    done = await finish_call(context, call, outcome, is_evidence=True, events=scope.events)
    actions.end(context, call, ended)
    return done
