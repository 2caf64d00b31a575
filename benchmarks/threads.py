"""What a long thread costs, and whether processes that share threads lose anything. The model is scripted.

python -m benchmarks.threads [--turns 2000]
"""

import argparse
import random
import statistics
import time

from benchmarks.crashes import on_postgres, on_sqlite
from retinue import open_checkpointer, transcript
from retinue.testing import ScriptedModel
from tests.kit.postgres import Cluster
from tests.kit.processes import exit_codes, forks, start
from tests.kit.stores import agent, desk, is_sqlite, look_up, obey, said, stored_bytes, table_bytes
from tests.kit.turns import on, says

TURNS_TIMED = 100


def look_ups(store):
    """Each `next` is one delegated look-up on the same thread, and gives its CPU seconds."""
    model = ScriptedModel(obey, repeat=True)
    graph = desk(store, agent("orders", look_up), model=model)
    for order in range(10_000, 100_000):
        started = time.process_time()
        graph.invoke(says(f"orders {order}"), on())
        yield time.process_time() - started
        model.requests.clear()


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


def report_cost(name, databases, turns):
    with databases() as (short, _), databases() as (long, _):
        young, old = look_ups(open_checkpointer(short)), look_ups(open_checkpointer(long))
        for thread, length in ((young, 200), (old, turns)):
            for _ in range(length - TURNS_TIMED):
                next(thread)
        # In alternation, so that the machine's load weighs on both alike.
        timed = zip(*((next(young), next(old)) for _ in range(TURNS_TIMED)), strict=True)
        for url, length, seconds in zip((short, long), (200, turns), timed, strict=True):
            unvacuumed = "" if is_sqlite(url) else f" ({table_bytes(url) / 1e6:.1f} MB before VACUUM FULL)"
            print(
                f"{name}, {length} turns: {stored_bytes(url) / 1e6:.2f} MB{unvacuumed}, "
                f"median CPU of the last {TURNS_TIMED} turns {statistics.median(seconds) * 1000:.1f} ms",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    turns = parser.parse_args().turns
    with Cluster() as cluster:
        for name, databases in {"SQLite": on_sqlite, "PostgreSQL": lambda: on_postgres(cluster)}.items():
            with databases() as (url, _):
                print(f"{name}, 8 processes on 50 threads: {len(lost_in_sharing(url, 8, 50))} threads at fault")
            report_cost(name, databases, turns)


if __name__ == "__main__":
    main()
