"""Each agent of an application, with what it can call."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from retinue.nodes.agents.agent import Agent, GraphSubAgent, ModelAgent, Pipeline
from retinue.nodes.interop.foreign_tools import tools_inside
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.tool import LangChainTool, Tool
from retinue.nodes.text.language import estimate_tokens
from retinue.nodes.text.plain_json import dumps


@dataclass(frozen=True)
class Roster:
    """One agent and what it can call."""

    path: str
    callees: Mapping[str, Tool | SubAgentSpec]
    kind: Literal["model", "pipeline", "graph"]
    """What chooses among them: its model, a fixed order, or a graph that Retinue did not build."""
    tokens: Mapping[str, int]
    """Each schema's estimated size as an endpoint is sent it. A pipeline sends none."""
    reviewed: frozenset[str] = frozenset()
    """The tools that a graph's human-in-the-loop middleware asks a person about."""


def rosters(agent: Agent) -> list[Roster]:
    """Of this agent and of all below it, each before its sub-agents."""
    path, callees = agent.path or agent.name, agent.callees
    if isinstance(agent, Pipeline):
        own = Roster(path, callees, "pipeline", {})
    elif isinstance(agent, ModelAgent):
        own = Roster(path, callees, "model", _tokens(callees, agent.fallback))
    else:
        assert isinstance(agent, GraphSubAgent)
        inside = list(tools_inside(agent.spec.graph))
        callees = {each.tool.name: LangChainTool(each.tool) for each in inside}
        reviewed = frozenset(callees) - {each.tool.name for each in inside if not each.is_reviewed}
        own = Roster(path, callees, "graph", _tokens(callees), reviewed)
    return [own, *(roster for child in agent.children.values() for roster in rosters(child))]


def agents_under(agent: Agent) -> Iterator[Agent]:
    yield agent
    for child in agent.children.values():
        yield from agents_under(child)


def _tokens(callees: Mapping[str, Tool | SubAgentSpec], fallback: str | None = None) -> dict[str, int]:
    return {
        name: estimate_tokens(dumps(replace(each.signature, fallback=name == fallback).as_tool()))
        for name, each in callees.items()
    }
