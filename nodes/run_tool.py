"""The `run_tool` node, which runs one plain tool within its deadline. `finish_call` passes a result to `after_call`."""

import time
from typing import Any

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp, GraphInterrupt

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions, cache
from retinue.nodes.calls.outcomes import fault, finish_call, refuse_call, returned
from retinue.nodes.context import RunContext
from retinue.nodes.history.recall import recall
from retinue.nodes.runtime.runners import DeadlineError, Invocation
from retinue.nodes.spec.recall_tool import RECALL
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Job, Outcome
from retinue.nodes.text import phrases


async def run_tool(context: RunContext[Agent], job: Job) -> dict[str, Any]:
    return {"calls": {job["call"]["id"]: await run_call(context, job["call"], job["seconds_left"])}}


async def run_call(context: RunContext[Agent], call: Call, seconds_left: float) -> Call:
    tool = context.agent.offered(context.turn).get(call["name"])
    if not isinstance(tool, Tool):  # The application changed while the turn was waiting.
        return refuse_call(context, call, fault(phrases.RETIRED.say(context.turn["language"], name=call["name"])))
    if tool is RECALL:
        return await finish_call(context, call, await recall(context, call["arguments"]["query"]))
    invocation = tool.invocation(
        call["arguments"], context.caller, call.get("idempotency_key", call["key"]), context.config
    )
    if not tool.action:
        return await finish_call(
            context, call, await attempt(context, call, invocation, seconds_left), is_evidence=True
        )
    done = await _act(context, call, invocation, keyed=tool.keyed)
    await context.commit()
    return done


async def attempt(context: RunContext[Agent], call: Call, invocation: Invocation[Any], seconds: float) -> Outcome:
    """Run code that changes nothing: a look-up, or an action's preview."""
    async with context.slot():
        outcome, _ = await _run(context, call, invocation, seconds)
    return outcome


async def _act(context: RunContext[Agent], call: Call, invocation: Invocation[Any], *, keyed: bool) -> Call:
    """Its start is on disk before it runs, so a node that runs again after a crash knows that it may have happened.

    It then runs again only if it is `keyed`: it takes an idempotency key, by which the shop can tell a repeat.
    """
    if earlier := await actions.earlier_outcome(context, call, keyed=keyed):
        return await finish_call(context, call, earlier, is_evidence=True)
    async with context.slot():
        await actions.begin(context, call)
        try:
            # The full time, however little the sub-agent has left: abandoning an action costs more than waiting.
            outcome, is_certain = await _run(context, call, invocation, context.agent.limits.subagent_timeout_seconds)
        except GraphInterrupt:
            actions.pause(context, call)
            raise
    await cache.empty(context)
    if outcome["kind"] == "halt":
        outcome = actions.unknown_outcome(call["name"], context.turn["language"])
    done = await finish_call(context, call, outcome, is_evidence=True)
    actions.end(context, call, certain=is_certain)
    return done


async def _run(
    context: RunContext[Agent], call: Call, invocation: Invocation[Any], seconds: float
) -> tuple[Outcome, bool]:
    """The outcome of a tool's code, whatever it does, and whether that outcome is certain.

    A `ToolException` is the tool's own "no". Any other exception may come after the effect, as when a connection drops.
    """
    language = context.turn["language"]
    failed = phrases.TOOL_FAILED.say(language, name=call["name"])
    started = time.perf_counter()
    try:
        outcome, is_certain = returned(await context.with_deadline(seconds, invocation)), True
    except GraphBubbleUp:
        raise
    except DeadlineError:
        context.record_limit("timeout", f"{call['name']} did not return in time.", call=call["key"])
        outcome, is_certain = fault(phrases.TIMED_OUT.say(language, name=call["name"]), halt=True), False
    except ToolException as error:
        outcome, is_certain = fault(str(error) or failed), True
    except (Exception, SystemExit) as error:
        context.record_error(error, call=call["key"])
        outcome, is_certain = fault(failed), False
    return outcome | {"seconds": time.perf_counter() - started}, is_certain
