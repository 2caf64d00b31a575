"""The node that runs one plain tool."""

import time
from typing import Any

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp

from retinue.nodes import actions, phrases, recall
from retinue.nodes.calls import fault, record_error, returned, settle
from retinue.nodes.guards.grounding import figures_only
from retinue.nodes.runners import Leaf, OverdueError
from retinue.nodes.state import Call, Job, Outcome
from retinue.nodes.step import Step
from retinue.nodes.tool import Tool


async def run_tool(step: Step, job: Job) -> dict[str, Any]:
    call = job["call"]
    tool = step.agent.offered(step.turn).get(call["name"])
    if not isinstance(tool, Tool):  # The application changed while the turn was waiting.
        done = settle(step, call, fault(phrases.RETIRED.say(step.turn["language"], name=call["name"])))
    elif tool is recall.RECALL:
        done = settle(step, call, await _recall(step, call))
    else:
        leaf = tool.leaf(call["arguments"], step.caller, call.get("idempotency_key", call["key"]), step.config)
        if tool.action:
            outcome = await _act(step, call, leaf, keyed=tool.keyed)
        else:
            outcome = await attempt(step, call, leaf, job["seconds_left"])
        done = settle(step, call, outcome, from_tool=True)
    return {"calls": {call["id"]: done}}


async def attempt(step: Step, call: Call, leaf: Leaf[Any], seconds: float) -> Outcome:
    async with step.slot():
        return await _timed(step, call, leaf, seconds)


async def _timed(step: Step, call: Call, leaf: Leaf[Any], seconds: float) -> Outcome:
    """Run a tool's code to an outcome, whatever it does."""
    language = step.turn["language"]
    started = time.perf_counter()
    try:
        outcome = returned(await step.runner.within(seconds, leaf))
    except GraphBubbleUp:
        raise
    except OverdueError:
        step.record_guard("timeout", f"{call['name']} did not return in time.", call=call["key"])
        outcome = fault(phrases.TIMED_OUT.say(language, name=call["name"]), halt=True)
    except ToolException as error:
        outcome = fault(str(error) or phrases.TOOL_FAILED.say(language, name=call["name"]))
    except (Exception, SystemExit) as error:
        record_error(step, call, error)
        outcome = _raised(step, call)
    return outcome | {"seconds": time.perf_counter() - started}


def _raised(step: Step, call: Call) -> Outcome:
    return fault(phrases.TOOL_FAILED.say(step.turn["language"], name=call["name"]))


async def _act(step: Step, call: Call, leaf: Leaf[Any], *, keyed: bool) -> Outcome:
    if earlier := await actions.earlier_outcome(step, call, keyed=keyed):
        return earlier
    async with step.slot():
        await actions.begin(step, call)
        # The full time, however little the sub-agent has left: abandoning an action costs more than waiting for it.
        outcome = await _timed(step, call, leaf, step.agent.limits.subagent_timeout_seconds)
    await actions.empty_cache(step)
    timed_out = outcome["kind"] == "halt"
    # An unplanned exception may come after the effect, as when a connection drops. A `ToolException` is a plain no.
    actions.end(step, call, certain=not timed_out and outcome["content"] != _raised(step, call)["content"])
    return actions.unknown_outcome(call["name"], step.turn["language"]) if timed_out else outcome


async def _recall(step: Step, call: Call) -> Outcome:
    said = await step.stored(step.records.events, step.thread, types=("user", "reply"))
    found = recall.search(call["arguments"]["query"], [event for event in said if event.turn != step.turn["id"]])
    language = step.turn["language"]
    text = "\n".join(each.line(language) for each in found) or recall.NOTHING_FOUND.say(language)
    # A reply that no check saw is the model's own claim, however old.
    trusted = [each for each in found if each.event.type == "user" or each.event.data.get("checked")]
    return returned(text) | {"evidence": [figures_only(each.excerpt) for each in trusted]}
