"""A sub-agent's own loop: `model` ⇄ `tools` → `check`."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AnyMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from retinue.nodes.calls.outcomes import answer, fault, result_in, returned
from retinue.nodes.context import RunContext
from retinue.nodes.history import partial_results
from retinue.nodes.model import OverBudgetError, ask_model
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.runtime.runners import DeadlineError
from retinue.nodes.spec.errors import ModelSetupError, StoreError
from retinue.nodes.spec.result import Result, merge_results
from retinue.nodes.state import Call, Outcome, State, SubAgentState
from retinue.nodes.text import phrases
from retinue.nodes.tools import dispatch, relayed


async def model(context: RunContext, state: SubAgentState) -> Command[str]:
    progress = state["progress"].copy()
    language, name = context.turn["language"], context.agent.name

    def ends(draft: Outcome) -> Command[str]:
        return Command(update={"draft": draft, "progress": progress, "correction": []}, goto="check")

    try:
        reply = await ask_model(context, progress, state["messages"], state.get("correction", []))
    except (GraphBubbleUp, StoreError):
        raise
    except OverBudgetError:
        return ends(fault(phrases.OVER_BUDGET.say(language), partial_results.learned(state["messages"])))
    except DeadlineError:
        return ends(fault(phrases.TIMED_OUT.say(language, name=name)))
    except Exception as error:
        fix = f" {error}" if isinstance(error, ModelSetupError) else ""
        return ends(fault(phrases.MODEL_FAILED.say(language, name=name) + fix))

    if reply.refused:
        context.record_guard("refusal", phrases.MODEL_REFUSED.en)
        return ends(fault(phrases.MODEL_REFUSED.say(language)))
    if not reply.message.tool_calls:
        progress["cut_off"] = reply.cut_off
        return ends(returned(str(reply.message.text)))
    if progress["rounds"] >= context.agent.limits.max_tool_rounds:
        return ends(_looped(context, state["messages"]))
    progress["unreadable"] = reply.unreadable
    return Command(update={"messages": [reply.message], "progress": progress, "correction": []}, goto="tools")


async def tools(context: RunContext, state: SubAgentState) -> Command[str]:
    return await dispatch(context, state, _close_round)


def _close_round(context: RunContext, state: State, calls: Sequence[Call], update: dict[str, Any]) -> Command[str]:
    draft = _ending(context, calls)
    if draft is None and update["progress"]["stuck"]:
        draft = _looped(context, [*state["messages"], *update["messages"]])
    update = update | {"draft": draft}
    return unstreamed(Command(update=update, goto="check")) if draft else Command(update=update, goto="model")


def _ending(context: RunContext, calls: Sequence[Call]) -> Outcome | None:
    """The answer that this round gives with no further model call, if it gives one."""
    kinds = {call["outcome"]["kind"] for call in calls}
    answered = any(c["outcome"]["kind"] == "result" and c["name"] not in context.agent.children for c in calls)
    if "halt" not in kinds and not answered:
        results = relayed(calls)
        return answer(merge_results(results)) if results else None
    merged = merge_results([_as_result(context, call) for call in calls if call["outcome"]["kind"] != "value"])
    if kinds <= {"value", "result"}:
        return answer(merged)
    halts = [
        result.data for call in calls if call["outcome"]["kind"] == "halt" and (result := result_in(call["outcome"]))
    ]
    return fault(merged.message, next(filter(None, halts), merged.data))


def _as_result(context: RunContext, call: Call) -> Result:
    """The one fault that is no `Result` is the repair prompt for an action, which names the rejected figure."""
    not_run = phrases.ACTION_UNSUPPORTED.say(context.turn["language"], name=call["name"])
    return result_in(call["outcome"]) or Result.failed(not_run)


def _looped(context: RunContext, messages: Sequence[AnyMessage]) -> Outcome:
    message = phrases.LOOPED.say(context.turn["language"], name=context.agent.name)
    context.record_guard("loop", message)
    return fault(message, partial_results.learned(messages))
