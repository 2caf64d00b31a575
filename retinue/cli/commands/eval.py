"""`retinue eval`: score first choices or whole conversations. The work is in `cli/evaluation/`."""

from pathlib import Path
from typing import Annotated

import typer

from retinue.cli.options import AppOption, FilesOption, JsonOption, SourcesOption, app_options
from retinue.cli.output import print_stderr
from retinue.nodes.spec.errors import InputError


def evaluate(
    file: Path,
    app: AppOption = None,
    as_json: JsonOption = False,
    repeat: Annotated[int, typer.Option(metavar="K", min=1, help="Play each conversation K times, for pass^K.")] = 1,
    min_right: Annotated[float, typer.Option(min=0, max=1, help="Fail if a smaller share is right, as 0.7.")] = 0,
    max_harmful: Annotated[float, typer.Option(min=0, max=1, help="Fail if a larger share is harmful, as 0.02.")] = 1,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show all of each conversation that is not right.")
    ] = False,
    desk: Annotated[
        Path | None, typer.Option(metavar="DIR", exists=True, file_okay=False, help="The shop's desk folder.")
    ] = None,
    sources: SourcesOption = None,
    files: FilesOption = None,
) -> None:
    """Score whole conversations, or the supervisor's first choice on labelled requests. FILE is JSON Lines."""
    from retinue.cli.app_loader import DEFAULT_APP
    from retinue.cli.evaluation.cases import holds_conversations, parse_cases
    from retinue.cli.evaluation.conversations import score_conversations
    from retinue.cli.evaluation.first_choices import score_first_choices
    from retinue.cli.evaluation.json_lines import read_lines
    from retinue.cli.evaluation.scoring import failed_thresholds

    records, app = read_lines(file), app or DEFAULT_APP
    options = {**app_options(sources, files), **({"desk": desk.absolute()} if desk else {})}
    if holds_conversations(records):
        score = score_conversations(file, parse_cases(file, records), app, repeat, options, as_json, verbose)
        right, harmful = score.share("right"), score.share("harmful")
    elif repeat != 1 or max_harmful != 1:
        raise InputError(f'--repeat and --max-harmful are for conversations, and no line of {file} has "turns".')
    else:
        right, harmful = score_first_choices(file, records, app, options, as_json), 0
    if failures := failed_thresholds(right, harmful, min_right, max_harmful):
        print_stderr(f"Failed: {' '.join(failures)}")
        raise typer.Exit(1)
