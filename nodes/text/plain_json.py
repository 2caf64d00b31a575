"""JSON as it is stored and shown to a model: compact, readable in any script, and always encodable."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

MAX_DEPTH = 200
"""The most levels of lists and objects. Code that walks a value recurses, and the store refuses more than 255."""
_DATA_DEPTH = MAX_DEPTH - 10  # Data must still be readable inside a `Result`, or a list of them.


def encodable(text: str) -> str:
    """Replace lone surrogates, which no database or HTTP client accepts."""
    return text.encode("utf-8", "replace").decode()


def jsonable(value: Any) -> Any:
    """Lists and objects that lie too deep become their JSON text."""
    plain = to_jsonable_python(value, fallback=str, bytes_mode="base64")
    return _flattened(plain, _DATA_DEPTH) if _is_deeper(plain, _DATA_DEPTH) else plain


def _flattened(value: Any, depth: int) -> Any:
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return dumps(value)
    if isinstance(value, list):
        return [_flattened(item, depth - 1) for item in value]
    return {name: _flattened(item, depth - 1) for name, item in value.items()}


@cache
def _writer(sort_keys: bool, allow_nan: bool) -> Callable[[Any], str]:
    options: dict[str, Any] = {"sort_keys": sort_keys, "allow_nan": allow_nan}
    return json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=jsonable, **options).encode


def dumps(value: Any, *, sort_keys: bool = False) -> str:
    try:
        return encodable(_writer(sort_keys, False)(value))
    except ValueError:  # JSON has no NaN or Infinity, so they become text.
        return dumps(json.loads(_writer(sort_keys, True)(value), parse_constant=str), sort_keys=sort_keys)


def loads_or_none(text: str) -> Any:
    """Text that is nested deeper than `MAX_DEPTH` does not count as JSON."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return None if text.count("[") + text.count("{") > MAX_DEPTH and _is_deeper(value, MAX_DEPTH) else value


def _is_deeper(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth + 1):
        if not (containers := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    return True


def digest(*values: Any) -> str:
    """A short name for these values, the same in every process."""
    return hashlib.blake2b(dumps(values, sort_keys=True).encode(), digest_size=12).hexdigest()


def leaves(value: Any) -> list[str]:
    """Every string and number inside a JSON value, as text, without the keys."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item)]
    return [] if value is None or isinstance(value, bool) else [str(value)]
