"""The `check` node: the last node of every sub-agent, where its answer passes the guards or gets its repair."""

from contextlib import suppress

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langgraph.errors import GraphBubbleUp
from langgraph.graph import END
from langgraph.types import Command

from retinue.nodes.agents.agent import CalledAgent
from retinue.nodes.calls.outcomes import answer, fault, result_in
from retinue.nodes.chat import prompts
from retinue.nodes.chat.bound_model import BoundModel
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import ungrounded
from retinue.nodes.guards.base import Author
from retinue.nodes.guards.truncation import CONDENSABLE_CHARS, shrink_result
from retinue.nodes.history import partial_results
from retinue.nodes.history.evidence import pass_on
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.model import request
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.spec.errors import StoreError
from retinue.nodes.spec.result import UNKNOWN, Result, read_answer
from retinue.nodes.spec.validation import InvalidArgumentsError
from retinue.nodes.state import Outcome, Progress, SubAgentState
from retinue.nodes.text import phrases


async def check(context: RunContext[CalledAgent], state: SubAgentState) -> Command[str]:
    agent, draft, progress = context.agent, state["draft"], state["progress"].copy()
    assert draft

    def end(outcome: Outcome) -> Command[str]:
        outcome = _with_effects(agent, state["messages"], outcome)
        return Command(update={"outcome": outcome, "progress": progress}, goto=END)

    if draft["kind"] in ("fault", "halt"):
        return end(draft)
    written = _read(agent, draft)
    author: Author = "model" if draft["kind"] == "value" else "tool"
    ruling = await context.guards.on_answer(written, author, state["messages"], progress)
    if ruling.decision == "retry":
        update = {"correction": ruling.correction(draft["content"]), "progress": progress}
        return unstreamed(Command(update=update, goto="model"))
    if ruling.decision == "deny":
        return end(fault(phrases.BAD_ANSWER.say(context.turn["language"], name=agent.name, cause=ruling.reason)))

    result = ruling.result or Result.success(ruling.text)
    if author == "model":  # So that its caller may repeat what it worked out.
        await pass_on(context, result, progress)
    if progress["cut_off"] or progress["incomplete"]:
        result = result.model_copy(update={"truncated": True})
    if agent.spec.condense and len(result.to_json()) > agent.limits.max_result_chars:
        result = await _condensed(context, progress, result)
    return end(answer(result))


def _read(agent: CalledAgent, draft: Outcome) -> Result | str:
    """A model's answer stays text where it is prose, or broken JSON that the guards will object to."""
    with suppress(InvalidArgumentsError):
        if result := result_in(draft) or read_answer(draft["content"], typed=agent.spec.output is not None):
            return result
    return draft["content"]


def _with_effects(agent: CalledAgent, messages: list[AnyMessage], outcome: Outcome) -> Outcome:
    """However a sub-agent ends, its caller learns what it changed, or may have. A bare failure invites a repeat."""
    result = result_in(outcome)
    assert result
    if doubts := partial_results.doubts(messages):
        untold = [doubt for doubt in doubts if doubt not in result.message]
        return fault("\n\n".join([*untold, result.message]), UNKNOWN)
    if outcome["kind"] == "fault" and result.data is None:
        return fault(result.message, partial_results.learned(messages, agent.spec.acting))
    return outcome


async def _condensed(context: RunContext[CalledAgent], progress: Progress, result: Result) -> Result:
    """The model's shorter version of a long result. If that fails or invents a figure, the result will be cut."""
    model = context.agent.model
    if model is None or isinstance(model, str) or is_keyless(model):
        return result
    whole = shrink_result(result, CONDENSABLE_CHARS)
    prompt = SystemMessage(prompts.condense_prompt(context.agent.limits.max_result_chars))
    try:
        reply = await request(context, progress, BoundModel(model, []), [prompt], [HumanMessage(whole.to_json())])
    except (GraphBubbleUp, StoreError):
        raise
    except Exception:  # `request` has recorded it.
        return result
    summary = result.model_copy(update={"message": str(reply.message.text), "truncated": whole.truncated})
    ruling = None
    if summary.message and not reply.cut_off and not ungrounded(summary.message, [whole.to_json()]):
        ruling = await context.guards.on_answer(summary, "retinue", [], progress)
    shorter = ruling.result if ruling and ruling.decision == "allow" else None
    note = f"Condensed from: {result.to_json()}" if shorter else f"The shorter version was not used: {summary.message}"
    context.record_limit("condense", note)
    return shorter or result
