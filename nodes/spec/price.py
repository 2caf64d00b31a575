"""A price that the user states for a model, which comes before the price library's."""

from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.validation import describe_errors

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

PRICE = "retinue_price"
"""Its key in a model's `metadata`, which LangChain hands to callbacks from inside any graph."""

Model = TypeVar("Model", bound="BaseChatModel")


class Price(BaseModel):
    """In US dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


def with_price(
    model: Model, *, input: float, output: float, cached: float | None = None, cache_write: float | None = None
) -> Model:
    """A copy of the model that is billed at this price, in US dollars for a million tokens.

    `cached` and `cache_write` are for input that is read from or written to the provider's prompt cache. Left out,
    they are the same as `input`.
    """
    from langchain_core.language_models import BaseChatModel  # The settings import this file, and must load fast.

    if not isinstance(model, BaseChatModel):
        raise BuildError(
            f"with_price takes a chat model, not {type(model).__name__}. Make one from a name with init_chat_model, "
            "and add any wrapper, such as with_retry, afterwards."
        )
    try:
        price = Price(input=input, output=output, cached=cached, cache_write=cache_write)
    except ValidationError as error:
        raise BuildError(f"with_price: {describe_errors(error)}") from None
    return model.model_copy(update={"metadata": {**(model.metadata or {}), PRICE: price.model_dump(exclude_none=True)}})
