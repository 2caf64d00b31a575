"""Ask an agent's model, within the turn's limits. The supervisor and every sub-agent do so through `ask_model`."""

import time
from collections.abc import Sequence
from functools import partial

from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, AnyMessage
from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.chat.bound_model import BoundModel
from retinue.nodes.chat.content_filter import send_screened
from retinue.nodes.chat.errors import UnparsedCallError, explained, provider_errors
from retinue.nodes.chat.replies import Reply, clean_reply
from retinue.nodes.context import RunContext
from retinue.nodes.cost.budget import over_budget
from retinue.nodes.history.system_prompt import with_system_prompt
from retinue.nodes.history.tokens import tokens_in
from retinue.nodes.history.usage import ModelCall, record_model_call
from retinue.nodes.history.window import this_turn_shortened
from retinue.nodes.interop.model_middleware import wrapped_request
from retinue.nodes.runtime.hung_calls import NotStartedError
from retinue.nodes.runtime.runners import DeadlineError, Invocation
from retinue.nodes.spec.errors import ModelError, StoreError
from retinue.nodes.state import Progress
from retinue.nodes.streaming.draft import streamed_answer
from retinue.nodes.text import phrases

WARM_UP_SECONDS = 86_400


class LimitError(Exception):
    """The agent must stop with what it has. The text says why, in the user's language."""


async def ask_model(
    context: RunContext[ModelAgent],
    progress: Progress,
    messages: Sequence[AnyMessage],
    correction: Sequence[AnyMessage],
) -> AIMessage:
    """The model's next message, which holds either calls or an answer. What it used up is added to `progress`."""
    agent = context.agent
    prompt, messages = await with_system_prompt(context, progress, messages)
    model = agent.bound_model(context.turn)
    reply = await request(context, progress, model, [prompt], messages, correction, is_own=True)
    if reply.refused:
        raise _limit(context, "refusal", phrases.MODEL_REFUSED)
    if reply.message.tool_calls and progress["rounds"] >= agent.limits.max_tool_rounds:
        raise _limit(context, "loop", agent.loop_explanation)
    if reply.message.tool_calls:
        context.show("")  # Words that come with a call are no part of the reply.
    progress["unreadable"] = reply.unreadable
    progress["cut_off"] = reply.cut_off and not reply.message.tool_calls
    return reply.message


async def request(
    context: RunContext[Agent],
    progress: Progress,
    model: BoundModel,
    prompt: Sequence[AnyMessage],
    messages: Sequence[AnyMessage],
    correction: Sequence[AnyMessage] = (),
    *,
    is_own: bool = False,
) -> Reply:
    """Send one request, and send it once more if it was too long or the provider lost the model's call.

    `is_own` is for the agent's own next step, which its middleware wraps and its listener hears.
    """
    is_wrapped = is_own and bool(context.agent.extensions.model_wrappers)
    # Middleware may rewrite or drop an answer, so nobody hears the answer before it has.
    attempt = partial(_send, context, progress, history=messages, may_stream=is_own and not is_wrapped)

    async def send_once(history: Sequence[AnyMessage]) -> Reply:
        sent = [*prompt, *history, *correction]
        with provider_errors():
            if is_wrapped:
                reply = await wrapped_request(context, progress, sent, messages, attempt, (LimitError,))
            else:
                reply = await attempt(model, sent)
        if reply.ending == "lost_call":
            raise UnparsedCallError("The provider could not read its model's tool call.")
        return reply

    async def send(history: Sequence[AnyMessage]) -> Reply:
        note = partial(context.record_limit, "filter")
        return await send_screened(send_once, history, progress, note, is_repair=bool(correction))

    try:
        if model.warm_up:  # In a daemon thread, or a download would keep the process alive after Ctrl-C.
            await context.with_deadline(WARM_UP_SECONDS, Invocation(model.warm_up, None))
        try:
            return await send(messages)
        except ContextOverflowError:
            context.record_limit("overflow", "The request was too long for the model. Trimmed, and sent once more.")
            progress["overflowed_at"] = tokens_in(messages)
            return await send(this_turn_shortened(messages))
        except UnparsedCallError as error:
            context.record_limit("arguments", f"{error} Sent once more.")
            return await send(messages)
    except (GraphBubbleUp, StoreError, LimitError):
        raise
    except DeadlineError:
        context.record_limit("timeout", "The model did not answer in time.")
        raise
    except NotStartedError as error:
        context.record_limit("timeout", str(error))
        raise ModelError(str(error)) from None
    except Exception as error:
        context.record_error(error)
        if isinstance(error, ContextOverflowError):
            raise explained(error) from error
        raise


async def _send(
    context: RunContext[Agent],
    progress: Progress,
    model: BoundModel,
    sent: list[AnyMessage],
    history: Sequence[AnyMessage],
    may_stream: bool,
) -> Reply:
    """`history` is all of the agent's messages, sent or not. The reply's call ids must differ from theirs."""
    await context.commit()  # Before the clock starts, so that a slow disk does not count as the model's time.
    async with context.slot():
        if over := over_budget(
            context.agent.tree.limits, await context.tokens_spent(), await context.calls_to_budget()
        ):
            raise _limit(context, "budget", over.why, over.note)
        if (seconds_left := context.agent.seconds_left(progress)) <= 0:
            raise DeadlineError
        with context.spans.chat():
            started = time.perf_counter()
            if may_stream and context.listener:
                raw = await streamed_answer(context, context.listener, model, sent, history, seconds_left)
            else:
                raw = await context.with_deadline(seconds_left, model.invocation(sent, context.config))
            call = ModelCall(model.source_of(raw), sent, model.tools, raw, time.perf_counter() - started)
            reply = clean_reply(raw, history)
            record_model_call(context, progress, call, reply.message)
        await context.flush()  # While it holds the slot, so that the next call in line sees these tokens.
    return reply._replace(raw=raw)


def _limit(context: RunContext[Agent], name: str, why: phrases.Phrase, note: str = "") -> LimitError:
    context.record_limit(name, note or why.say("en", name=context.agent.name))
    return LimitError(why.say(context.turn["language"], name=context.agent.name))
