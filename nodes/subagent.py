"""A sub-agent: `delegate`, its node in its caller's graph, and the `model` and `tools` nodes of its own subgraph."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from retinue.nodes.agents.agent import Agent, ModelSubAgent
from retinue.nodes.agents.listener import LISTENER, Relay
from retinue.nodes.calls import cache, shortcut
from retinue.nodes.calls.arguments import request_message
from retinue.nodes.calls.attachments import with_attachments
from retinue.nodes.calls.outcomes import answer, call_request, fault, finish_call, refuse_call, result_in, returned
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.history import memory, partial_results
from retinue.nodes.model import LimitError, ask_model
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.runtime.runners import DeadlineError
from retinue.nodes.runtime.stream_events import subgraph_config
from retinue.nodes.spec.errors import ModelSetupError, StoreError
from retinue.nodes.spec.result import Result, merge_results
from retinue.nodes.spec.subagent import Retired
from retinue.nodes.spec.validation import InvalidArgumentsError
from retinue.nodes.state import Call, Job, Outcome, State, SubAgentState, new_progress
from retinue.nodes.text import phrases
from retinue.nodes.tools import Update, dispatch, relayable

Context = RunContext[ModelSubAgent]


async def delegate(context: RunContext[Agent], job: Job, subgraph: Runnable[Any, Any]) -> Update:
    """Run one call to a sub-agent. Only its arguments, its memory and the evidence go in, and a result comes out.

    After an approval inside the sub-agent, this node runs again, and LangGraph resumes the subgraph where it paused.
    """
    with context.spans.call(job["call"]):
        return await _delegate(context, job, subgraph)


async def _delegate(context: RunContext[Agent], job: Job, subgraph: Runnable[Any, Any]) -> Update:
    call = job["call"]
    child = context.agent.children[call["name"]]
    if isinstance(child.spec, Retired):
        retired = fault(phrases.RETIRED.say(context.turn["language"], name=child.name))
        return {"calls": {call["id"]: refuse_call(context, call, retired)}}
    outdated = fault(phrases.APPLICATION_CHANGED.say(context.turn["language"], name=child.name))
    try:
        request = request_message(child.spec, call)
    except (InvalidArgumentsError, KeyError):  # Its input has changed since the call passed the gate.
        return {"calls": {call["id"]: refuse_call(context, call, outdated)}}
    entry = await cache.look_up(context, child, call)
    if entry and entry.outcome:
        return {"calls": {call["id"]: await finish_call(context, call, entry.outcome)}}

    remembered = memory.load(child, call, job["memory"])
    attachments = job.get("attachments", [])
    start: Update = {
        "messages": [*remembered.messages, with_attachments(request, attachments if child.spec.attachments else [])],
        "arguments": call["arguments"],
        "turn": context.turn,
        "inside": call["key"],
        "progress": new_progress(),
        "memory": remembered.below,
        "evidence": merge_evidence(job["evidence"], remembered.evidence),
    }
    if child.spec.shortcut and "answer" not in call:  # An answer to its question is not among the arguments.
        start["progress"]["shortcut_is_due"] = True
    if child.passes_attachments:
        start["attachments"] = attachments
    context.buffer_subgraph()
    # A sub-agent that has sub-agents takes no slot. It would hold it while they wait for one, and could deadlock.
    async with nullcontext() if child.children else context.slot("agents"):
        end: SubAgentState = await context.runner.invoke(subgraph, start, _config_below(context, job))
    if "outcome" not in end:  # It was waiting in a sub-agent of its own that is gone.
        return {"calls": {call["id"]: refuse_call(context, call, outdated)}}

    evidence = merge_evidence(remembered.evidence, end["progress"]["found"], [child.instructed_figures])
    outcome = end["outcome"] | {"evidence": evidence}
    done = await finish_call(context, call, outcome, tokens=end["progress"]["tokens"])
    if entry:
        await cache.keep_success(context, entry, outcome, shown=done["outcome"])
    kept = memory.save(context.agent, child, job["memory"], end)
    return {"calls": {call["id"]: done}} | ({"memory": kept} if kept else {})


def _config_below(context: RunContext[Agent], job: Job) -> RunnableConfig:
    """Only a sub-agent whose answer alone will be the reply may send it as it is written."""
    if not context.listener:
        return subgraph_config(context.config)
    relay = Relay(context.agent, call_request(context, job["call"]), job["call"]["key"].rpartition("/")[0])
    return subgraph_config(
        context.config, **{LISTENER: context.listener.through(relay) if "is_relayed" in job else None}
    )


async def model(context: Context, state: SubAgentState) -> Command[str]:
    """Ask for the next round of calls, or for the answer. Whatever goes wrong here fails this sub-agent alone."""
    progress = state["progress"].copy()
    update: Update = {"progress": progress, "correction": []}
    language, name = context.turn["language"], context.agent.name
    if progress.pop("shortcut_is_due", False) and (first := await shortcut.first_call(context, progress, state)):
        return Command(update=update | {"messages": [first]}, goto="tools")
    try:
        messages = memory.in_words(context.agent, state["messages"])
        message = await ask_model(context, progress, messages, state.get("correction", []))
        if message.tool_calls:
            return Command(update=update | {"messages": [message]}, goto="tools")
        draft = returned(str(message.text))
    except (GraphBubbleUp, StoreError):
        raise
    except LimitError as error:
        draft = fault(str(error), partial_results.learned(state["messages"]))
    except DeadlineError:
        draft = fault(phrases.TIMED_OUT.say(language, name=name))
    except Exception as error:
        fix = f" {error}" if isinstance(error, ModelSetupError) else ""
        draft = fault(phrases.MODEL_FAILED.say(language, name=name) + fix)
    return Command(update=update | {"draft": draft}, goto="check")


async def tools(context: Context, state: SubAgentState) -> Command[str]:
    return await dispatch(context, state, _after_round)


async def _after_round(context: Context, state: State, calls: Sequence[Call], update: Update) -> Command[str]:
    draft = _answer_of_round(context, calls)
    if draft is None:
        messages = [*state["messages"], *update["messages"]]
        if (ruling := await context.guards.after_round(messages)).decision == "allow":
            return Command(update=update | {"draft": None}, goto="model")
        update["progress"]["found"] = merge_evidence(update["progress"]["found"], ruling.evidence)
        draft = fault(ruling.reason, partial_results.learned(messages))
    return unstreamed(Command(update=update | {"draft": draft}, goto="check"))


def _answer_of_round(context: Context, calls: Sequence[Call]) -> Outcome | None:
    """The sub-agent's answer, where the round gives one with no further model call."""
    halted = [_as_result(context, call) for call in calls if call["outcome"]["kind"] == "halt"]
    tool_answered = any(c["outcome"]["kind"] == "result" and c["name"] not in context.agent.children for c in calls)
    if not halted and not tool_answered:  # Then only its own sub-agents' results can end it, by being relayed.
        results = relayable(calls)
        return answer(merge_results(results)) if results else None
    merged = merge_results([_as_result(context, call) for call in calls if call["outcome"]["kind"] != "value"])
    if all(call["outcome"]["kind"] in ("value", "result") for call in calls):
        return answer(merged)
    # Something broke as well. The data of a halt comes first, since it may say that an action's outcome is unknown.
    return fault(merged.message, next((result.data for result in halted if result.data), merged.data))


def _as_result(context: Context, call: Call) -> Result:
    """A guard's request for a repair is plain text for the model alone, so the caller gets other words."""
    language = context.turn["language"]
    not_run = phrases.NOT_RUN.say(language, name=call["name"], reason=phrases.NOT_ACCEPTED.say(language))
    return result_in(call["outcome"]) or Result.failed(not_run)
