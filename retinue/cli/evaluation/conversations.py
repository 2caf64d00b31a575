"""Score a file of conversations for the command line."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.app_loader import print_model
from retinue.cli.evaluation import report
from retinue.cli.evaluation.cases import Case
from retinue.cli.evaluation.playing import play_cases
from retinue.cli.evaluation.scoring import Score
from retinue.cli.output import print_stderr, print_stdout
from retinue.nodes.agents.agent import Agent
from retinue.nodes.text.plain_json import dumps


def score_conversations(
    path: Path, cases: Mapping[int, Case], app: str, repeat: int, options: dict[str, Any], as_json: bool, verbose: bool
) -> Score:
    def begin(graph: ThreadGraph) -> Iterable[int]:
        print_model(app, graph)
        # No error, because the tools inside another framework's agent are not known before it runs.
        named = {name: line for line, case in reversed(list(cases.items())) for name in case.tools}
        for name in sorted(named.keys() - _tools_of(graph.builder.agent)):
            print_stderr(f"Warning: line {named[name]} names {name!r}, which {app} does not declare.")
        progress = shown.enter_context(Progress(console=Console(file=sys.stderr), auto_refresh=False))
        return progress.track(cases, description="Playing")

    with redirect_stdout(sys.stderr), ExitStack() as shown:
        score = play_cases(path, cases, app, repeat, options, begin)
    print_stdout(dumps(report.as_json(score)) if as_json else report.as_text(score, verbose=verbose))
    return score


def _tools_of(agent: Agent) -> set[str]:
    return set(agent.callees).union(*map(_tools_of, agent.children.values()))
