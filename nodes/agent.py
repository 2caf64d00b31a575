"""The supervisor or a sub-agent at its place in one tree, with all that it inherits settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, SystemMessage, ToolMessage

from retinue.nodes import prompts
from retinue.nodes.bound_model import BoundModel
from retinue.nodes.errors import BuildError
from retinue.nodes.guards.grounding import figures_only
from retinue.nodes.guards.policy import Policy
from retinue.nodes.limits import Limits
from retinue.nodes.recall import RECALL
from retinue.nodes.records import Records
from retinue.nodes.state import Progress, Turn
from retinue.nodes.subagent import Grounding, SubAgent
from retinue.nodes.tool import Tool

SUPERVISOR = "supervisor"


@dataclass(frozen=True)
class Tree:
    """What holds for every agent under one supervisor."""

    limits: Limits
    records: Records
    """Used where the checkpointer keeps none."""
    policies: Sequence[Policy] = ()


@dataclass(eq=False)
class Agent:
    tree: Tree
    instructions: str
    callees: Mapping[str, Tool | SubAgent]
    model: BaseChatModel
    limits: Limits
    grounding: Grounding
    declared: SubAgent | None = None
    """`None` for the supervisor."""
    path: str = ""
    fallback: str | None = None
    out_of_scope: Sequence[str] = ()
    children: dict[str, "Agent"] = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.model, BaseChatModel):
            raise BuildError(f"{self.name} needs a LangChain chat model as its model, not {type(self.model).__name__}.")
        self.children = {
            name: Agent(
                self.tree,
                callee.instructions,
                callee.callees,
                callee.model or self.model,
                callee.limits.under(self.limits) if callee.limits else self.limits,
                callee.grounding or self.grounding,
                callee,
                f"{self.path}/{name}" if self.path else name,
            )
            for name, callee in self.callees.items()
            if isinstance(callee, SubAgent)
        }

    @property
    def name(self) -> str:
        return self.declared.name if self.declared else SUPERVISOR

    @cached_property
    def prompt(self) -> SystemMessage:
        delegates = bool(self.children)
        if self.declared is None:
            return SystemMessage(prompts.supervisor_prompt(self.instructions, delegates=delegates))
        return SystemMessage(prompts.subagent_prompt(self.instructions, self.declared.output, delegates=delegates))

    @cached_property
    def instructed_figures(self) -> str:
        return figures_only(self.instructions)

    def offered(self, turn: Turn) -> Mapping[str, Tool | SubAgent]:
        """What its model may call. `recall` joins the supervisor's tools once there is something to recall."""
        if self.declared is None and turn["window_moved"]:
            return {**self.callees, RECALL.signature.name: self.callees.get(RECALL.signature.name, RECALL)}
        return self.callees

    def bound_model(self, turn: Turn) -> BoundModel:
        offered = self.offered(turn)
        if len(offered) not in self._bound:
            signatures = [replace(each.signature, fallback=name == self.fallback) for name, each in offered.items()]
            self._bound[len(offered)] = BoundModel(
                self.model, signatures, subagent=self.declared is not None, out_of_scope=self.out_of_scope
            )
        return self._bound[len(offered)]

    @cached_property
    def _bound(self) -> dict[int, BoundModel]:
        return {}

    def seconds_left(self, progress: Progress) -> float:
        return self.limits.subagent_timeout_seconds - (progress["seconds"] if self.declared else 0)

    def is_checked(self, messages: Sequence[AnyMessage]) -> bool:
        """Whether the figures in its answer need evidence."""
        if self.grounding == "auto":
            return any(isinstance(message, ToolMessage) for message in messages)
        return self.grounding == "always"

    def own(self, memory: Mapping[str, Any]) -> dict[str, Any]:
        """The part of `memory` that is its own or that of a sub-agent below it."""
        return {path: kept for path, kept in memory.items() if f"{path}/".startswith(f"{self.path}/")}
