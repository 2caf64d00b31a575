"""Reuse a sub-agent's success for the same user and arguments.

Each entry carries the generation that was current when its work began, and an action starts a new generation. That
empties the user's entries in one write, and also voids a look-up that was still running when the action landed.
"""

import uuid
from typing import Any, NamedTuple

from retinue.nodes.runtime.records import Records
from retinue.nodes.spec.caller import Caller
from retinue.nodes.text.plain_json import digest

_GENERATION = "generation"
_FOR_EVER = 100 * 365 * 86_400


class Slot(NamedTuple):
    scope: str
    key: str
    generation: str
    value: Any


def look_up(records: Records, caller: Caller, *identity: Any) -> Slot:
    scope = _scope(caller)
    key = digest(*identity, caller.language, None if caller.user_id else caller.thread_id)
    found = records.cached(scope, [_GENERATION, key])
    generation = found.get(_GENERATION) or empty(records, caller)
    entry = found.get(key)
    return Slot(scope, key, generation, entry["value"] if entry and entry[_GENERATION] == generation else None)


def keep(records: Records, caller: Caller, slot: Slot, value: Any, seconds: float) -> None:
    records.cache(slot.scope, slot.key, {_GENERATION: slot.generation, "value": value}, caller.thread_id, seconds)


def empty(records: Records, caller: Caller) -> str:
    generation = uuid.uuid4().hex
    records.cache(_scope(caller), _GENERATION, generation, caller.thread_id, _FOR_EVER)
    return generation


def _scope(caller: Caller) -> str:
    """Threads with no user may be one person's, so an action in any of them empties them all."""
    return digest(caller.user_id)
