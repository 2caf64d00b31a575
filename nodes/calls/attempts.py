"""Run a tool's own code within a deadline, and turn whatever it does into an outcome."""

import time
from typing import Any, NamedTuple

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls.outcomes import fault, returned
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.runners import DeadlineError, Invocation
from retinue.nodes.spec.tool import RemoteError
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text import phrases


class Attempt(NamedTuple):
    outcome: Outcome
    error: BaseException | None = None

    @property
    def is_certain(self) -> bool:
        """A `ToolException` is the tool's own "no". Any other error may come after the effect."""
        return self.error is None or (isinstance(self.error, ToolException) and not isinstance(self.error, RemoteError))


async def look_up(context: RunContext[Agent], call: Call, invocation: Invocation[Any], seconds: float) -> Outcome:
    """Run code that changes nothing: a plain tool, or an action's preview."""
    async with context.slot():
        return (await attempt(context, call, invocation, seconds)).outcome


async def attempt(context: RunContext[Agent], call: Call, invocation: Invocation[Any], seconds: float) -> Attempt:
    """The caller holds one of the turn's slots."""
    language = context.turn["language"]
    failed = phrases.TOOL_FAILED.say(language, name=call["name"])
    started = time.perf_counter()
    try:
        ended = Attempt(returned(await context.with_deadline(seconds, invocation)))
    except GraphBubbleUp:
        raise
    except DeadlineError as error:
        context.record_limit("timeout", f"{call['name']} did not return in time.", call=call["key"])
        ended = Attempt(fault(phrases.TIMED_OUT.say(language, name=call["name"]), halt=True), error)
    except ToolException as error:
        ended = Attempt(fault(str(error) or failed) | {"notice": failed}, error)
    except (Exception, SystemExit) as error:
        context.record_error(error, call=call["key"])
        ended = Attempt(fault(failed), error)
    return ended._replace(outcome=ended.outcome | {"seconds": time.perf_counter() - started})
