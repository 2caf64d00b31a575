"""The heats of each workload. A workload's results map a contender's name to its runs."""

import os
import platform
import re
import sqlite3
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from benchmarks.peers import heat, startup
from benchmarks.peers.contenders import CONTENDERS
from benchmarks.peers.conversations import CONVERSATIONS
from benchmarks.peers.environments import BENCH, versions_in
from benchmarks.peers.heat import Lane
from benchmarks.peers.server import ROOT
from benchmarks.peers.stores import postgres_bytes

TURNS_COMPARED = 100
PAIRS_A_REPEAT = 2
REFUNDS_A_REPEAT = 5
STAGGER_SECONDS = 0.25


@dataclass(frozen=True)
class Sizes:
    turns: int = 200
    long_turns: int = 2_000
    conversations: int = 200
    support_conversations: int = CONVERSATIONS
    short_threads: int = 40
    repeats: int = 2

    @property
    def compared(self) -> int:
        """How many last turns of the long thread are set against those of the usual one."""
        return min(TURNS_COMPARED, self.turns // 2)


def _heat(names: list[str], workload: str, stagger: float | None = None, **sizes: int) -> dict[str, list[dict]]:
    runs = heat.run([Lane(CONTENDERS[name], workload, sizes) for name in names], BENCH, stagger)
    return {name: [run] for name, run in zip(names, runs, strict=True)}


def _heat_on_postgres(names: list[str], workload: str, stagger: float | None = None, **sizes: int) -> dict:
    from tests.kit.postgres import Cluster, binaries

    if binaries() is None:
        return {name: [{"unable": "PostgreSQL is absent: apt-get install postgresql"}] for name in names}
    results = {name: [{"unable": CONTENDERS[name].no_postgres}] for name in names if CONTENDERS[name].no_postgres}
    with Cluster() as cluster:
        urls = {name: cluster.new_database() for name in names if name not in results}
        empty = postgres_bytes(cluster.new_database())
        runs = heat.run([Lane(CONTENDERS[name], workload, sizes, url) for name, url in urls.items()], BENCH, stagger)
        for (name, url), run in zip(urls.items(), runs, strict=True):
            results[name] = [run | {"stored_bytes": postgres_bytes(url) - empty, "postgres": binaries().parent.name}]
    return results


def conversations(names: list[str], sizes: Sizes) -> dict:
    return _heat(names, "conversations", 0, conversations=sizes.support_conversations)


def first_words(names: list[str], sizes: Sizes) -> dict:
    return _heat(names, "first-words", STAGGER_SECONDS, repeats=sizes.repeats)


def short_sqlite(names: list[str], sizes: Sizes) -> dict:
    return _heat(names, "short-threads", 0, threads=sizes.short_threads)


def short_postgres(names: list[str], sizes: Sizes) -> dict:
    return _heat_on_postgres(names, "short-threads", 0, threads=sizes.short_threads)


def thread(names: list[str], sizes: Sizes) -> dict:
    heats = [_heat(names, "thread", turns=sizes.turns) for _ in range(sizes.repeats)]
    return {name: [run for each in heats for run in each[name]] for name in names}


def parallel(names: list[str], sizes: Sizes) -> dict:
    return _heat(names, "parallel", pairs=PAIRS_A_REPEAT * sizes.repeats)


def refund(names: list[str], sizes: Sizes) -> dict:
    return _heat(names, "refund", refunds=1 + REFUNDS_A_REPEAT * sizes.repeats)


def crowd_sqlite(names: list[str], sizes: Sizes) -> dict:
    return _heat(names, "crowd", conversations=sizes.conversations, waves=sizes.repeats)


def crowd_postgres(names: list[str], sizes: Sizes) -> dict:
    return _heat_on_postgres(names, "crowd", conversations=sizes.conversations, waves=sizes.repeats)


def long(names: list[str], sizes: Sizes) -> dict:
    """Two threads of Retinue's, which take their last turns in alternation."""
    if "retinue" not in names:
        return {}
    lengths = {"usual": sizes.turns, "long": sizes.long_turns}
    jobs = [{"turns": turns, "head_start": turns - sizes.compared} for turns in lengths.values()]
    runs = heat.run([Lane(CONTENDERS["retinue"], "thread", job) for job in jobs], BENCH)
    return {name: [run] for name, run in zip(lengths, runs, strict=True)}


def long_postgres(names: list[str], sizes: Sizes) -> dict:
    """With no pause between turns, which leaves autovacuum the least time."""
    return _heat_on_postgres(["retinue"], "thread", turns=sizes.long_turns) if "retinue" in names else {}


def start(names: list[str], sizes: Sizes) -> dict:
    return {"retinue": [startup.measure(sizes.repeats + 1)]} if "retinue" in names else {}


_TIMED = (first_words, thread, parallel, refund, crowd_sqlite, crowd_postgres, long, long_postgres, start)
_COUNTED = (conversations, short_sqlite, short_postgres)
PLAN = {each.__name__.replace("_", "-"): each for each in (*_TIMED, *_COUNTED)}


def circumstances(names: list[str]) -> dict:
    processor, commit = platform.processor() or platform.machine(), "unknown"
    with suppress(OSError, TypeError):
        processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[1]
    with suppress(OSError, subprocess.CalledProcessError):
        commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=ROOT, text=True).strip()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {
        "date": date.today().isoformat(),
        "commit": commit,
        "machine": f"{processor}, {os.cpu_count()} cores, {memory / 2**30:.0f} GiB, {platform.system()}",
        "python": f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}",
        "versions": {
            CONTENDERS[name].environment or "retinue": versions_in(CONTENDERS[name].environment) for name in names
        },
    }
