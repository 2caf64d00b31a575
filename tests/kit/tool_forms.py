"""One of each form of tool that LangChain's `create_agent` accepts, with arguments to call it with."""

import datetime
import enum
import functools
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from langchain.tools import InjectedState, InjectedStore, ToolRuntime
from langchain_core.callbacks import CallbackManagerForToolRun, Callbacks
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    create_retriever_tool,
    tool,
)
from langgraph.config import get_store
from langgraph.runtime import get_runtime
from langgraph.store.base import BaseStore
from langgraph.types import Command
from pydantic import BaseModel, Field, field_validator, v1
from typing_extensions import TypedDict


@dataclass
class Shopper:
    tier: str


def tier(word: str, runtime: ToolRuntime[Shopper]) -> str:
    """Read the context and the store."""
    return f"{word} {runtime.context.tier} {runtime.store.get(('shop',), 'owner').value['name']}"


async def async_tier(runtime: ToolRuntime) -> str:
    """Read the context."""
    return runtime.context.tier


def own_call(runtime: ToolRuntime) -> str:
    """Find this call in the state."""
    asked = runtime.state["messages"][-1].tool_calls
    return f"{runtime.tool_call_id in [each['id'] for each in asked]} {[each.name for each in runtime.tools]}"


def untyped_runtime(runtime) -> str:
    """Take the runtime by its name alone."""
    return runtime.context.tier


def whole_state(state: Annotated[dict, InjectedState]) -> str:
    """Read the state."""
    return state["messages"][0].text


def state_key(messages: Annotated[list, InjectedState("messages")]) -> str:
    """Read one key of the state."""
    return " ".join(each.type for each in messages)


def optional_key(mood: Annotated[str, InjectedState("mood")] = "calm") -> str:
    """Read a key that the state lacks."""
    return mood


def stored(key: str, store: Annotated[BaseStore, InjectedStore()]) -> str:
    """Read the store."""
    return store.get(("shop",), key).value["name"]


def ambient() -> str:
    """Read the context and the store with no parameter."""
    return f"{get_runtime().context.tier} {get_store().get(('shop',), 'owner').value['name']}"


def unfilled(word: str, secret: Annotated[str, InjectedToolArg] = "unset") -> str:
    """Have an injected parameter that nothing fills."""
    return f"{word} {secret}"


def configured(config: RunnableConfig, callbacks: Callbacks = None) -> str:
    """Read the config."""
    return f"{config['configurable']['thread_id']} {callbacks is not None}"


def command(call_id: Annotated[str, InjectedToolCallId]) -> Command:
    """Return a command."""
    return Command(update={"messages": [ToolMessage("Saved.", tool_call_id=call_id)]})


def command_of_dictionaries(runtime: ToolRuntime) -> Command:
    """Return a command whose message is a dictionary."""
    return Command(update={"messages": [{"role": "tool", "content": "Saved.", "tool_call_id": runtime.tool_call_id}]})


def commands(runtime: ToolRuntime) -> list:
    """Return a list of a command and a message."""
    return [Command(update={"unknown": 1}), ToolMessage("Saved.", tool_call_id=runtime.tool_call_id)]


def message(runtime: ToolRuntime) -> ToolMessage:
    """Return a message."""
    return ToolMessage("Saved.", tool_call_id=runtime.tool_call_id, artifact={"rows": [1, 2]})


@tool(response_format="content_and_artifact")
def with_artifact() -> tuple[str, dict]:
    """Return an artifact."""
    return "Found.", {"rows": [1, 2]}


class Colour(enum.Enum):
    RED = "red"


class Line(BaseModel):
    colour: Colour
    due: datetime.date
    note: str | None = "none"


def nested(lines: list[Line], by_name: dict[str, Line]) -> str:
    """Take nested models."""
    return repr((lines, by_name))


class Patch(BaseModel):
    phone: str | None = None
    email: str | None = None


def patched(patch: Patch) -> str:
    """Tell a null from a field that was left out."""
    return repr(patch.model_dump(exclude_unset=True))


class Node(BaseModel):
    """Walk a tree."""

    label: str
    children: list["Node"] = []
    parent: "Node | None" = None


def recursive(tree: Node) -> str:
    """Take a model that refers to itself."""
    return repr(tree)


class Both(BaseModel):
    kind: Literal["both"] = "both"
    parts: list["Annotated[Both | Equal, Field(discriminator='kind')]"]


class Equal(BaseModel):
    kind: Literal["equal"] = "equal"
    title: str


def union(where: Both | Equal) -> str:
    """Take a tagged union that refers to itself."""
    return repr(where)


class Address(TypedDict):
    city: str


@dataclass
class Size:
    width: int


def records(address: Address, size: Size, pair: tuple[int, str], mode: Literal["a", "b"] = "a") -> str:
    """Take a typed dictionary, a dataclass and a tuple."""
    return repr((address, size, pair, mode))


def awkward(title: str, type: str, schema_: str, items: Annotated[int, "How many."], config: str = "c") -> str:
    """Have parameters named as JSON Schema's keywords are."""
    return repr((title, type, schema_, items, config))


class Loud(BaseModel):
    word: str = Field(description="A word.")

    @field_validator("word")
    @classmethod
    def _louder(cls, word):
        return f"{word}!"


@tool(args_schema=Loud)
def validated(word: str, runtime: ToolRuntime) -> str:
    """Have a schema that leaves the runtime out."""
    return f"{word} {runtime.context.tier}"


class Old(v1.BaseModel):
    word: str


class Subclass(BaseTool):
    name: str = "subclass"
    description: str = "Be a subclass."

    def _run(self, word: str, run_manager: CallbackManagerForToolRun | None = None) -> str:
        return f"{word} {run_manager is not None}"


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(f"About {query}.")]


class Counter:
    def method(self, word: str) -> str:
        """Be a method."""
        return word.title()


def echo(word: str) -> str:
    """Say it back."""
    return word


def chain(address: Address) -> str:
    return address["city"]


def anything(**arguments: Any) -> str:
    return repr(arguments)


WORD = {"word": "tea"}
LINE = {"colour": "red", "due": "2027-01-02"}
TREE = {"label": "a", "children": [{"label": "b", "children": [{"label": "c", "parent": {"label": "d"}}]}]}
TREE_SCHEMA = {
    "type": "object",
    "properties": {"label": {"type": "string"}, "children": {"type": "array", "items": {"$ref": "#"}}},
}
FUNCTIONS = [
    (tier, WORD),
    (async_tier, {}),
    (own_call, {}),
    (whole_state, {}),
    (state_key, {}),
    (optional_key, {}),
    (stored, {"key": "owner", "store": "the model's own"}),
    (ambient, {}),
    (unfilled, WORD | {"secret": "the model's own"}),
    (configured, {}),
    (command, {}),
    (command_of_dictionaries, {}),
    (commands, {}),
    (message, {}),
    (nested, {"lines": [LINE, LINE | {"note": None}], "by_name": {"first": LINE}}),
    (patched, {"patch": {"phone": None}}),
    (recursive, {"tree": TREE}),
    (union, {"where": {"kind": "both", "parts": [{"kind": "both", "parts": [{"kind": "equal", "title": "t"}]}]}}),
    (records, {"address": {"city": "Oslo"}, "size": {"width": "3"}, "pair": [1, "a"]}),
    (awkward, {"title": "t", "type": "y", "schema_": "s", "items": 2}),
    (untyped_runtime, {"runtime": None}),
]
FORMS = {
    **{function.__name__: (function, arguments) for function, arguments in FUNCTIONS},
    **{f"@tool {function.__name__}": (tool(function), arguments) for function, arguments in FUNCTIONS},
    "an artifact": (with_artifact, {}),
    "a schema with a validator": (validated, WORD),
    "a schema of pydantic 1": (tool(echo, args_schema=Old), WORD),
    "a model that is its own field": (StructuredTool.from_function(anything, args_schema=Node), TREE),
    "a JSON schema that refers to itself": (tool(anything, args_schema=TREE_SCHEMA, description="Walk."), TREE),
    "a JSON schema with no properties": (tool(anything, args_schema={"type": "object"}, description="Any."), {}),
    "a subclass": (Subclass(), WORD),
    "a single input": (Tool("single", echo, "Say it back."), {"__arg1": "tea"}),
    "no inferred schema": (tool(echo, infer_schema=False), {"__arg1": "tea"}),
    "a retriever": (create_retriever_tool(Shelf(), "shelf", "Search."), {"query": "tea"}),
    "a chain": (RunnableLambda(chain).as_tool(name="chain", description="Name the city."), {"city": "Oslo"}),
    "a method": (Counter().method, WORD),
    "a cached function": (functools.cache(echo), WORD),
    "extras": (tool(echo, extras={"defer_loading": True}), WORD),
}
