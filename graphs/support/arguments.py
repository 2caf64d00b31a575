"""Arguments that several of the desk's tools share, and the example sentences behind them."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from retinue.graphs.support.keyless import hints
from retinue.graphs.support.records import Category
from retinue.nodes.spec.subagent import Request

GATHERING = (
    "Call the tool that fits at once, with all that the customer has said, now and earlier. Leave out what you do not "
    "know: the tool finds the order, checks the rules, asks for what is missing and gets approval."
)
_COPIED = "The customer's message, copied."


@cache
def _lines_of(name: str) -> list[str]:
    return (files(__package__) / "examples" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def read_examples(*names: str) -> list[str]:
    """The lines of files in `examples/`, taken in turns so that the first few show each kind."""
    lists = [_lines_of(name) for name in names]
    return [lines[index] for index in range(max(map(len, lists))) for lines in lists if index < len(lines)]


def described(description: str | None, *extras: dict[str, Any], **options: Any) -> Any:
    extra = {name: value for each in extras for name, value in each.items()}
    return Field(description=description, json_schema_extra=extra, **options)


def request_with(hint: dict[str, Any]) -> type[BaseModel]:
    """A sub-agent's default input, with a hint for the embedded model."""
    request = described(_COPIED, hint)
    return create_model("Request", __base__=Request, request=(str, request))


def order_id(*extras: dict[str, Any]) -> Any:
    return described("Omit unless given.", *extras, coerce_numbers_to_str=True)


OrderId = Annotated[str | None, order_id(hints.ORDER_NUMBER)]
Query = Annotated[str, described("The customer's words.")]
Problem = Annotated[Category | None, described("What the problem is about.", hints.problem_categories())]


class OrderRequest(BaseModel):
    request: str = Field(description=_COPIED)
    order_id: OrderId = None
