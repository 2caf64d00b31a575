"""Sub-agents that come and go while the program runs."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from retinue.checkpoints.thread_graph import ThreadGraph, memory_records
from retinue.graphs.subagent import SubAgent
from retinue.graphs.supervisor import supervisor
from retinue.nodes.runtime.records import records_of
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.subagent import Retired

GRAPHS_KEPT = 64
_ROSTER = "roster"


class Registry:
    """Compiles one graph for each roster. A thread keeps the roster that it began with.

    Args:
        agents: The first roster.
        tools: Plain tools, which every roster has.
        options: Passed to `supervisor`: `model`, `instructions`, `checkpointer` and the rest.
    """

    def __init__(self, agents: Sequence[SubAgent] = (), *, tools: Sequence[Any] = (), **options: Any) -> None:
        checkpointer = options.get("checkpointer")
        in_memory = memory_records(checkpointer)
        self._tools = tools
        self._options: dict[str, Any] = {**options, "records": in_memory}
        self._records = records_of(checkpointer, in_memory)
        self._agents: dict[str, SubAgent] = {}
        self._graphs: OrderedDict[tuple[SubAgent | str, ...], ThreadGraph] = OrderedDict()
        self._lock = threading.RLock()
        for agent in agents:
            self._register(agent)
        self._graph(self.names)

    @property
    def names(self) -> list[str]:
        """The roster that a new thread gets."""
        with self._lock:
            return list(self._agents)

    def add(self, agent: SubAgent) -> None:
        with self._lock:
            self._register(agent)
            try:
                self._graph(self.names)
            except BuildError:
                del self._agents[agent.name]
                raise

    def remove(self, name: str) -> None:
        """A thread that lists it still does, and a call to it there returns `failed`."""
        with self._lock:
            if self._agents.pop(name, None) is None:
                raise BuildError(f"No sub-agent is named {name!r}. The registry has: {', '.join(self._agents)}.")

    def graph_for(self, thread_id: str) -> ThreadGraph:
        """The graph for this thread's next turn. The first call for a thread fixes its roster."""
        with self._lock:
            roster = self._records.note(str(thread_id), _ROSTER)
            if roster is None:
                roster = self.names
                self._records.write(str(thread_id), [], {_ROSTER: roster})
            return self._graph(roster)

    def _register(self, agent: SubAgent) -> None:
        if not isinstance(agent, SubAgent):
            raise BuildError(f"{agent!r} is no SubAgent. Give plain tools to Registry(tools=…).")
        if agent.name in self._agents:
            raise BuildError(
                f"The registry already has a sub-agent named {agent.name!r}. Remove it first, or rename one."
            )
        self._agents[agent.name] = agent

    def _graph(self, roster: list[str]) -> ThreadGraph:
        members = tuple(self._agents.get(name, name) for name in roster)
        if members not in self._graphs:
            agents = [Retired(each, "No longer exists.", "") if isinstance(each, str) else each for each in members]
            self._graphs[members] = supervisor([*agents, *self._tools], **self._options)
            if len(self._graphs) > GRAPHS_KEPT:
                self._graphs.popitem(last=False)
        self._graphs.move_to_end(members)
        return self._graphs[members]
