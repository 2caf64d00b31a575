"""The figures in a model's answer need evidence. The check itself is in `nodes/grounding/`."""

from collections.abc import Sequence
from functools import lru_cache

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.nodes.grounding.check import Check, check_text, figures_only, ungrounded, ungrounded_arguments
from retinue.nodes.grounding.evidence import UNREADABLE
from retinue.nodes.grounding.figures import Figure
from retinue.nodes.grounding.repair import repair_request
from retinue.nodes.guards.base import GuardContext, ReadsFigures, Verdict
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import Grounding
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import leaves

__all__ = ["GroundedAnswer", "figures_only", "needs_evidence", "ungrounded", "ungrounded_arguments"]


class GroundedAnswer(ReadsFigures):
    def __init__(self, mode: Grounding) -> None:
        self._mode = mode

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        if context.written_by != "model" or not needs_evidence(self._mode, context.messages):
            return None
        answer = context.result or Result.success(text)
        check, figures = _faults(answer, context)
        # A figure that an earlier guard put in, such as a helpline's number, is not the model's invention.
        if not figures or (context.draft not in (None, answer) and not _faults(context.draft or answer, context)[1]):
            return None
        reason = repair_request(check, figures, is_call=False)
        return Verdict("retry", reason, phrases.UNSUPPORTED.say(context.caller.language), passed=check.as_evidence())


def needs_evidence(mode: Grounding, messages: Sequence[AnyMessage]) -> bool:
    return any(isinstance(message, ToolMessage) for message in messages) if mode == "auto" else mode == "always"


def words_of(answer: Result) -> str:
    """Blank lines part the data's values, so that none is taken to be about the id before it."""
    return "\n\n".join([answer.message, *leaves(answer.data)])


checked = lru_cache(maxsize=8)(check_text)
"""An answer is checked once by the guard, and once more for what it adds to the evidence."""


def _faults(answer: Result, context: GuardContext) -> tuple[Check, list[Figure]]:
    """Any figure may come from an image, but no image makes wrong working right."""
    check = checked(words_of(answer), tuple(context.evidence))
    figures = check.unsupported
    return check, [
        f for f in figures if f in check.miscalculated
    ] if figures and UNREADABLE in context.evidence else figures
