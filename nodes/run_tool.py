"""The node that runs one plain tool."""

import time
from typing import Any

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp, GraphInterrupt

from retinue.nodes.calls import actions
from retinue.nodes.calls.outcomes import fault, result_in, returned, settle
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.history import recall
from retinue.nodes.runtime.runners import DeadlineError, Task
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Call, Job, Outcome
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest


async def run_tool(context: RunContext, job: Job) -> dict[str, Any]:
    return {"calls": {job["call"]["id"]: await run_call(context, job["call"], job["seconds_left"])}}


async def run_call(context: RunContext, call: Call, seconds_left: float) -> Call:
    tool = context.agent.offered(context.turn).get(call["name"])
    if not isinstance(tool, Tool):  # The application changed while the turn was waiting.
        done = settle(context, call, fault(phrases.RETIRED.say(context.turn["language"], name=call["name"])))
    elif tool is recall.RECALL:
        done = settle(context, call, await _recall(context, call))
    else:
        task = tool.task(call["arguments"], context.caller, call.get("idempotency_key", call["key"]), context.config)
        if tool.action:
            outcome = await _act(context, call, task, keyed=tool.keyed)
        else:
            outcome = _without_echo(context, call, await attempt(context, call, task, seconds_left))
        done = settle(context, call, outcome, from_tool=True)
        if tool.action:
            await context.commit()
    return done


async def attempt(context: RunContext, call: Call, task: Task[Any], seconds: float) -> Outcome:
    async with context.slot():
        outcome, _ = await _timed(context, call, task, seconds)
    return outcome


async def _timed(context: RunContext, call: Call, task: Task[Any], seconds: float) -> tuple[Outcome, bool]:
    """Run a tool's code to an outcome, whatever it does, and say whether the tool itself reported that outcome.

    A `ToolException` is a plain no. Any other exception may come after the effect, as when a connection drops.
    """
    language = context.turn["language"]
    failed = phrases.TOOL_FAILED.say(language, name=call["name"])
    started = time.perf_counter()
    try:
        outcome, reported = returned(await context.with_deadline(seconds, task)), True
    except GraphBubbleUp:
        raise
    except DeadlineError:
        context.record_guard("timeout", f"{call['name']} did not return in time.", call=call["key"])
        outcome, reported = fault(phrases.TIMED_OUT.say(language, name=call["name"]), halt=True), False
    except ToolException as error:
        outcome, reported = fault(str(error) or failed), True
    except (Exception, SystemExit) as error:
        context.record_error(error, call=call["key"])
        outcome, reported = fault(failed), False
    return outcome | {"seconds": time.perf_counter() - started}, reported


def _without_echo(context: RunContext, call: Call, outcome: Outcome) -> Outcome:
    """A failure such as "no order 12345" would turn the model's guess into evidence, and then into a reply."""
    echoed = [figure for figure in call.get("guessed", ()) if figure in outcome["content"]]
    if not echoed or not (result := result_in(outcome)) or result.status != "failed":
        return outcome
    context.record_guard("grounding", f"Nothing supports {', '.join(echoed)} in: {result.message}", call=call["key"])
    return fault(phrases.GUESSED.say(context.turn["language"], name=call["name"])) | {"seconds": outcome["seconds"]}


async def _act(context: RunContext, call: Call, task: Task[Any], *, keyed: bool) -> Outcome:
    # An action that stopped in its own `interrupt` has a start and no result, as one that crashed has.
    paused = digest("paused", call["key"])
    if await context.stored(context.records.note, context.thread, paused):
        context.notes[paused] = None
    elif earlier := await actions.earlier_outcome(context, call, keyed=keyed):
        return earlier
    async with context.slot():
        await actions.begin(context, call)
        try:
            # The full time, however little the sub-agent has left: abandoning an action costs more than waiting.
            outcome, reported = await _timed(context, call, task, context.agent.limits.subagent_timeout_seconds)
        except GraphInterrupt:
            context.notes[paused] = True
            raise
    await actions.empty_cache(context)
    actions.end(context, call, certain=reported)
    return actions.unknown_outcome(call["name"], context.turn["language"]) if outcome["kind"] == "halt" else outcome


async def _recall(context: RunContext, call: Call) -> Outcome:
    said = await context.stored(context.records.events, context.thread, types=("user", "reply"))
    found = recall.search(call["arguments"]["query"], [event for event in said if event.turn != context.turn["id"]])
    language = context.turn["language"]
    text = "\n".join(each.line(language) for each in found) or recall.NOTHING_FOUND.say(language)
    # A reply that no check saw is the model's own claim, however old.
    trusted = [each for each in found if each.event.type == "user" or each.event.data.get("checked")]
    return returned(text) | {"evidence": [figures_only(each.excerpt) for each in trusted]}
