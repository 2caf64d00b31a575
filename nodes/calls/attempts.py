"""Run a tool's own code within a deadline, and turn whatever it does into an outcome."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls.outcomes import fault, returned
from retinue.nodes.calls.tool_scope import as_json
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.runners import DeadlineError, Invocation
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.tool import RemoteError
from retinue.nodes.spec.tool_output import ToolOutput, read_output
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases


class Attempt(NamedTuple):
    outcome: Outcome
    error: BaseException | None = None
    has_raised: bool = False
    """The tool raised the error, and did not return a message that reports it."""

    @property
    def is_certain(self) -> bool:
        """A `ToolException` is the tool's own "no". Any other error may come after the effect."""
        return self.error is None or (isinstance(self.error, ToolException) and not isinstance(self.error, RemoteError))


async def look_up(context: RunContext[Agent], call: Call, invocation: Invocation[Any], seconds: float) -> Outcome:
    """Run an action's preview, which changes nothing."""
    async with context.slot():
        return (await attempt(context, call, invocation, seconds)).outcome


async def attempt(
    context: RunContext[Agent],
    call: Call,
    invocation: Invocation[Any],
    seconds: float,
    read: Callable[[Any, str], ToolOutput] = read_output,
) -> Attempt:
    """The caller holds one of the turn's slots."""
    started, has_returned = time.perf_counter(), False
    try:
        value = await context.with_deadline(seconds, invocation)
        has_returned = True
        ended = Attempt(outcome_of(context, call, read(value, call["id"])))
    except GraphBubbleUp:
        raise
    except (Exception, SystemExit) as error:
        ended = Attempt(failure_of(context, call, error), error, not has_returned)
    return ended._replace(outcome=ended.outcome | {"seconds": time.perf_counter() - started})


def outcome_of(context: RunContext[Agent], call: Call, output: ToolOutput) -> Outcome:
    if output.unapplied:
        why = f"{call['name']} returned a Command, of which only the ToolMessage counts: {', '.join(output.unapplied)}"
        fix = "Keep values in runtime.store, and in place of a hand-off use a SubAgent"
        context.record_error(BuildError(f"{why} had no effect. {fix}."), call=call["key"])
    outcome = returned(output.content)
    return outcome if output.artifact is None else outcome | {"artifact": as_json(output.artifact)}


def failure_of(context: RunContext[Agent], call: Call, error: BaseException) -> Outcome:
    language = context.turn["language"]
    failed = phrases.TOOL_FAILED.say(language, name=call["name"])
    if isinstance(error, DeadlineError):
        context.record_limit("timeout", f"{call['name']} did not return in time.", call=call["key"])
        return fault(phrases.TIMED_OUT.say(language, name=call["name"]), halt=True)
    if isinstance(error, ToolException):
        return fault(str(error) or failed) | {"notice": failed}
    context.record_error(error, call=call["key"])
    return fault(failed)
