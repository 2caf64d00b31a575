"""A message past `max_message_chars` is refused before any other guard or a model reads it."""

from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.text import phrases


class MessageSize(Guard):
    name = "message size"
    inline = True

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def on_message(self, text: str, context: GuardContext) -> Verdict | None:
        if len(text) <= self._limit:
            return None
        return Verdict.deny(phrases.TOO_LONG.say(context.caller.language, length=len(text), limit=self._limit))
