"""The approvals that wait on a thread, and the decisions that a client may send for them."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.inert import inert
from retinue.nodes.approval import decisions_for
from retinue.nodes.spec.errors import InputError, NotWaitingError
from retinue.nodes.spec.validation import describe_errors
from retinue.web.errors import ApiError


class ProposedAction(BaseModel):
    tool: str
    arguments: dict[str, Any]
    description: str


class Approval(BaseModel):
    """The actions of one round are asked about together."""

    id: str
    description: str
    actions: list[ProposedAction]


def waiting_approvals(graph: ThreadGraph, thread: str) -> list[Approval]:
    found = []
    for interrupt in graph.get_state({"configurable": {"thread_id": thread}}).interrupts:
        if isinstance(interrupt.value, Mapping) and (requests := interrupt.value.get("action_requests")):
            actions = [
                ProposedAction(
                    tool=each["name"], arguments=each["args"], description=inert(each.get("description", each["name"]))
                )
                for each in requests
            ]
            description = "\n\n".join(action.description for action in actions)
            found.append(Approval(id=interrupt.id, description=description, actions=actions))
    return found


def resume_values(waiting: Sequence[Approval], sent: Mapping[str, Any], *, may_edit: bool) -> dict[str, Any]:
    """What `Command(resume=)` takes. One decision holds for all of an approval's actions; `decisions` has one each."""
    counts, resume = {approval.id: len(approval.actions) for approval in waiting}, {}
    for approval_id, given in sent.items():
        if not (count := counts.get(approval_id)):
            raise NotWaitingError("This approval no longer waits, so the decision changed nothing.")
        decisions = given.get("decisions", [given] * count) if isinstance(given, Mapping) else None
        try:
            parsed = decisions_for(count).model_validate({"decisions": decisions})
        except ValidationError as error:
            raise InputError(f'That is no decision: {describe_errors(error)}. Send {{"type": "approve"}}.') from None
        resume[approval_id] = parsed.model_dump(exclude_none=True)
        # An edit overrides what a model or a pipeline's code has worked out, such as the amount that is owed.
        if not may_edit and any(each["type"] == "edit" for each in resume[approval_id]["decisions"]):
            raise ApiError(403, "no_edits", "Approve or reject it. Only RETINUE_CUSTOMER_EDITS lets a customer edit.")
    return resume
