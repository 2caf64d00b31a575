"""`SubAgent`: a declaration, together with the ways to run it without a supervisor."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from pydantic import BaseModel

from retinue.graphs.standalone import as_node, run_alone
from retinue.nodes.guards.base import check_guards
from retinue.nodes.interop.foreign_tools import check_approvals
from retinue.nodes.runtime.runners import AsyncRunner, SyncRunner, run_sync
from retinue.nodes.spec.extensions import naming_equivalents
from retinue.nodes.spec.model import ModelLike
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.subagent import SubAgentSpec


class SubAgent(SubAgentSpec):
    """A function whose body is a model: typed arguments in, a `Result` out."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_guards(self.guards)
        if self.graph is not None and not self.root:
            check_approvals(self.name, self.graph)

    def invoke(
        self,
        arguments: Mapping[str, Any] | BaseModel | str,
        model: ModelLike | None = None,
        *,
        user_id: str | None = None,
    ) -> Result:
        """Run it alone, with every guard and no thread. `model` serves where it has none of its own."""
        return run_sync(run_alone(SyncRunner(), self, arguments, model, user_id))

    async def ainvoke(
        self,
        arguments: Mapping[str, Any] | BaseModel | str,
        model: ModelLike | None = None,
        *,
        user_id: str | None = None,
    ) -> Result:
        return await run_alone(AsyncRunner(), self, arguments, model, user_id)

    def as_node(self, model: ModelLike | None = None, *, result_key: str = "result") -> Runnable[Any, Any]:
        """A node for any `StateGraph`. Its arguments are the state's keys of the same names.

        A `request` that the state lacks is the user's last message. It writes to `messages`, to `result_key` (its
        `Result` as a dictionary) and to its output's fields, where the state has those keys.
        """
        node = as_node(self, model, result_key)
        vars(node)["__name__"] = self.name  # `add_sequence` does not read a runnable's own name.
        return node

    def __call__(self, state: Any, config: RunnableConfig) -> Any:
        """Lets `add_node` take a sub-agent that has its own model as it is."""
        return self._node.invoke(state, config)

    @property
    def __name__(self) -> str:
        """What `add_node` and `add_sequence` call a node that is given no name."""
        return self.name

    @cached_property
    def _node(self) -> Runnable[Any, Any]:
        return self.as_node()


SubAgent.__init__ = naming_equivalents("SubAgent", ["name"])(SubAgent.__init__)  # type: ignore[method-assign]


def department(name: str, description: str, agents: Sequence[SubAgent], **options: Any) -> SubAgent:
    """Group sub-agents under one head, so that their caller chooses among fewer. `options` go to `SubAgent`."""
    longest = max((len(agent.examples) for agent in agents), default=0)
    one_of_each_first = [agent.examples[i] for i in range(longest) for agent in agents if i < len(agent.examples)]
    defaults: dict[str, Any] = {
        "instructions": "Hand each request to the sub-agents that fit it.",
        "examples": one_of_each_first,
    }
    return SubAgent(name=name, description=description, tools=agents, **(defaults | options))
