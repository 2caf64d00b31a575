"""One sub-agent's data reaches another through code, so no model retypes it."""

from pydantic import BaseModel, Field

from retinue import Caller, Result, SubAgent, result_of, supervisor
from retinue.testing import ScriptedModel, call


class Stock(BaseModel):
    chairs: int


class Brief(BaseModel):
    request: str
    stock: Stock = Field(json_schema_extra=result_of("counter"))  # The supervisor's model never sees this field.


def count_chairs() -> Result:
    """Count the chairs in the warehouse."""
    return Result.success("Counted.", Stock(chairs=417))


def fill_template(caller: Caller) -> Result:
    """Fill in the stock notice."""
    return Result.success(f"Notice: {caller.arguments['stock']['chairs']} chairs are in stock.")


counter = SubAgent("counter", "Use to count stock.", "Count it.", [count_chairs], output=Stock)
writer = SubAgent("writer", "Use to write a notice.", "Write it.", [fill_template], input=Brief)

model = ScriptedModel(
    call("counter", request="Count the chairs."),
    call("count_chairs"),
    call("writer", request="Write the notice.", final=True),
    call("fill_template"),
)
graph = supervisor([counter, writer], model=model, instructions="You run a warehouse.")

if __name__ == "__main__":
    print(graph.invoke({"messages": [("user", "Write a notice on our chairs.")]})["messages"][-1].text)
