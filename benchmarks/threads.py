"""Whether processes that share threads lose anything, and what a long thread stores on PostgreSQL.

The model is scripted. What a turn costs, and what SQLite stores, is measured by `benchmarks.peers`.

python -m benchmarks.threads [--turns 2000]
"""

import argparse
import random

from benchmarks.crashes import on_postgres, on_sqlite
from retinue import open_checkpointer, transcript
from retinue.testing import ScriptedModel
from tests.kit.postgres import Cluster
from tests.kit.processes import exit_codes, forks, start
from tests.kit.stores import agent, desk, look_up, obey, said, sql, stored_bytes, table_bytes, tables
from tests.kit.turns import on, says


def worker(url, name, threads, barrier):
    barrier.wait()
    graph = desk(open_checkpointer(url), agent("orders", look_up))
    # The same order in every process, shuffled only locally, so that they keep meeting on a thread.
    for thread in sorted(range(threads), key=lambda thread: thread + random.uniform(0, 3)):
        graph.invoke(says(f"orders {name}"), on(f"shared {thread}"))


def lost_in_sharing(url, processes, threads):
    """Every process opens the new store at once, then takes a turn on every thread. Returns the threads at fault."""
    barrier, names = forks().Barrier(processes), [str(7000 + each) for each in range(processes)]
    assert exit_codes(*(start(worker, url, name, threads, barrier) for name in names)) == [0] * processes
    with open_checkpointer(url) as store:
        graph = desk(store, agent("orders", look_up))
        return [thread for thread in range(threads) if not _all_landed(graph, f"shared {thread}", names)]


def _all_landed(graph, thread, names):
    messages = graph.get_state(on(thread)).values["messages"]
    order = [text.split()[1] for text in said(messages)]
    spoken = [(e.type, e.message.split()[1]) for e in transcript(graph, thread) if e.type in ("user", "reply")]
    return (
        sorted(order) == names
        and [message.type for message in messages] == ["human", "ai", "tool", "ai"] * len(names)
        and spoken == [(kind, name) for name in order for kind in ("user", "reply")]
    )


def report_storage(url, turns):
    """One thread of one delegated look-up a turn."""
    model = ScriptedModel(obey, repeat=True)
    with open_checkpointer(url) as store:
        for table in tables(url):  # What autovacuum frees depends on how fast the turns come. This is the worst case.
            sql(url, f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        graph = desk(store, agent("orders", look_up), model=model)
        for turn in range(turns):
            graph.invoke(says(f"orders {10_000 + turn}"), on())
            model.requests.clear()
    before, after = table_bytes(url) / 1e6, stored_bytes(url) / 1e6
    print(f"PostgreSQL, {turns} turns: {after:.2f} MB after VACUUM FULL, {before:.1f} MB with no vacuum", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    turns = parser.parse_args().turns
    with Cluster() as cluster:
        for name, databases in {"SQLite": on_sqlite, "PostgreSQL": lambda: on_postgres(cluster)}.items():
            with databases() as (url, _):
                print(f"{name}, 8 processes on 50 threads: {len(lost_in_sharing(url, 8, 50))} threads at fault")
        for length in (200, turns):
            with on_postgres(cluster) as (url, _):
                report_storage(url, length)


if __name__ == "__main__":
    main()
