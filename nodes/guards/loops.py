"""An agent that goes round in circles is stopped before it reaches its limit of rounds."""

from collections import Counter
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.text.phrases import Phrase
from retinue.nodes.text.plain_json import digest

REPEATS_ALLOWED = 3


class Loops(Guard):
    """Stops once every call of the last round has given the same result three times. Polling that changes goes on."""

    name = "loop"
    inline = True

    def __init__(self, explanation: Phrase) -> None:
        self._explanation = explanation

    def after_round(self, context: GuardContext) -> Verdict | None:
        rounds = _rounds_of_this_turn(context.messages)
        seen = Counter(call for calls in rounds for call in calls)
        if rounds and all(seen[call] >= REPEATS_ALLOWED for call in rounds[-1]):
            return Verdict.deny(self._explanation.say(context.caller.language, name=context.agent))
        return None


def _rounds_of_this_turn(messages: Sequence[AnyMessage]) -> list[set[str]]:
    """For each round, oldest first, a digest of each call together with its result."""
    rounds: list[set[str]] = []
    results: dict[str | None, str] = {}
    for message in reversed(messages):
        if isinstance(message, HumanMessage):
            break
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = str(message.text)
        elif isinstance(message, AIMessage) and message.tool_calls:
            rounds.append({digest(call["name"], call["args"], results.get(call["id"])) for call in message.tool_calls})
    return rounds[::-1]
