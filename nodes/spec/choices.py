"""The numbered choices of a question: how they are shown, how they travel as data, and how one is picked."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from typing_extensions import TypedDict

CHOICES = "choices"

_NUMBER = re.compile(r"\W*(?:(?:option|number|no|选择?|第)\W*)?(\d{1,2})(?:\s*(?:please|[个项吧]))?\W*", re.IGNORECASE)


class Choice(TypedDict):
    label: str
    value: str
    """What a front end sends as the next message."""


def numbered(labels: Iterable[str]) -> list[Choice]:
    return [Choice(label=" ".join(label.split()), value=str(number)) for number, label in enumerate(labels, 1)]


def lines_of(choices: Sequence[Choice]) -> list[str]:
    return [f"{choice['value']}. {choice['label']}" for choice in choices]


def choices_in(data: Any) -> list[Choice]:
    """Those in a result's `data` or a message's `additional_kwargs`. A tool's own data under that key is none."""
    found = data.get(CHOICES) if isinstance(data, dict) else None
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        return []
    return found if found == numbered(str(each.get("label")) for each in found) else []


def shown_in(text: str, offered: Iterable[Any]) -> list[Choice]:
    """The one list, among the data `offered`, that the text shows whole. With two, a number would not say which."""
    shown: list[list[Choice]] = []
    for choices in filter(None, map(choices_in, offered)):
        if choices not in shown and all(line in text for line in lines_of(choices)):
            shown.append(choices)
    return shown[0] if len(shown) == 1 else []


def picked(text: str, choices: Sequence[Choice]) -> str | None:
    """The label that a message picks by its number."""
    number = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text)) if len(text) < 40 else None
    return next((choice["label"] for choice in choices if number and choice["value"] == number[1]), None)
