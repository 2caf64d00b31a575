"""The node that stands for one sub-agent in its caller's graph. Only arguments go in, and only a result comes out."""

from contextlib import nullcontext
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import cache
from retinue.nodes.calls.outcomes import bounded, fault, result_in, settle
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import merge_evidence
from retinue.nodes.history.window import window
from retinue.nodes.runtime.stream_events import subgraph_config
from retinue.nodes.spec.subagent import Retired
from retinue.nodes.spec.validation import parse
from retinue.nodes.state import Call, Job, Outcome, SubAgentState, new_progress, paused_at
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps


async def delegate(context: RunContext, job: Job, subgraph: Runnable[Any, Any]) -> dict[str, Any]:
    call = job["call"]
    child = context.agent.children[call["name"]]
    assert child.declared
    if isinstance(child.declared, Retired):
        return _done(settle(context, call, fault(phrases.RETIRED.say(context.turn["language"], name=child.name))))

    slot = None
    if child.declared.cache_seconds and "answer" not in call:
        identity = (child.path, child.instructions, call["arguments"])
        slot = await context.stored(cache.look_up, context.records, context.caller, *identity)
        if slot.value:
            context.record("cache", "Answered from the cache.", agent=child.name, call=call["key"])
            return _done(settle(context, call, slot.value))

    # In a pipeline, a sub-agent remembers its own question until that is answered.
    goes_on = child.declared.memory or "answer" in call
    remembered = job["memory"].get(child.path, []) if goes_on else []
    recalled = _tool_figures(child, remembered)
    said = HumanMessage(call["answer"]) if "answer" in call else arguments_message(child, call)
    kept_apart = (child.path,) if goes_on else (child.path, paused_at(child.path))
    start = {
        "messages": [*remembered, said],
        "arguments": call["arguments"],
        "turn": context.turn,
        "inside": call["key"],
        "progress": new_progress(),
        "memory": {path: kept for path, kept in job["memory"].items() if path not in kept_apart},
        "evidence": merge_evidence(job["evidence"], recalled),
    }
    # One that has sub-agents of its own takes no slot: it would hold it while they wait for one.
    async with nullcontext() if child.children else context.slot("agents"):
        end: SubAgentState = await context.runner.invoke(subgraph, start, subgraph_config(context.config))

    outcome = end["outcome"] | {
        "evidence": merge_evidence(recalled, end["progress"]["found"], [child.instructed_figures])
    }
    done = settle(context, call, outcome, tokens=end["progress"]["tokens"])
    result = result_in(done["outcome"])
    if slot and result and result.status == "success" and not result.truncated:
        await context.stored(cache.keep, context.records, context.caller, slot, outcome, child.declared.cache_seconds)
    memory = dict(end["memory"])
    if child.declared.memory or (context.agent.plan and result and result.status == "needs_more_input"):
        memory[child.path] = remember(child, end["messages"], outcome)
    elif job["memory"].get(child.path):
        memory[child.path] = []
    return _done(done) | ({"memory": memory} if memory else {})


def arguments_message(agent: Agent, call: Call) -> HumanMessage:
    assert agent.declared
    if agent.declared.input is None:
        request = call["arguments"]["request"]
        return HumanMessage(request if request.strip() else '""')  # Some providers refuse a blank message.
    arguments = parse(agent.declared.input, call["arguments"])
    return HumanMessage(dumps(arguments.model_dump(mode="json", by_alias=True, exclude_none=True)))


def remember(agent: Agent, messages: list[AnyMessage], outcome: Outcome) -> list[AnyMessage]:
    """The call's messages, closed by its result, within the bound."""
    closing = AIMessage(bounded(outcome, agent.limits.max_result_chars)["content"])
    return window([*messages, closing], agent.limits.history_tokens, turns_kept=1)


def _tool_figures(agent: Agent, remembered: list[AnyMessage]) -> list[str]:
    """What its tools told it stays evidence for as long as it remembers."""
    return [
        figures_only(message.text)
        for message in remembered
        if isinstance(message, ToolMessage) and message.status == "success" and message.name not in agent.children
    ]


def _done(call: Call) -> dict[str, Any]:
    return {"calls": {call["id"]: call}}
