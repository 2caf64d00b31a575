"""The `supervisor` node, and how its rounds of calls end."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.errors import GraphBubbleUp
from langgraph.graph import END
from langgraph.types import Command

from retinue.nodes import gate
from retinue.nodes.agents import prompts
from retinue.nodes.check import objection_to
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only, ungrounded
from retinue.nodes.guards.answers import is_markup
from retinue.nodes.history import partial_results
from retinue.nodes.history.turn_start import is_mid_turn, refusal_of_length, start_turn
from retinue.nodes.model import OverBudgetError, ask_model
from retinue.nodes.runtime.runners import DeadlineError
from retinue.nodes.spec.errors import ModelError, StoreError
from retinue.nodes.state import Call, Progress, State
from retinue.nodes.text import phrases
from retinue.nodes.text.phrases import Phrase
from retinue.nodes.tools import dispatch, relayed


async def supervisor(context: RunContext, state: State) -> Command[str]:
    too_long = 0
    if is_mid_turn(state):
        update: dict[str, Any] = {"progress": state["progress"].copy(), "messages": []}
        messages = state["messages"]
    else:
        update, messages, too_long = await start_turn(context, state)

    if too_long:
        message = AIMessage(refusal_of_length(context, too_long))
    else:
        message = await _decide(context, update["progress"], messages, update.get("evidence", state.get("evidence")))
    if message.tool_calls:
        return Command(update=update | {"messages": [*update["messages"], message]}, goto="tools")
    return _reply(context, update, message, checked=context.agent.is_checked(messages))


async def tools(context: RunContext, state: State) -> Command[str]:
    return await dispatch(context, state, _close_round)


def _close_round(context: RunContext, state: State, calls: Sequence[Call], update: dict[str, Any]) -> Command[str]:
    if results := relayed(calls):
        text = "\n\n".join(result.message for result in results)
        from_tools = all(figures_only(call["outcome"]["content"]) in call["outcome"]["evidence"] for call in calls)
        checked = from_tools or not ungrounded(text, update.get("evidence", state["evidence"]))
        return _reply(context, update, AIMessage(text), checked=checked)
    if gate.REPAIR_FAILED in update["progress"]["repairs"]:
        why = phrases.UNCONFIRMED
    elif update["progress"]["stuck"]:
        why = phrases.TURN_LOOPED
        context.record_guard("loop", why.en)
    else:
        return Command(update=update, goto="supervisor")
    return _reply(
        context, update, _what_is_known(context, [*state["messages"], *update["messages"]], why), checked=False
    )


async def _decide(
    context: RunContext, progress: Progress, messages: list[AnyMessage], evidence: list[str]
) -> AIMessage:
    """The next round of calls, or the reply."""
    correction: list[AnyMessage] = []
    while True:
        try:
            reply = await ask_model(context, progress, messages, correction)
        except (GraphBubbleUp, StoreError):
            raise
        except OverBudgetError:
            return _what_is_known(context, messages, phrases.OVER_BUDGET)
        except (ModelError, DeadlineError) as error:
            # What a sub-agent has done is told even when the model cannot word it.
            if partial_results.answers(messages):
                return _what_is_known(context, messages, phrases.MODEL_FAILED)
            if isinstance(error, ModelError):
                raise
            raise ModelError(
                f"The model did not answer within {context.agent.limits.subagent_timeout_seconds:g} seconds. Try "
                "again, or raise subagent_timeout_seconds (the setting RETINUE_TIMEOUT_SECONDS)."
            ) from None

        if reply.refused:
            context.record_guard("refusal", phrases.MODEL_REFUSED.en)
            return _what_is_known(context, messages, phrases.MODEL_REFUSED)
        if reply.message.tool_calls:
            if progress["rounds"] >= context.agent.limits.max_tool_rounds:
                context.record_guard("loop", phrases.TURN_LOOPED.en)
                return _what_is_known(context, messages, phrases.TURN_LOOPED)
            progress["unreadable"] = reply.unreadable
            return reply.message
        text = str(reply.message.text)
        if not text.strip() or is_markup(text):
            context.record_guard("answer", f"The reply was empty, or markup: {text}")
            return _what_is_known(context, messages, phrases.NO_REPLY, only_if_alone=True)
        figures = (
            ungrounded(text, [*evidence, context.agent.instructed_figures])
            if context.agent.is_checked(messages)
            else []
        )
        guard = "grounding" if figures else "check"
        repair = (
            prompts.UNSUPPORTED_FIGURES.format(figures=", ".join(figures))
            if figures
            else objection_to(context, text, messages)
        )
        if not repair:
            progress["incomplete"] |= reply.cut_off
            return reply.message
        context.record_guard(guard, f"{repair} The answer was: {text}")
        if guard in progress["repairs"]:
            return _what_is_known(context, messages, phrases.UNCONFIRMED, only_if_alone=True)
        progress["repairs"] = [*progress["repairs"], guard]
        correction = [reply.message, HumanMessage(prompts.TRY_AGAIN.format(fault=repair))]


def _what_is_known(
    context: RunContext, messages: Sequence[AnyMessage], why: Phrase, *, only_if_alone: bool = False
) -> AIMessage:
    """A reply made by code: the sub-agents' own messages, and why there is no more."""
    answers = partial_results.answers(messages)
    if not (answers and only_if_alone):
        answers.append(why.say(context.turn["language"], name=context.agent.name))
    return AIMessage("\n\n".join(answers), response_metadata={"written_by": "retinue"})


def _reply(context: RunContext, update: dict[str, Any], message: AIMessage, *, checked: bool) -> Command[str]:
    if update["progress"]["incomplete"]:
        notice = phrases.INCOMPLETE.say(context.turn["language"])
        message = message.model_copy(update={"content": f"{message.text}\n\n{notice}"})
    context.record("reply", message.text, data={"checked": checked and "written_by" not in message.response_metadata})
    return Command(update=update | {"messages": [*update["messages"], message]}, goto=END)
