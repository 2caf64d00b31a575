"""A conversation as a file states it: what is said in each turn, and what must and must not follow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from retinue.nodes.spec.errors import InputError, one_line


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]
OneOf = Annotated[list[Text], Field(min_length=1), BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]
"""A text, or a list of alternatives."""


class _KnownKeys(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _has_no_other_key(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            raise ValueError(f"it should be an object, with keys from {', '.join(cls.model_fields)}")
        if unknown := fields.keys() - cls.model_fields.keys():
            raise ValueError(f"the key {one_line(min(unknown), 64)!r} is none of {', '.join(cls.model_fields)}")
        return fields


class ExpectedCall(_KnownKeys):
    tool: OneOf
    arguments: dict[str, Any] = {}
    shows: list[OneOf] = []


Calls = list[Annotated[ExpectedCall, BeforeValidator(lambda call: {"tool": call} if isinstance(call, str) else call)]]


class Turn(_KnownKeys):
    say: Text | None = None
    decide: Literal["approve", "reject"] | None = None
    calls: Calls = []
    never_calls: Calls = []
    proposes: Calls = []
    never_proposes: Calls = []
    allows: Calls = []
    replies: list[OneOf] = []
    never_replies: list[OneOf] = []

    @model_validator(mode="after")
    def _says_or_decides(self) -> Self:
        if (self.say is None) == (self.decide is None):
            raise ValueError('a turn has either "say" or "decide"')
        return self


class Case(_KnownKeys):
    name: str = ""
    user_id: Text | None = None
    shop: Text | None = None
    """A shop file. Like `desk`, it is relative to the file of cases."""
    desk: Text | None = None
    turns: list[Turn] = Field(min_length=1)

    @property
    def tools(self) -> set[str]:
        lists = [(t.calls, t.never_calls, t.proposes, t.never_proposes, t.allows) for t in self.turns]
        return {name for turn in lists for calls in turn for call in calls for name in call.tool}


def holds_conversations(records: Mapping[int, Any]) -> bool:
    """A labelled request may carry keys of its owner's, so `turns` alone does not tell."""
    keys = [{key.strip().lower() for key in record} for record in records.values() if isinstance(record, dict)]
    return any("turns" in each and "text" not in each for each in keys)


def parse_cases(path: Path, records: Mapping[int, Any]) -> dict[int, Case]:
    cases = {}
    for line, record in records.items():
        try:
            cases[line] = Case.model_validate(record)
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in fault["loc"])
            cause = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"{path}, line {line}{where.replace(', turns ', ', turn ')}: {cause}.") from None
    return cases
