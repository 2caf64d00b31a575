"""Reuse a sub-agent's success for the same user and arguments.

Each entry carries the generation that was current when its work began, and an action starts a new generation. That
empties the user's entries in one write, and also voids a look-up that was still running when the action landed.
"""

import uuid
from typing import NamedTuple

from retinue.nodes.agents.agent import Agent, CalledAgent
from retinue.nodes.calls.outcomes import result_in
from retinue.nodes.context import RunContext
from retinue.nodes.state import Call, Outcome
from retinue.nodes.text.plain_json import digest

_GENERATION = "generation"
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
    key = digest(child.path, child.instructions, call["arguments"], context.turn["language"], thread)
    found = await context.use_store(context.records.cached, _scope(context), [_GENERATION, key])
    generation = found.get(_GENERATION) or await empty(context)
    outcome = found[key]["value"] if key in found and found[key][_GENERATION] == generation else None
    if outcome:
        context.record("cache", "Answered from the cache.", agent=child.name, call=call["key"])
    return Entry(key, generation, child.spec.cache_seconds, outcome)


async def keep_success(context: RunContext[Agent], entry: Entry, outcome: Outcome, shown: Outcome) -> None:
    """`outcome` is kept as the sub-agent gave it, since a hit passes the caller's guards again."""
    result = result_in(shown)
    if result and result.status == "success" and not result.truncated:
        value = {_GENERATION: entry.generation, "value": outcome}
        await context.use_store(context.records.cache, _scope(context), entry.key, value, context.thread, entry.seconds)


async def empty(context: RunContext[Agent]) -> str:
    """Returns the new generation."""
    generation = uuid.uuid4().hex
    await context.use_store(context.records.cache, _scope(context), _GENERATION, generation, context.thread, _FOR_EVER)
    return generation


def _scope(context: RunContext[Agent]) -> str:
    """Threads with no user may be one person's, so an action in any of them empties them all."""
    return digest(context.user)
