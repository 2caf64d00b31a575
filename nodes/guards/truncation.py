"""Cut a result to size and keep it valid JSON. Long text and lists shrink first, so ids and amounts stay whole."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from retinue.nodes.guards.base import CallRequest, Guard, GuardContext, Verdict
from retinue.nodes.spec.result import Result
from retinue.nodes.text.plain_json import dumps, loads_or_none

CONDENSABLE_CHARS = 100_000
SHORT_TEXT = 64
CHARS_PER_ITEM = 16
# Half of an id or an amount would read as another one.
_CUT_FIGURE = re.compile(r"[#$A-Za-z_-]{0,32}\d[\w.,:/-]{0,32}$", re.ASCII)


@dataclass(frozen=True)
class Truncation(Guard):
    name = "truncation"
    inline = True
    by_sentence = True

    limit: int
    by_tool: Mapping[str, int]
    """The tools that have a limit of their own."""
    result_limit: int = 0
    """A higher limit for a plain tool's `Result`."""

    def after_call(self, call: CallRequest, text: str, context: GuardContext) -> Verdict | str | None:
        is_tools_result = context.result is not None and context.written_by == "tool"
        limit = self.by_tool.get(call.tool) or max(self.limit, self.result_limit if is_tools_result else 0)
        if len(text) <= limit:
            return None
        value = None if context.result else loads_or_none(text)
        if isinstance(value, dict | list) and len(compact := dumps(value)) <= limit:
            return compact  # Only its spaces and escapes were too many, so nothing is lost.
        return Verdict.truncate(shrink(text, context.result, limit))


def shrink(text: str, result: Result | None, limit: int) -> str:
    """`result` is what the text holds, if it is a `Result`'s JSON."""
    if len(text) <= limit:
        return text
    return shrink_result(result, limit).to_json() if result else shrink_value(text, limit)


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
