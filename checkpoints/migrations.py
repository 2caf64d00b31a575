"""Bring the rows of an older thread store up to date."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from retinue.nodes.runtime.records import SIGNED_IN
from retinue.nodes.text.plain_json import digest

# Another application may have a note of the same name, so it counts only after a sign-in or for the demo customer.
_SIGNED_IN_AT_THE_DESK = (
    "SELECT thread_id, value FROM retinue_notes AS note JOIN retinue_threads USING (thread_id) "
    "WHERE name = ? AND ((value = ? AND owner IS NULL) OR EXISTS "
    "(SELECT 1 FROM retinue_events WHERE thread_id = note.thread_id AND type = 'action' AND body LIKE ?))"
)


def mark_signed_in_threads(execute: Callable[[str, Sequence[Any]], list[tuple[Any, ...]]]) -> None:
    """In format 1, only a note of the support desk's says who signed in, and another user may own the thread."""
    found = execute(_SIGNED_IN_AT_THE_DESK, (digest("tool", "customer"), '"demo"', '%"tool":"sign_in_by_%'))
    for thread, value in found:
        user = json.dumps(json.loads(value))  # As an owner is spelled.
        execute("INSERT INTO retinue_notes VALUES (?, ?, ?) ON CONFLICT DO NOTHING", (thread, SIGNED_IN, user))
        execute("UPDATE retinue_threads SET owner = NULL WHERE thread_id = ? AND owner <> ?", (thread, user))
