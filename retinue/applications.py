"""The ready applications, with their defaults taken from the settings."""

from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from langgraph.checkpoint.base import BaseCheckpointSaver

from retinue.checkpoints.saver import open_checkpointer
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.models import model_for
from retinue.nodes.errors import BuildError
from retinue.nodes.limits import Limits
from retinue.settings import read_settings

APPLICATIONS = ("support",)


def load(
    app: str,
    *,
    model: BaseChatModel | None = None,
    checkpointer: BaseCheckpointSaver[Any] | Literal[False] | None = None,
    **options: Any,
) -> ThreadGraph:
    """Build a ready application.

    Args:
        app: `"support"`.
        model: Serves every agent. The default comes from the settings.
        checkpointer: The default is the settings' thread store. `False` keeps no threads.
        options: `shop` (a SQLAlchemy URL, a SQLite path or an `OrderSystem`), `small_model`, `limits` and `policy`.
    """
    if app not in APPLICATIONS:
        raise BuildError(f"There is no application named {app!r}. Choose from: {', '.join(APPLICATIONS)}.")
    if unknown := options.keys() - {"shop", "small_model", "limits", "policy"}:
        raise BuildError(f"{app} has no option {min(unknown)!r}. It has shop, small_model, limits and policy.")
    from retinue.graphs.support.order_system import OrderSystem
    from retinue.graphs.support.shop import Shop
    from retinue.graphs.support.supervisor import support_desk

    settings = read_settings()
    shop, small_model = options.get("shop") or settings.shop, options.get("small_model")
    if model is None:
        model = model_for(settings)
        if small_model is None and settings.retinue_small_model:
            small_model = model_for(settings, small=True)
    if checkpointer is None:
        checkpointer = open_checkpointer(settings.threads)
    return support_desk(
        shop if isinstance(shop, OrderSystem) else Shop(shop),
        model=model,
        small_model=small_model,
        checkpointer=checkpointer or None,
        limits=options.get("limits") or Limits(subagent_timeout_seconds=settings.retinue_timeout_seconds),
        policy=options.get("policy"),
    )
