"""A sub-agent's memory of its own earlier calls. Its caller's state holds it, so parallel calls cannot mix it up."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from retinue.nodes.agents.agent import Agent, CalledAgent, ModelSubAgent, Pipeline
from retinue.nodes.calls.outcomes import result_in, shortened
from retinue.nodes.chat.content_filter import withheld
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.history.window import window
from retinue.nodes.history.window_size import window_size
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.spec.result import CANCELLED, read_result
from retinue.nodes.state import Call, Outcome, SubAgentState

Memory = Mapping[str, list[AnyMessage]]


class Remembered(NamedTuple):
    messages: list[AnyMessage]
    evidence: list[str]
    """What its tools told it stays evidence for as long as it remembers."""
    below: Memory
    """The memory of its own sub-agents."""


def paused_at(path: str) -> str:
    """Where in `memory` a pipeline keeps the run that waits for the answer to a question."""
    return f"{path}/(paused)"


def load(agent: CalledAgent, call: Call, memory: Memory) -> Remembered:
    """Even without `memory=True`, a pipeline's step remembers its own question until that is answered."""
    continues = agent.spec.memory or "answer" in call
    messages = memory.get(agent.path, []) if continues else []
    evidence = [
        figures_only(message.text)
        for message in messages
        if isinstance(message, ToolMessage) and message.status == "success" and message.name not in agent.children
    ]
    left_out = (agent.path,) if continues else (agent.path, paused_at(agent.path))
    return Remembered(messages, evidence, {path: kept for path, kept in memory.items() if path not in left_out})


def save(caller: Agent, agent: CalledAgent, before: Memory, end: SubAgentState) -> Memory:
    """The entries of the caller's `memory` that this call has changed."""
    result = result_in(end["outcome"])
    asked_in_pipeline = isinstance(caller, Pipeline) and result and result.status == "needs_more_input"
    if agent.spec.memory or asked_in_pipeline:
        messages = [*withheld(end["messages"], end["progress"].get("filtered", ()))]
        return end["memory"] | {agent.path: remember(agent, messages, end["outcome"])}
    return end["memory"] | ({agent.path: []} if before.get(agent.path) else {})


def remember(agent: CalledAgent, messages: list[AnyMessage], outcome: Outcome) -> list[AnyMessage]:
    """A call's messages, closed by its result, within `history_tokens`."""
    closing = AIMessage(shortened(outcome, agent.limits.max_result_chars)["content"])
    return window([*messages, closing], window_size(agent), turns_kept=1)


def in_words(agent: ModelSubAgent, messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Its earlier answers as plain text, wherever that loses no data.

    A small model that has seen itself answer in JSON goes on to write its next call as JSON text, which does not run.
    """
    if agent.spec.output or is_keyless(agent.model):
        return messages
    sent = [*messages]
    for index, (before, message) in enumerate(pairwise(messages), start=1):
        result = read_result(message.text) if isinstance(message, AIMessage) and not message.tool_calls else None
        if result and result.message and (result.data in (None, CANCELLED) or result == read_result(before.text)):
            sent[index] = message.model_copy(update={"content": result.message})
    return sent
