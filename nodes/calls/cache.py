"""Reuse a sub-agent's success for the same application, user and arguments.

Each entry carries the generation that was current when its work began, and an action starts a new generation. That
empties the user's entries in one write, and also voids a look-up that was still running when the action landed.
Applications share a user's generation, since an action in one may change what another reads.
"""

import uuid
from typing import Any, NamedTuple

from retinue.nodes.agents.agent import Agent, CalledAgent
from retinue.nodes.calls.outcomes import result_in
from retinue.nodes.context import RunContext
from retinue.nodes.runtime.records import CACHE_GENERATION, cache_scope
from retinue.nodes.spec.callables import name_of
from retinue.nodes.spec.instructions import fixed_content
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text.plain_json import digest

_FOR_EVER = 100 * 365 * 86_400


class Entry(NamedTuple):
    key: str
    generation: str
    seconds: float
    outcome: Outcome | None
    """`None` on a miss."""


async def look_up(context: RunContext[Agent], child: CalledAgent, call: Call) -> Entry | None:
    """`None` where the call is not one to cache."""
    if not child.spec.cache_seconds or "answer" in call:
        return None
    thread = None if context.user else context.thread
    asked = (call["arguments"], context.turn["language"], thread)
    key = digest(child.tree.application, child.path, _declaration(child), *asked)
    found = await context.use_store(context.records.cached, cache_scope(context.user), [CACHE_GENERATION, key])
    generation = found.get(CACHE_GENERATION) or await empty(context)
    outcome = found[key]["value"] if key in found and found[key][CACHE_GENERATION] == generation else None
    if outcome:
        context.record("cache", "Answered from the cache.", agent=child.name, call=call["key"])
    return Entry(key, generation, child.spec.cache_seconds, outcome)


async def keep_success(context: RunContext[Agent], entry: Entry, outcome: Outcome, shown: Outcome) -> None:
    """`outcome` is kept as the sub-agent gave it, since a hit passes the caller's guards again."""
    result = result_in(shown)
    if result and result.status == "success" and not result.truncated:
        value = {CACHE_GENERATION: entry.generation, "value": outcome}
        await context.use_store(
            context.records.cache, cache_scope(context.user), entry.key, value, context.thread, entry.seconds
        )


async def empty(context: RunContext[Agent]) -> str:
    """Returns the new generation."""
    generation = uuid.uuid4().hex
    await context.use_store(
        context.records.cache, cache_scope(context.user), CACHE_GENERATION, generation, context.thread, _FOR_EVER
    )
    return generation


def _declaration(agent: CalledAgent) -> list[Any]:
    """Tells apart the sub-agents of applications that have no name. It is the same in every process."""
    signatures = [each.signature for each in (agent.spec, *agent.callees.values())]
    described = [(each.name, each.description, each.parameters) for each in signatures]
    output = agent.spec.output and list(agent.spec.output.model_fields)
    instructions = getattr(agent.instructions, "__qualname__", None) or fixed_content(agent.instructions)
    shortcut = agent.spec.shortcut and name_of(agent.spec.shortcut)
    return [instructions, shortcut, described, output, [_declaration(child) for child in agent.children.values()]]
