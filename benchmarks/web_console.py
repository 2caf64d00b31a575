"""How fast the staff console answers from 100,000 threads, on SQLite and on PostgreSQL.

Run `python -m benchmarks.web_console [THREADS]`. docs/serving.md has the figures.
"""

import os
import statistics
import sys
import tempfile
import time
from typing import Any

from retinue import open_checkpointer
from tests.kit import web_app
from tests.kit.postgres import Cluster
from tests.kit.stores import sql
from tests.kit.turns import on, says
from tests.kit.web import serving

REQUESTS: dict[str, tuple[str, dict[str, Any]]] = {
    "The newest conversations": ("conversations", {}),
    "Search for one order": ("conversations", {"q": "1000007"}),
    "Search for words that every thread has": ("conversations", {"q": "running shoes"}),
    "Inbox": ("inbox", {}),
    "Overview, with every thread in its period": ("overview", {}),
}


def copy_thread(url: str, copies: int) -> None:
    """The console reads no checkpoints, so only the transcript is copied, each time with another order and owner."""
    numbers = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})"
    sql(
        url,
        f"INSERT INTO retinue_threads {numbers} "
        """SELECT 'copy ' || n, '"c' || n || '@example.com"', created, updated FROM copies, retinue_threads""",
    )
    sql(
        url,
        f"INSERT INTO retinue_events (thread_id, key, turn, type, tokens, body) {numbers} SELECT 'copy ' || n, key, "
        "turn, type, tokens, CASE WHEN type IN ('user', 'reply') "  # The other events are compressed.
        "THEN replace(body, 'rder 9527', 'rder ' || (1000000 + n)) ELSE body END FROM copies, retinue_events "
        "ORDER BY n, seq",
    )
    if url.startswith("postgres"):
        sql(url, "ANALYZE")  # Autovacuum would have done so while the store grew.


def measure(url: str, threads: int) -> None:
    with open_checkpointer(url) as store:
        graph = web_app.desk(store, shop=url)
        graph.invoke(says("Show order 9527"), on("first", "demo"))
        copy_thread(url, threads - 1)
        with serving(graph) as server:
            staff, started = server.client("sam", staff=True), time.perf_counter()
            assert staff.reads("conversations")["items"][0]["thread_id"] == f"copy {threads - 1}"
            print(f"  The first list, before any indexing: {1000 * (time.perf_counter() - started):.0f} ms")
            while staff.reads("conversations", q="shoes")["is_indexing"]:
                pass
            print(f"  Indexing, once: {time.perf_counter() - started:.0f} s")
            assert staff.reads("overview")["total"]["conversations"] == threads
            assert [each["thread_id"] for each in staff.reads("conversations", q="1000007")["items"]] == ["copy 7"]
            for name, (address, query) in REQUESTS.items():
                seconds = []
                for _ in range(5):
                    started = time.perf_counter()
                    staff.reads(address, **query)
                    seconds.append(time.perf_counter() - started)
                print(f"  {name}: {1000 * statistics.median(seconds):.0f} ms", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster:
        os.chdir(folder)
        for kind, address in (("SQLite", "sqlite:///threads.db"), ("PostgreSQL", cluster.new_database())):
            print(kind)
            measure(address, count)
