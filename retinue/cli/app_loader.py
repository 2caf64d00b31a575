"""Load the graph that `--app` names, and tell the user which model it runs on."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from retinue.applications import APPLICATIONS, load
from retinue.checkpoints.saver import ThreadStore
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.output import print_stderr
from retinue.models import describe_model
from retinue.nodes.spec.errors import InputError, RetinueError, one_line
from retinue.settings import read_settings

DEFAULT_APP = "support"


def load_graph(app: str, store: ThreadStore | None, **options: Any) -> ThreadGraph:
    """Load a built-in application by name, or a user's graph (or a function that builds it) by `module:attribute`.

    A user's graph keeps its own checkpointer if that is persistent. Otherwise it gets `store`, so that a later command
    can continue its threads.
    """
    if app in APPLICATIONS:
        return load(app, checkpointer=store or False, **options)
    if ":" not in app:
        raise InputError(
            f"There is no application named {app!r}. Choose from: {', '.join(APPLICATIONS)}. "
            f"For a graph of your own, write module:attribute, as in --app {app.removesuffix('.py')}:graph"
        )
    module, _, attribute = app.partition(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = getattr(import_module(module.removesuffix(".py")), attribute)
        graph = found(**options) if callable(found) else found
    except RetinueError:
        raise
    except Exception as error:
        raise InputError(
            f"--app {app} cannot be loaded: {type(error).__name__}: {one_line(error).rstrip('.')}. "
            "Name a module that imports from this folder, and a graph in it."
        ) from error
    if not isinstance(graph, ThreadGraph):
        raise InputError(f"--app {app} is no Retinue graph. Name one from supervisor() or pipeline(), or its function.")
    if options and graph is found:
        raise InputError(f"--app {app} is built already, so it takes no {min(options)}. Name a function that does.")
    keeps_threads = graph.checkpointer and not isinstance(graph.checkpointer, InMemorySaver)
    return graph if keeps_threads else graph.copy({"checkpointer": store})


def print_model(app: str, graph: ThreadGraph | None = None) -> None:
    """Name the model in use. A built-in application takes it from the settings, but a user's graph sets its own."""
    if ":" not in app:
        print_stderr(f"Model: {describe_model(read_settings())}")
        return
    model = graph.builder.agent.model if graph else None
    kind = type(model).__name__  # Compared by name, because importing EmbeddedModel takes a second.
    if kind == "EmbeddedModel":
        print_stderr(f"Model: embedded, which is no language model, as {app} sets")
    elif model is None:
        print_stderr(f"Model: those that {app} sets")
    else:
        print_stderr(
            f"Model: {getattr(model, 'model_name', None) or getattr(model, 'model', None) or kind}, as {app} sets"
        )
