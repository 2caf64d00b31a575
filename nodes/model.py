"""Ask an agent's model, inside the turn's slots, budget and deadline."""

import time
import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core import exceptions
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolMessage
from langgraph.errors import GraphBubbleUp

from retinue.nodes.agents.bound_model import BoundModel
from retinue.nodes.agents.model_reply import Reply, clean_reply
from retinue.nodes.context import RunContext
from retinue.nodes.guards.truncation import shrink_value
from retinue.nodes.history.window import split_turns, tokens_in
from retinue.nodes.runtime.runners import DeadlineError, Task
from retinue.nodes.spec.errors import ModelError, ModelSetupError, StoreError, one_line
from retinue.nodes.state import Progress
from retinue.nodes.text.language import estimate_tokens
from retinue.nodes.text.plain_json import dumps

RESULT_CHARS_AFTER_OVERFLOW = 1_000
PREPARE_SECONDS = 86_400


class OverBudgetError(Exception):
    """The turn has used its `max_tokens`."""


class UnparsedCallError(ModelError):
    """The provider threw away a malformed tool call in place of returning it."""


async def ask_model(
    context: RunContext,
    progress: Progress,
    messages: Sequence[AnyMessage],
    correction: Sequence[AnyMessage] = (),
    *,
    bare: BoundModel | None = None,
) -> Reply:
    """Adds the time and tokens to `progress`. `bare` replaces the agent's prompt and tools."""
    model = bare or context.agent.bound_model(context.turn)
    prompt: list[AnyMessage] = [] if bare else [context.agent.prompt]

    async def ask(history: Sequence[AnyMessage]) -> Reply:
        # Ids must be new to all of the history, also where only a part of it is sent.
        return await _call(context, progress, model, [*prompt, *history, *correction], messages)

    try:
        if not model.ready:
            # As a task, so that a download does not keep the process alive after Ctrl-C.
            await context.with_deadline(PREPARE_SECONDS, Task(model.prepare, None))
        try:
            return await ask(messages)
        except ContextOverflowError:
            context.record_guard("overflow", "The request was too long for the model. Trimmed, and sent once more.")
            return await ask(_trimmed(messages))
        except UnparsedCallError as error:
            context.record_guard("arguments", f"{error} Sent once more.")
            return await ask(messages)
    except (GraphBubbleUp, StoreError):
        raise
    except OverBudgetError:
        context.record_guard("budget", f"The turn has used its {context.agent.tree.limits.max_tokens:,} tokens.")
        raise
    except DeadlineError:
        context.record_guard("timeout", "The model did not answer in time.")
        raise
    except Exception as error:
        context.record_error(error)
        if isinstance(error, exceptions.ModelError):
            raise _explained(error) from None
        raise


def _explained(error: exceptions.ModelError) -> ModelError:
    """Any provider's failure, as LangChain classes it, in one line."""
    match error:
        case ContextOverflowError():
            return ModelError(
                "The request is too long for the model, even trimmed. Send less, or use a model with a longer context."
            )
        case exceptions.ModelAuthenticationError() | exceptions.ModelPermissionDeniedError():
            return ModelSetupError("The model's provider refused the key. Check its setting, such as OPENAI_API_KEY.")
        case exceptions.ModelNotFoundError():
            return ModelSetupError("The provider has no model of that name. Check RETINUE_MODEL.")
        case exceptions.ModelConnectionError():
            return ModelSetupError("The model's provider cannot be reached. Check the network and its base URL.")
    return ModelError(f"The model's provider failed: {one_line(error).rstrip('.')}. Try again, or check RETINUE_MODEL.")


async def _call(
    context: RunContext, progress: Progress, model: BoundModel, request: list[AnyMessage], history: Sequence[AnyMessage]
) -> Reply:
    await context.commit()  # Before the clock starts: the disk's time is not the model's.
    async with context.slot():
        if await context.tokens_spent() >= context.agent.tree.limits.max_tokens:
            raise OverBudgetError
        if (seconds_left := context.agent.seconds_left(progress)) <= 0:
            raise DeadlineError
        started = time.perf_counter()
        raw = await context.with_deadline(seconds_left, model.task(request, context.config))
        seconds = time.perf_counter() - started
        reply = clean_reply(raw, history)
        record_reply(context, progress, raw, request, model.tools, seconds, reply.message)
        await context.flush()
    return reply


def record_reply(
    context: RunContext,
    progress: Progress,
    raw: AIMessage,
    request: Sequence[AnyMessage],
    tools: Sequence[Any],
    seconds: float,
    cleaned: AIMessage | None = None,
) -> None:
    """Only the choice is recorded here. The words follow as a result or a reply, once the guards have passed them."""
    bill = _bill(raw, request, tools)
    progress["seconds"] += seconds
    progress["tokens"] += bill["total"]
    choice = ", ".join(call["name"] for call in (cleaned or raw).tool_calls)
    context.record(
        "model",
        f"calls {choice}" if choice else "answers",
        key=uuid.uuid4().hex,  # Asked again after a crash, a model is billed again.
        seconds=seconds,
        tokens=bill.pop("total"),
        data=bill,
    )


def _bill(raw: AIMessage, request: Sequence[AnyMessage], tools: Sequence[Any]) -> dict[str, int]:
    if used := raw.usage_metadata:
        return {"input": used["input_tokens"], "output": used["output_tokens"], "total": used["total_tokens"]}
    sent, received = tokens_in(request) + estimate_tokens(dumps(tools)), tokens_in([raw])
    return {"input": sent, "output": received, "total": sent + received, "estimated": True}


def _trimmed(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """This turn alone, with short results."""
    *earlier, current = split_turns(messages)
    standing = [message for turn in earlier for message in turn if isinstance(message, SystemMessage)]
    return [
        message.model_copy(update={"content": shrink_value(message.text, RESULT_CHARS_AFTER_OVERFLOW)})
        if isinstance(message, ToolMessage)
        else message
        for message in [*standing, *current]
    ]
