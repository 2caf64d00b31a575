"""Open and close a span with whichever tracer provider the process has. With none, nothing here does any work."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from langgraph.errors import GraphBubbleUp
from opentelemetry import trace
from opentelemetry.trace import NoOpTracerProvider, ProxyTracerProvider, Span, SpanKind, StatusCode

from retinue.nodes.text.plain_json import dumps, encodable

STATUS = "retinue.status"
ERROR_TYPE = "error.type"

Attributes = Mapping[str, Any]

_tracer = trace.get_tracer("retinue")


@dataclass
class _Options:
    has_content: bool = False


options = _Options()


@dataclass
class OpenSpan:
    span: Span
    call: str = ""
    """The key of the call that it stands for, if it does."""
    turn: "OpenSpan | None" = None
    """The span of the whole run, unless this is it."""
    error_type: str = ""
    """Of the last exception that the engine caught inside it."""

    def set(self, attributes: Attributes) -> None:
        self.span.set_attributes(_sendable(attributes))

    def set_content(self, name: str, value: Any) -> None:
        """For all that a user, a model, a tool or an exception has written. It is dropped unless it was asked for."""
        if options.has_content:
            self.set({name: value if isinstance(value, str) else dumps(value)})

    def fail(self, error_type: str) -> None:
        self.set({ERROR_TYPE: error_type})
        self.span.set_status(StatusCode.ERROR)


innermost: ContextVar[OpenSpan | None] = ContextVar("retinue_span", default=None)
"""Of Retinue's own. OpenTelemetry's current span may be another library's."""


def is_tracing() -> bool:
    return not isinstance(trace.get_tracer_provider(), ProxyTracerProvider | NoOpTracerProvider)


def start(
    name: str, attributes: Attributes, *, call: str = "", kind: SpanKind = SpanKind.INTERNAL, seconds_ago: float = 0
) -> OpenSpan:
    """`seconds_ago` is for work that is heard of only once it is over."""
    began = time.time_ns() - int(seconds_ago * 1e9)
    span = _tracer.start_span(encodable(name), kind=kind, attributes=_sendable(attributes), start_time=began)
    outer = innermost.get()
    return OpenSpan(span, call, outer and (outer.turn or outer))


@contextmanager
def current(opened: OpenSpan) -> Iterator[OpenSpan]:
    """Spans that start inside the block, a tool's own too, are its children."""
    token = innermost.set(opened)
    try:
        with trace.use_span(opened.span, record_exception=False, set_status_on_exception=False):
            yield opened
    finally:
        innermost.reset(token)


@contextmanager
def ending(opened: OpenSpan) -> Iterator[OpenSpan]:
    try:
        yield opened
    except GraphBubbleUp:
        opened.set({STATUS: "paused"})
        raise
    except Exception as error:
        opened.fail(type(error).__name__)
        opened.set_content("exception.message", str(error))
        raise
    except BaseException:
        opened.set({STATUS: "cancelled"})
        raise
    finally:
        opened.span.end()


@contextmanager
def inside(opened: OpenSpan) -> Iterator[OpenSpan]:
    with ending(opened), current(opened):
        yield opened


def _sendable(attributes: Attributes) -> dict[str, Any]:
    """A lone surrogate would make the exporter drop the whole batch."""
    given = {name: value for name, value in attributes.items() if value is not None and value != ""}
    return {name: encodable(value) if isinstance(value, str) else value for name, value in given.items()}
