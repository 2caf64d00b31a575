"""Whoever reads the `custom` stream: what they have been shown, and which agent's words would reach them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig

from retinue.nodes.agents.agent import Agent
from retinue.nodes.guards.base import CallRequest
from retinue.nodes.runtime.stream_events import Writer
from retinue.nodes.text.sentences import sentences

LISTENER = "__retinue_listener"
"""Its key in a run's config. There is none under `invoke`, so that models are then not streamed."""


class Shown:
    """The deltas of one run since its last `reset`, joined."""

    def __init__(self) -> None:
        self._text = ""
        self._lock = threading.Lock()

    def begin_with(self, text: str, write: Writer) -> None:
        """The reply will begin with this. A repaired answer that begins as the first did sends nothing twice."""
        if not self._text.startswith(text):
            self.become(text, write)

    def become(self, text: str, write: Writer) -> None:
        with self._lock:
            if not text.startswith(self._text):
                self._text = ""
                write({"event": "reset"})
            for sentence in sentences(text[len(self._text) :]):
                write({"event": "delta", "text": sentence})
            self._text = text


class Relay(NamedTuple):
    """An agent that will pass on the answer to its call, word for word."""

    agent: Agent
    call: CallRequest
    inside: str


@dataclass(frozen=True)
class Listener:
    root: Agent
    shown: Shown = field(default_factory=Shown)
    windows: dict[str, Sequence[AnyMessage]] = field(default_factory=dict)
    """The messages of the agents that relay, by the call that each is answering. Their guards may read them."""
    relays: tuple[Relay, ...] = ()
    """Between the agent at work and the user, nearest first."""

    def through(self, relay: Relay) -> "Listener":
        return replace(self, relays=(relay, *self.relays))


def listener_for(root: Agent, config: RunnableConfig, stream_mode: Any) -> Listener | None:
    modes = [stream_mode] if isinstance(stream_mode, str) else stream_mode or ()
    return Listener(root) if "custom" in modes and config["configurable"].get("deltas", True) else None


def listener_of(config: RunnableConfig, agent: Agent) -> Listener | None:
    """A tool may run another graph, which inherits the config. Its words are not the reply."""
    listener: Listener | None = config["configurable"].get(LISTENER)
    return listener if listener and listener.root.tree is agent.tree else None
