"""Drive one thread for a user: send messages, decide on approvals, and recover from a crash or Ctrl-C."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot

from retinue.checkpoints.takeover import STAFF
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.checkpoints.transcripts import Usage
from retinue.cli import approval_prompt
from retinue.cli.output import print_stderr
from retinue.nodes.agents.agent import SUPERVISOR
from retinue.nodes.history.window import split_turns
from retinue.nodes.spec.errors import InputError
from retinue.nodes.spec.limits import Limits
from retinue.nodes.text.language import Language, language_of
from retinue.nodes.text.phrases import Phrase
from retinue.nodes.text.typed_decisions import DECISION_PATTERNS

_STOPPED_NOTE = "stopped at"
_APPROVAL_CANCELLED = Phrase(
    "That was no yes or no, so what waited for approval is cancelled.", "这不是“确认”或“取消”，所以待确认的操作已撤销。"
)
_WITH_STAFF = Phrase(
    "(Staff have this conversation, and will read that.)", "（工作人员已接手本次对话，会看到您的留言。）"
)
_EXCEPTION_HINT = Phrase(
    "An exception was raised in this turn. To see it: retinue trace {thread} --last 1",
    "本轮出现了异常。查看详情：retinue trace {thread} --last 1",
)


@dataclass(frozen=True)
class Answer:
    """The outcome of a turn. `--json` prints these fields."""

    thread: str
    reply: str
    agents: list[str]
    """The sub-agents called in this turn, once for each call."""
    pending: list[dict[str, Any]]
    """The actions that wait for approval. If there are any, `reply` asks about them."""
    usage: Usage
    """The model usage of this turn alone."""


def validate_message(text: str) -> None:
    if not text.strip():
        raise InputError('The message is empty. Say what you need, as in: retinue ask "Where is order 9527?"')
    if len(text) > (limit := Limits().max_message_chars):
        raise InputError(f"The message has {len(text):,} characters, and the limit is {limit:,}. Send it in parts.")


def no_pending_approval_error(thread: str) -> InputError:
    return InputError(f"Nothing waits for approval on thread {thread}. See: retinue trace {thread}")


class Conversation:
    """One user's thread on a graph. It tracks which approvals the user was shown, and decides only on those."""

    def __init__(self, graph: ThreadGraph, thread: str, user: str | None) -> None:
        self.graph, self.thread = graph, thread
        self.config: RunnableConfig = {"configurable": {"thread_id": thread, "user_id": user}}
        self.run_graph: Callable[[Any], bool] = self._run_blocking
        """Runs the graph on an input and returns whether any step ran. The chat replaces it to show progress."""
        self._shown_approvals = self._pending_approvals()

    def finish_interrupted_turn(self) -> Answer | None:
        """Finish a turn that a crash cut short, and return its answer. `None` if there is nothing new to show.

        A turn that failed with a model error, or that the user stopped, is not retried. The next message closes it.
        """
        state = self.graph.get_state(self.config)
        failed = any(task.error and task.name == SUPERVISOR for task in state.tasks)
        if not state.tasks or failed or self._was_stopped(state):
            return None
        # A turn that waits for approval is run too, because the decision may have been stored just before the crash.
        # Without a decision it pauses again. No step runs if another process has finished the turn in the meantime.
        ran = self.run_graph(None)
        return (
            None
            if not ran or (self._shown_approvals and self._pending_approvals() == self._shown_approvals)
            else self._build_answer()
        )

    def say(self, text: str) -> Answer:
        """Send a message. While an approval is pending, a plain yes or no decides it, and other text cancels it."""
        validate_message(text)
        decision = next((kind for kind, pattern in DECISION_PATTERNS.items() if pattern.fullmatch(text.strip())), None)
        if self._pending_approvals():
            if decision:
                return self.decide({"type": decision})
            print_stderr(_APPROVAL_CANCELLED.say(language_of(text)))
        self.run_graph({"messages": [{"role": "user", "content": text}]})
        return self._present()

    def decide(self, decision: dict[str, Any]) -> Answer:
        """Apply a decision to the approvals that the user has seen. A newer one is shown instead of decided."""
        if not (waiting := self._pending_approvals()):
            raise no_pending_approval_error(self.thread)
        seen = {
            key: {"decisions": [decision] * len(actions)}
            for key, actions in waiting.items()
            if key in self._shown_approvals
        }
        if seen:
            self.run_graph(Command(resume=seen))
        return self._present()

    def reopen(self) -> Answer | None:
        """Return what a user coming back must see first: a pending approval, or the answer to an interrupted turn."""
        if finished := self.finish_interrupted_turn():
            print_stderr("The last turn was cut short, and is now finished.")
        return self._present() if finished or self.has_pending_approval() else None

    def stop(self) -> list[str]:
        """Abandon a turn after Ctrl-C, and return the names of the actions that it had already started.

        Unlike a crashed turn, no later command resumes it or decides on its approval. The next message closes it.
        """
        state = self.graph.get_state(self.config)
        if not state.tasks:
            return []
        self.graph.records.write(self.thread, [], {_STOPPED_NOTE: state.config["configurable"]["checkpoint_id"]})
        turn = state.values.get("turn", {}).get("id", "")
        events = self.graph.records.events(self.thread, turn, types=("action", "reply"))
        # Until a turn's first step ends, the state still names the previous turn. A reply shows that this is the case.
        return [] if any(event.type == "reply" for event in events) else [event.data["tool"] for event in events]

    def has_pending_approval(self) -> bool:
        return bool(self._pending_approvals())

    def language(self) -> Language:
        language: Language = self.graph.get_state(self.config).values["turn"]["language"]
        return language

    def _run_blocking(self, graph_input: Any) -> bool:
        return bool(list(self.graph.stream(graph_input, self.config, stream_mode="updates")))

    def _was_stopped(self, state: StateSnapshot) -> bool:
        stopped_at = self.graph.records.note(self.thread, _STOPPED_NOTE)
        return stopped_at is not None and stopped_at == state.config["configurable"].get("checkpoint_id")

    def _pending_approvals(self) -> dict[str, list[dict[str, Any]]]:
        """The actions that wait for approval, by interrupt id. A stopped turn has none."""
        state = self.graph.get_state(self.config)
        interrupts = () if self._was_stopped(state) else state.interrupts
        asked = {each.id: each.value for each in interrupts if isinstance(each.value, dict)}
        return {key: value["action_requests"] for key, value in asked.items() if "action_requests" in value}

    def _present(self) -> Answer:
        """Build the answer, mark its approvals as seen, and print a hint if the turn raised an exception."""
        self._shown_approvals = self._pending_approvals()
        turn = self.graph.get_state(self.config).values["turn"]
        if self.graph.records.events(self.thread, turn["id"], types=("error",)):
            print_stderr(_EXCEPTION_HINT.say(turn["language"], thread=shlex.quote(self.thread)))
        return self._build_answer()

    def _build_answer(self) -> Answer:
        state = self.graph.get_state(self.config).values
        events = self.graph.records.events(self.thread, state["turn"]["id"])
        pending = [action for actions in self._pending_approvals().values() for action in actions]
        return Answer(
            self.thread,
            approval_prompt.as_text(pending, state["turn"]["language"]) if pending else _reply_in(state),
            [event.data["tool"] for event in events if event.type == "call" and event.data["subagent"]],
            pending,
            Usage.of(events),
        )


def _reply_in(state: dict[str, Any]) -> str:
    """With what staff wrote since the user's message before, which a terminal had no way to show."""
    *earlier, this = split_turns(state["messages"])
    from_staff = [
        f"{each.response_metadata['by']}: {each.text}"
        for each in (earlier[-1] if earlier else [])
        if each.response_metadata.get("written_by") == STAFF
    ]
    is_unanswered = isinstance(this[-1], HumanMessage)
    return "\n\n".join([*from_staff, _WITH_STAFF.say(state["turn"]["language"]) if is_unanswered else this[-1].text])
