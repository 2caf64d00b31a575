"""The supervisor's model must have words for the user. Unlike a sub-agent, it may refuse a request."""

from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.guards.empty_answer import is_markup
from retinue.nodes.text import phrases


class EmptyReply(Guard):
    name = "answer"
    inline = True
    by_sentence = True

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        if context.written_by == "model" and (not text.strip() or is_markup(text)):
            return Verdict.deny(phrases.NO_REPLY.say(context.caller.language))
        return None
