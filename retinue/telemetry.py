"""Send Retinue's OpenTelemetry spans to the collector that the standard `OTEL_*` variables name."""

import os
import warnings

__all__ = ["export_spans", "flush_spans", "record_content"]

_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ON_SPANS = ("true", "span_only", "span_and_event")
_PROTOCOL = "http/protobuf"


def export_spans() -> bool:
    """Set a tracer provider that exports by OTLP over HTTP, if the environment names an endpoint.

    It returns whether it set one. A provider that the process has already is left as it is, so this may be called
    again. The variables may be meant for other programs too, so one that cannot be followed gives only a warning.
    """
    if os.environ.get(_CONTENT, "").strip().lower() in _ON_SPANS:
        record_content()
    exporters = [name.strip() for name in (os.environ.get("OTEL_TRACES_EXPORTER") or "otlp").lower().split(",")]
    is_disabled = os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    if not _otlp("ENDPOINT") or "otlp" not in exporters or is_disabled:
        return False

    from retinue.nodes.telemetry.spans import is_tracing

    if is_tracing():
        return False
    if (protocol := _otlp("PROTOCOL") or _PROTOCOL) != _PROTOCOL:
        return _cannot(f"Retinue sends {_PROTOCOL}, not {protocol}. Set OTEL_EXPORTER_OTLP_PROTOCOL={_PROTOCOL}.")
    try:
        _set_provider()
    except ImportError:
        return _cannot('Install the exporter, with: pip install ".[telemetry]"')
    except ValueError as error:
        return _cannot(f"An OTEL_* variable is not valid: {error}")
    return True


def flush_spans() -> None:
    """Send the spans that wait. A normal exit does so by itself; a process that ends by a signal does not."""
    from opentelemetry import trace

    if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        flush()


def record_content(is_wanted: bool = True) -> None:
    """Put messages, arguments, results, reasons and exceptions' text into this process's spans. They may be private."""
    from retinue.nodes.telemetry.spans import options  # The command line imports this file, and must start fast.

    options.has_content = is_wanted


def _set_provider() -> None:
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    named = Resource.create({"service.name": "retinue"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=named)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


def _otlp(name: str) -> str:
    general, own = (os.environ.get(f"OTEL_EXPORTER_OTLP_{part}{name}", "").strip() for part in ("", "TRACES_"))
    return own or general


def _cannot(why: str) -> bool:
    warnings.warn(f"No spans are exported. {why}", stacklevel=3)
    return False
