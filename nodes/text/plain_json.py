"""JSON as it is stored and shown to a model: compact, readable in any script, and always encodable."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python


def encodable(text: str) -> str:
    """Replace lone surrogates, which no database or HTTP client accepts."""
    return text.encode("utf-8", "replace").decode()


def jsonable(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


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
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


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
