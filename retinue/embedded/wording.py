"""The embedded model's replies: what the tools said, a question for a field, or examples of what to ask."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.embedded import small_talk
from retinue.embedded.fields import Field, Offer
from retinue.nodes.spec.result import Result, merge_results, read_result
from retinue.nodes.text import phrases
from retinue.nodes.text.language import HAN, Language, language_of
from retinue.nodes.text.plain_json import dumps, leaves, loads_or_none

OFFERS_SHOWN = 6
LABEL_CHARS = 12


def passed_on(turn: Sequence[AnyMessage], offers: Mapping[str, Offer], language: Language) -> Result:
    """What the last round of calls returned, as one result. A success speaks for the results that it was given."""
    last_round = takewhile(lambda message: isinstance(message, ToolMessage), reversed(turn))
    results = [(message.name or "", _worded(message, language)) for message in last_round][::-1]
    succeeded = {name for name, result in results if result.status == "success"}
    silent: set[str] = set()
    for name, _ in results:
        sources = set(offers[name].after) if name in offers else set()
        silent |= sources if name in succeeded else {name} if sources - succeeded else set()
    return merge_results([result for name, result in results if name not in silent] or [results[0][1]])


def question_for(field: Field, language: Language) -> str:
    name = _label(field, language)
    if field.kind == "choice":
        choices = [_in_language(said, language) for _, said in field.sayings]
        question = small_talk.WHICH_OF.say(language, name=name, choices=", ".join(choices))
    else:
        question = (small_talk.YES_OR_NO if field.kind == "flag" else small_talk.WHAT_IS).say(language, name=name)
    return re.sub(f"(?<={HAN.pattern}) (?={HAN.pattern})", "", question, count=1)


def suggestions(offers: Sequence[Offer], language: Language) -> str:
    return "\n".join(f"- {label}" for label in labels(offers, language))


def labels(offers: Sequence[Offer], language: Language) -> list[str]:
    """One example for each tool. One with a number in it would be a figure that nothing supports."""
    plain = [
        [each for each in (*offer.examples, offer.gist.rstrip(".")) if not re.search(r"[\d@]", each)] or [offer.name]
        for offer in offers[:OFFERS_SHOWN]
    ]
    return [_in_language(examples, language) for examples in plain]


def _label(field: Field, language: Language) -> str:
    """Names are English, so a Chinese question takes a description that is short enough to be a label."""
    described = str(field.declared.get("description", "")).strip(" 。.")
    is_label = language == "zh" == language_of(described) and len(described) <= LABEL_CHARS
    return described if is_label else field.name.replace("_", " ")


def _in_language(texts: Sequence[str], language: Language) -> str:
    return next((text for text in texts if language_of(text) == language), texts[0])


def _worded(message: AnyMessage, language: Language) -> Result:
    value, result = loads_or_none(message.text), read_result(message.text)
    if result is None and getattr(message, "status", "") == "error":
        result = Result.failed(phrases.UNCONFIRMED.say(language))
    elif result is None and (isinstance(value, dict | list) or message.text == "null"):
        result = Result.success(data=value)
    result = result or Result.success(message.text)
    return result.model_copy(
        update={"message": result.message or _listed(result.data) or small_talk.DONE.say(language)}
    )


def _listed(data: Any) -> str:
    if isinstance(data, dict):
        return "\n".join(
            f"{name.replace('_', ' ')}: {', '.join(leaves(each)) or dumps(each)}" for name, each in data.items()
        )
    return "\n".join(f"- {', '.join(leaves(each))}" for each in data) if isinstance(data, list) else ""
