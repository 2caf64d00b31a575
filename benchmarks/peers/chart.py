"""Cost against turn number, as SVG: CPU on the left and request bytes on the right, both on a logarithmic scale."""

import math
from collections.abc import Iterator
from statistics import mean

from benchmarks.peers.contenders import CONTENDERS
from benchmarks.peers.figures import groups, milliseconds, runs_of
from benchmarks.peers.workloads import TURNS_AT_A_TIME

# Okabe and Ito's colours, which readers with a colour vision deficiency can tell apart.
COLOURS = {
    "with_retinue": "#000000",
    "with_langchain": "#D55E00",
    "with_deepagents": "#CC79A7",
    "with_openai_agents": "#0072B2",
    "with_agent_framework": "#009E73",
    "floor": "#999999",
}
WIDTH, HEIGHT, TOP, PLOT_WIDTH, PLOT_HEIGHT = 840, 420, 40, 350, 260
LEGEND_COLUMNS = (20, 200, 330, 465, 640)


def stroke(name: str) -> str:
    contender = CONTENDERS[name]
    dashes = ' stroke-dasharray="6 3"' if contender.tuned else "" if contender.shortcut else ' stroke-dasharray="1 3"'
    width = 2.5 if name == "retinue" else 1.5
    return f'fill="none" stroke="{COLOURS[contender.module]}" stroke-width="{width}"{dashes}'


def text(x: float, y: float, words: object, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def panel(left: int, title: str, lines: dict[str, list[float]], turns: int) -> Iterator[str]:
    """A line has one value for each ten turns."""
    values = [value for line in lines.values() for value in line]
    steps = [digit * 10**power for power in range(-2, 6) for digit in (1, 2, 5)]
    low, high = max(step for step in steps if step < min(values)), min(step for step in steps if step > max(values))

    def x(turn: float) -> float:
        return left + PLOT_WIDTH * turn / turns

    def y(value: float) -> float:
        return TOP + PLOT_HEIGHT * math.log(high / value) / math.log(high / low)

    yield f'<g font-weight="bold">{text(left, TOP - 16, title)}</g>'
    for step in steps[steps.index(low) : steps.index(high) + 1]:
        yield f'<path d="M{left} {y(step):.0f}h{PLOT_WIDTH}" stroke="#e4e4e4"/>'
        yield text(left - 6, y(step) + 4, f"{step:g}", "end")
    for turn in (round(turns * quarter / 4) for quarter in range(5)):
        yield text(x(turn), TOP + PLOT_HEIGHT + 16, turn, "middle")
    yield text(x(turns / 2), TOP + PLOT_HEIGHT + 32, "Turn", "middle")
    middles = [mean(group) for group in groups(list(range(1, turns + 1)), TURNS_AT_A_TIME)]
    for name, line in reversed(lines.items()):
        points = " ".join(f"{x(turn):.0f},{y(value):.1f}" for turn, value in zip(middles, line, strict=True))
        yield f'<polyline points="{points}" {stroke(name)}/>'


def legend(names: list[str]) -> Iterator[str]:
    """A column for each project, with its variant below it. The floor stands under Retinue."""
    columns = [module for module in COLOURS if module != "floor"]
    filled = [0] * len(columns)
    for name in names:
        contender = CONTENDERS[name]
        column = columns.index(contender.module) if contender.module in columns else 0
        x, y = LEGEND_COLUMNS[column], TOP + PLOT_HEIGHT + 60 + 19 * filled[column]
        filled[column] += 1
        yield f'<path d="M{x} {y}h24" {stroke(name)}/>'
        yield text(x + 30, y + 4, "tuned" if contender.tuned else contender.label)


def svg(results: dict) -> str | None:
    runs = {name: found for name in CONTENDERS if (found := runs_of(results, "thread", name))}
    if not runs:
        return None
    cpu, sent = {}, {}
    for name, repeats in runs.items():
        tens = zip(*(groups(run["turns"], TURNS_AT_A_TIME) for run in repeats), strict=True)
        cpu[name] = [milliseconds([turn for group in ten for turn in group]) for ten in tens]
        sent[name] = [mean(group) / 1000 for group in groups(repeats[0]["sent"], TURNS_AT_A_TIME)]
    turns = results["sizes"]["turns"]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="11" fill="#222">',
        "<title>CPU and request bytes of a turn, against its number</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        *panel(50, "CPU a turn, ms (log scale)", cpu, turns),
        *panel(465, "Request bytes a turn, kB (log scale)", sent, turns),
        *legend(list(runs)),
        "</svg>\n",
    ]
    return "\n".join(parts)
