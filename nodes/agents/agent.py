"""The kinds of agent, each at its place in one tree with all that it inherits settled.

Something chooses an agent's calls: a model, a pipeline's plan, or another framework's graph. And an agent is either
the root, which talks to the user, or is called as a tool.

                    the root      called as a tool
    a model         Supervisor    ModelSubAgent
    a plan          Pipeline      PipelineSubAgent
    another graph                 GraphSubAgent
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from langchain_core.messages import SystemMessage
from pydantic import BaseModel

from retinue.nodes.chat import prompts
from retinue.nodes.chat.bound_model import BoundModel
from retinue.nodes.chat.model_forms import checked_model, models_in
from retinue.nodes.cost.budget import check_priced
from retinue.nodes.cost.source import source_of
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.guards.base import HOOKS, Guard, Hook, has_hook
from retinue.nodes.guards.checks import ReplyCheck, ReplyCheckGuard, ResultCheckGuard
from retinue.nodes.guards.empty_answer import EmptyAnswer
from retinue.nodes.guards.empty_reply import EmptyReply
from retinue.nodes.guards.grounded_arguments import GroundedArguments
from retinue.nodes.guards.grounding import GroundedAnswer
from retinue.nodes.guards.loops import Loops
from retinue.nodes.guards.message_size import MessageSize
from retinue.nodes.guards.output_schema import OutputSchema
from retinue.nodes.guards.truncation import CONDENSABLE_CHARS, Truncation
from retinue.nodes.guards.typed_reply import TypedReply
from retinue.nodes.keyless.model import KeylessBinding, check_not_wrapped, is_keyless
from retinue.nodes.runtime.records import MemoryRecords
from retinue.nodes.spec.binding import Binding
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.extensions import Extensions
from retinue.nodes.spec.instructions import Instructions, fixed_content, joined
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.model import ChatModel, ModelLike
from retinue.nodes.spec.plan import Plan
from retinue.nodes.spec.recall_tool import RECALL
from retinue.nodes.spec.signature import Signature, Writes, result_takers
from retinue.nodes.spec.subagent import Grounding, SubAgentSpec
from retinue.nodes.spec.tool import Tool
from retinue.nodes.spec.tool_views import binding_of
from retinue.nodes.state import Progress, Turn
from retinue.nodes.text import phrases

SUPERVISOR = "supervisor"
PIPELINE = "pipeline"
STEP_OUTPUT_CHARS = 5_000_000


@dataclass(frozen=True)
class Tree:
    """What holds for every agent under one root."""

    limits: Limits
    records: MemoryRecords
    """Used where the checkpointer keeps none."""
    application: str = ""
    """Tells it from others on the same thread store, whose cache entries and reviews are not its own."""


@dataclass(eq=False, kw_only=True)
class Agent:
    """Whatever calls tools and sub-agents. As it is, it stands for code that calls one sub-agent."""

    name: str
    tree: Tree
    callees: Mapping[str, Tool | SubAgentSpec]
    model: ModelLike | None
    """Its own, and the default of those below it."""
    limits: Limits
    grounding: Grounding
    instructions: Instructions = ""
    guards: Sequence[Guard] = ()
    """The application's guards and policies that hold here, the root's first."""
    path: str = ""
    """The names from below the root down to it, joined by slashes."""
    extensions: Extensions = field(default_factory=Extensions)
    children: dict[str, "CalledAgent"] = field(init=False)

    def __post_init__(self) -> None:
        if self.model is not None:
            needs_tools = isinstance(self, ModelAgent) and bool(self.callees)
            self.model = checked_model(self.name, self.model, needs_tools=needs_tools)
            check_not_wrapped(self.name, self.model)
        specs = [callee for callee in self.callees.values() if isinstance(callee, SubAgentSpec)]
        self.children = {spec.name: _child(self, spec) for spec in specs}

    def offered(self, turn: Turn) -> Mapping[str, Tool | SubAgentSpec]:
        """What it may call in this turn."""
        return self.callees

    def hidden_parameters(self, signature: Signature) -> frozenset[str]:
        """Those that it may not set. Code may set one that would otherwise take a sibling's result."""
        return signature.hidden - signature.handed.keys()

    def seconds_left(self, progress: Progress) -> float:
        return self.limits.subagent_timeout_seconds

    @property
    def result_takers(self) -> Sequence[str]:
        """The callees that must wait for a sibling's result, in the order in which they can start."""
        return ()

    def at(self, path: str) -> "Agent | None":
        """The agent with this path, among it and those below it."""
        if path == self.path:
            return self
        return next(filter(None, (child.at(path) for child in self.children.values())), None)

    def warm_up(self) -> None:
        """Do the slow work of a first turn ahead of it, here and below."""
        for child in self.children.values():
            child.warm_up()

    @cached_property
    def may_need_staff(self) -> bool:
        """Whether a call here or below can be left to a review."""
        declared = any(isinstance(each, Tool) and each.action and each.action.review for each in self.callees.values())
        return declared or bool(self.guards) or any(child.may_need_staff for child in self.children.values())

    @cached_property
    def passes_attachments(self) -> bool:
        return any(child.spec.takes_attachments for child in self.children.values())

    @cached_property
    def instructed_figures(self) -> str:
        return figures_only(SystemMessage(fixed_content(self.instructions)).text)

    @cached_property
    def guards_by_hook(self) -> dict[Hook, list[Guard]]:
        """Every guard in its order. The application's see only what is well formed, and its changes are checked."""
        ordered = [*self.guards_before(), *self.guards, *self.guards_after(), self.truncation()]
        return {hook: [guard for guard in ordered if has_hook(guard, hook)] for hook in HOOKS}

    def guards_before(self) -> list[Guard]:
        return [MessageSize(self.limits.max_message_chars), GroundedArguments(self.grounding)]

    def guards_after(self) -> list[Guard]:
        return [GroundedAnswer(self.grounding)]

    def truncation(self) -> Truncation:
        by_subagent = {name: child.limits.max_result_chars for name, child in self.children.items()}
        return Truncation(self.limits.max_result_chars, by_subagent)


@dataclass(eq=False, kw_only=True)
class ModelAgent(Agent):
    """Its model chooses its calls and writes its answer, and so can be asked to repair either."""

    loop_explanation: ClassVar[phrases.Phrase]

    fallback: str | None = None
    out_of_scope: Sequence[str] = ()
    checks: Sequence[ReplyCheck] = ()

    def __post_init__(self) -> None:
        if self.model is None:
            raise BuildError(f"{self.name} has no model. Pass a chat model as model= here, or to its SubAgent.")
        self._takers = result_takers(self.name, {name: each.signature for name, each in self.callees.items()})
        self._bound: dict[int, BoundModel] = {}
        self.binding = binding_of(self.callees, self.extensions.provider_tools)
        if self.binding.provider_tools and is_keyless(self.model):
            raise BuildError(f"The embedded model of {self.name} cannot run a provider's tool. Pass another model=.")
        super().__post_init__()
        if self.tree.limits.max_cost is not None and not is_keyless(self.model):
            assert not isinstance(self.model, str)
            check_priced(self.name, map(source_of, models_in(self.model)))

    @cached_property
    def prompt(self) -> SystemMessage:
        """The part of its system prompt that is the same in every turn."""
        return SystemMessage(joined(fixed_content(self.instructions), self.rules))

    @property
    def rules(self) -> str:
        """The engine's own part of the prompt."""
        raise NotImplementedError

    @property
    def result_takers(self) -> Sequence[str]:
        return self._takers

    def hidden_parameters(self, signature: Signature) -> frozenset[str]:
        return signature.hidden

    def guards_after(self) -> list[Guard]:
        return [*super().guards_after(), *map(ReplyCheckGuard, self.checks), Loops(self.loop_explanation)]

    def warm_up(self) -> None:
        if is_keyless(self.model) and (warm_up := self._bound_with(self.callees).warm_up):
            warm_up()
        super().warm_up()

    def bound_model(self, turn: Turn) -> BoundModel:
        return self._bound_with(self.offered(turn))

    def _bound_with(self, offered: Mapping[str, Tool | SubAgentSpec]) -> BoundModel:
        assert self.model and not isinstance(self.model, str)
        if len(offered) not in self._bound:
            self._bound[len(offered)] = self.bind(self.model, [*offered.values()], self.binding)
        return self._bound[len(offered)]

    def bind(self, model: ChatModel, callees: Sequence[Tool | SubAgentSpec], binding: Binding) -> BoundModel:
        signatures = [
            replace(each.signature, fallback=each.signature.name == self.fallback, writes=_writes(each))
            for each in callees
        ]
        if is_keyless(model):
            return KeylessBinding(model, signatures, isinstance(self, CalledAgent), self.out_of_scope)
        return BoundModel(model, signatures, binding)


@dataclass(eq=False, kw_only=True)
class Pipeline(Agent):
    """Code writes its calls, in the fixed order of its plan."""

    plan: Plan

    def truncation(self) -> Truncation:
        """A function's output goes to code and not to a model, so it may be far longer."""
        return replace(super().truncation(), limit=STEP_OUTPUT_CHARS)


@dataclass(eq=False, kw_only=True)
class CalledAgent(Agent):
    """A sub-agent of any kind. It has one deadline for all its steps, and its answer is a `Result`."""

    spec: SubAgentSpec
    own_guards: Sequence[Guard]

    def seconds_left(self, progress: Progress) -> float:
        return self.limits.subagent_timeout_seconds - progress["seconds"]

    @cached_property
    def guards_by_hook(self) -> dict[Hook, list[Guard]]:
        """Only its own guards read its request: those above it have read the user's words already."""
        own = [guard for guard in self.own_guards if has_hook(guard, "on_message")]
        return {**super().guards_by_hook, "on_message": own}

    def guards_before(self) -> list[Guard]:
        return [
            *super().guards_before(),
            EmptyAnswer(self.spec.min_length, self.callees),
            OutputSchema(self.spec.output),
        ]

    def guards_after(self) -> list[Guard]:
        return [*super().guards_after(), *map(ResultCheckGuard, self.spec.checks)]

    def truncation(self) -> Truncation:
        """A tool's `Result` becomes its answer, which its model may condense and so must be shown whole."""
        return replace(super().truncation(), result_limit=CONDENSABLE_CHARS if self.spec.condense else 0)

    def own_memory(self, memory: Mapping[str, Any]) -> dict[str, Any]:
        """The part of `memory` that is its own or that of a sub-agent below it."""
        return {path: kept for path, kept in memory.items() if f"{path}/".startswith(f"{self.path}/")}


@dataclass(eq=False, kw_only=True)
class Supervisor(ModelAgent):
    loop_explanation = phrases.TURN_LOOPED

    output: type[BaseModel] | None = None

    @cached_property
    def rules(self) -> str:
        return prompts.supervisor_rules(self.output, delegates=bool(self.children))

    def offered(self, turn: Turn) -> Mapping[str, Tool | SubAgentSpec]:
        """`recall` joins its tools once there is something to recall."""
        name = RECALL.signature.name
        return {**self.callees, name: self.callees.get(name, RECALL)} if turn["window_moved"] else self.callees

    def guards_before(self) -> list[Guard]:
        typed = [TypedReply(self.output)] if self.output else []
        return [*super().guards_before(), EmptyReply([*self.callees, RECALL.signature.name]), *typed]


@dataclass(eq=False, kw_only=True)
class ModelSubAgent(CalledAgent, ModelAgent):
    loop_explanation = phrases.LOOPED

    @cached_property
    def rules(self) -> str:
        return prompts.subagent_rules(self.spec.output, delegates=bool(self.children))


@dataclass(eq=False, kw_only=True)
class PipelineSubAgent(CalledAgent, Pipeline):
    pass


class GraphSubAgent(CalledAgent):
    """Another framework's graph does its work. That is never run twice, so a bad answer gets no repair."""


def _child(parent: Agent, spec: SubAgentSpec) -> CalledAgent:
    """A sub-agent's own settings come first, then those of the Retinue graph that is its body, then its caller's."""
    body = spec.root if isinstance(spec.root, Agent) else None
    limits = body.limits.under(parent.limits) if body else parent.limits
    grounding = body.grounding if body and body.grounding != "auto" else parent.grounding
    own_guards = (*spec.guards, *(body.guards if body else ()))
    settings: dict[str, Any] = {
        "name": spec.name,
        "spec": spec,
        "tree": parent.tree,
        "path": f"{parent.path}/{spec.name}" if parent.path else spec.name,
        "callees": spec.callees,
        "instructions": (body or spec).instructions,
        "model": spec.model or (body and body.model) or parent.model,
        "limits": spec.limits.under(limits) if spec.limits else limits,
        "grounding": spec.grounding or grounding,
        "guards": (*parent.guards, *own_guards),
        "own_guards": own_guards,
        "extensions": (body or spec).extensions.under(parent.extensions),
    }
    if isinstance(body, Pipeline):
        return PipelineSubAgent(**settings, plan=body.plan)
    if isinstance(body, Supervisor):
        return ModelSubAgent(**settings, fallback=body.fallback, out_of_scope=body.out_of_scope, checks=body.checks)
    return GraphSubAgent(**settings) if spec.graph else ModelSubAgent(**settings)


def _writes(callee: Tool | SubAgentSpec) -> Writes:
    if isinstance(callee, Tool):
        return "always" if callee.action else "never"
    kinds = set(map(_writes, callee.callees.values())) or {"never"}
    return kinds.pop() if len(kinds) == 1 else "may"
