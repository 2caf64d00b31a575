"""Cut a result to size and keep it valid JSON. Long text and lists shrink first, so ids and amounts stay whole."""

import re
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from retinue.nodes.spec.result import Result
from retinue.nodes.text.plain_json import dumps, loads_or_none

SHORT_TEXT = 64
CHARS_PER_ITEM = 16
# Half of an id or an amount would read as another one.
_CUT_FIGURE = re.compile(r"[#$A-Za-z_-]{0,32}\d[\w.,:/-]{0,32}$", re.ASCII)


def shrink_result(result: Result, limit: int) -> Result:
    def rebuilt(parts: list[Any]) -> Result:
        return Result.model_construct(status=result.status, data=parts[0], message=parts[1] or "", truncated=True)

    if len(result.to_json()) <= limit:
        return result
    return rebuilt(_largest([result.data, result.message], limit, lambda parts: rebuilt(parts).to_json()))


def shrink_value(content: str, limit: int) -> str:
    """A plain tool's return, which is text or JSON."""

    def wrapped(parts: list[Any]) -> str:
        return dumps({"data": parts[0], "truncated": True})

    if len(content) <= limit:
        return content
    value = loads_or_none(content)
    return wrapped(_largest([value if isinstance(value, dict | list) else content], limit, wrapped))


def _largest(parts: list[Any], limit: int, written: Callable[[list[Any]], str]) -> list[Any]:
    """The parts at the largest size that fits. Fields are dropped only where shorter text and lists are not enough."""
    sentence = max(SHORT_TEXT, limit // 32)  # A message or a link is not cut to make room for one more item.
    cuts: list[Callable[[int], list[Any]]] = [
        lambda size: [_shrunk(part, max(size, sentence), size // CHARS_PER_ITEM, None) for part in parts],
        lambda size: [_shrunk(part, max(size, SHORT_TEXT), size // CHARS_PER_ITEM, None) for part in parts],
        lambda size: [_shrunk(part, SHORT_TEXT, 0, size) for part in parts],
        lambda size: [_shrunk(part, min(size, SHORT_TEXT), 0, 0) for part in parts],
    ]
    for cut in cuts:
        sizes = range(limit * CHARS_PER_ITEM)
        too_large = bisect_left(sizes, True, key=lambda size, cut=cut: len(written(cut(size))) > limit)  # type: ignore[misc]
        if too_large:
            return cut(too_large - 1)
    return [None] * len(parts)


def _shrunk(value: Any, chars: int, items: int, fields: int | None) -> Any:
    if isinstance(value, str) and len(value) > chars:
        kept = value[:chars]
        return f"{kept[:-SHORT_TEXT]}{_CUT_FIGURE.sub('', kept[-SHORT_TEXT:])}…"
    if isinstance(value, list):
        return [_shrunk(item, chars, items, fields) for item in value[:items]]
    if isinstance(value, dict):
        names = list(value)
        if fields is not None:
            names = sorted(names, key=lambda name: isinstance(value[name], dict | list))[:fields]
        return {name: _shrunk(value[name], chars, items, fields) for name in names}
    return value
