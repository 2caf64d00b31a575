"""The ready applications, with their defaults taken from the settings."""

import inspect
from importlib import import_module
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from langgraph.checkpoint.base import BaseCheckpointSaver

from retinue.checkpoints.saver import open_checkpointer
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.models import model_for
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.extras import needing
from retinue.nodes.spec.limits import Limits, check_limits
from retinue.settings import read_settings

APPLICATIONS = ("support", "research", "report", "weather")
_COMMON_OPTIONS = ("small_model", "limits", "policy", "guards", "application")


def load(
    app: str,
    *,
    model: BaseChatModel | None = None,
    checkpointer: BaseCheckpointSaver[Any] | Literal[False] | None = None,
    **options: Any,
) -> ThreadGraph:
    """Build a ready application.

    Args:
        app: `"support"`, `"research"`, `"report"` or `"weather"`.
        model: Serves every agent. The default comes from the settings.
        checkpointer: The default is the settings' thread store. `False` keeps no threads.
        options: `small_model`, `limits`, `policy`, `guards`, `application`, and the application's own: `shop`,
            `desk`, `tools` and `instructions` for support, `sources` and `search` for research, and
            `files` for report.
    """
    if app not in APPLICATIONS:
        raise BuildError(f"There is no application named {app!r}. Choose from: {', '.join(APPLICATIONS)}.")
    with needing(app):
        build = import_module(f"retinue.apps.{app}").build
    own = [name for name, each in inspect.signature(build).parameters.items() if each.kind is each.KEYWORD_ONLY]
    if unknown := options.keys() - {*own, *_COMMON_OPTIONS}:
        raise BuildError(f"{app} has no option {min(unknown)!r}. It has {', '.join([*own, *_COMMON_OPTIONS])}.")

    settings = read_settings()
    small_model = options.get("small_model")
    if model is None:
        model = model_for(settings)
        if small_model is None and settings.retinue_small_model:
            small_model = model_for(settings, small=True)
    if checkpointer is None:
        checkpointer = open_checkpointer(settings.threads)
    limits = options.get("limits") or settings.limits
    check_limits(limits)
    if settings.retinue_max_cost:  # Limits that say nothing of money must not lift the operator's.
        limits = limits.under(Limits(max_cost=settings.retinue_max_cost))
    common = {
        "model": model,
        "small_model": small_model,
        "checkpointer": checkpointer or None,
        "limits": limits,
        "policy": options.get("policy"),
        "guards": options.get("guards") or (),
        # The desk names itself after its shop.
        "application": options.get("application") or ("" if app == "support" else app),
    }
    graph: ThreadGraph = build(settings, common, **{name: options[name] for name in own if name in options})
    return graph
