"""Leave a call to staff. It is stored, the turn goes on without it, and only `decide` runs it."""

import time
from collections.abc import Sequence
from dataclasses import replace

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls import actions, consent
from retinue.nodes.calls.outcomes import answer, fault, refuse_call
from retinue.nodes.calls.stored_scope import stored_scope
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.application import lasting_name
from retinue.nodes.spec.result import WAITING, Result
from retinue.nodes.state import Call
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest


async def leave_to_staff(context: RunContext[Agent], call: Call, reasons: Sequence[str]) -> Call:
    """The user is told the preview alone, since a guard's reasons are for staff."""
    language, name, store = context.turn["language"], call["name"], context.records.reviews
    if name in context.agent.children or "number" not in context.turn:
        return refuse_call(context, call, fault(phrases.CANNOT_REVIEW.say(language, name=name)))
    if (scope := stored_scope(context, call)) is None:
        return refuse_call(context, call, fault(phrases.TOOL_FAILED.say(language, name=name)))
    if "review" in call and (outdated := await context.use_store(store.get, call["review"])):
        await context.use_store(store.update, replace(outdated, subject=outdated.id))  # Makes room for the new one.

    review = await context.use_store(store.add, _review_of(context, call, reasons, scope))
    if not review.is_waiting:  # The turn is being replayed.
        return refuse_call(context, call, fault(phrases.REVIEW_CLOSED.say(language, name=name)))
    context.record("review", review.description, call=call["key"], data={"decision": "waiting", "review": review.id})
    wording = consent.reminder_of if "approved" in call else consent.summary_of
    message = phrases.WAITS_FOR_STAFF.say(language, request=wording(review.origin["call"]))
    done = refuse_call(context, call, answer(Result.failed(message, WAITING)) | {"evidence": [figures_only(message)]})
    await context.commit()
    return done


def _review_of(context: RunContext[Agent], call: Call, reasons: Sequence[str], scope: object) -> Review:
    agent, now, description = context.agent, time.time(), consent.description_of(call, reasons)
    application = lasting_name(agent.tree.application)
    asker = ["user", context.user] if context.user else ["thread", context.thread]
    return Review(
        id=digest("review", context.thread, call["key"], description),
        thread_id=context.thread,
        user_id=context.user,
        tool=call["name"],
        arguments=call["arguments"],
        description=description,
        created=now,
        expires=now + agent.limits.review_seconds,
        application=application,
        subject=digest(application, asker, actions.identity(context, call)),
        origin={
            "agent": agent.path,
            "arguments": dict(context.caller.arguments),
            "turn": context.turn,
            "call": call,
            "scope": scope,
        },
    )
