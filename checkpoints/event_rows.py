"""An event as a row. What was said, approved and done stays JSON, and the steps in between are compressed."""

import json
from base64 import b64decode, b64encode

from retinue.checkpoints import dictionaries
from retinue.nodes.runtime.records import Event, EventType
from retinue.nodes.text.plain_json import dumps

_OWN_COLUMNS = ("key", "turn", "type", "tokens")
_EMPTY_BY_DEFAULT = ("call", "data", "seconds")
_STEPS = ("model", "shortcut", "call", "result")

COLUMNS = ", ".join([*_OWN_COLUMNS, "body"])


def row_of(event: Event, *, as_text: bool) -> tuple[str, str, str, int, str | bytes]:
    """`as_text` is for a database whose text columns take no bytes."""
    left_out = {*_OWN_COLUMNS, *(name for name in _EMPTY_BY_DEFAULT if not getattr(event, name))}
    body = dumps({name: value for name, value in vars(event).items() if name not in left_out})
    stored: str | bytes = body
    if event.type in _STEPS:
        frame = dictionaries.compress(body.encode(), dictionaries.EVENT)
        stored = b64encode(frame).decode() if as_text else frame
    return event.key, event.turn, event.type, event.tokens, stored


def event_in(key: str, turn: str, kind: EventType, tokens: int, body: str | bytes) -> Event:
    """Raises `ValueError` or `TypeError` for a damaged row."""
    if isinstance(body, str) and not body.startswith("{"):
        body = b64decode(body)
    plain = dictionaries.decompress(body, dictionaries.EVENT) if isinstance(body, bytes) else body
    return Event(key=key, turn=turn, type=kind, tokens=tokens, **json.loads(plain))
