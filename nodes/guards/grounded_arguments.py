"""The ids and amounts in an action's arguments need evidence, whatever the `grounding` mode."""

from dataclasses import replace

from retinue.nodes.grounding.check import check_arguments, spellings, ungrounded_arguments
from retinue.nodes.grounding.evidence import UNREADABLE
from retinue.nodes.grounding.figures import NUMERIC
from retinue.nodes.grounding.repair import repair_request
from retinue.nodes.guards.base import CallRequest, GuardContext, ReadsFigures, Verdict
from retinue.nodes.spec.subagent import Grounding
from retinue.nodes.text import phrases

NOT_CONFIRMED = phrases.Phrase(
    "Check before you approve. Nothing in the conversation confirms: {figures}",
    "批准前请核对，对话中没有任何内容能证实：{figures}",
)


class GroundedArguments(ReadsFigures):
    def __init__(self, mode: Grounding) -> None:
        self._mode = mode

    def before_call(self, call: CallRequest, context: GuardContext) -> Verdict | None:
        if not call.is_action or not call.arguments.keys() - call.vouched:
            return None
        check, language = check_arguments(call.arguments, context.evidence, call.vouched), context.caller.language
        if not (figures := check.unsupported):
            return None
        warning = NOT_CONFIRMED.say(language, figures=", ".join(spellings(figures)))
        if call.is_approved:  # The user has said yes, and staff are still to be told.
            return Verdict("doubt", warning=warning)
        if UNREADABLE in context.evidence and call.thread_id:  # Only a person can compare it with the image.
            return Verdict.ask(warning)
        reason = repair_request(check, figures, is_call=True)
        retry = Verdict.retry(reason, otherwise=phrases.ARGUMENTS_UNSUPPORTED.say(language))
        # A person can judge an amount, but could hardly tell an invented id from a real one.
        return replace(retry, decision="doubt", warning=warning) if all(f.kind in NUMERIC for f in figures) else retry

    def after_call(self, call: CallRequest, text: str, context: GuardContext) -> Verdict | None:
        """A look-up may guess. But its failure, "no order 12345", would turn the guess into evidence."""
        failed = context.result is not None and context.result.status == "failed"
        if self._mode != "always" or not failed or call.is_action or call.is_subagent or call.is_approved:
            return None
        is_echoed = any(figure in text for figure in ungrounded_arguments(call.arguments, context.evidence))
        return Verdict.deny(phrases.GUESSED.say(context.caller.language)) if is_echoed else None
