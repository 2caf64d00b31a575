"""The `approval` node, which pauses the turn until the person in the conversation decides.

`interrupt` ends the run. When the caller sends `Command(resume=…)`, LangGraph runs this node again from its start, and
`interrupt` returns the decisions. So the node does nothing before it. The calls then go back to `tools`.
"""

from functools import lru_cache
from typing import Annotated, Any, Literal

from langgraph.types import interrupt
from pydantic import BaseModel, Field, create_model

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls.consent import reminder_of
from retinue.nodes.calls.outcomes import fault, refuse_call
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.spec.result import REJECTED
from retinue.nodes.state import ApprovalJob, Call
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


Decision = Annotated[Approve | Reject | Edit, Field(discriminator="type")]


@lru_cache(maxsize=64)
def decisions_for(count: int) -> type[BaseModel]:
    return create_model("Decisions", decisions=(list[Decision], Field(min_length=count, max_length=count)))


async def approval(context: RunContext[Agent], job: ApprovalJob) -> dict[str, Any]:
    """The request and the decisions have the shape of LangChain's human-in-the-loop middleware, which UIs know."""
    calls = job["calls"]
    request = {
        "action_requests": [
            {"name": call["name"], "args": call["arguments"], "description": call["description"]} for call in calls
        ],
        "review_configs": [
            {"action_name": call["name"], "allowed_decisions": ["approve", "edit", "reject"]} for call in calls
        ],
    }
    decisions = dict(interrupt(request, response_schema=decisions_for(len(calls))))["decisions"]
    is_mixed = len({decision.type for decision in decisions}) > 1
    pairs = zip(calls, decisions, strict=True)
    decided = [await _decided(context, call, decision, is_mixed=is_mixed) for call, decision in pairs]
    return {"calls": {call["id"]: call for call in decided}}


async def _decided(context: RunContext[Agent], call: Call, decision: Decision, *, is_mixed: bool) -> Call:
    def record(message: str) -> None:
        context.record("approval", message, call=call["key"], data={"decision": decision.type})

    if isinstance(decision, Approve):
        record("approved")
        is_subagent = call["name"] in context.agent.children  # A tool passes the gate again as it runs.
        return call | {"stage": "approved" if is_subagent else "ready", "approved": call["description"]}
    if isinstance(decision, Edit):
        edit = decision.edited_action
        record(f"edited to {edit.name or call['name']} {dumps(edit.args)}")
        if edit.name not in (None, call["name"]):
            refusal = fault(f"{call['name']} did not run: an edit cannot change which tool is called.")
            return refuse_call(context, call, refusal)
        arguments: dict[str, Any] = loads_or_none(dumps(edit.args))
        return call | {"stage": "edited", "edited": True, "arguments": arguments}  # It passes the gate again.

    reason = await _guarded(context, decision.message) if decision.message else ""
    record(f"rejected: {reason}" if reason else "rejected")
    language = context.turn["language"]
    message = phrases.REJECTED.say(language) + (phrases.BECAUSE.say(language, reason=reason) if reason else "")
    if is_mixed:  # "Nothing was changed" is true of this call alone.
        message = f"“{reminder_of(call)}” {message}"
    rejection = fault(message, REJECTED) | {"evidence": [figures_only(reason)]}
    return refuse_call(context, call, rejection)


async def _guarded(context: RunContext[Agent], words: str) -> str:
    """The reason for a rejection is the user's words, and a model will read it."""
    ruling = await context.guards.on_message(words)
    return ruling.text if ruling.decision == "allow" else ""
