"""The results as Markdown, for the terminal and for the marked places of the manual's page."""

import re
from dataclasses import replace

from benchmarks.peers import figures, targets
from benchmarks.peers.contenders import CONTENDERS, PEERS, SINGLE_AGENTS
from benchmarks.peers.figures import Measure, gap_in
from benchmarks.peers.plan import Sizes

TRIAL = "**A trial at other sizes than the targets name: its verdicts do not count.**"
TABLES = {
    "bill": figures.BILL,
    "waits": [figures.WAIT, *figures.WAITS],
    "short": list(figures.SHORT.values()),
    "sent": [figures.CALLS, figures.FIRST_SENT, figures.SENT, figures.REPEATED, figures.SHOWN],
    "cost": [figures.EARLY, figures.LATE, figures.WALL, figures.MEMORY, figures.STORED],
    "parallel": [figures.ONE, figures.FOUR],
    "refund": figures.REFUND,
    **{crowd["rate"].workload: list(crowd.values()) for crowd in figures.CROWDS.values()},
}
WORKLOADS = {
    "conversations": "Conversations",
    "first-words": "First words",
    "short-sqlite": "Stored for five turns",
    "short-postgres": "Stored for five turns",
    "thread": "Long thread",
    "parallel": "Parallel",
    "refund": "Refund",
    "crowd-sqlite": "At once, SQLite",
    "crowd-postgres": "At once, PostgreSQL",
}


def markdown(head: list[str], rows: list[list[str]], *, aligned: bool) -> str:
    lines = [head, *(row + [""] * (len(head) - len(row)) for row in rows)]
    widths = [max(len(line[column]) for line in lines) if aligned else 0 for column in range(len(head))]
    lines.insert(1, ["-" * max(width, 3) for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def cell(results: dict, measure: Measure, name: str) -> str:
    gap = gap_in(results["workloads"].get(measure.workload, {}).get(name, []))
    return gap or measure.worded(measure.value(results, name))


def contenders(results: dict, measures: list[Measure]) -> tuple[list[str], list[list[str]]]:
    workload, rows = measures[0].workload, []
    head, measured = ["", *(measure.title for measure in measures)], results["workloads"].get(workload, {})
    for name in filter(measured.__contains__, CONTENDERS):
        gap = gap_in(measured[name])
        cells = [gap] if gap else [cell(results, measure, name) for measure in measures]
        rows.append([CONTENDERS[name].label, *cells])
    return head, rows


def ahead(results: dict, rivals: list[str]) -> tuple[list[str], list[list[str]]]:
    """Each measure on which one of the rivals is better than Retinue."""
    rows = []
    for measure in (measure for measures in TABLES.values() for measure in measures if measure.better):
        own = measure.value(results, "retinue")
        values = {name: value for name in rivals if (value := measure.value(results, name)) is not None}
        if own is not None and (better := [name for name, each in values.items() if measure.better(own, each) != own]):
            best = measure.better(better, key=values.get)
            ratio = measure.ratio(results, "retinue", best)
            title = f"{WORKLOADS[measure.workload]}: {measure.title}"
            rows.append([title, f"{len(better)} of {len(values)}", CONTENDERS[best].label, str(ratio or "")])
    return ["Measure", "Ahead of Retinue", "The best", "Retinue against it"], rows


def about(results: dict) -> str:
    sizes, first = Sizes(**results["sizes"]), results["sittings"][0]
    servers = {run.get("postgres") for runs in results["workloads"].get("crowd-postgres", {}).values() for run in runs}
    software = [first["python"], *(f"PostgreSQL {version}" for version in servers - {None})]
    lines = [f"{first['machine']}. {', '.join(software)}. Repeats: {sizes.repeats}."]
    lines += [f"Measured on {each['date']} at commit {each['commit']}: {each['what']}." for each in results["sittings"]]
    versions = {name: each for sitting in results["sittings"] for name, each in sitting["versions"].items()}
    pins = [f"- {name}: {', '.join(map(' '.join, each.items()))}" for name, each in versions.items()]
    return "\n".join([*lines, "", *pins])


def sections(results: dict, *, aligned: bool = False) -> dict[str, str]:
    tables = {name: contenders(results, measures) for name, measures in TABLES.items()}
    tables["ahead"] = ahead(results, PEERS)
    tables["single"] = ahead(results, SINGLE_AGENTS)
    tables["targets"] = ["Retinue", "Measured", "Must", "Aim"], targets.rows(results)
    written = {name: markdown(head, rows, aligned=aligned) if rows else "" for name, (head, rows) in tables.items()}
    if replace(Sizes(**results["sizes"]), repeats=Sizes.repeats) != Sizes():
        written["targets"] = f"{TRIAL}\n\n{written['targets']}"
    return {"about": about(results)} | written


def rewritten(page: str, results: dict) -> str:
    """What stands between `<!-- name -->` and `<!-- end -->` is replaced."""
    for name, text in sections(results).items():
        before, _, after = re.split(rf"(?s)(<!-- {name} -->.*?<!-- end -->)", page)
        page = f"{before}<!-- {name} -->\n{text or 'None measured.'}\n<!-- end -->{after}"
    return page
