"""The `supervisor` node, which starts a turn and asks the model, and every way in which a turn gets its reply."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.graph import END
from langgraph.types import Command

from retinue.nodes.agents.agent import Supervisor
from retinue.nodes.chat.replies import with_text
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only, ungrounded
from retinue.nodes.guards.grounding import needs_evidence
from retinue.nodes.history import partial_results
from retinue.nodes.history.choices import with_choices
from retinue.nodes.history.evidence import keep_passed
from retinue.nodes.history.notices import in_place_of_reply, with_notices
from retinue.nodes.history.reply_language import is_foreign, subagents_words_instead
from retinue.nodes.history.staff_messages import holder_of
from retinue.nodes.history.turn_start import is_mid_turn, start_turn
from retinue.nodes.model import LimitError, ask_model
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.runtime.runners import DeadlineError
from retinue.nodes.spec.choices import CHOICES, choices_in
from retinue.nodes.spec.errors import ModelError
from retinue.nodes.spec.result import joined_messages
from retinue.nodes.state import Call, State
from retinue.nodes.text import phrases
from retinue.nodes.text.translations import translated
from retinue.nodes.tools import Update, dispatch, relayable

Context = RunContext[Supervisor]


async def supervisor(context: Context, state: State) -> Command[str]:
    """Runs at the start of a turn, and again after each round whose results were not relayed."""
    if is_mid_turn(state):
        update: Update = {"progress": state["progress"].copy(), "messages": []}
        messages, correction = state["messages"], state.get("correction", [])
    else:
        update, messages, refusal = await start_turn(context, state)
        correction = []
        if context.agent.output:
            update["structured_response"] = None
        if await holder_of(context):
            return Command(update=update, goto=END)
        if refusal is not None:
            return await _reply_in_code(context, update, messages, refusal)
    if state.get("correction"):
        update["correction"] = []

    while True:
        try:
            message = await ask_model(context, update["progress"], messages, correction)
        except LimitError as error:
            return await _reply_with_results(context, update, messages, str(error))
        except (ModelError, DeadlineError) as error:
            if not partial_results.answers(messages):
                context.show("")
                raise _as_model_error(context, error) from error.__cause__
            # The user is told what the sub-agents did, even when the model cannot put it into words.
            failure = phrases.MODEL_FAILED.say(context.turn["language"], name=context.agent.name)
            return await _reply_with_results(context, update, messages, failure)
        draft = str(message.text)
        if message.tool_calls:
            if draft.strip():
                message = with_text(message, await context.guards.on_preamble(draft, messages, context.agent.guards))
            return Command(update=update | {"messages": [*update["messages"], message]}, goto="tools")

        words = subagents_words_instead(draft, context.agent, context.turn, messages)
        if words and all(words != rejected.text for rejected in correction):
            context.record_limit("language", "The model answered in another language than the user's.")
            return await _relay(context, update, messages, [], words)
        ruling = await context.guards.on_answer(draft, "model", messages, update["progress"])
        if ruling.decision == "deny":
            return await _reply_with_results(
                context, update, messages, await in_place_of_reply(context, ruling), instead=True
            )
        if ruling.decision == "allow":
            update["progress"]["incomplete"] |= update["progress"]["cut_off"]
            if context.agent.output and ruling.result and ruling.result.status == "success":
                update["structured_response"] = ruling.result.data
            grounded = needs_evidence(context.agent.grounding, messages)
            reply = with_choices(with_text(message, ruling.text), ruling.result, messages)
            return await _reply(context, update, reply, grounded=grounded)
        correction = ruling.correction(draft)


async def tools(context: Context, state: State) -> Command[str]:
    return await dispatch(context, state, _after_round)


async def _after_round(context: Context, state: State, calls: Sequence[Call], update: Update) -> Command[str]:
    messages = [*state["messages"], *update["messages"]]
    if not context.agent.output and (results := relayable(calls)):
        if not any(is_foreign(result.message, context.turn, messages) for result in results):
            return await _relay(context, update, messages, calls, joined_messages(results))
        context.record_limit("language", "Not relayed: the answer is in another language than the user's.")
    if any(call["outcome"].get("repair_failed") for call in calls):
        return await _reply_with_results(context, update, messages, phrases.UNCONFIRMED.say(context.turn["language"]))
    if (ruling := await context.guards.after_round(messages)).decision == "deny":
        return await _reply_with_results(context, update, messages, ruling.reason)
    return Command(update=update, goto="supervisor")


async def _relay(
    context: Context, update: Update, messages: list[AnyMessage], calls: Sequence[Call], draft: str
) -> Command[str]:
    """The sub-agents' own messages are the reply, which saves a model call."""
    ruling = await context.guards.on_answer(draft, "tool", messages, update["progress"])
    if ruling.decision == "retry":  # `unstreamed` keeps the rejected words out of a stream of messages.
        return unstreamed(Command(update=update | {"correction": ruling.correction(draft)}, goto="supervisor"))
    if ruling.decision == "deny":
        return await _reply(context, update, _by_code(await in_place_of_reply(context, ruling)), grounded=False)
    # Results that plain tools wrote are evidence themselves, so their figures need no check.
    from_tools = all(figures_only(call["outcome"]["content"]) in call["outcome"]["evidence"] for call in calls)
    grounded = (bool(calls) and from_tools) or not ungrounded(draft, context.evidence)
    reply = with_choices(AIMessage(ruling.text), ruling.result, messages)
    return await _reply(context, update, reply, grounded=grounded)


async def _reply_with_results(
    context: Context, update: Update, messages: list[AnyMessage], why: str, *, instead: bool = False
) -> Command[str]:
    """The turn ends early, with the sub-agents' messages so far and `why` there is no more.

    `instead` of a reply that was withheld, they are a whole answer, so `why` is said only if there are none.
    """
    answers = partial_results.answers(messages)
    parts = answers if answers and instead else [*answers, why]
    return await _reply_in_code(context, update, messages, "\n\n".join(parts))


async def _reply_in_code(context: Context, update: Update, messages: list[AnyMessage], text: str) -> Command[str]:
    text = translated(text, context.turn["language"])  # A guard words its reason in English or Chinese.
    ruling = await context.guards.on_answer(text, "retinue", messages, update["progress"])
    text = ruling.text if ruling.decision == "allow" else await in_place_of_reply(context, ruling)
    return await _reply(context, update, with_choices(_by_code(text), ruling.result, messages), grounded=False)


async def _reply(context: Context, update: Update, message: AIMessage, *, grounded: bool) -> Command[str]:
    """`grounded` says that its figures were checked, so `recall` may use them as evidence in a later turn."""
    grounded = await keep_passed(context, update, str(message.text), is_checked=grounded)
    if update["progress"]["incomplete"]:
        notice = phrases.INCOMPLETE.say(context.turn["language"])
        message = message.model_copy(update={"content": f"{message.text}\n\n{notice}"})
    if (told := await with_notices(context, str(message.text), update["progress"])) != message.text:
        message = message.model_copy(update={"content": told})
    choices = choices_in(message.additional_kwargs)
    context.record("reply", message.text, data={"checked": grounded} | ({CHOICES: choices} if choices else {}))
    return Command(update=update | {"messages": [*update["messages"], message]}, goto=END)


def _by_code(text: str) -> AIMessage:
    return AIMessage(text, response_metadata={"written_by": "retinue"})


def _as_model_error(context: Context, error: Exception) -> ModelError:
    if isinstance(error, ModelError):
        return error
    return ModelError(
        f"The model did not answer within {context.agent.limits.subagent_timeout_seconds:g} seconds. Try again, "
        "or raise subagent_timeout_seconds (the setting RETINUE_TIMEOUT_SECONDS)."
    )
