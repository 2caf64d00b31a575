"""From raw runs to figures, and ratios with their spread."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, median

from benchmarks.peers.conversations import BY_ID, INTENTS, KINDS, occurrences
from benchmarks.peers.plan import REFUNDS_A_REPEAT
from benchmarks.peers.team import Intent

EDGE_TURNS = 20
MB = 1e6


def number(value: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 4):.3g}"


@dataclass(frozen=True)
class Ratio:
    """Of the medians. The spread is the lowest and highest ratio of two samples that were taken side by side."""

    these: list[float]
    those: list[float]

    @property
    def value(self) -> float:
        return median(self.these) / median(self.those)

    def __str__(self) -> str:
        each = [this / that for this, that in zip(self.these, self.those, strict=True)]
        low, high, middle = map(number, (min(each), max(each), self.value))
        return f"{middle}×" if low == high else f"{middle}× ({low}–{high})"


def gap_in(runs: list[dict]) -> str | None:
    """Why these runs give no figure. One failure spoils every repeat."""
    for run in runs:
        if "unable" in run or "failed" in run:
            return run.get("unable") or "failed"
    return None if runs else "not measured"


def runs_of(results: dict, workload: str, name: str) -> list[dict]:
    runs = results["workloads"].get(workload, {}).get(name, [])
    return [] if gap_in(runs) else runs


@dataclass(frozen=True)
class Measure:
    title: str
    workload: str
    of: Callable[[dict], float | list[float]]
    unit: str = ""
    better: Callable | None = min

    def samples(self, results: dict, name: str) -> list[float]:
        found = map(self.of, runs_of(results, self.workload, name))
        return [sample for each in found for sample in (each if isinstance(each, list) else [each])]

    def value(self, results: dict, name: str) -> float | None:
        samples = self.samples(results, name)
        return median(samples) if samples else None

    def ratio(self, results: dict, name: str, other: str) -> Ratio | None:
        these, those = self.samples(results, name), self.samples(results, other)
        return Ratio(these, those) if these and those and all(those) else None

    def worded(self, value: float) -> str:
        return f"{number(value)} {self.unit}".strip().replace(" %", "%")


def milliseconds(turns: list[dict], clock: str = "cpu") -> float:
    return median(turn[clock] for turn in turns) * 1000


def groups(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _memory(workload: str) -> Measure:
    return Measure("Peak memory", workload, lambda run: run["peak_bytes"] / MB, "MB")


def _stored(workload: str) -> Measure:
    return Measure("Stored", workload, lambda run: run["stored_bytes"] / MB, "MB")


def _walls(turns: str) -> Callable[[dict], list[float]]:
    return lambda run: [turn["wall"] * 1000 for turn in run[turns]]


def _refunds(clock: str) -> Callable[[dict], list[float]]:
    return lambda run: [milliseconds(group, clock) for group in groups(run["turns"][1:], REFUNDS_A_REPEAT)]


def _crowd(workload: str) -> dict[str, Measure]:
    def rates(run: dict) -> list[float]:
        return [wave["right"] / wave["wall"] for wave in run["waves"]]

    def cpu(run: dict) -> list[float]:
        return [wave["cpu"] * 1000 / max(wave["right"], 1) for wave in run["waves"]]

    return {
        "rate": Measure("Turns a second", workload, rates, better=max),
        "cpu": Measure("CPU a turn", workload, cpu, "ms"),
        "lost": Measure("Turns lost", workload, lambda run: run["lost"]),
        "memory": _memory(workload),
        "stored": _stored(workload),
    }


def _tokens(title: str, name: str) -> Measure:
    return Measure(title, "conversations", lambda run: run["tokens"][name], better=None)


def _wait(title: str, intents: tuple[Intent, ...]) -> Measure:
    def means(run: dict) -> list[float]:
        """One for each repeat. An intent weighs as much as it is common in the conversations."""
        weights = [occurrences()[intent.words] for intent in intents]
        return [fmean(waits, weights) for waits in zip(*(run["waits"][each.words] for each in intents), strict=True)]

    return Measure(title, "first-words", means, "s")


DOLLARS = Measure("Dollars for 1,000", "conversations", lambda run: run["dollars"] * 1000)
BY_ID_CALLS = Measure("Calls for a look-up by id", "conversations", lambda run: run["calls_by_kind"][BY_ID])
BILL = [
    DOLLARS,
    Measure("With no minimum", "conversations", lambda run: run["dollars_no_minimum"] * 1000),
    Measure("With no cache", "conversations", lambda run: run["dollars_uncached"] * 1000),
    Measure("Model calls", "conversations", lambda run: run["calls"]),
    Measure("First prompt", "conversations", lambda run: run["first_request"], better=None),
    _tokens("Tokens in", "input"),
    _tokens("Of those, cached", "cached"),
    _tokens("Tokens out", "output"),
]
WAIT = _wait("Mean turn", INTENTS)
WAITS = [_wait(kind, intents) for kind, intents in KINDS.items()]
SHORT = {
    store: Measure(store, f"short-{name}", lambda run: run["thread_bytes"] / 1000, "kB")
    for store, name in (("SQLite", "sqlite"), ("PostgreSQL", "postgres"))
}
LONG_POSTGRES = _stored("long-postgres")
CALLS = Measure("Model calls a turn", "thread", lambda run: run["calls"])
SENT = Measure("Request bytes", "thread", lambda run: sum(run["sent"]) / MB, "MB")
FIRST_SENT = Measure("Request bytes, turn 1", "thread", lambda run: run["sent"][0])
REPEATED = Measure("Repeated prefix", "thread", lambda run: run["repeated"] * 100, "%", better=max)
SHOWN = Measure("Earlier turns shown", "thread", lambda run: run["earlier_turns"], better=None)
EARLY = Measure("CPU a turn, early", "thread", lambda run: milliseconds(run["turns"][1:EDGE_TURNS]), "ms")
LATE = Measure("CPU a turn, late", "thread", lambda run: milliseconds(run["turns"][-EDGE_TURNS:]), "ms")
WALL = Measure("Wall time", "thread", lambda run: sum(turn["wall"] for turn in run["turns"]), "s")
MEMORY, STORED = _memory("thread"), _stored("thread")
ONE = Measure("One sub-agent", "parallel", _walls("one"), "ms")
FOUR = Measure("Four sub-agents", "parallel", _walls("four"), "ms")
REFUND = [
    Measure("Model calls", "refund", lambda run: run["calls"]),
    Measure("Request bytes", "refund", lambda run: median(run["sent"])),
    Measure("CPU", "refund", _refunds("cpu"), "ms"),
    Measure("Wall time", "refund", _refunds("wall"), "ms"),
]
CROWDS = {"SQLite": _crowd("crowd-sqlite"), "PostgreSQL": _crowd("crowd-postgres")}
