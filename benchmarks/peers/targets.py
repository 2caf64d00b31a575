"""Each target, with what was measured and whether it is met. A row is: what, measured, must, aim."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.peers import figures
from benchmarks.peers.contenders import BASELINE, CONTENDERS, PEERS
from benchmarks.peers.figures import MB, Measure, Ratio, groups, milliseconds, number, runs_of
from benchmarks.peers.plan import Sizes

UNMEASURED = "not measured"
TUNED = [name for name in PEERS if CONTENDERS[name].tuned]
GROWTH = 1.2
Rows = Iterator[list[str]]


def verdict(target: str, met: bool | None) -> str:
    return f"{target}: {UNMEASURED if met is None else 'met' if met else '**missed**'}"


def at_most(ratio: Ratio | None, limit: float) -> str:
    return verdict(f"≤ {limit}×", ratio and ratio.value <= limit)


def below(results: dict, measure: Measure, peers: list[str]) -> bool | None:
    """One peer that is ahead settles it. Otherwise every peer must have been measured."""
    own, others = measure.value(results, "retinue"), [measure.value(results, name) for name in peers]
    if own is not None and any(other is not None and other <= own for other in others):
        return False
    return None if own is None or None in others else True


def _row(results: dict, title: str, measure: Measure, must: float, aim: str) -> list[str]:
    ratio = measure.ratio(results, "retinue", BASELINE)
    return [f"{title}, against LangChain", str(ratio or UNMEASURED), at_most(ratio, must), aim]


def _below_tuned(results: dict, measure: Measure) -> str:
    return verdict("below every tuned peer", below(results, measure, TUNED))


def _limited(results: dict, title: str, measure: Measure, must: float, aim: float | None = None) -> list[str]:
    value = measure.value(results, "retinue")
    limits = (limit and verdict(f"≤ {measure.worded(limit)}", value and value <= limit) for limit in (must, aim))
    return [title, measure.worded(value) if value else UNMEASURED, *(each or "" for each in limits)]


def conversations(results: dict, sizes: Sizes) -> Rows:
    yield _limited(results, "Model calls for a look-up by id", figures.BY_ID_CALLS, 1)
    for title, measure in (("Dollars a conversation", figures.DOLLARS), ("Time to the first words", figures.WAIT)):
        yield _row(results, title, measure, 0.5, _below_tuned(results, measure))
    for store, measure in figures.SHORT.items():
        yield _limited(results, f"Stored for a thread of five turns, on {store}", measure, 40, 15)
    title = f"PostgreSQL after {sizes.long_turns:,} turns, with autovacuum only"
    yield _limited(results, title, figures.LONG_POSTGRES, 30)


def against_langchain(results: dict, sizes: Sizes) -> Rows:
    row = partial(_row, results)
    fewer_bytes = at_most(figures.SENT.ratio(results, "retinue", BASELINE), 0.2)
    yield row("Model calls in a long thread", figures.CALLS, 0.5, "")
    yield row(
        "Request bytes in a long thread", figures.SENT, 0.35, f"{fewer_bytes}; {_below_tuned(results, figures.SENT)}"
    )
    late = f"{max(sizes.turns - figures.EDGE_TURNS, 0) + 1}–{sizes.turns}"
    for turns, measure, must in ((f"2–{figures.EDGE_TURNS}", figures.EARLY, 0.7), (late, figures.LATE, 0.35)):
        yield row(f"CPU of turns {turns}", measure, must, verdict("below every peer", below(results, measure, PEERS)))
    yield _limited(results, f"Stored after {sizes.turns} turns", figures.STORED, 4, 1)


def long_thread(results: dict, sizes: Sizes) -> Rows:
    runs = [*runs_of(results, "long", "long"), *runs_of(results, "long", "usual")]
    title = f"Turn {sizes.long_turns:,} against turn {sizes.turns}"
    if len(runs) < 2:
        yield [title, UNMEASURED, verdict(f"≤ {GROWTH}×", None), ""]
        return
    long, usual = runs
    halves = [groups(run["turns"][-sizes.compared :], -(-sizes.compared // 2)) for run in runs]
    cpu = Ratio(*([milliseconds(half) for half in each] for each in halves))
    memory = Ratio([long["peak_bytes"] / MB], [usual["peak_bytes"] / MB])
    for name, ratio, unit in (("CPU", cpu, "ms"), ("peak memory", memory, "MB")):
        both = f"{number(median(ratio.these))} against {number(median(ratio.those))} {unit}"
        yield [f"{title}: {name}", f"{ratio}, {both}", at_most(ratio, GROWTH), ""]
    marks = sizes.turns, (sizes.turns + sizes.long_turns) // 2, sizes.long_turns
    first, second = (
        (long["on_disk"][end - 1] - long["on_disk"][start - 1]) / (end - start) for start, end in (marks[:2], marks[1:])
    )
    yield [
        f"Bytes stored a turn, from turn {marks[0]} to {marks[1]:,} and then to {marks[2]:,}",
        f"{first:,.0f} and {second:,.0f}; {number(long['stored_bytes'] / MB)} MB in all",
        verdict(f"linear, within {GROWTH}×", second <= first * GROWTH),
        "",
    ]


def at_once(results: dict, sizes: Sizes) -> Rows:
    four, one = (measure.samples(results, "retinue") for measure in (figures.FOUR, figures.ONE))
    ratio = Ratio(four, one) if four else None
    yield ["Four parallel sub-agents against one", str(ratio or UNMEASURED), at_most(ratio, 1.25), ""]
    for store, crowd in figures.CROWDS.items():
        title = f"{sizes.conversations} at once on {store}"
        lost, memory = (crowd[name].value(results, "retinue") for name in ("lost", "memory"))
        if memory is None:
            yield [title, UNMEASURED, verdict("no turn lost, ≥ 1.25×, < 500 MB", None), ""]
            continue
        rate = crowd["rate"].ratio(results, "retinue", BASELINE)
        quicker = verdict("≥ 1.25×", rate and rate.value >= 1.25)
        yield [
            f"{title}: turns lost",
            f"{lost} of {sizes.conversations * sizes.repeats}",
            verdict("none", not lost),
            "",
        ]
        yield [f"{title}: turns a second, against LangChain", str(rate or UNMEASURED), quicker, ""]
        yield [f"{title}: peak memory", crowd["memory"].worded(memory), verdict("< 500 MB", memory < 500), ""]


def starting(results: dict, sizes: Sizes) -> Rows:
    title = "`retinue --help` against `import langchain_openai`"
    runs = runs_of(results, "start", "retinue")
    if not runs:
        yield [title, UNMEASURED, at_most(None, 0.25), ""]
        return
    (run,) = runs
    ratio, imported = Ratio(run["help"], run["import"]), run["embedded_imports"]
    both = f"{median(run['help']):.2f} against {median(run['import']):.2f} s"
    yield [title, f"{ratio}, {both}", at_most(ratio, 0.25), ""]
    none = verdict("none", not imported)
    yield ["The embedded model's modules that an endpoint's user imports", ", ".join(imported) or "none", none, ""]
    low, middle, high = (number(pick(run["warm"]) * 1000) for pick in (min, median, max))
    yield ["Embedded model: a warm turn", f"{middle} ms ({low}–{high})", "", ""]
    cold = " and ".join(f"{seconds:.1f} s" for seconds in run["cold"])
    reused = verdict("the second embeds no example", run["vectors_reused"])
    yield ["Embedded model: a first and a second cold `retinue ask`", cold, reused, ""]


def rows(results: dict) -> list[list[str]]:
    sizes = Sizes(**results["sizes"])
    parts = conversations, against_langchain, long_thread, at_once, starting
    return [row for part in parts for row in part(results, sizes)]
