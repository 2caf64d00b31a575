"""A shop's server on loopback, which checks each webhook's signature."""

import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.kit.teams import PATIENCE

SECRET = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cw=="


class Receiver(ThreadingHTTPServer):
    status = 200

    def next(self):
        event_id, body = self.received.get(timeout=PATIENCE)
        return event_id, body["type"], body["data"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.received.put((self.headers["webhook-id"], Webhook(SECRET).verify(body, dict(self.headers))))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *args):
        pass


@contextmanager
def receiving():
    with Receiver(("127.0.0.1", 0), Handler) as server:
        server.received, server.url = queue.Queue(), f"http://127.0.0.1:{server.server_port}/in"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
