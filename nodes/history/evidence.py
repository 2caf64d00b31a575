"""What messages and answers add to the evidence. A long text is read in a thread, so that it holds up no other user."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.grounding.evidence import UNREADABLE, is_quick, merge_evidence, texts_in
from retinue.nodes.guards.grounding import checked, words_of
from retinue.nodes.spec.result import Result
from retinue.nodes.state import Progress

T = TypeVar("T")


async def given_in(context: RunContext[Agent], messages: Iterable[BaseMessage]) -> list[str]:
    """The evidence in messages whose writers are trusted."""
    texts = [text for message in messages for text in texts_in(message)]
    return await _read(context, texts, lambda: [text if text is UNREADABLE else figures_only(text) for text in texts])


async def passed_in(context: RunContext[Agent], text: str, progress: Progress) -> tuple[str, bool]:
    """What a model's words add to the evidence, and whether all their figures passed."""
    evidence = context.guards.evidence_with(progress)

    def weigh() -> tuple[str, bool]:
        check = checked(text, evidence)
        return check.as_evidence(), not check.unsupported

    return await _read(context, [text], weigh)


async def pass_on(context: RunContext[Agent], answer: Result, progress: Progress) -> None:
    """Add the figures that passed in a sub-agent's answer to the evidence that goes to its caller."""
    passed, _ = await passed_in(context, words_of(answer), progress)
    progress["found"] = merge_evidence(progress["found"], [passed])


async def working_beside(context: RunContext[Agent], asked: BaseMessage, progress: Progress) -> list[str]:
    """The figures that passed in the words sent along with calls, which is where an argument's working is shown."""
    passed = (await passed_in(context, str(asked.text), progress))[0] if asked.text else ""
    context.evidence = merge_evidence(context.evidence, [passed]) if passed else context.evidence
    return [passed]


async def keep_passed(context: RunContext[Agent], update: dict[str, Any], reply: str, *, is_checked: bool) -> bool:
    """Add the reply's figures and the guards' own to a turn's last update. Returns whether the reply is checked."""
    progress, passed = update["progress"], ""
    if is_checked:
        passed, is_whole = await passed_in(context, reply, progress)
        is_checked = is_whole or UNREADABLE not in context.evidence
    if passed or progress["found"] or context.guards_spoke:
        update["evidence"] = merge_evidence(context.evidence, progress["found"], [passed])
    return is_checked


async def _read(context: RunContext[Agent], texts: Sequence[str], work: Callable[[], T]) -> T:
    return work() if is_quick(*texts) else await context.runner.blocking(work)
