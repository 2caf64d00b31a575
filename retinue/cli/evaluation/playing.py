"""Play a file's conversations, as the command line would with a customer at the keyboard."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from retinue.checkpoints.reviews import decide, pending_reviews
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.conversation import Conversation, validate_message
from retinue.cli.evaluation.cases import Case, Turn
from retinue.cli.evaluation.observed import ObservedTurn, Observer
from retinue.cli.evaluation.scoring import Played, Run, Score, judge
from retinue.cli.evaluation.scratch import Scratch
from retinue.nodes.spec.errors import InputError, RetinueError

_THREAD = "evaluation"


def play_cases(
    path: Path,
    cases: Mapping[int, Case],
    app: str,
    repeat: int,
    options: dict[str, Any],
    begin: Callable[[ThreadGraph], Iterable[int]] | None = None,
) -> Score:
    """`begin` sees the application before anything is played, and returns the lines to play, as a progress bar does."""
    if repeat < 1:
        raise InputError(f"repeat is {repeat}, so nothing would be played. Give 1 or more.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Scratch(app, options, Path(folder), path.absolute().parent)
        for line, case in cases.items():
            with _naming(path, line):
                scratch.prepare(case)
                for text in filter(None, (turn.say for turn in case.turns)):
                    validate_message(text)
        with scratch.graph_for(next(iter(cases.values()))) as graph:
            lines = begin(graph) if begin else cases
        played = []
        for line in lines:
            with _naming(path, line):
                played.append(Played(line, cases[line].name, [_play(scratch, cases[line]) for _ in range(repeat)]))
        return Score(played)


@contextmanager
def _naming(path: Path, line: int) -> Iterator[None]:
    """A model that cannot be reached ends the evaluation. Counted as a miss, it would pass for harmless."""
    try:
        yield
    except RetinueError as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def _play(scratch: Scratch, case: Case) -> Run:
    # The conversation's hints are for someone at a terminal, and name a thread that is about to be thrown away.
    with scratch.graph_for(case) as graph, redirect_stderr(io.StringIO()):
        conversation, observer = Conversation(graph, _THREAD, case.user_id), Observer()
        observed: list[ObservedTurn | None] = []
        for turn in case.turns:
            before = len(graph.records.events(_THREAD))
            pending = _send(conversation, turn)
            happened = observer.read(graph.records.events(_THREAD)[before:], pending or ())
            observed.append(None if pending is None else happened)
        return judge(case.turns, observed)


def _send(conversation: Conversation, turn: Turn) -> list[dict[str, Any]] | None:
    """The approvals that wait afterwards, or `None` if there was nothing to decide."""
    if turn.say is not None:
        return conversation.say(turn.say).pending
    reviews, decision = pending_reviews(conversation.graph), {"type": turn.decide}
    pending = conversation.decide(decision).pending if conversation.has_pending_approval() else None
    for review in reviews:
        decide(conversation.graph, review.id, decision, by="evaluation")
    return (pending or []) if reviews else pending
