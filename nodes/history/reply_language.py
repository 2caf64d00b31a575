"""Keep a reply in the user's language: what is not relayed, and what takes the place of a model's answer."""

from collections.abc import Sequence
from typing import cast, get_args

from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.history.window import split_turns
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.spec.result import read_result
from retinue.nodes.state import Turn
from retinue.nodes.text.detection import asks_for_a_language, is_in, spoken_language
from retinue.nodes.text.language import Language

_WORDED = get_args(Language)


def with_spoken_language(turn: Turn, agent: Agent, text: str, last: Turn | None) -> Turn:
    """The embedded model writes only English and Chinese, so its turns stay as they are."""
    if agent.model is None or is_keyless(agent.model):
        return turn
    spoken = spoken_language(text, last.get("spoken") if last else None)
    if spoken is None:
        return turn
    return turn | {"spoken": spoken, "language": cast(Language, spoken) if spoken in _WORDED else "en"}


def is_foreign(text: str, turn: Turn, messages: Sequence[AnyMessage]) -> bool:
    """Whether the text is surely in another language than the user's, and the user has not asked for one."""
    if "spoken" not in turn or is_in(text, turn["spoken"]) is not False:
        return False
    return not any(asks_for_a_language(message.text) for message in messages if isinstance(message, HumanMessage))


def subagents_words_instead(answer: str, agent: Agent, turn: Turn, messages: Sequence[AnyMessage]) -> str | None:
    """What takes the place of a model's answer that is in the wrong language, if anything can."""
    if not isinstance(messages[-1], ToolMessage) or not agent.children or not is_foreign(answer, turn, messages):
        return None
    return subagents_words(agent, turn, messages)


def subagents_words(agent: Agent, turn: Turn, messages: Sequence[AnyMessage]) -> str | None:
    """The messages of this turn's sub-agents, if they are in the user's language and are all that the turn found."""
    returned = [message for message in split_turns(messages)[-1] if isinstance(message, ToolMessage)]
    if "spoken" not in turn or not all(each.name in agent.children and each.status == "success" for each in returned):
        return None
    results = [(message.name, read_result(message.text)) for message in returned]
    words: list[str] = []
    for place, (name, result) in enumerate(results):
        if not result or result.truncated or not result.message.strip():
            return None
        # A question or a failure is out of date once the same sub-agent has been called again.
        if result.status == "success" or all(name != later for later, _ in results[place + 1 :]):
            words.append(result.message)
    verdicts = {is_in(each, turn["spoken"]) for each in words}
    return "\n\n".join(dict.fromkeys(words)) if True in verdicts and False not in verdicts else None
