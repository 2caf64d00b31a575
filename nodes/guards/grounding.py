"""The figures in a model's answer need evidence. The check itself is in `nodes/grounding/`."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.nodes.chat import prompts
from retinue.nodes.grounding.check import figures_only, ungrounded, ungrounded_arguments
from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import Grounding
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import leaves

__all__ = ["GroundedAnswer", "figures_only", "needs_evidence", "ungrounded", "ungrounded_arguments"]


class GroundedAnswer(Guard):
    name = "grounding"
    inline = True
    by_sentence = True

    def __init__(self, mode: Grounding) -> None:
        self._mode = mode

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        if context.written_by != "model" or not needs_evidence(self._mode, context.messages):
            return None
        answer = context.result or Result.success(text)
        figures = _unsupported(answer, context)
        # A figure that an earlier guard put in, such as a helpline's number, is not the model's invention.
        if not figures or (context.draft not in (None, answer) and not _unsupported(context.draft or answer, context)):
            return None
        return Verdict.retry(
            prompts.UNSUPPORTED_FIGURES.format(figures=", ".join(figures)),
            otherwise=phrases.UNSUPPORTED.say(context.caller.language),
        )


def needs_evidence(mode: Grounding, messages: Sequence[AnyMessage]) -> bool:
    return any(isinstance(message, ToolMessage) for message in messages) if mode == "auto" else mode == "always"


def _unsupported(answer: Result, context: GuardContext) -> list[str]:
    return ungrounded("\n".join([answer.message, *leaves(answer.data)]), context.evidence)
