"""Arguments that several of the desk's tools share, and the example sentences behind them."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, Field

from retinue.graphs.support.records import Category
from retinue.nodes.keyless.hints import found_by, looks_like, meanings

GATHERING = (
    "Look up the ids that the customer described, then call the tool that fits with all that they have said, now and "
    "earlier. Leave out what you do not know: the tool checks the rules, asks for what is missing and gets approval."
)
ORDER_NUMBER = looks_like(r"#?[A-Za-z]{0,3}-?\d{3,}")


@cache
def _lines_of(name: str) -> list[str]:
    return (files(__package__) / "examples" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def read_examples(*names: str) -> list[str]:
    """The lines of files in `examples/`, taken in turns so that the first few show each kind."""
    lists = [_lines_of(name) for name in names]
    return [lines[index] for index in range(max(map(len, lists))) for lines in lists if index < len(lines)]


def described(description: str | None, *hints: dict[str, Any], **options: Any) -> Any:
    extra = {name: value for hint in hints for name, value in hint.items()}
    return Field(description=description, json_schema_extra=extra, **options)


def said_as(**files_by_value: str) -> dict[str, Any]:
    return meanings({value: read_examples(name) for value, name in files_by_value.items()})


def in_state(state: str) -> dict[str, Any]:
    """The order is looked up, among those in that state."""
    return found_by("find_order", state=state)


def order_id(*hints: dict[str, Any]) -> Any:
    return described("Leave it out if it is not known.", *hints, coerce_numbers_to_str=True)


OrderId = Annotated[str | None, order_id(ORDER_NUMBER)]
Query = Annotated[str, described("The customer's words, which may describe an item in place of a number.")]
Problem = Annotated[
    Category | None,
    described(
        "What the problem is about.",
        said_as(
            delivery="problem_delivery", product="problem_product", billing="problem_billing", service="problem_service"
        ),
    ),
]


class OrderRequest(BaseModel):
    request: str = Field(description="The customer's need, in their words.")
    order_id: OrderId = None
