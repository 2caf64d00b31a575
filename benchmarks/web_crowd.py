"""200 customers at once on two workers and PostgreSQL, and one worker is killed midway. The model is scripted.

Run `python -m benchmarks.web_crowd [CUSTOMERS]`. docs/serving.md has the figures.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import psutil

from retinue.graphs.support.shop import Shop
from tests.kit.desk import desk_folder
from tests.kit.postgres import Cluster
from tests.kit.web import APPROVE, Client, Served, events_of, eventually
from tests.kit.webhooks import SECRET, receiving

STEPS = 4
FIRST_ORDER = 10_000
_HEADER = "Name,Email,Financial Status,Fulfillment Status,Currency,Total,Created at,Lineitem quantity,Lineitem name"


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    peak_bytes: Counter[int] = field(default_factory=Counter)


def take_step(client: Client, thread: str, route: str, body: dict[str, Any], tally: Tally) -> None:
    """A request that the server has accepted is never sent again, so the server alone must finish its turn."""
    started, is_accepted = time.perf_counter(), False
    address, headers = f"/api/threads/{thread}/{route}", {"Accept": "text/event-stream"}
    while not is_accepted:
        try:
            with client.stream("POST", address, json=body, headers=headers) as response:
                is_accepted = True
                if response.status_code != 409:  # The first try was stored, and its answer lost.
                    *_, last = events_of(response.raise_for_status())
                    assert last["event"] == "done", last
        except httpx.TransportError:
            tally.cut_short.append("accepted" if is_accepted else "not accepted")
    while (conversation := _read(client, thread)) is None or conversation["is_running"]:
        time.sleep(1.5)
    tally.seconds.append(time.perf_counter() - started)


def _read(client: Client, thread: str) -> Any:
    with suppress(httpx.TransportError):
        return client.reads(f"threads/{thread}")


def converse(server: Served, number: int, tally: Tally) -> bool:
    """Whether the thread holds each message once, with its answer."""
    client, thread, order = server.client(f"c{number}@example.com"), f"t{number}", FIRST_ORDER + number
    texts = [f"Show order {order}", f"I want a refund for order {order}, it came broken", "Thank you"]
    for text in texts:
        take_step(client, thread, "messages", {"id": text, "text": text}, tally)
        for approval in eventually(lambda: _read(client, thread))["approvals"]:
            take_step(client, thread, f"approvals/{approval['id']}", APPROVE, tally)
    said = [(each["role"], each["text"]) for each in eventually(lambda: _read(client, thread))["messages"]]
    roles = ["user", "assistant", "user", "approval", "assistant", "user", "assistant"]
    is_whole = [role for role, _ in said] == roles and [text for role, text in said if role == "user"] == texts
    return is_whole and str(order) in said[1][1] and "is booked" in said[4][1]


def workers_of(server: Served) -> list[psutil.Process]:
    children = psutil.Process(server.process.pid).children()
    return [each for each in children if "spawn_main" in " ".join(each.cmdline())]


def watch(server: Served, tally: Tally, halfway: int, is_over: threading.Event) -> None:
    """Note each worker's memory, and kill the one with the most connections."""
    is_killed = False
    while not is_over.wait(0.1):
        with suppress(psutil.Error):
            for worker in workers_of(server):
                tally.peak_bytes[worker.pid] = max(tally.peak_bytes[worker.pid], worker.memory_info().rss)
            if not is_killed and len(tally.seconds) >= halfway:
                max(workers_of(server), key=lambda each: len(each.net_connections())).kill()
                is_killed = True


def import_orders(customers: int, environment: dict[str, str]) -> None:
    rows = [
        f"#{FIRST_ORDER + each},c{each}@example.com,paid,fulfilled,USD,30.00,2026-03-02 10:00:00 -0500,1,Teapot,30.00"
        for each in range(customers)
    ]
    Path("orders.csv").write_text("\n".join([f"{_HEADER},Lineitem price", *rows]))
    command = [sys.executable, "-m", "retinue", "shop", "import", "orders.csv"]
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)


def main(customers: int) -> None:
    tally, is_over = Tally(), threading.Event()
    with Cluster() as cluster, receiving() as receiver:
        url, desk = cluster.new_database(), desk_folder(Path.cwd(), f'webhook.url = "{receiver.url}"')
        environment = {"RETINUE_DATABASE_URL": url, "RETINUE_SHOP_URL": url, "RETINUE_HOME": str(Path.cwd())}
        environment |= {"RETINUE_DESK": str(desk), "RETINUE_WEBHOOK_SECRET": SECRET}
        import_orders(customers, environment)
        with Served("--app", "tests.kit.web_app:desk", "--workers", "2", **environment) as server:
            eventually(lambda: all(each.net_connections()[1:] for each in workers_of(server)))
            threading.Thread(target=watch, args=(server, tally, customers * STEPS // 2, is_over), daemon=True).start()
            started = time.perf_counter()
            with ThreadPoolExecutor(customers) as pool:
                whole = sum(pool.map(lambda number: converse(server, number, tally), range(customers)))
            seconds = time.perf_counter() - started
            is_over.set()
            server.stop()
            print(server.log, file=sys.stderr)
        orders = Shop(url).export().orders.values()
        refunds = Counter(sum(each.transaction_type == "refund" for each in order.payment_history) for order in orders)
        webhooks = Counter(receiver.next()[0] for _ in range(receiver.received.qsize()))
    print(f"Conversations that are whole: {whole} of {customers}")
    print(f"Orders by their number of refunds: {dict(refunds)}")
    print(f"Webhooks: {len(webhooks)} events, {webhooks.total()} deliveries")
    print(f"Requests that the kill cut short: {dict(Counter(tally.cut_short))}")
    print(f"Peak memory of each worker, in MB: {[round(each / 1e6) for each in tally.peak_bytes.values()]}")
    print(f"{len(tally.seconds)} turns in {seconds:.0f} s, the median in {statistics.median(tally.seconds):.1f} s")
    if whole < customers or refunds != {1: customers} or not tally.cut_short:
        sys.exit("A turn was lost, a refund was not paid exactly once, or the kill hit nothing.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(int(sys.argv[1]) if sys.argv[1:] else 200)
