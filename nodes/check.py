"""The `check` node: what a sub-agent's answer must pass before its caller sees it."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.graph import END
from langgraph.types import Command

from retinue.nodes.agents import prompts
from retinue.nodes.agents.bound_model import BoundModel
from retinue.nodes.calls import actions
from retinue.nodes.calls.outcomes import CONDENSABLE_CHARS, answer, fault, result_in
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import ungrounded
from retinue.nodes.guards.answers import hollow, is_markup, is_stock_refusal
from retinue.nodes.guards.output import fit_output, read_answer
from retinue.nodes.guards.truncation import shrink_result
from retinue.nodes.history import partial_results
from retinue.nodes.keyless.model import KeylessModel
from retinue.nodes.model import ask_model
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.spec.errors import StoreError
from retinue.nodes.spec.result import Result, read_result
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.validation import InvalidArgumentsError
from retinue.nodes.state import Outcome, Progress, SubAgentState
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import leaves

ENVELOPE_CHARS = 80


class RejectedError(Exception):
    def __init__(self, guard: str, cause: str, repair: str = "") -> None:
        """`cause` goes into the failed result. `repair` asks the model to try once more, where that can help."""
        self.guard, self.cause, self.repair = guard, cause, repair


async def check(context: RunContext, state: SubAgentState) -> Command[str]:
    draft, declared, progress = state["draft"], context.agent.declared, state["progress"].copy()
    assert draft and declared

    def ends(outcome: Outcome) -> Command[str]:
        return Command(
            update={"outcome": _with_effects(declared, state["messages"], outcome), "progress": progress}, goto=END
        )

    if draft["kind"] not in ("value", "result"):
        return ends(draft)
    try:
        result = _passed(context, state, declared, draft)
    except RejectedError as rejected:
        context.record_guard(rejected.guard, f"{rejected.repair or rejected.cause} The answer was: {draft['content']}")
        if not rejected.repair or rejected.guard in progress["repairs"] or not context.agent.writes_itself:
            return ends(
                fault(phrases.BAD_ANSWER.say(context.turn["language"], name=declared.name, cause=rejected.cause))
            )
        progress["repairs"] = [*progress["repairs"], rejected.guard]
        correction = [AIMessage(draft["content"]), HumanMessage(prompts.TRY_AGAIN.format(fault=rejected.repair))]
        return unstreamed(Command(update={"correction": correction, "progress": progress}, goto="model"))

    if progress["cut_off"] or progress["incomplete"]:
        result = result.model_copy(update={"truncated": True})
    if declared.condense and len(result.to_json()) > context.agent.limits.max_result_chars:
        result = await _condensed(context, progress, result)
    return ends(answer(result))


def _passed(context: RunContext, state: SubAgentState, declared: SubAgentSpec, draft: Outcome) -> Result:
    language = context.turn["language"]
    by_model = draft["kind"] == "value"
    if by_model and is_stock_refusal(draft["content"]):
        raise RejectedError("answer", phrases.STOCK_REFUSAL.say(language))
    if by_model and is_markup(draft["content"]):
        raise RejectedError("answer", phrases.MARKUP.say(language))
    try:
        written = read_answer(draft["content"], declared.output if by_model else None)
        if flaw := hollow(written, declared.min_length):
            raise RejectedError("answer", flaw.say(language))
        if by_model and written.data == {"outcome": "cancelled"}:  # Only the engine cancels. This is from its memory.
            raise RejectedError("answer", phrases.STALE.say(language), prompts.STALE)
        # What a tool returned and the engine then cut may have lost fields.
        result = written if written.truncated and not by_model else _fitted(context, written, declared)
    except InvalidArgumentsError as error:
        misfit = f"It does not fit the output schema: {error}."
        raise RejectedError("output", misfit, misfit) from None
    if by_model and context.agent.is_checked(state["messages"]):
        claims = "\n".join([written.message, *leaves(written.data)])
        if figures := ungrounded(claims, [*state["evidence"], context.agent.instructed_figures]):
            repair = prompts.UNSUPPORTED_FIGURES.format(figures=", ".join(figures))
            raise RejectedError("grounding", phrases.UNSUPPORTED.say(language), repair)
    if by_model and (objection := objection_to(context, written.message, state["messages"])):
        raise RejectedError("check", objection, objection)
    for own_check in declared.checks if result.status == "success" else ():
        try:
            complaint: Any = own_check(result)
        except Exception as error:
            context.record_error(error)
            complaint = "one of its checks raised an error."
        if complaint:
            raise RejectedError("check", str(complaint))
    return result


def objection_to(context: RunContext, text: str, messages: Sequence[AnyMessage]) -> str | None:
    """What a supervisor's own `checks` find wrong with the words of its model."""
    for own_check in context.agent.checks:
        results = [read_result(message.text) for message in messages if isinstance(message, ToolMessage)]
        try:
            if complaint := own_check(text, [result for result in results if result]):
                return str(complaint)
        except Exception as error:
            context.record_error(error)
            return "One of its checks raised an error."
    return None


def _fitted(context: RunContext, written: Result, declared: SubAgentSpec) -> Result:
    try:
        return fit_output(written, declared.output)
    except InvalidArgumentsError:
        raise
    except Exception as error:  # From a validator that the application wrote.
        context.record_error(error)
        raise InvalidArgumentsError("it could not be checked") from None


def _with_effects(declared: SubAgentSpec, messages: list[AnyMessage], outcome: Outcome) -> Outcome:
    """However a sub-agent ends, its caller learns what it changed, or may have. A bare failure invites a repeat."""
    result = result_in(outcome)
    assert result
    if doubts := partial_results.doubts(messages):
        untold = [doubt for doubt in doubts if doubt not in result.message]
        return fault("\n\n".join([*untold, result.message]), actions.UNKNOWN)
    if outcome["kind"] == "fault" and result.data is None:
        return fault(result.message, partial_results.learned(messages, declared.acting))
    return outcome


async def _condensed(context: RunContext, progress: Progress, result: Result) -> Result:
    """The model's shorter version. Where it fails or invents a figure, the result is left to be cut."""
    if context.agent.model is None or isinstance(
        context.agent.model, KeylessModel
    ):  # One that reads hints cannot write.
        return result
    limit = context.agent.limits.max_result_chars
    whole = shrink_result(result, CONDENSABLE_CHARS)
    request: list[AnyMessage] = [
        SystemMessage(prompts.CONDENSE.format(length=(limit - ENVELOPE_CHARS) // 2)),
        HumanMessage(whole.to_json()),
    ]
    try:
        reply = await ask_model(context, progress, request, bare=BoundModel(context.agent.model, [], subagent=False))
    except (GraphBubbleUp, StoreError):
        raise
    except Exception:
        return result
    summary = str(reply.message.text)
    if not summary or reply.cut_off or is_stock_refusal(summary) or ungrounded(summary, [whole.to_json()]):
        context.record_guard("condense", f"The shorter version was not used: {summary}")
        return result
    context.record_guard("condense", f"Condensed from: {result.to_json()}")
    return result.model_copy(update={"message": summary, "truncated": whole.truncated})
