"""Let a sub-agent's shortcut write its first call. From there on, the call is like any that a model wrote."""

import time

from langchain_core.messages import AIMessage, ToolCall
from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.agent import ModelSubAgent
from retinue.nodes.chat.replies import clean_reply
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.runners import DeadlineError
from retinue.nodes.spec.errors import BuildError, StoreError, one_line
from retinue.nodes.spec.shortcut import calls_in
from retinue.nodes.state import Progress, SubAgentState
from retinue.nodes.text.plain_json import digest

LONGEST_SECONDS = 5


async def first_call(context: RunContext[ModelSubAgent], progress: Progress, state: SubAgentState) -> AIMessage | None:
    """`None` where the model is to be asked. A shortcut only saves a model call, so its failure costs no more."""
    started = time.perf_counter()
    try:
        calls = await _asked(context, progress, state)
    except (GraphBubbleUp, StoreError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, DeadlineError):
            context.record_limit("timeout", "The shortcut did not return in time.")
        else:
            context.record_error(error)
        context.record("shortcut", "failed, so the model is asked", data={"failed": True})
        return None
    finally:
        progress["seconds"] += time.perf_counter() - started
    if not calls:
        return None
    context.record("shortcut", f"calls {', '.join(call['name'] for call in calls)}")
    reply = clean_reply(AIMessage("", id=digest("shortcut", context.step_id), tool_calls=calls), state["messages"])
    progress["unreadable"] = reply.unreadable
    return reply.message


async def _asked(context: RunContext[ModelSubAgent], progress: Progress, state: SubAgentState) -> list[ToolCall]:
    agent = context.agent
    if agent.spec.checked_shortcut is None:  # The application changed while the turn was cut short.
        return []
    invocation = agent.spec.checked_shortcut.invocation(state["arguments"], context.caller)
    seconds = min(LONGEST_SECONDS, agent.seconds_left(progress) / 2)  # The rest is for the model, if it hangs.
    calls = calls_in(await context.with_deadline(seconds, invocation._replace(name=f"{agent.name}'s shortcut")))
    if unknown := [name for name, _ in calls if name not in agent.callees]:
        raise BuildError(
            f"The shortcut of {agent.name} calls {one_line(unknown[0])}, which is not among its tools: "
            f"{', '.join(agent.callees)}."
        )
    # The same ids when this node runs again, and of nine characters, because Mistral accepts no other form.
    return [
        ToolCall(name=name, args=arguments, id=digest(context.step_id, index)[:9])
        for index, (name, arguments) in enumerate(calls)
    ]
