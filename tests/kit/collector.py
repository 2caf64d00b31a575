"""An OpenTelemetry collector on loopback, which takes spans by OTLP over HTTP."""

import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1 import trace_pb2


@dataclass
class Span:
    name: str
    attributes: dict
    resource: dict
    sent: trace_pb2.Span
    children: list = field(default_factory=list)

    @property
    def failed(self):
        return self.sent.status.code == trace_pb2.Status.STATUS_CODE_ERROR

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def named(self, name):
        return [span for span in self.walk() if span.name == name]

    def outline(self):
        """Its name, or its name and its children's outlines in the order in which they started."""
        return [self.name, *(child.outline() for child in self.children)] if self.children else self.name


def _value(value):
    kind = value.WhichOneof("value")
    return [*map(_value, value.array_value.values)] if kind == "array_value" else getattr(value, kind)


def _attributes(owner):
    return {each.key: _value(each.value) for each in owner.attributes}


class Collector:
    def __init__(self):
        self.bodies, self.headers = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def roots(self):
        """The spans with no parent, oldest first. One whose parent never came is an error."""
        spans = {
            sent.span_id: Span(sent.name, _attributes(sent), _attributes(batch.resource), sent)
            for body in self.bodies
            for batch in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in batch.scope_spans
            for sent in scope.spans
        }
        roots = []
        for span in sorted(spans.values(), key=lambda span: span.sent.start_time_unix_nano):
            (spans[span.sent.parent_span_id].children if span.sent.parent_span_id else roots).append(span)
        return roots

    def _handler(collector):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                if is_traces := self.path == "/v1/traces":
                    collector.bodies.append(body)
                    collector.headers.append(self.headers)
                self.send_response(200 if is_traces else 404)
                self.send_header("Content-Type", "application/x-protobuf")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *args):
                pass

        return Handler
