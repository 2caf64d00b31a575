"""Give a reply the numbered choices that its text shows, as data, so that a front end can make buttons of them."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from retinue.nodes.history.window import split_turns
from retinue.nodes.spec.choices import CHOICES, shown_in
from retinue.nodes.spec.result import Result, read_result


def with_choices(reply: AIMessage, from_guard: Result | None, messages: Sequence[AnyMessage]) -> AIMessage:
    returned = (each.text for each in split_turns(messages)[-1] if isinstance(each, ToolMessage))
    results = [from_guard, *(read_result(text) for text in returned if f'"{CHOICES}"' in text)]
    if not (choices := shown_in(reply.text, [result.data for result in results if result])):
        return reply
    return reply.model_copy(update={"additional_kwargs": reply.additional_kwargs | {CHOICES: choices}})
