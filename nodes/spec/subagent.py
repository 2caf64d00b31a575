"""How a sub-agent is declared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from langchain_core.runnables import Runnable
from pydantic import BaseModel, ConfigDict, Field

from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.extensions import Extensions, read_extensions
from retinue.nodes.spec.instructions import Instructions, check_instructions
from retinue.nodes.spec.limits import Limits, check_limits
from retinue.nodes.spec.model import ModelLike
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.shortcut import Shortcut
from retinue.nodes.spec.signature import RESERVED_NAMES, RESULT_OF, Signature
from retinue.nodes.spec.tool import Tool, as_tool

Grounding = Literal["auto", "always", "off"]

FINAL = "final"
_FINAL_PROPERTY = {FINAL: {"type": "boolean"}}
"""The prompt explains it once, which is cheaper than a description in every sub-agent's schema."""
_SEES_ATTACHMENTS = "It is shown the images and files of the user's message."


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    request: str = Field(description="The whole task, in the user's words.")


@dataclass(frozen=True, eq=False)
class SubAgentSpec:
    """The arguments of a `SubAgent`, checked. The engine reads only these."""

    name: str
    description: str
    """For the caller's model. Its first sentence says when to use this sub-agent."""
    instructions: Instructions = ""
    """Text, a `SystemMessage`, or a function of the `Caller` that returns either, asked once for each call."""
    tools: Sequence[Any] = ()
    """Functions (sync or async), LangChain tools and sub-agents."""
    input: type[BaseModel] | None = None
    """The arguments. The default is one `request: str`."""
    output: type[BaseModel] | None = None
    """The shape of a success's `data`."""
    model: ModelLike | None = None
    """The default is the caller's."""
    examples: Sequence[str] = ()
    """Requests that it should get. An endpoint is sent the first three."""
    memory: bool = False
    """It remembers its own earlier calls in this thread."""
    cache_seconds: float = 0
    """How long a success is reused for the same arguments and user."""
    limits: Limits | None = None
    _: KW_ONLY
    grounding: Grounding | None = None
    """When its figures are checked against evidence. The default is the caller's."""
    min_length: int = 0
    """The fewest characters in a success's message."""
    checks: Sequence[Callable[[Result], str | None]] = ()
    """Each gets a success, and returns what is wrong with it or `None`."""
    condense: bool = False
    """Its model shortens a result over `max_result_chars`, which is otherwise cut."""
    attachments: bool = False
    """Its model is shown the images and files that the user sent in this turn."""
    graph: Runnable[Any, Any] | None = None
    """A compiled graph that does its work, in place of instructions and tools."""
    guards: Sequence[Any] = ()
    """`Guard`s that hold for it and for those below it."""
    middleware: Sequence[Any] = ()
    """LangChain's `wrap_model_call` and `wrap_tool_call`, around its own model and its own calls."""
    shortcut: Callable[..., Any] | None = None
    """A function of its arguments that returns its first call, as `(tool, {arguments})`, or `None` to ask its model."""

    checked_shortcut: Shortcut | None = field(init=False, repr=False)
    extensions: Extensions = field(init=False, repr=False)
    signature: Signature = field(init=False, repr=False)
    callees: Mapping[str, "Tool | SubAgentSpec"] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_instructions(self.name, self.instructions)
        check_shape(f"input of {self.name}", self.input)
        check_shape(f"output of {self.name}", self.output)
        if isinstance(self.examples, str):
            raise BuildError(f"The examples of {self.name} must be a list of requests, not one string.")
        if self.graph is not None and (
            self.tools or self.instructions or self.middleware or not isinstance(self.graph, Runnable)
        ):
            raise BuildError(
                f"The graph of {self.name} must be compiled, and come without instructions, tools or middleware."
            )
        if self.input is None and (plan := getattr(self.root, "plan", None)):
            object.__setattr__(self, "input", plan.input)
        if self.output is None and self.root:
            object.__setattr__(self, "output", getattr(self.root, "output", None))
        shape = self.input or Request
        extras = {each.alias or name: each.json_schema_extra for name, each in shape.model_fields.items()}
        handed = {name: str(x[RESULT_OF]) for name, x in extras.items() if isinstance(x, dict) and RESULT_OF in x}
        description = f"{self.description} {_SEES_ATTACHMENTS}" if self.attachments else self.description
        signature = Signature(
            self.name, description, shape, tuple(self.examples), frozenset(handed), _FINAL_PROPERTY, handed=handed
        )
        object.__setattr__(self, "signature", signature)
        tools, extensions = read_extensions(self.name, self.tools, self.middleware)
        object.__setattr__(self, "extensions", extensions)
        object.__setattr__(self, "callees", self.root.callees if self.root else callees_of(self.name, tools))
        shortcut = None if self.shortcut is None else Shortcut(self.name, self.shortcut, shape)
        object.__setattr__(self, "checked_shortcut", shortcut)
        if shortcut and self.graph is not None and (not self.root or hasattr(self.root, "plan")):
            raise BuildError(f"{self.name} cannot have a shortcut, since its graph makes its calls. Drop one of them.")
        if self.name in RESERVED_NAMES:
            raise BuildError(f"The name {self.name!r} belongs to a node of the graph. Give the sub-agent another.")
        if FINAL in shape.model_fields:
            raise BuildError(f"The input of {self.name} has a field named {FINAL!r}, which relay uses. Rename it.")
        if self.grounding is not None:
            check_grounding(self.grounding)
        if self.limits is not None:
            check_limits(self.limits)
        if self.cache_seconds < 0 or self.min_length < 0:
            raise BuildError(f"The cache_seconds and min_length of {self.name} cannot be negative. Use 0 for none.")
        if self.cache_seconds and (self.remembers or self.acting or self.takes_attachments):
            cause = "memory" if self.remembers else "an action" if self.acting else "attachments"
            raise BuildError(f"{self.name} cannot be cached: it has {cause}, or one below it has. Drop cache_seconds.")

    @property
    def root(self) -> Any:
        """The root agent of its graph, if that is a supervisor or a pipeline. It then joins the caller's tree whole."""
        return getattr(getattr(self.graph, "builder", None), "agent", None)

    @property
    def remembers(self) -> bool:
        """It has memory, or a sub-agent below it has."""
        return self.memory or any(
            isinstance(callee, SubAgentSpec) and callee.remembers for callee in self.callees.values()
        )

    @property
    def takes_attachments(self) -> bool:
        """For itself, or for a sub-agent below it."""
        return self.attachments or any(
            isinstance(callee, SubAgentSpec) and callee.takes_attachments for callee in self.callees.values()
        )

    @property
    def acting(self) -> list[str]:
        """The names of its actions, and of its sub-agents that have one."""
        return [name for name, c in self.callees.items() if (c.acting if isinstance(c, SubAgentSpec) else c.action)]


class Retired(SubAgentSpec):
    """Stands in for a sub-agent that was removed while a thread still lists it or waits inside it."""


def callees_of(owner: str, tools: Sequence[Any]) -> dict[str, Tool | SubAgentSpec]:
    callees: dict[str, Tool | SubAgentSpec] = {}
    for declared in tools:
        callee = declared if isinstance(declared, SubAgentSpec) else as_tool(declared)
        if callee.signature.name in callees:
            raise BuildError(f"{owner} has two tools named {callee.signature.name!r}. Rename one.")
        callees[callee.signature.name] = callee
    return callees


def check_shape(role: str, shape: object) -> None:
    if shape is not None and not (isinstance(shape, type) and issubclass(shape, BaseModel)):
        raise BuildError(f"The {role} must be a pydantic model class, not {shape!r}.")


def check_grounding(grounding: str) -> None:
    if grounding not in get_args(Grounding):
        raise BuildError(f"grounding={grounding!r} is not known. Use 'auto', 'always' or 'off'.")
