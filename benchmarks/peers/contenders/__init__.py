"""Who takes part. Each module has `open_desk(job, stack)`, and is imported only in its own environment."""

from dataclasses import dataclass

SUPPORT = ("conversations", "first-words")
"""The workloads on the support desk. The others are on the small shop."""


@dataclass(frozen=True)
class Contender:
    label: str
    module: str
    environment: str | None = None
    tuned: bool = False
    shortcut: bool = True
    relay: bool = True
    """Whether the scripted model sets `final` where a schema offers it."""
    no_postgres: str | None = None
    """Why it sits those workloads out."""
    only: tuple[str, ...] = ()
    """The workloads that it takes part in, if not all."""

    def takes(self, workload: str) -> bool:
        return not self.only or workload in self.only


def _peer(name: str, label: str, module: str, environment: str | None = None, **more) -> dict[str, Contender]:
    return {
        name: Contender(label, module, environment or name, **more),
        f"{name}-tuned": Contender(f"{label}, tuned", module, environment or name, tuned=True, **more),
    }


_OWN = {"module": "with_retinue", "shortcut": False}
_CROWDS = ("crowd-sqlite", "crowd-postgres")
CONTENDERS = {
    "retinue": Contender("Retinue", "with_retinue"),
    "retinue-no-shortcut": Contender("Retinue, no shortcut", **_OWN, only=(*SUPPORT, "thread", *_CROWDS)),
    "retinue-no-relay": Contender("Retinue, no shortcut or relay", **_OWN, relay=False, only=SUPPORT),
    **_peer("langchain", "LangChain", "with_langchain"),
    **_peer("deepagents", "deepagents", "with_deepagents"),
    **_peer("openai-agents", "OpenAI Agents SDK", "with_openai_agents"),
    **_peer("agent-framework", "Microsoft Agent Framework", "with_agent_framework", no_postgres="no SQL history store"),
    **_peer("single", "Single agent", "single_agent", "langchain", only=SUPPORT),
    "retinue-alone": Contender("Single agent in Retinue", "retinue_alone", only=SUPPORT),
    "floor": Contender("Floor: bare client", "floor", only=("thread", "parallel", "refund", "crowd-sqlite")),
}
BASELINE = "langchain"
PEERS = [name for name, contender in CONTENDERS.items() if contender.environment and not contender.only]
"""Those with sub-agents."""
SINGLE_AGENTS = ["single", "single-tuned"]
