"""Start uvicorn. Each worker builds its own application, from a description that it finds in the environment."""

import asyncio
import ipaddress
import json
import logging
import os
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from retinue.checkpoints.saver import open_checkpointer
from retinue.cli.app_loader import DEFAULT_APP, load_graph, print_model
from retinue.cli.output import print_stderr, print_stdout
from retinue.graphs.support.demo_shop import DEMO_CUSTOMER
from retinue.graphs.support.help_pages import DEMO_HELP
from retinue.graphs.support.shop import ScratchShop
from retinue.nodes.spec.errors import InputError
from retinue.settings import read_settings
from retinue.telemetry import export_spans, flush_spans
from retinue.web import create_app, tokens
from retinue.web.service import Service
from retinue.web.settings import HOW_TO_MAKE_A_SECRET, SHORTEST_SECRET, read_web_settings

LINK_SECONDS = 86_400
# A worker that is busy importing, or with many turns, may be slow to answer its supervisor.
HEALTH_CHECK_SECONDS = 60

_PLAN = "RETINUE_SERVED"
_DEMO_RULES = 'name = "Willow Goods"\n\n[refunds]\nreview_above = 50\n'


def run_server(app: str | None, options: dict[str, Any], host: str, port: int, workers: int, *, is_demo: bool) -> None:
    with _bound(host, port) as listener, _demo_folder() if is_demo else nullcontext() as demo:
        plan = {"app": app or DEFAULT_APP, "options": options, "demo": demo}
        os.environ[_PLAN] = json.dumps(plan)
        built = worker_app()  # Here, so that a mistake is told once and in one line.
        service: Service = built.state.service
        if workers > 1 and service.is_in_memory:
            raise InputError("Workers cannot share threads that are kept in memory. Use a file, or --workers 1.")
        print_model(app or DEFAULT_APP, service.graph)
        listener.listen()
        _print_links(service, listener, host, is_demo=is_demo)
        config = uvicorn.Config(
            built if workers == 1 else f"{__name__}:{worker_app.__name__}",
            factory=workers > 1,
            workers=workers,
            log_level="warning",
            access_log=False,  # A URL may hold what staff search for.
            server_header=False,
            timeout_worker_healthcheck=HEALTH_CHECK_SECONDS,
        )
        # Once it has stopped, uvicorn raises the signal again, which would end the process before it has cleaned up.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: sys.exit(0))
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, sockets=[listener]).run()


def worker_app() -> FastAPI:
    """The demo has a secret of its own, since its links are printed and must open no real shop."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    export_spans()
    plan = json.loads(os.environ[_PLAN])
    if demo := plan["demo"]:
        store = open_checkpointer(Path(demo, "threads.db"))
        graph = load_graph(plan["app"], store, shop=ScratchShop(Path(demo, "shop.db")), desk=Path(demo, "desk"))
    else:
        graph = load_graph(plan["app"], open_checkpointer(read_settings().threads), **plan["options"])
    app = create_app(graph, secret=tokens.kept_secret(Path(demo)) if demo else tokens.secret_in_use())
    app.router.lifespan_context = _then_flush_spans
    return app


@asynccontextmanager
async def _then_flush_spans(app: FastAPI) -> AsyncIterator[None]:
    """A worker ends by a signal, so it runs no exit handler."""
    async with app.state.service.lifespan(app):
        yield
    await asyncio.to_thread(flush_spans)


@contextmanager
def _bound(host: str, port: int) -> Iterator[socket.socket]:
    try:
        family, *_, address = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[
            0
        ]
    except (OSError, UnicodeError):
        raise InputError(f"--host {host} is no address of this machine. Try 127.0.0.1 or 0.0.0.0.") from None
    secret = read_web_settings().secret
    is_strong = secret is not None and len(secret.get_secret_value()) >= SHORTEST_SECRET
    if not ipaddress.ip_address(address[0]).is_loopback and not is_strong:
        raise InputError(
            f"Other machines can reach {address[0]}, so it needs a RETINUE_SECRET of at least {SHORTEST_SECRET} "
            f"characters. {HOW_TO_MAKE_A_SECRET}"
        )
    try:
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        raise InputError(
            f"Port {port} on {host} cannot be used ({os.strerror(error.errno or 0)}). Try --port."
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


@contextmanager
def _demo_folder() -> Iterator[str]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(DEMO_HELP, Path(folder, "desk", "help"))
        Path(folder, "desk", "desk.toml").write_text(_DEMO_RULES, encoding="utf-8")
        yield folder


def _print_links(service: Service, listener: socket.socket, host: str, *, is_demo: bool) -> None:
    """A token after `#` is sent to no server, and the page takes it out of the address at once."""
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    if is_demo:
        print_stdout(
            f"Customer's chat: {url}/#token={tokens.issue(service.secret, DEMO_CUSTOMER, 'customer', LINK_SECONDS)}"
        )
        print_stdout(f"Staff console:   {url}/staff#token={tokens.issue(service.secret, 'Sam', 'staff', LINK_SECONDS)}")
        print_stderr("The customer has orders 9526 to 9529. A refund above $50, as of 9527, waits for staff.")
    else:
        print_stdout(f"Chat:          {url}/\nStaff console: {url}/staff")
        print_stderr("To sign in to the console, paste what this prints: retinue token --user NAME --staff")
    if service.settings.guests and service.orders is None:
        print_stderr("Visitors with no token can use all of this graph's tools. RETINUE_GUESTS=false keeps them out.")
    print_stderr("Ctrl-C stops the server, once its running turns have finished.")
