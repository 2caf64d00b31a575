"""The bounds on a turn."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.validation import by_position, describe_errors


class Limits(BaseModel):
    """A sub-agent's own `Limits` change only the fields that they name; it inherits the rest from its caller."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    max_concurrency: int = Field(default=4, ge=1)
    """Calls that run together, over one turn's whole tree."""
    subagent_timeout_seconds: float = Field(default=60, gt=0, le=86_400)
    """A sub-agent's own working time. The supervisor gets as long for each of its model and tool calls."""
    max_tool_rounds: int = Field(default=10, ge=1)
    """Rounds of tool calls, for each agent."""
    max_tokens: int = Field(default=200_000, ge=1)
    """Tokens in and out, over one turn's whole tree."""
    max_result_chars: int = Field(default=8_000, ge=100)
    """The longest result that a model is shown."""
    history_tokens: int | None = Field(default=16_000, ge=1)
    """The window of messages in graph state, and each sub-agent's memory. `None` keeps everything.

    It is less where the model's profile gives a context that has no room for it."""
    max_calls_per_round: int = Field(default=64, ge=1)
    """Tool calls in one model reply."""
    max_message_chars: int = Field(default=100_000, ge=1)
    """The longest message from a user."""
    review_seconds: float = Field(default=7 * 86_400, gt=0)
    """How long a call waits for staff before it expires."""
    max_cost: float | None = Field(default=None, gt=0)
    """US dollars, over one turn's whole tree. With it, every model must have a known price."""

    def __init__(self, *values: float | None, **limits: float | None) -> None:
        try:
            super().__init__(**by_position(Limits, values), **limits)
        except ValidationError as error:
            raise BuildError(f"Limits: {describe_errors(error)}") from None

    def under(self, inherited: Self) -> Self:
        return inherited.model_copy(update=self.model_dump(exclude_unset=True))


def check_limits(limits: object) -> None:
    if not isinstance(limits, Limits):
        raise BuildError(f"limits must be a Limits, as in Limits(max_concurrency=4), not {type(limits).__name__}.")
