"""Market research, with its index under the settings' home."""

from os import PathLike
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from retinue.apps.retrieval import similarity_to_documents
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.research import pdf_and_word  # noqa: F401  A missing extra is named now, not file by file.
from retinue.graphs.research.own_search import Search
from retinue.graphs.research.supervisor import SAMPLE, Team, build_team, research_supervisor
from retinue.nodes.spec.errors import InputError
from retinue.settings import Settings, read_settings

Sources = str | PathLike[str] | None


def build(
    settings: Settings, common: dict[str, Any], *, sources: Sources = None, search: Search | None = None
) -> ThreadGraph:
    options = {name: value for name, value in common.items() if name != "small_model"}  # Neither job is a simple one.
    return research_supervisor(_team(settings, common["model"], sources, search), **options)


def research_team(model: BaseChatModel, sources: Sources = None, search: Search | None = None) -> Team:
    """The two sub-agents, for a supervisor or a department of one's own. `model` is the one that they will run on."""
    return _team(read_settings(), model, sources, search)


def _team(settings: Settings, model: BaseChatModel, sources: Sources, search: Search | None) -> Team:
    return build_team(folder_of(sources), indexes_of(settings), model, search, similarity_to_documents(settings))


def folder_of(sources: Sources) -> Path:
    if sources is None:
        return SAMPLE
    if not isinstance(sources, str | PathLike) or sources == "" or not Path(sources).expanduser().is_dir():
        raise InputError(f"The sources {str(sources)!r} are no folder. Name the folder that holds the documents.")
    return Path(sources).expanduser().resolve()


def indexes_of(settings: Settings) -> Path:
    return settings.retinue_home.expanduser() / "research"
