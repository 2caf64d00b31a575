"""Retinue: a supervisor that calls sub-agents as tools, on LangGraph.

The names load on first use, so that the command line starts without importing LangGraph.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retinue.embedded.model import EmbeddedModel
    from retinue.graphs.support.staff import Staff
    from retinue.public import *  # noqa: F403

__all__ = [  # noqa: F405
    "Account",
    "BuildError",
    "CallRequest",
    "Caller",
    "Customer",
    "EmbeddedModel",
    "Event",
    "Guard",
    "GuardContext",
    "InputError",
    "Limits",
    "ModelError",
    "NotWaitingError",
    "OrderSystem",
    "PreviewChangedError",
    "Product",
    "RateLimit",
    "Registry",
    "Result",
    "RetinueError",
    "Review",
    "Staff",
    "StoreError",
    "SubAgent",
    "ThreadBusyError",
    "ThreadOwnerError",
    "Ticket",
    "Usage",
    "Verdict",
    "action",
    "decide",
    "default_model",
    "department",
    "examples",
    "found_by",
    "give_back",
    "load",
    "looks_like",
    "meanings",
    "open_checkpointer",
    "parallel",
    "pending_reviews",
    "pipeline",
    "result_of",
    "signalled_by",
    "staff_reply",
    "supervisor",
    "take_over",
    "taken_over_by",
    "transcript",
    "ungrounded",
    "usage",
    "when",
    "whole_message",
    "with_price",
]

_SLOW_TO_IMPORT = {"EmbeddedModel": "retinue.embedded.model", "Staff": "retinue.graphs.support.staff"}

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_SLOW_TO_IMPORT.get(name, "retinue.public")), name)


def __dir__() -> list[str]:
    return __all__
