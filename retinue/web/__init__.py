"""The chat, the staff console and their HTTP API. It needs the extra `[web]`."""

from typing import TYPE_CHECKING, Any

from retinue.nodes.spec.extras import needing

if TYPE_CHECKING:
    from fastapi import FastAPI

__all__ = ["create_app"]


def create_app(graph: Any, **settings: Any) -> "FastAPI":
    """An ASGI application that serves the graph: the chat, the staff console and their API.

    Args:
        graph: From `supervisor`, `pipeline` or `load`, with `open_checkpointer` as its checkpointer.
        settings: They take the place of the environment's, as `secret=` does of `RETINUE_SECRET`.
    """
    with needing("web"):
        from retinue.web.app import build_app
    from retinue.web.settings import read_web_settings

    return build_app(graph, read_web_settings(**settings))
