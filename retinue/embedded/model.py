"""The embedded model as a LangChain chat model."""

import re
import uuid
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from retinue.embedded import small_talk
from retinue.embedded.encoder import encoder_for
from retinue.embedded.fields import Field, Offer
from retinue.embedded.filling import Draft, fill
from retinue.embedded.grammar import clauses_of, normal
from retinue.embedded.history import read_history, waiting_note
from retinue.embedded.planning import plan, plan_inside
from retinue.embedded.reader import Reader
from retinue.nodes import phrases, prompts
from retinue.nodes.language import Language, language_of
from retinue.nodes.plain_json import dumps, leaves, loads_or_none
from retinue.nodes.result import Result, merge_results, read_result
from retinue.nodes.window import split_turns
from retinue.settings import DEFAULT_EMBEDDED_MODEL

CHARS_READ = 2_000
OFFERS_SHOWN = 8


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

    def answer(result: Result) -> AIMessage:
        return AIMessage(result.to_json() if subagent else result.message)

    if isinstance(messages[-1], ToolMessage):
        return answer(_passed_on(messages, language))
    if messages[-1].text.startswith(prompts.NOT_ACCEPTED):  # It would only say the same again.
        return answer(Result.failed(phrases.UNCONFIRMED.say(language)))
    if subagent and not reader.offers:
        return answer(Result.failed(small_talk.CANNOT_COMPOSE.say(language)))

    text, given = said[-1]
    history = read_history(messages, reader.offers)
    drafts = plan_inside(reader, history, text, given) if subagent else plan(reader, history, text)
    talk = None if drafts else _small_talk(reader, text)
    if not drafts and not talk:
        drafts = [d for offer in reader.offers.values() if offer.is_fallback for d in fill(reader, Draft(offer), text)]
    if not drafts:
        phrase = small_talk.REPLIES[talk] if talk else small_talk.UNSURE
        return answer(Result.ask(phrase.say(language, examples=_suggestions(reader, language)).strip()))
    if unfinished := next((draft for draft in drafts if draft.missing), None):
        question, note = _question(unfinished.missing[0], language), waiting_note(unfinished)
        if subagent:
            return answer(Result(status="needs_more_input", message=question, data=note))
        return AIMessage(question, additional_kwargs=note)
    calls = [
        {
            "name": d.offer.name,
            "args": d.arguments | ({"final": True} if d.offer.can_be_final else {}),
            "id": uuid.uuid4().hex[:9],
        }
        for d in drafts
    ]
    return AIMessage("", tool_calls=calls)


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
    return "drop" if "drop" in kinds else reader.small_talk(text) or (kinds[-1] if kinds and all(kinds) else None)


def _passed_on(messages: list[AnyMessage], language: Language) -> Result:
    """What this turn's calls returned, as one result."""
    results = []
    for message in split_turns(messages)[-1]:
        if isinstance(message, ToolMessage):
            value = loads_or_none(message.text)
            result = read_result(message.text) or (
                Result.failed(phrases.UNCONFIRMED.say(language))
                if message.status == "error"
                else Result.success(
                    "" if isinstance(value, dict | list) or message.text == "null" else message.text,
                    value if isinstance(value, dict | list) else None,
                )
            )
            worded = result.message or _listed(result.data) or small_talk.DONE.say(language)
            results.append(result.model_copy(update={"message": worded}))
    return merge_results(results)


def _listed(data: Any) -> str:
    if isinstance(data, dict):
        return "\n".join(
            f"{name.replace('_', ' ')}: {', '.join(leaves(value)) or dumps(value)}" for name, value in data.items()
        )
    return "\n".join(f"- {', '.join(leaves(each))}" for each in data) if isinstance(data, list) else ""


def _question(field: Field, language: Language) -> str:
    name = field.name.replace("_", " ")
    if field.kind == "choice":
        said = [next((s for s in each if language_of(s) == language), each[0]) for _, each in field.sayings]
        return small_talk.WHICH_OF.say(language, name=name, choices=", ".join(said))
    return (small_talk.YES_OR_NO if field.kind == "flag" else small_talk.WHAT_IS).say(language, name=name)


def _suggestions(reader: Reader, language: Language) -> str:
    """One example for each tool. One with a number in it would be a figure that nothing supports."""
    lines = []
    for offer in list(reader.offers.values())[:OFFERS_SHOWN]:
        plain = [each for each in (*offer.examples, offer.description) if not re.search(r"\d", each)] or [offer.name]
        lines.append(next((each for each in plain if language_of(each) == language), plain[0]))
    return "\n".join(f"- {line}" for line in lines)
