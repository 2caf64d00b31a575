"""The real server on loopback, in a thread or as `retinue serve`, and clients for it."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
import jwt
import psutil
import uvicorn

from retinue.web import create_app
from tests.kit.processes import PATIENCE_SECONDS

SECRET = "a secret of the tests, long enough to be allowed"
APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}


def token(user, *, staff=False, seconds=3600, secret=SECRET):
    """Signed as a shop's own site would."""
    return jwt.encode({"sub": user, "exp": time.time() + seconds} | ({"role": "staff"} if staff else {}), secret)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(0.05)
    return found


def events_of(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


@cache
def _certificates():
    return httpx.create_ssl_context()


class Client(httpx.Client):
    def __init__(self, url, bearer=None):
        headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
        # With no connection kept, a client outlasts a restart of its server.
        options = {"limits": httpx.Limits(max_keepalive_connections=0), "verify": _certificates(), "trust_env": False}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE_SECONDS, **options)

    def sends(self, text, thread="t", id=None):
        return self.post(f"/api/threads/{thread}/messages", json={"id": id or uuid.uuid4().hex, "text": text})

    def says(self, text, thread="t", id=None):
        return self.sends(text, thread, id).raise_for_status().json()

    def streams(self, text, thread="t", id=None):
        body, headers = {"id": id or uuid.uuid4().hex, "text": text}, {"Accept": "text/event-stream"}
        return self.stream("POST", f"/api/threads/{thread}/messages", json=body, headers=headers)

    def decides(self, approval, decision=APPROVE, thread="t"):
        return self.post(f"/api/threads/{thread}/approvals/{approval['id']}", json=decision)

    def reads(self, address, **params):
        return self.get(f"/api/{address}", params=params).raise_for_status().json()

    def history(self, thread="t"):
        return [(each["role"], each["text"]) for each in self.reads(f"threads/{thread}")["messages"]]


class Address:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def client(self, user=None, *, staff=False):
        return Client(self.url, user and token(user, staff=staff))


@contextmanager
def running(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield Address(listener.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join(PATIENCE_SECONDS)


def serving(graph, **settings):
    return running(create_app(graph, secret=SECRET, **settings))


class Served(Address):
    """`retinue serve` in the current folder. It comes back on the same port."""

    def __init__(self, *arguments, **environment):
        with socket.create_server(("127.0.0.1", 0)) as free:
            super().__init__(free.getsockname()[1])
        self._command = [sys.executable, "-m", "retinue", "serve", "--port", str(self.port), *arguments]
        self._environment = {"RETINUE_SECRET": SECRET, "PYTHONPATH": str(Path(__file__).parents[2]), **environment}
        self._log = Path(f"server {self.port}.log").resolve()

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self._command, env=os.environ | self._environment, stdout=log, stderr=log)
        eventually(self._answers)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_SECONDS)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            for each in [self.process, *psutil.Process(self.process.pid).children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return self.client().get("/healthz").is_success
