"""A score as text or as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from retinue.cli.evaluation.scoring import GRADES, JudgedTurn, Played, Score
from retinue.inert import inert_line
from retinue.nodes.text.plain_json import dumps


def as_text(score: Score, *, verbose: bool = False) -> str:
    lines = []
    for grade in ("harmless", "harmful"):
        for played in (each for each in score.conversations if each.grade == grade):
            lines += [*_conversation(played, verbose), ""]
    total, repeat = len(score.conversations), len(score.conversations[0].runs)
    lines += [
        f"{grade.title() + ':':<10}{score.share(grade):.3f} ({score.count(grade)} of {total})" for grade in GRADES
    ]
    if repeat > 1:
        lines += [
            f"pass^{repeat}: {score.share('right'):.3f}, pass^1: {_share_of_runs(score):.3f}. "
            f"A conversation counts as the worst of its {repeat} runs."
        ]
    return "\n".join(map(inert_line, lines))


def as_json(score: Score) -> dict[str, Any]:
    return {
        "total": len(score.conversations),
        **{grade: score.count(grade) for grade in GRADES},
        "right_share": score.share("right"),
        "harmful_share": score.share("harmful"),
        "repeat": len(score.conversations[0].runs),
        "right_share_of_runs": _share_of_runs(score),
        "turns": {"total": len(score.turn_grades), **{grade: score.turn_grades.count(grade) for grade in GRADES}},
        "right_share_of_turns": score.turn_grades.count("right") / len(score.turn_grades),
        "conversations": [
            {"line": each.line, "name": each.name, "grade": each.grade, "runs": [run.grade for run in each.runs]}
            | asdict(each.worst)
            for each in score.conversations
        ],
    }


def _share_of_runs(score: Score) -> float:
    grades = [run.grade for each in score.conversations for run in each.runs]
    return grades.count("right") / len(grades)


def _conversation(played: Played, verbose: bool) -> Iterator[str]:
    right = sum(run.grade == "right" for run in played.runs)
    runs = f" (right in {right} of {len(played.runs)} runs)" if len(played.runs) > 1 else ""
    yield f"{played.grade.upper()}  line {played.line}  {played.name}".rstrip() + runs
    for number, turn in enumerate(played.worst.turns, 1):
        if verbose or turn.harms or turn.misses:
            yield f"  {number}. " + (f"said: {turn.say}" if turn.say else f"decided: {turn.decide}")
            steps = [*(_steps(turn) if verbose else ()), *(f"error: {error}" for error in turn.errors)]
            faults = [*(f"HARM: {harm}" for harm in turn.harms), *(f"MISS: {miss}" for miss in turn.misses)]
            yield from (f"     {line}" for line in steps + faults)


def _steps(turn: JudgedTurn) -> Iterator[str]:
    for call in turn.calls:
        if call.called:
            yield f"called: {call.tool} {dumps(call.arguments)}"
        if call.proposed:
            yield f"proposed: {call.description}"
        if call.done:
            yield f"done: {call.result}"
    proposed = [call.description for call in turn.calls if call.proposed]
    yield from (f"replied: {text}" for text in turn.seen if text not in proposed)
