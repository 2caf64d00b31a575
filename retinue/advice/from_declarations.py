"""Advice from an application's declarations alone."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations

from retinue.advice.descriptions import likeness, says_when, sentences, topics
from retinue.advice.point import Advice
from retinue.advice.rosters import Roster, agents_under, rosters
from retinue.advice.writes import is_verb, unguarded_writes
from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.spec.errors import one_line
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.tool import Tool
from retinue.nodes.text.language import HAN

MOST_TOOLS = 10
MOST_SCHEMA_TOKENS = 2_000
MOST_TOKENS_OF_ONE = 600
SUBAGENTS_ALIKE = 0.55
TOOLS_ALIKE = 0.8
"""Higher, since tools that do different things to one object share most of their words."""


def advise(root: Agent) -> list[Advice]:
    models = [agent for agent in agents_under(root) if isinstance(agent, ModelAgent)]
    fallbacks = {agent.callees[agent.fallback] for agent in models if agent.fallback}
    found: list[Advice] = []
    for roster in rosters(root):
        if roster.kind != "pipeline":
            chosen = {name: each for name, each in roster.callees.items() if each not in fallbacks}
            found += [*_descriptions(chosen), *_overlaps(chosen), *_size(roster)]
        found += unguarded_writes(roster)
    return list(dict.fromkeys(found))


def _descriptions(callees: Mapping[str, Tool | SubAgentSpec]) -> Iterator[Advice]:
    """A plain tool's "Look up an order." says enough, so only one that says nothing beyond its name is named."""
    for name, callee in callees.items():
        first, *later = sentences(callee.signature.description)
        if says_when(first) if isinstance(callee, SubAgentSpec) else topics(first):
            continue
        better = next(filter(says_when, later), None)
        opening = "当用户询问……时使用。" if HAN.search(first) else "Use when the user asks …"
        yield Advice(
            "description",
            name,
            f'Its first sentence does not say when to use it: "{one_line(first, 100)}"',
            f'Put this sentence first: "{one_line(better, 100)}"'
            if better
            else f'Begin with the requests that it should get: "{opening}"',
        )


def _overlaps(callees: Mapping[str, Tool | SubAgentSpec]) -> Iterator[Advice]:
    """Those that resemble each other are named together, however many they are."""
    groups: list[tuple[list[str], str]] = []
    for (one, mine), (other, theirs) in combinations(callees.items(), 2):
        if not (cause := _overlap(mine, theirs)):
            continue
        if names := next((names for names, _ in groups if one in names or other in names), None):
            names += [name for name in (one, other) if name not in names]
        else:
            groups.append(([one, other], cause))
    for names, cause in groups:
        fix = "Merge them, or make each first sentence name what only that one handles."
        yield Advice("overlap", ", ".join(names), f"A model may pick the wrong one: {cause}", fix)


def _overlap(one: Tool | SubAgentSpec, other: Tool | SubAgentSpec) -> str | None:
    texts = one.signature.description, other.signature.description
    score, shared = max(likeness(*texts), likeness(*map(_occasion, texts)))
    threshold = TOOLS_ALIKE if isinstance(one, Tool) and isinstance(other, Tool) else SUBAGENTS_ALIKE
    if score >= threshold or texts[0] == texts[1]:
        return f"their descriptions share {one_line(', '.join(shared), 100) or 'every word'}."
    examples = {*one.signature.examples} & {*other.signature.examples}
    return f'both have the example "{one_line(min(examples), 100)}"' if examples else None


def _occasion(description: str) -> str:
    """The sentence that says when to use it, or else the first."""
    every = sentences(description)
    return next(filter(says_when, every), every[0])


def _size(roster: Roster) -> Iterator[Advice]:
    if len(roster.callees) > MOST_TOOLS:
        yield Advice(
            "too many tools",
            roster.path,
            f"Its model chooses among {len(roster.callees)} tools and sub-agents. The advised most is {MOST_TOOLS}.",
            f"Group related tools into a sub-agent, and related sub-agents with department(…).{_groups(roster)}",
        )
    total, largest = sum(roster.tokens.values()), Counter(roster.tokens).most_common(3)
    if total > MOST_SCHEMA_TOKENS or (largest and largest[0][1] > MOST_TOKENS_OF_ONE):
        listed = ", ".join(f"{name} ({tokens:,})" for name, tokens in largest)
        yield Advice(
            "schema size",
            roster.path,
            f"Each of its requests carries about {total:,} tokens of schema. The largest: {listed}.",
            "Shorten descriptions, drop parameters that code can fill, or move rarely used tools into a sub-agent.",
        )


def _groups(roster: Roster) -> str:
    words = Counter(word for name in roster.callees for word in topics(name).values() if not is_verb(word))
    shared = [f"{word} ({count})" for word, count in words.most_common(4) if 1 < count < len(roster.callees)]
    return f" Words that their names share: {', '.join(shared)}." if shared else ""
