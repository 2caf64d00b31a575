"""The research supervisor. It routes, and on a language model it writes the conclusion, which code then checks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.research.competitor_analyst import competitor_analyst
from retinue.graphs.research.desk import LIMITS, Desk
from retinue.graphs.research.index import Index
from retinue.graphs.research.keyless.agents import keyless_agents
from retinue.graphs.research.library import Library
from retinue.graphs.research.market_researcher import market_researcher
from retinue.graphs.research.own_search import OwnSearch, Search
from retinue.graphs.research.ranking import Similarity
from retinue.graphs.subagent import SubAgent
from retinue.graphs.supervisor import supervisor
from retinue.nodes.guards.checks import ReplyCheck
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.spec.limits import Limits

SAMPLE = Path(__file__).parent / "sample"
INSTRUCTIONS = (
    "You lead research on the user's sources. Call market_researcher for a market or any plain question, and in the "
    "same round competitor_analyst if companies are named. Do not set final: write a short conclusion in "
    "Markdown from their messages alone. Spell each figure as they do, and copy its [citation] right after it. Give "
    "both sides of what is disputed. Say what was not found and which files were skipped. End with the sources and "
    "their line on overall confidence."
)


@dataclass(frozen=True)
class Team:
    """What a supervisor of one's own needs to do research."""

    agents: list[SubAgent]
    checks: list[ReplyCheck]
    """They hold what a language model writes to the claims that code has verified."""
    instructions: str = INSTRUCTIONS
    limits: Limits = LIMITS
    """For a department head, whose result would be cut at the default length."""
    fallback: SubAgent | None = None
    """The sub-agent for requests that match no other."""


def build_team(
    sources: Path,
    indexes: Path,
    model: BaseChatModel,
    search: Search | None = None,
    similarity: Similarity | None = None,
) -> Team:
    """`indexes` is a folder for the index. Nothing is read or written before the first question."""
    desk = Desk(Library(Index(sources, indexes)), None if search is None else OwnSearch(search))
    if is_keyless(model):
        researcher, analyst = keyless_agents(desk, similarity)
        # A question made of unfamiliar names resembles no example, and must still be looked up.
        return Team([researcher, analyst], checks=[], fallback=researcher)
    return Team([market_researcher(desk), competitor_analyst(desk)], checks=[desk.fault_in])


def research_supervisor(team: Team, **options: Any) -> ThreadGraph:
    """`options` go to `supervisor`."""
    return supervisor(
        team.agents, instructions=team.instructions, checks=team.checks, fallback=team.fallback, **options
    )
