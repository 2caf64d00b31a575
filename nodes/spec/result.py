"""What a sub-agent returns."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

from langchain_core.messages.tool import ToolOutputMixin
from pydantic import BaseModel, ValidationError, field_validator

from retinue.nodes.spec.choices import CHOICES, lines_of, numbered
from retinue.nodes.spec.validation import InvalidArgumentsError, by_position, parse
from retinue.nodes.text.plain_json import dumps, jsonable, loads_or_none

Status = Literal["success", "failed", "needs_more_input"]
STATUSES = get_args(Status)

UNKNOWN = {"outcome": "unknown"}
"""The `data` of a failure in which an action may have taken effect."""
CANCELLED = {"outcome": "cancelled"}
"""The `data` of a call that a new message cut short."""
REJECTED = {"outcome": "rejected"}
WAITING = {"outcome": "waits for staff"}

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_BEGINS_A_RESULT = re.compile(rf'(?:```(?:json)?)?\s*\{{\s*"status"\s*:\s*"(?:{"|".join(STATUSES)})"')


class Result(BaseModel, ToolOutputMixin):  # The mixin lets a LangChain tool return one without turning it into text.
    """A sub-agent's answer. It reaches the supervisor as JSON in a `ToolMessage`."""

    status: Status
    data: Any = None
    """Facts for a program or another agent, as JSON."""
    message: str = ""
    """The answer in words. With relay, the user reads exactly this."""
    truncated: bool = False
    """Something was cut to fit `max_result_chars`."""

    def __init__(self, /, *values: Any, **fields: Any) -> None:
        super().__init__(**by_position(Result, values), **fields)

    @field_validator("data")
    @classmethod
    def _as_json(cls, data: Any) -> Any:
        return jsonable(data)

    @classmethod
    def success(cls, message: str = "", data: Any = None) -> Self:
        return cls(status="success", message=message, data=data)

    @classmethod
    def failed(cls, message: str, data: Any = None) -> Self:
        return cls(status="failed", message=message, data=data)

    @classmethod
    def ask(cls, question: str, *, missing: Sequence[str] = (), choices: Sequence[str] = ()) -> Self:
        """Ask the user. `missing` names the arguments that the answer should fill.

        `choices` are listed under the question by number, and reach a front end as data. Word each as the user
        would say it, since a picked one is read as their answer.
        """
        if isinstance(choices, str):
            raise TypeError("choices must be a list of labels, even of one.")
        asked = cls(status="needs_more_input", message=question, data={"missing": list(missing)} if missing else None)
        return asked.offering(*choices) if choices else asked

    def offering(self, *labels: str) -> Self:
        """The same result, with numbered choices under its message. See `ask`."""
        offered = numbered(labels)
        data = (self.data if isinstance(self.data, dict) else {}) | {CHOICES: offered}
        return self.model_copy(update={"message": "\n".join([self.message, *lines_of(offered)]), "data": data})

    def to_json(self) -> str:
        return dumps({"status": self.status, "data": self.data, "message": self.message, "truncated": self.truncated})


def read_result(content: str) -> Result | None:
    """The `Result` in a tool message's text, if it holds one."""
    try:
        return Result.model_validate(loads_or_none(content))
    except ValidationError:
        return None


def read_answer(text: str, *, typed: bool) -> Result | None:
    """The `Result` in a model's last message, or `None` for prose, which a sub-agent with an `output` may not give."""
    fenced = _FENCED.search(text)
    value: Any = loads_or_none(text) or (fenced and loads_or_none(fenced[1]))
    if isinstance(value, dict) and value.get("status") in STATUSES:
        return Result.model_validate(parse(Result, {name: each for name, each in value.items() if each is not None}))
    if _BEGINS_A_RESULT.match(text):
        raise InvalidArgumentsError("it is not valid JSON")
    if typed and not isinstance(value, dict):
        raise InvalidArgumentsError("it must be JSON with status, message and data")
    return Result.success(data=value) if typed else None


def merge_results(results: Sequence[Result]) -> Result:
    """One result for several, in call order. An open question outranks a failure, and a failure a success."""
    if len(results) == 1:
        return results[0]
    found = {result.status for result in results}
    status: Status = "needs_more_input" if "needs_more_input" in found else "failed" if "failed" in found else "success"
    return Result(
        status=status,
        data=_merge_data([result.data for result in results if result.data is not None]),
        message=joined_messages(results),
        truncated=any(result.truncated for result in results),
    )


def joined_messages(results: Sequence[Result]) -> str:
    """The same refusal or question is said once. The same success is not, since it may have happened twice."""
    said: list[str] = []
    for result in results:
        if result.message and (result.status == "success" or result.message not in said):
            said.append(result.message)
    return "\n\n".join(said)


def _merge_data(parts: list[Any]) -> Any:
    if len(parts) <= 1:
        return parts[0] if parts else None
    if all(isinstance(part, dict) for part in parts):
        merged = {key: value for part in parts for key, value in part.items()}
        if all(merged[key] == value for part in parts for key, value in part.items()):
            return merged
    return {"results": parts}
