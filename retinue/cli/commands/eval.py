"""`retinue eval`: score the supervisor's routing. The scoring is in `cli/evaluation.py`."""

from pathlib import Path

from retinue.cli.options import AppOption, JsonOption


def evaluate(file: Path, app: AppOption = None, as_json: JsonOption = False) -> None:
    """Score the supervisor's first choice on labelled requests (JSON Lines with text and accept)."""
    from retinue.cli.evaluation import run_evaluation

    run_evaluation(file, app, as_json)
