"""Read a sub-agent's last message as a `Result`, and hold it to the `output` schema."""

import re
from typing import Any

from pydantic import BaseModel

from retinue.nodes.spec.result import STATUSES, Result
from retinue.nodes.spec.validation import InvalidArgumentsError, parse
from retinue.nodes.text.plain_json import loads_or_none

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_BEGINS_A_RESULT = re.compile(rf'(?:```(?:json)?)?\s*\{{\s*"status"\s*:\s*"(?:{"|".join(STATUSES)})"')


def read_answer(text: str, output: type[BaseModel] | None) -> Result:
    fenced = _FENCED.search(text)
    value: Any = loads_or_none(text) or (fenced and loads_or_none(fenced[1]))
    if isinstance(value, dict) and value.get("status") in STATUSES:
        given = {name: each for name, each in value.items() if each is not None}
        return Result.model_validate(parse(Result, given))
    if _BEGINS_A_RESULT.match(text):
        raise InvalidArgumentsError("it is not valid JSON")
    if output is None or not text.strip():
        return Result.success(text)
    if isinstance(value, dict):
        return Result.success(data=value)
    raise InvalidArgumentsError("it must be JSON with status, message and data")


def fit_output(result: Result, output: type[BaseModel] | None) -> Result:
    if output is None or result.status != "success":
        return result
    data = parse(output, {} if result.data is None else result.data)
    return result.model_copy(update={"data": data.model_dump(mode="json", by_alias=True)})
