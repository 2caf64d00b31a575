"""The events of `stream_mode="custom"`. They follow the transcript, so they hold no text that a guard may withdraw."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_stream_writer

from retinue.nodes.runtime.records import Event

Writer = Callable[[dict[str, Any]], None]

# LangGraph passes a subgraph's custom events on only with `subgraphs=True`, so the outermost writer is handed down.
_WRITER = "__retinue_writer"


def writer_of(config: RunnableConfig) -> Writer:
    writer: Writer = config["configurable"].get(_WRITER) or get_stream_writer()
    return writer


def subgraph_config(config: RunnableConfig, **configured: Any) -> RunnableConfig:
    """The config for a subgraph."""
    return {**config, "configurable": {**config["configurable"], _WRITER: writer_of(config), **configured}}


def without_stream(config: RunnableConfig) -> RunnableConfig:
    """The config for engine code that runs outside a graph."""
    return {**config, "configurable": {**config["configurable"], _WRITER: lambda event: None}}


def progress_of(event: Event) -> dict[str, Any] | None:
    match event.type:
        case "call" if event.data["subagent"]:
            return {"event": "started", "agent": event.data["tool"], "call": event.call}
        case "call":
            return {"event": "tool", "agent": event.agent, "tool": event.data["tool"], "call": event.call}
        case "result" if event.agent == event.data["tool"]:
            ending = {"status": event.data["status"], "seconds": event.seconds}
            return {"event": "finished", "agent": event.agent, "call": event.call, **ending}
        case "reply":
            choices = {"choices": event.data["choices"]} if "choices" in event.data else {}
            return {"event": "reply", "text": event.message, **choices}
    return None
