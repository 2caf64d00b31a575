"""Find, when a graph is built, a tool that needs a store and will get none."""

from retinue.nodes.agents.agent import Agent
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.tool import Tool


def check_store(agent: Agent) -> None:
    """For a root that keeps its own threads. Any other may get a store from the graph or the server that runs it."""
    if agent.extensions.store is not None:
        return
    for name, callee in agent.callees.items():
        if isinstance(callee, Tool) and callee.takes("store"):
            raise BuildError(f"{name} takes an InjectedStore, and there is none. Pass store= to supervisor().")
    for child in agent.children.values():
        check_store(child)
