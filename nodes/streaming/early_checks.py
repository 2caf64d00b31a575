"""Put the beginning of an answer before every guard that the whole will meet on its way to the user."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AnyMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.agents.listener import Listener
from retinue.nodes.context import RunContext
from retinue.nodes.guards.runner import GuardRunner
from retinue.nodes.history.reply_language import is_foreign, subagents_words
from retinue.nodes.runtime.records import EventType
from retinue.nodes.runtime.runners import Invocation, Runner
from retinue.nodes.spec.result import Result
from retinue.nodes.state import new_progress
from retinue.nodes.text.detection import is_in

CHARS_TO_TELL_LANGUAGE = 120


def can_judge_early(agent: Agent, listener: Listener) -> bool:
    """Whether every guard on the way has said that it can do without the whole answer."""
    guards = [*agent.guards_by_hook["on_answer"]]
    for relay in listener.relays:
        guards += [*relay.agent.guards_by_hook["after_call"], *relay.agent.guards_by_hook["on_answer"]]
        if relay.agent.guards and relay.inside not in listener.windows:  # The run was resumed below that agent.
            return False
    return all(guard.by_sentence for guard in guards)


class EarlyChecks:
    def __init__(self, context: RunContext[Agent], listener: Listener, messages: Sequence[AnyMessage]) -> None:
        self._context, self._listener, self._messages = context, listener, messages
        self._language_matters = "spoken" in context.turn and bool(
            listener.relays or subagents_words(context.agent, context.turn, messages)
        )

    async def passed(self, beginning: Result, runner: Runner) -> str | None:
        """The text as the guards leave it, or `None` where one objects. That uses up no repair."""
        answer = beginning if self._listener.relays else beginning.message
        guards = self._guards(self._context.agent, runner)
        ruling = await guards.on_answer(answer, "model", self._messages, new_progress())
        for agent, call, inside in self._listener.relays:
            if ruling.decision != "allow" or not ruling.result:
                return None
            guards = self._guards(agent, runner)
            ruling = await guards.after_call(call, "", ruling.result.to_json(), ruling.result, "tool")
            if ruling.decision != "allow" or not ruling.result or ruling.result.truncated:
                return None
            answer = ruling.result if inside else ruling.result.message
            ruling = await guards.on_answer(answer, "tool", self._listener.windows.get(inside, ()), new_progress())
        return ruling.text if ruling.decision == "allow" and not self._may_be_replaced(ruling.text) else None

    def _may_be_replaced(self, text: str) -> bool:
        """Words in another language than the user's are not relayed, and give way to a sub-agent's in the right one."""
        if not self._language_matters:
            return False
        turn = self._context.turn
        if turn["spoken"] != "en" and len(text) < CHARS_TO_TELL_LANGUAGE and is_in(text, turn["spoken"]) is None:
            return True
        return is_foreign(text, turn, self._listener.windows.get("", ()) if self._listener.relays else self._messages)

    def _guards(self, agent: Agent, runner: Runner) -> GuardRunner:
        return replace(self._context.guards_of(agent), host=_OffTheRecord(runner))


class _OffTheRecord:
    """The transcript lists what the guards made of the whole answer, once. The turn was stored before the request."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.evidence: list[str] = []
        self.guards_spoke = False

    def record(self, kind: EventType, message: str, **fields: Any) -> None:
        pass

    def record_error(self, error: BaseException, **fields: Any) -> None:
        pass

    async def commit(self) -> None:
        pass

    async def with_deadline(self, seconds: float, invocation: Invocation[Any]) -> Any:
        return await self._runner.with_deadline(seconds, invocation)
