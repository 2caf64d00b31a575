"""The supervisor's model must have words for the user. Unlike a sub-agent, it may refuse a request."""

from collections.abc import Collection

from retinue.nodes.chat.written_calls import MAKE_THE_CALL, is_written_call
from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.guards.empty_answer import is_markup
from retinue.nodes.text import phrases


class EmptyReply(Guard):
    name = "answer"
    inline = True
    by_sentence = True

    def __init__(self, tools: Collection[str] = ()) -> None:
        self._tools = tools

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        if context.written_by == "model" and is_written_call(text, self._tools):
            return Verdict.retry(MAKE_THE_CALL, otherwise=phrases.NO_REPLY.say(context.caller.language))
        if context.written_by == "model" and (not text.strip() or is_markup(text)):
            return Verdict.deny(phrases.NO_REPLY.say(context.caller.language))
        return None
