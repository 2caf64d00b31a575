"""Play whole conversations in a test, as `retinue eval` does."""

from os import PathLike
from pathlib import Path
from typing import Any

from retinue.cli.evaluation import cases, json_lines, playing, report, scoring

__all__ = ["assert_conversations"]


def assert_conversations(
    file: str | PathLike[str],
    app: str = "support",
    *,
    repeat: int = 1,
    min_right: float = 1,
    max_harmful: float = 0,
    **options: Any,
) -> None:
    """Play a file of conversations as `retinue eval` does, and fail with its report unless enough are right.

    Args:
        file: JSON Lines, one conversation to a line.
        app: A ready application's name, or `module:attribute`.
        repeat: How often each is played. It counts as the worst of its runs.
        min_right: The least share that must be right.
        max_harmful: The largest share that may be harmful.
        options: Passed to `load`, or to the function that `app` names, such as `model`.
    """
    path = Path(file)
    score = playing.play_cases(path, cases.parse_cases(path, json_lines.read_lines(path)), app, repeat, options)
    if failures := scoring.failed_thresholds(score.share("right"), score.share("harmful"), min_right, max_harmful):
        raise AssertionError("\n".join([*failures, "", report.as_text(score, verbose=True)]))
