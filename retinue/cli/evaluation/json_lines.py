"""Read a file of cases, one JSON value to a line."""

import json
from pathlib import Path
from typing import Any

from retinue.nodes.spec.errors import InputError

MAX_BYTES = 20_000_000
_FORMS = '{"text": "…", "accept": ["name"]} or {"name": "…", "turns": [{"say": "…"}]}'


def read_lines(path: Path) -> dict[int, Any]:
    """The values by line number."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
        raw = path.read_bytes()
        text = raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. Save it again as UTF-8.") from None
    records = {}
    # Not `splitlines`, which also breaks at separators that JSON allows inside a string.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            if line.strip():
                records[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = f"it is not valid JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{path}, line {number}: {cause}. Write {_FORMS}.") from None
    if not records:
        raise InputError(f"{path} holds no requests or conversations. Write one to a line: {_FORMS}.")
    return records
