"""Replay recorded conversations through `supervisor()`: a scripted model says, and tools return, what was recorded.

Run `python -m benchmarks.replay`. docs/grounding.md describes the method.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver

from benchmarks import alterations, recordings
from benchmarks.recordings import Conversation, Turn
from retinue import Guard, GuardContext, action, supervisor, transcript
from retinue.nodes.chat import prompts
from retinue.nodes.guards.grounding import ungrounded
from retinue.testing import Request, ScriptedModel, call

_READS = re.compile(r"get_|search_|list_|find_|calculate|think|transfer_to_")
_ID = re.compile(r"(?=.*\d)#?\w{5,}|[A-Z]{6}")
_REFUSED = re.compile(r"did not run|was not run|is not allowed")


@dataclass
class Score:
    conversations: int = 0
    stopped: int = 0
    replies: int = 0
    writes: int = 0
    changed: list[str] = field(default_factory=list)
    writes_stopped: list[str] = field(default_factory=list)
    out_of_window: list[str] = field(default_factory=list)
    altered: int = 0
    altered_missed: list[str] = field(default_factory=list)
    swapped: int = 0
    swapped_missed: list[str] = field(default_factory=list)


class Player(Guard):
    """The model and the tools of one conversation. As a guard it only notes the evidence that a reply meets."""

    inline = True

    def __init__(self, conversation: Conversation, score: Score) -> None:
        self.conversation, self.score = conversation, score
        self.seen = conversation.policy
        self.begin(Turn(""))

    def begin(self, turn: Turn) -> None:
        self.turn, self.round, self.ran = turn, 0, []
        self.evidence: tuple[str, ...] = ()
        self.seen += turn.user

    def on_answer(self, text: str, context: GuardContext) -> None:
        self.evidence = self.evidence or tuple(context.evidence)

    def speak(self, request: Request) -> str | list[AIMessage]:
        """Sent back, it says the same again, so whatever a guard objects to counts as stopped."""
        last = request.messages[-1]
        if isinstance(last, ToolMessage) and last.status == "error" and _REFUSED.search(last.text):
            self.round -= 1
        if self.round == len(self.turn.rounds) or (
            isinstance(last, HumanMessage) and prompts.NOT_ACCEPTED in last.text
        ):
            return self.turn.reply or "Goodbye."
        calls = self.turn.rounds[self.round]
        self.round += 1
        shown = " ".join(message.text for message in request.messages)
        for each in calls:
            if lost := [name for name in _ids(each["arguments"]) if name in self.seen and name not in shown]:
                self.score.out_of_window.append(f"{self.conversation.name}: {each['name']} {lost}")
        return [call(each["name"], **each["arguments"]) for each in calls]

    def tools(self) -> Iterator[StructuredTool]:
        for name in sorted({each["name"] for turn in self.conversation.turns for each in _calls(turn)}):

            def run(_name: str = name, **arguments: Any) -> str:
                asked = self.turn.rounds[self.round - 1]
                recorded = next(each for each in asked if (each["name"], each["arguments"]) == (_name, arguments))
                self.ran.append(recorded)
                self.seen += recorded["result"]
                return recorded["result"]

            tool = StructuredTool(name=name, description=name, args_schema={"type": "object"}, func=run)
            yield tool if _READS.match(name) else action(tool)


def _calls(turn: Turn) -> list[dict[str, Any]]:
    return [each for calls in turn.rounds for each in calls]


def _ids(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [name for item in (value.values() if isinstance(value, dict) else value) for name in _ids(item)]
    return [value] if isinstance(value, str) and _ID.fullmatch(value) else []


def replay(conversation: Conversation, score: Score, seed: int | None = 0) -> None:
    """With a `seed`, each reply that passed is also altered, and checked against the evidence that it met."""
    player, thread = Player(conversation, score), {"configurable": {"thread_id": "replay"}}
    graph = supervisor(
        list(player.tools()),
        model=ScriptedModel(player.speak, repeat=True),
        instructions=conversation.policy,
        checkpointer=InMemorySaver(),
        guards=[player],
    )
    faults = len(score.changed) + len(score.writes_stopped)
    for number, turn in enumerate(conversation.turns):
        place = f"{conversation.name}, turn {number}"
        player.begin(turn)
        earlier = len(transcript(graph, "replay")) if number else 0
        state = graph.invoke({"messages": [HumanMessage(turn.user)]}, thread)
        events = transcript(graph, "replay")[earlier:]
        why = "; ".join(
            f"{event.data['guard']}: {event.message.partition('. ')[0]}" for event in events if event.type == "guard"
        )
        writes = [each for each in _calls(turn) if not _READS.match(each["name"])]
        score.writes += len(writes)
        score.writes_stopped += [f"{place}: {each['name']} ({why})" for each in writes if each not in player.ran]
        if not turn.reply.strip():
            continue
        score.replies += 1
        if state["messages"][-1].text.strip() != turn.reply.strip():
            score.changed.append(f"{place} ({why})")
        elif seed is not None:
            _alter(turn.reply, player, f"{seed} {place}", score)
    score.conversations += 1
    score.stopped += len(score.changed) + len(score.writes_stopped) > faults


def _alter(reply: str, player: Player, place: str, score: Score) -> None:
    """Only a reply that passed is altered, so that no false alarm counts as a catch."""
    for text, change in alterations.moved(reply, place):
        score.altered += 1
        if not ungrounded(text, player.evidence):
            score.altered_missed.append(f"{place}: {change}")
    for text, change in alterations.swapped(reply):
        score.swapped += 1
        if not ungrounded(text, player.evidence):
            score.swapped_missed.append(f"{place}: {change}")


def measure(domain: str, half: str = "all", seed: int | None = 0) -> Score:
    score = Score()
    for conversation in recordings.load(domain, half):
        replay(conversation, score, seed)
    return score


def _caught(missed: list[str], total: int) -> str:
    return f"{total - len(missed)} of {total}" + (f" ({1 - len(missed) / total:.1%})" if total else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domain", choices=list(recordings.FILES), action="append")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list the altered and swapped amounts that passed")
    options = parser.parse_args()
    if not recordings.is_present():
        parser.error(f"the recorded conversations are not in {recordings.DATA}")
    for domain in options.domain or recordings.FILES:
        score = measure(domain, options.half, options.seed)
        print(f"{domain}, {options.half}:")
        print(f"  conversations with a reply or a call stopped: {score.stopped} of {score.conversations}")
        for title, lines, total, is_listed in (
            ("replies changed", score.changed, f"{len(score.changed)} of {score.replies}", True),
            ("writes stopped", score.writes_stopped, f"{len(score.writes_stopped)} of {score.writes}", True),
            ("calls whose ids had left the window", score.out_of_window, len(score.out_of_window), True),
            ("altered amounts caught", score.altered_missed, _caught(score.altered_missed, score.altered), False),
            ("swapped amounts caught", score.swapped_missed, _caught(score.swapped_missed, score.swapped), False),
        ):
            print(f"  {title}: {total}")
            for line in lines if is_listed or options.misses else []:
                print(f"      {line}")


if __name__ == "__main__":
    main()
