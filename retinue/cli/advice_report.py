"""The output of `retinue check`: a table of an application's agents, and the advice from `retinue.advice`."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

from retinue.advice.from_declarations import advise
from retinue.advice.from_threads import advise_from_threads
from retinue.advice.point import Advice
from retinue.advice.rosters import Roster, rosters
from retinue.advice.runs import EVENTS_READ, FEWEST_RUNS
from retinue.checkpoints.saver import ThreadStore, open_checkpointer
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.app_loader import load_graph
from retinue.cli.output import print_stdout
from retinue.nodes.spec.tool import Tool
from retinue.nodes.text.plain_json import dumps
from retinue.settings import read_settings
from retinue.testing import ScriptedModel
from retinue.thread_app import remembered_app

MAX_THREADS = 1_000
MAX_WIDTH = 100


def print_advice(app: str, as_json: bool) -> list[Advice]:
    """Print the report, and return the advice so that `--strict` can set the exit status."""
    with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the advice.
        graph = load_graph(app, None) if ":" in app else load_graph(app, None, model=ScriptedModel())
    root, store = graph.builder.agent, _existing_store(graph)
    threads = _recent_threads(app, store) if store else []
    transcripts = (store.retinue_records.events(thread, types=EVENTS_READ) for thread in threads if store)
    advice, agents = [*advise(root), *advise_from_threads(root, transcripts)], rosters(root)
    if as_json:
        sizes = [
            {
                "agent": each.path,
                "kind": each.kind,
                "tools": len(each.callees),
                "schema_tokens": sum(each.tokens.values()),
            }
            for each in agents
        ]
        print_stdout(
            dumps({"app": app, "agents": sizes, "threads_read": len(threads), "advice": list(map(asdict, advice))})
        )
    else:
        print_stdout("\n".join([*_agent_table(agents), "", *_advice_lines(advice), _summary(advice, len(threads))]))
    return advice


def _existing_store(graph: ThreadGraph) -> ThreadStore | None:
    """The graph's own thread store, or else the default one. `None` if that has no file, to avoid creating it."""
    if isinstance(graph.checkpointer, ThreadStore):
        return graph.checkpointer
    settings = read_settings()
    return open_checkpointer(settings.threads) if "://" in settings.threads or Path(settings.threads).exists() else None


def _recent_threads(app: str, store: ThreadStore) -> list[str]:
    """The ids of the recent threads that may belong to `app`.

    A thread started from Python has no application recorded, so it is included. The advice uses it only where the
    names of its agents match.
    """
    names = (None, app, app.replace(".py:", ":"), app.replace(":", ".py:"))
    latest = [thread.id for thread in store.threads()[:MAX_THREADS]]
    return [thread for thread in latest if remembered_app(store, thread) in names]


def _agent_table(agents: list[Roster]) -> Iterator[str]:
    rows = [("Agent", "Tools", "Schema tokens a request", "Actions")]
    for each in agents:
        depth = 0 if each is agents[0] else 1 + each.path.count("/")
        name = (
            "  " * depth + each.path.rpartition("/")[2] + (f" ({each.kind})" if each.kind != "model" and depth else "")
        )
        tokens = f"{sum(each.tokens.values()):,}" if each.tokens else "-"
        rows.append((name, str(len(each.callees)), tokens, _action_counts(each)))
    width = max(len(row[0]) for row in rows)
    return (f"{name:<{width}}  {tools:>5}  {tokens:>23}  {actions}".rstrip() for name, tools, tokens, actions in rows)


def _action_counts(roster: Roster) -> str:
    actions = [(each.action, each.keyed) for each in roster.callees.values() if isinstance(each, Tool) and each.action]
    approved, keyed = sum(action.approval for action, _ in actions), sum(keyed for _, keyed in actions)
    return f"{len(actions)}: {approved} with approval, {keyed} with a key" if actions else ""


def _advice_lines(advice: list[Advice]) -> Iterator[str]:
    width = min(MAX_WIDTH, shutil.get_terminal_size().columns) if sys.stdout.isatty() else sys.maxsize
    for number, each in enumerate(advice, 1):
        yield f"{number}. {each.kind.capitalize()}: {each.about}"
        for text in (each.finding, f"Fix: {each.fix}"):
            yield textwrap.fill(text, width, initial_indent="   ", subsequent_indent="   ")
        yield ""


def _summary(advice: list[Advice], threads: int) -> str:
    found = f"{len(advice)} {'point' if len(advice) == 1 else 'points'} of advice." if advice else "No advice."
    if not threads:
        return f"{found} No stored thread was found: it takes {FEWEST_RUNS} runs to see if a plain tool would do."
    return f"{found} Read {threads:,} stored {'thread' if threads == 1 else 'threads'}."
