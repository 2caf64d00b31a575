"""Retinue beside its peers, against one scripted model. The method is in docs/benchmark.md."""

import argparse
import json
import sys
import time
from dataclasses import asdict, fields
from pathlib import Path

from benchmarks.peers import chart, tables
from benchmarks.peers.contenders import CONTENDERS
from benchmarks.peers.environments import BENCH, python_of
from benchmarks.peers.plan import PLAN, Sizes, circumstances
from benchmarks.peers.server import ROOT

RESULTS = BENCH / "results"
PAGE, CHART = ROOT / "docs" / "benchmark.md", ROOT / "docs" / "images" / "benchmark.svg"


def read_options() -> tuple[argparse.Namespace, dict]:
    """The options, and the results to add to."""
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    for option, choices in (("--contenders", CONTENDERS), ("--workloads", PLAN)):
        parser.add_argument(option, nargs="+", choices=choices, metavar="NAME", help=f"of {', '.join(choices)}")
    for size in fields(Sizes):
        parser.add_argument(f"--{size.name.replace('_', '-')}", type=int, metavar="N", help=f"default: {size.default}")
    parser.add_argument(
        "--saved",
        nargs="?",
        const=max(RESULTS.glob("*.json"), default=RESULTS / "any.json"),
        type=Path,
        metavar="FILE",
        help="start from saved results (default: the latest), and measure only the contenders or workloads named",
    )
    parser.add_argument("--write", action="store_true", help="rewrite the tables and chart of docs/benchmark.md")
    options = parser.parse_args()
    given = {size.name: value for size in fields(Sizes) if (value := getattr(options, size.name)) is not None}
    if options.saved:
        if given:
            parser.error("saved results keep their own sizes. Leave out either --saved or the sizes.")
        try:
            saved = json.loads(options.saved.read_text())
            return options, {key: saved[key] for key in ("sizes", "sittings", "workloads")}
        except (OSError, ValueError, LookupError, TypeError):
            parser.error(f"{options.saved} holds no results. Run once without --saved.")
    sizes = Sizes(**given)
    if min(asdict(sizes).values()) < 1 or not 2 <= sizes.turns <= sizes.long_turns / 2:
        parser.error("Sizes start at 1, --turns at 2, and --long-turns at twice --turns.")
    return options, {"sizes": asdict(sizes), "sittings": [], "workloads": {}}


def measure(results: dict, names: list[str], workloads: list[str]) -> None:
    """The file is saved after each workload, so an interrupted run keeps what it has finished."""
    for name in names:
        python_of(CONTENDERS[name].environment)
    RESULTS.mkdir(parents=True, exist_ok=True)
    file = RESULTS / time.strftime("%Y%m%d-%H%M%S.json")
    who = "every contender" if len(names) == len(CONTENDERS) else ", ".join(names)
    results["sittings"].append(circumstances(names) | {"what": f"{', '.join(workloads)} for {who}"})
    for workload in workloads:
        print(f"{workload}: ", end="", file=sys.stderr, flush=True)
        started = time.monotonic()
        taking_part = [name for name in names if CONTENDERS[name].takes(workload)]
        results["workloads"].setdefault(workload, {}).update(PLAN[workload](taking_part, Sizes(**results["sizes"])))
        file.write_text(json.dumps(results))
        print(f"{time.monotonic() - started:.0f} s", file=sys.stderr)
    print(f"Raw results: {file.relative_to(ROOT)}", file=sys.stderr)


def failures(results: dict) -> list[str]:
    return [
        f"{name} failed at {workload}: {reason}"
        for workload, contenders in results["workloads"].items()
        for name, runs in contenders.items()
        for reason in dict.fromkeys(run.get("failed") or next(iter(run.get("errors", ())), None) for run in runs)
        if reason
    ]


def main() -> str | None:
    options, results = read_options()
    if options.contenders or options.workloads or not options.saved:
        names, workloads = options.contenders or CONTENDERS, options.workloads or PLAN
        measure(results, [name for name in CONTENDERS if name in names], [name for name in PLAN if name in workloads])
    for name, text in tables.sections(results, aligned=True).items():
        if text:
            print(f"\n{name}\n{text.replace('**missed**', 'MISSED    ')}")
    if options.write:
        PAGE.write_text(tables.rewritten(PAGE.read_text(encoding="utf-8"), results), encoding="utf-8")
        if picture := chart.svg(results):
            CHART.parent.mkdir(exist_ok=True)
            CHART.write_text(picture, encoding="utf-8")
    return "\n".join(failures(results)) or None


if __name__ == "__main__":
    sys.exit(main())
