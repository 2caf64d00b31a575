"""One thread, as the person at the keyboard sees it."""

import re
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.checkpoints.transcripts import Usage
from retinue.cli.output import remark
from retinue.nodes.agent import SUPERVISOR
from retinue.nodes.errors import InputError
from retinue.nodes.limits import Limits
from retinue.nodes.phrases import Phrase

_WAITING = Phrase(
    "This needs your approval:\n{actions}\nApprove? (yes / no)",
    "以下操作需要您确认：\n{actions}\n是否批准？（确认 / 取消）",
)
_BARE_DECISIONS = {
    "approve": re.compile(
        r"(?:y|yes|yes please|approve|confirm|确认|确定|批准|同意|是|是的)[\s.!。！]*", re.IGNORECASE
    ),
    "reject": re.compile(r"(?:n|no|no thanks|reject|cancel|取消|拒绝|不同意|否|不|不要)[\s.!。！]*", re.IGNORECASE),
}


@dataclass(frozen=True)
class Answer:
    thread: str
    reply: str
    agents: list[str]
    """The sub-agents called in this turn, once for each call."""
    pending: list[dict[str, Any]]
    usage: Usage
    """Of this turn."""


def check_message(text: str) -> None:
    if not text.strip():
        raise InputError('The message is empty. Say what you need, as in: retinue ask "Where is order 9527?"')
    if len(text) > (limit := Limits().max_message_chars):
        raise InputError(f"The message has {len(text):,} characters, and the limit is {limit:,}. Send it in parts.")


def nothing_waits(thread: str) -> InputError:
    return InputError(f"Nothing waits for approval on thread {thread}. See: retinue trace {thread}")


class Conversation:
    def __init__(self, graph: ThreadGraph, thread: str, user: str | None) -> None:
        self.graph, self.thread = graph, thread
        self._config: RunnableConfig = {"configurable": {"thread_id": thread, "user_id": user}}
        self._shown = self._waiting()

    def finish_interrupted_turn(self) -> Answer | None:
        """Finish a turn that a crash cut short. One that ended in the model's error is left to the next message."""
        state = self.graph.get_state(self._config)
        if not state.tasks or any(task.error and task.name == SUPERVISOR for task in state.tasks):
            return None
        # An approval may have been given just before the crash, so a waiting turn is run as well. If not, it waits on.
        # No step runs where the turn was another process's, which has finished it in the meantime.
        steps = list(self.graph.stream(None, self._config, stream_mode="updates"))
        return None if not steps or (self._shown and self._waiting() == self._shown) else self._answer()

    def say(self, text: str) -> Answer:
        check_message(text)
        decision = next((kind for kind, bare in _BARE_DECISIONS.items() if bare.fullmatch(text.strip())), None)
        if self._waiting():
            if decision:
                return self.decide({"type": decision})
            remark("That was no yes or no, so what waited for approval is cancelled.")
        self.graph.invoke({"messages": [{"role": "user", "content": text}]}, self._config)
        return self._show()

    def decide(self, decision: dict[str, Any]) -> Answer:
        """Settle what the person has seen. An approval that came up since is shown, not settled."""
        if not (waiting := self._waiting()):
            raise nothing_waits(self.thread)
        seen = {key: {"decisions": [decision] * len(actions)} for key, actions in waiting.items() if key in self._shown}
        if seen:
            self.graph.invoke(Command(resume=seen), self._config)
        return self._show()

    def waiting_answer(self) -> Answer | None:
        return self._show() if self._waiting() else None

    def _waiting(self) -> dict[str, list[dict[str, Any]]]:
        interrupts = self.graph.get_state(self._config).interrupts
        asked = {each.id: each.value for each in interrupts if isinstance(each.value, dict)}
        return {key: value["action_requests"] for key, value in asked.items() if "action_requests" in value}

    def _show(self) -> Answer:
        self._shown = self._waiting()
        return self._answer()

    def _answer(self) -> Answer:
        state = self.graph.get_state(self._config).values
        events = self.graph.records.events(self.thread, state["turn"]["id"])
        pending = [action for actions in self._waiting().values() for action in actions]
        # On one line each, so that text inside an argument cannot pose as another action.
        listed = "\n".join(f"- {' '.join(action['description'].split())}" for action in pending)
        return Answer(
            self.thread,
            _WAITING.say(state["turn"]["language"], actions=listed) if pending else str(state["messages"][-1].text),
            [event.data["tool"] for event in events if event.type == "call" and event.data["subagent"]],
            pending,
            Usage.of(events),
        )
