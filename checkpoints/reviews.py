"""What staff do with reviews: list those that wait, and decide them.

A decision is stored before its call runs, and the review is closed only after the user has been told. So a review
whose decider was killed is still listed, and the next `decide` finishes the stored decision.
"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from retinue.checkpoints.locks import LOCK_SECONDS, LockQueue
from retinue.checkpoints.review_turn import carry_out, refusal_of
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.nodes.approval import Decision, Edit
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.runtime.runners import SyncRunner, run_sync
from retinue.nodes.spec.application import lasting_name
from retinue.nodes.spec.errors import InputError, NotWaitingError
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.tool import Tool
from retinue.nodes.spec.validation import InvalidArgumentsError, describe_errors
from retinue.nodes.telemetry.runs import run_span
from retinue.nodes.text.plain_json import dumps

_NEVER = sys.float_info.max


def pending_reviews(graph: Any) -> list[Review]:
    """The reviews of this application that wait for staff, over all threads, oldest first."""
    return _checked(graph).records.reviews.waiting(_application(graph))


def decide(graph: Any, review_id: str, decision: Mapping[str, Any] | str, *, by: str) -> Result:
    """Settle a review, tell the user, and return the action's result. It waits for a turn that is running.

    Args:
        decision: As for an approval: `{"type": "approve"}`, `{"type": "reject", "message": …}`, or an edit.
            The user reads a rejection's message. An approval's goes to the transcript alone.
        by: Who decides, for the transcript.

    Raises:
        NotWaitingError: The review is unknown, has expired, or was decided already.
    """
    records = _checked(graph).records
    review = _waiting(graph, review_id)
    given = _parsed(graph, review, decision, by)
    with LockQueue(records, review.thread_id, getattr(graph.checkpointer, "lock_seconds", LOCK_SECONDS)) as queue:
        release = run_sync(queue.acquire(SyncRunner()))
    try:
        review = _waiting(graph, review_id)
        stored = review.decision or given
        review = replace(review, decision=stored, expires=_NEVER)
        records.reviews.update(review)
        with run_span(graph.builder.agent, review.thread_id):
            result = run_sync(carry_out(graph, review))
        records.reviews.update(replace(review, is_open=False))
    finally:
        release()
    if any(stored.get(part) != given.get(part) for part in ("type", "edited_action")):
        raise NotWaitingError(
            f"{stored['by']} had already decided this review ({stored['type']}). That was cut short, and is now done."
        )
    return result


def check_edit(graph: ThreadGraph, review_id: str, decision: Mapping[str, Any], *, by: str) -> None:
    """Raise for an edit that the action's preview refuses. Deciding it would close the review over a typing mistake."""
    review = _waiting(graph, review_id)
    given = _parsed(graph, review, decision, by)
    if given["type"] == "edit" and not review.decision and (refusal := run_sync(refusal_of(graph, review, given))):
        raise InputError(f"The edit was not accepted, and the review still waits. {refusal.message}")


def _checked(graph: Any) -> ThreadGraph:
    if not isinstance(graph, ThreadGraph) or not graph.checkpointer:
        raise InputError("This graph keeps no reviews. Pass one from supervisor() or load() that has a checkpointer.")
    return graph


def _application(graph: ThreadGraph) -> str:
    return lasting_name(graph.builder.agent.tree.application)


def _waiting(graph: ThreadGraph, review_id: str) -> Review:
    review = graph.records.reviews.get(str(review_id))
    if review is None or review.application != _application(graph):
        raise NotWaitingError("This application has no such review. Check the id against those that wait.")
    if review.decision and not review.is_open:
        raise NotWaitingError(f"{review.decision['by']} has already decided this review ({review.decision['type']}).")
    if not review.is_waiting:
        raise NotWaitingError("This review has expired, and nothing was changed. The user can ask again.")
    return review


def _parsed(graph: ThreadGraph, review: Review, decision: Mapping[str, Any] | str, by: str) -> dict[str, Any]:
    """A mistake here is refused before anything is stored, so the review still waits."""
    if not isinstance(by, str) or not by.strip():
        raise InputError("by must name who decides.")
    given = {"type": decision} if isinstance(decision, str) else decision
    try:
        parsed: Decision = TypeAdapter(Decision).validate_json(dumps(given))
    except ValidationError as error:
        raise InputError(f'That is no decision: {describe_errors(error)}. Pass {{"type": "approve"}}.') from None
    if isinstance(parsed, Edit):
        if parsed.edited_action.name not in (None, review.tool):
            raise InputError("An edit cannot change which tool is called. Reject this review instead.")
        agent = graph.builder.agent.at(review.origin["agent"])
        if agent and isinstance(tool := agent.callees.get(review.tool), Tool):
            try:
                tool.validate(parsed.edited_action.args)
            except InvalidArgumentsError as error:
                raise InputError(f"The edited arguments do not fit {review.tool}: {error}.") from None
    return parsed.model_dump() | {"message": str(given.get("message") or ""), "by": by}
