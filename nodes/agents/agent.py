"""The supervisor or a sub-agent at its place in one tree, with all that it inherits settled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, SystemMessage, ToolMessage

from retinue.nodes.agents import prompts
from retinue.nodes.agents.bound_model import BoundModel
from retinue.nodes.calls.handover import in_working_order
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.guards.policy import Policy
from retinue.nodes.history.recall import RECALL
from retinue.nodes.runtime.records import Records
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.plan import Plan
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import Grounding, SubAgentSpec
from retinue.nodes.spec.tool import Tool
from retinue.nodes.state import Progress, Turn

SUPERVISOR = "supervisor"
PIPELINE = "pipeline"

ReplyCheck = Callable[[str, list[Result]], str | None]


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
    callees: Mapping[str, Tool | SubAgentSpec]
    model: BaseChatModel | None
    limits: Limits
    grounding: Grounding
    declared: SubAgentSpec | None = None
    """`None` for the supervisor."""
    path: str = ""
    fallback: str | None = None
    out_of_scope: Sequence[str] = ()
    checks: Sequence[ReplyCheck] = ()
    plan: Plan | None = None
    by_code: bool = False
    """Code writes its calls, as in a pipeline, so it needs no model and may fill hidden fields."""
    children: dict[str, "Agent"] = field(init=False)
    working_order: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.by_code |= self.plan is not None
        if self.model is None and self.writes_itself and self.declared:
            raise BuildError(f"{self.name} has no model. Pass model= here, or to its SubAgent.")
        if (self.writes_itself or self.model is not None) and not isinstance(self.model, BaseChatModel):
            raise BuildError(f"{self.name} needs a LangChain chat model as its model, not {type(self.model).__name__}.")
        signatures = {name: callee.signature for name, callee in self.callees.items()}
        self.working_order = list(signatures) if self.by_code else in_working_order(self.name, signatures)
        self.children = {
            name: self._child(each) for name, each in self.callees.items() if isinstance(each, SubAgentSpec)
        }

    def _child(self, callee: SubAgentSpec) -> "Agent":
        path = f"{self.path}/{callee.name}" if self.path else callee.name
        if (root := callee.root) is None:
            limits = callee.limits.under(self.limits) if callee.limits else self.limits
            model, grounding = callee.model or self.model, callee.grounding or self.grounding
            return Agent(self.tree, callee.instructions, callee.callees, model, limits, grounding, callee, path)
        limits = root.limits.under(self.limits)
        return replace(
            root,
            tree=replace(self.tree, policies=(*self.tree.policies, *root.tree.policies)),
            model=callee.model or root.model or self.model,
            limits=callee.limits.under(limits) if callee.limits else limits,
            grounding=callee.grounding or (self.grounding if root.grounding == "auto" else root.grounding),
            declared=callee,
            path=path,
        )

    @property
    def name(self) -> str:
        return self.declared.name if self.declared else PIPELINE if self.plan else SUPERVISOR

    @property
    def writes_itself(self) -> bool:
        """Its own model chooses its calls, and can be asked to mend an answer. A graph is never run twice for that."""
        return not self.by_code and not (self.declared and self.declared.graph and not self.declared.root)

    @cached_property
    def prompt(self) -> SystemMessage:
        delegates = bool(self.children)
        if self.declared is None:
            return SystemMessage(prompts.supervisor_prompt(self.instructions, delegates=delegates))
        return SystemMessage(prompts.subagent_prompt(self.instructions, self.declared.output, delegates=delegates))

    @cached_property
    def instructed_figures(self) -> str:
        return figures_only(self.instructions)

    def offered(self, turn: Turn) -> Mapping[str, Tool | SubAgentSpec]:
        """What its model may call. `recall` joins the supervisor's tools once there is something to recall."""
        if self.declared is None and not self.by_code and turn["window_moved"]:
            return {**self.callees, RECALL.signature.name: self.callees.get(RECALL.signature.name, RECALL)}
        return self.callees

    def bound_model(self, turn: Turn) -> BoundModel:
        assert self.model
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
