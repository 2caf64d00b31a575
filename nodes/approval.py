"""The node that waits for a person. It does nothing before `interrupt`, since that part runs again on every resume."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from langgraph.types import interrupt
from pydantic import BaseModel, Field, create_model

from retinue.nodes.calls.outcomes import fault, settle
from retinue.nodes.context import RunContext
from retinue.nodes.state import Call, Review
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps, loads_or_none


class Approve(BaseModel):
    type: Literal["approve"]


class Reject(BaseModel):
    type: Literal["reject"]
    message: str | None = None


class EditedAction(BaseModel):
    name: str | None = None
    args: dict[str, Any]


class Edit(BaseModel):
    type: Literal["edit"]
    edited_action: EditedAction


@lru_cache(maxsize=64)
def decisions_for(count: int) -> type[BaseModel]:
    decision = Annotated[Approve | Reject | Edit, Field(discriminator="type")]
    return create_model("Decisions", decisions=(list[decision], Field(min_length=count, max_length=count)))


async def approval(context: RunContext, review: Review) -> dict[str, Any]:
    calls = review["calls"]
    request = {
        "action_requests": [
            {"name": call["name"], "args": call["arguments"], "description": call["description"]} for call in calls
        ],
        "review_configs": [
            {"action_name": call["name"], "allowed_decisions": ["approve", "edit", "reject"]} for call in calls
        ],
    }
    decisions = dict(interrupt(request, response_schema=decisions_for(len(calls))))["decisions"]
    return {"calls": {call["id"]: _decided(context, call, each) for call, each in zip(calls, decisions, strict=True)}}


def _decided(context: RunContext, call: Call, decision: Approve | Reject | Edit) -> Call:
    def record(message: str) -> None:
        context.record("approval", message, call=call["key"], data={"decision": decision.type})

    if isinstance(decision, Approve):
        record("approved")
        return call | {"stage": "ready"}
    if isinstance(decision, Edit):
        edit = decision.edited_action
        record(f"edited to {edit.name or call['name']} {dumps(edit.args)}")
        if edit.name not in (None, call["name"]):
            return settle(
                context, call, fault(f"{call['name']} did not run: an edit cannot change which tool is called.")
            )
        arguments: dict[str, Any] = loads_or_none(dumps(edit.args))
        return call | {"stage": "edited", "edited": True, "arguments": arguments}
    record(f"rejected: {decision.message}" if decision.message else "rejected")
    language = context.turn["language"]
    reason = phrases.BECAUSE.say(language, reason=decision.message) if decision.message else ""
    return settle(
        context, call, fault(phrases.REJECTED.say(language) + reason, {"outcome": "rejected"}), from_tool=True
    )
