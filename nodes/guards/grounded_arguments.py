"""The ids and amounts in an action's arguments need evidence, whatever the `grounding` mode."""

from retinue.nodes.chat import prompts
from retinue.nodes.grounding.check import ungrounded_arguments
from retinue.nodes.guards.base import CallRequest, Guard, GuardContext, Verdict
from retinue.nodes.spec.subagent import Grounding
from retinue.nodes.text import phrases


class GroundedArguments(Guard):
    name = "grounding"
    inline = True

    def __init__(self, mode: Grounding) -> None:
        self._mode = mode

    def before_call(self, call: CallRequest, context: GuardContext) -> Verdict | None:
        if not call.is_action or not (figures := _guessed(call, context)):
            return None
        return Verdict.retry(
            prompts.UNSUPPORTED_FIGURES.format(figures=", ".join(figures)),
            otherwise=phrases.ARGUMENTS_UNSUPPORTED.say(context.caller.language),
        )

    def after_call(self, call: CallRequest, text: str, context: GuardContext) -> Verdict | None:
        """A look-up may guess. But its failure, "no order 12345", would turn the guess into evidence."""
        failed = context.result is not None and context.result.status == "failed"
        if self._mode != "always" or not failed or call.is_action or call.is_subagent:
            return None
        is_echoed = any(figure in text for figure in _guessed(call, context))
        return Verdict.deny(phrases.GUESSED.say(context.caller.language)) if is_echoed else None


def _guessed(call: CallRequest, context: GuardContext) -> list[str]:
    return [] if call.is_approved else ungrounded_arguments(call.arguments, context.evidence)
