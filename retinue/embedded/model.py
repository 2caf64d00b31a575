"""The embedded model as a LangChain chat model."""

import threading
import uuid
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from retinue.embedded import small_talk
from retinue.embedded.answers import PICKED, unblocked_by
from retinue.embedded.doubt import UnclearError
from retinue.embedded.encoder import encoder_for
from retinue.embedded.fields import Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import clauses_of, normal, yes_or_no
from retinue.embedded.history import AFTER_LOOKUPS, UNCLEAR, WAITING, History, Made, calls_of, note_of, read_history
from retinue.embedded.lookups import lookups_for, with_answer, with_found
from retinue.embedded.planning import plan, plan_inside
from retinue.embedded.reader import Reader
from retinue.embedded.wording import labels, passed_on, question_for, suggestions
from retinue.nodes.chat import prompts
from retinue.nodes.history.window import split_turns
from retinue.nodes.keyless.hints import INSTEAD
from retinue.nodes.spec.choices import choices_in, picked
from retinue.nodes.spec.result import Result
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language, language_of
from retinue.nodes.text.plain_json import dumps, leaves, loads_or_none
from retinue.settings import DEFAULT_EMBEDDED_MODEL

CHARS_READ = 2_000

_preparing = threading.Lock()
"""Turns that come at once would each load the model."""


class EmbeddedModel(BaseChatModel):
    """Chooses a tool by its description and examples, and fills its arguments from the user's words.

    It is no language model: it writes nothing of its own, and passes on what the tools say.
    """

    source: str = DEFAULT_EMBEDDED_MODEL
    """A name on the model hub, or a folder. Nothing is loaded before the first use."""

    @property
    def _llm_type(self) -> str:
        return "retinue-embedded"

    def bind_tools(self, tools: Sequence[Any], *, subagent: bool = False, **options: Any) -> Runnable[Any, AIMessage]:
        described = [
            tool if isinstance(tool, dict) and "function" in tool else convert_to_openai_tool(tool) for tool in tools
        ]
        return self.bind(offered=dumps(described), subagent=subagent)

    def prepare(self, tools: Sequence[dict[str, Any]]) -> None:
        with _preparing:
            _reader(self.source, dumps(tools))

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        reader = _reader(self.source, options.get("offered", "[]"))
        reply = _reply(reader, cast(list[AnyMessage], messages), options.get("subagent", False))
        read = len(encoder_for(self.source).tokens(messages[-1].text))
        reply.usage_metadata = {"input_tokens": read, "output_tokens": 0, "total_tokens": read}
        return ChatResult(generations=[ChatGeneration(message=reply)])


@lru_cache(maxsize=128)
def _reader(source: str, offered: str) -> Reader:
    return Reader(encoder_for(source), [Offer.of(tool["function"]) for tool in loads_or_none(offered)])


def _reply(reader: Reader, messages: list[AnyMessage], subagent: bool) -> AIMessage:
    said = [_read(message.text, subagent) for message in messages if isinstance(message, HumanMessage)] or [("", {})]
    language: Language = "en"
    for words, _ in said:
        language = language_of(words, language)
    text, given = said[-1]
    history = read_history(messages, reader.offers)
    if label := _picked(messages, text):
        text = (
            PICKED + label
            if history.just_asked and history.questions and WAITING not in history.questions[-1].asked
            else label
        )

    def answer(result: Result) -> AIMessage:
        return AIMessage(result.to_json() if subagent else result.message)

    if messages[-1].text.startswith(prompts.NOT_ACCEPTED):  # It would only say the same again.
        return answer(Result.failed(phrases.UNCONFIRMED.say(language)))
    if subagent and not reader.offers:
        return answer(Result.failed(small_talk.CANNOT_COMPOSE.say(language)))
    if isinstance(messages[-1], ToolMessage):
        turn = split_turns(messages)[-1]
        if not (drafts := _next_calls(reader, history, turn, text)):
            return answer(passed_on(turn, reader.offers, language))
    else:
        try:
            drafts = plan_inside(reader, history, text, given) if subagent else plan(reader, history, text)
        except UnclearError as unclear:
            asked = Result.ask(small_talk.WHICH_REQUEST.say(language), choices=labels(unclear.offers, language))
            notes = asked.data | {UNCLEAR: unclear.request}
            if subagent:
                return answer(asked.model_copy(update={"data": notes}))
            return AIMessage(asked.message, additional_kwargs=notes)
        talk = None if drafts else _small_talk(reader, text)
        if not drafts and talk in (None, "out of scope"):
            drafts = [d for each in reader.offers.values() if each.is_fallback for d in fill(reader, Draft(each), text)]
        if not drafts:
            phrase = small_talk.REPLIES[talk] if talk else small_talk.UNSURE
            said_back = phrase.say(language, examples=suggestions(reader.choices, language)).strip()
            return answer(Result.success(said_back) if talk == "drop" else Result.ask(said_back))
        drafts = _with_sources(reader, drafts, text, given)
        lookups = [[_call(each) for each in lookups_for(draft, reader.offers, text)] for draft in drafts]
        if any(lookups):
            notes = [
                note_of(draft, draft.asked) | {"lookups": [call["id"] for call in calls]}
                for draft, calls in zip(drafts, lookups, strict=True)
            ]
            calls = [call for each in lookups for call in each]
            return AIMessage("", tool_calls=calls, additional_kwargs={AFTER_LOOKUPS: notes})

    if unfinished := next((draft for draft in drafts if draft.missing), None):
        field = unfinished.missing[0]
        note = {WAITING: note_of(unfinished, [field.name])}
        if subagent:
            return answer(Result(status="needs_more_input", message=question_for(field, language), data=note))
        return AIMessage(question_for(field, language), additional_kwargs=note)
    sources = {name for draft in drafts for name in draft.offer.after}
    return AIMessage("", tool_calls=[_call(draft, final=draft.offer.name not in sources) for draft in drafts])


def _picked(messages: list[AnyMessage], text: str) -> str | None:
    """The label that the user's number stands for. A yes picks the only choice."""
    *earlier, _ = split_turns(messages)
    choices = choices_in(earlier[-1][-1].additional_kwargs) if earlier else []
    return choices[0]["label"] if len(choices) == 1 and yes_or_no(text) else picked(text, choices)


def _with_sources(reader: Reader, drafts: list[Draft], text: str, given: dict[str, Any]) -> list[Draft]:
    """First call those whose results the drafts are given."""
    wanted = {name for draft in drafts for name in draft.offer.after} - {draft.offer.name for draft in drafts}
    sources = [fill(reader, Draft(reader.offers[name]), text, given)[0] for name in sorted(wanted)]
    return _with_sources(reader, [*sources, *drafts], text, given) if sources else drafts


def _next_calls(reader: Reader, history: History, turn: list[AnyMessage], text: str) -> list[Draft]:
    """The calls that the last round has made possible."""
    last_round = next(message for message in reversed(turn) if isinstance(message, AIMessage))
    drafts: list[Draft] = []
    for made in calls_of(last_round, turn, reader.offers):
        if made.before_lookups and made.result is None:
            drafts.append(_redirected(reader, made, turn, text) or with_answer(made.draft, made.before_lookups, text))
        elif made.result and made.result.status == "success":
            drafts += unblocked_by(history, made.draft.offer)
    return drafts


def _redirected(reader: Reader, made: Made, turn: list[AnyMessage], text: str) -> Draft | None:
    """The tool that a look-up names instead, if the user's words fill its choices too and set no condition."""
    returned = {each.name or "": loads_or_none(each.text) for each in turn if isinstance(each, ToolMessage)}
    named = next((data[INSTEAD] for data in returned.values() if isinstance(data, dict) and INSTEAD in data), None)
    if (offer := reader.offers.get(named or "")) is None or offer is made.draft.offer:
        return None
    draft = with_found(fill(reader, Draft(offer), text)[0], returned)
    is_meant = all(each.name in draft.arguments for each in offer.of_kind("choice"))
    return draft if is_meant and not any(clause.is_condition for clause in clauses_of(text)) else None


def _call(draft: Draft, *, final: bool = True) -> ToolCall:
    arguments = draft.arguments | ({"final": True} if final and draft.offer.can_be_final else {})
    return ToolCall(name=draft.offer.name, args=arguments, id=uuid.uuid4().hex[:9])


def _read(content: str, subagent: bool) -> tuple[str, dict[str, Any]]:
    """The words of a message and, for a sub-agent with typed input, its arguments."""
    given = loads_or_none(content) if subagent else None
    if not isinstance(given, dict):
        return normal(_ends(content)), {}
    words = given.get("request") if isinstance(given.get("request"), str) else ", ".join(leaves(given))
    return normal(_ends(str(words))), given


def _ends(text: str) -> str:
    """A long message has its request at the start or at the end."""
    return text if len(text) <= CHARS_READ else f"{text[: CHARS_READ // 2]}\n{text[-CHARS_READ // 2 :]}"


def _small_talk(reader: Reader, text: str) -> str | None:
    kinds = [reader.small_talk(clause.text) for clause in clauses_of(text)]
    kind = "drop" if "drop" in kinds else reader.small_talk(text) or (kinds[-1] if kinds and all(kinds) else None)
    return kind or ("out of scope" if reader.is_out_of_scope(text) else None)
