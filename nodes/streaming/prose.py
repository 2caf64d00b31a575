"""Find, in what a model has written so far, the whole sentences that are meant for the user."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json

from retinue.nodes.spec.result import STATUSES, Result
from retinue.nodes.text.plain_json import encodable
from retinue.nodes.text.sentences import sentence_ends

_THINKING_ENDS = "</think>"
# From here on the text may be thinking, a call that the server did not parse, or JSON. Only the whole reply tells.
_MARKUP = re.compile(
    r"<[^\s\d$€£¥=]|[{◁✿]|```|\[/?[A-Z_]{4,}\]|\b\w+\(\s*(?:\w+\s*=|[\"')])"
    r"|^\W{0,3}(?:Thought|Thinking|Action|Observation)\b[^\n.]{0,12}:|\bto=\w|\bfunctools\[",
    re.MULTILINE,
)
# Some servers put `<think>` into the prompt, so that thinking begins with no tag. It seldom reads like a reply.
_READS_LIKE_THINKING = re.compile(
    r"\b(?:the user|user (?:asks|wants|says|is asking)|let me think)\b|用户[问想要说在]"
    r"|^(?:(?:okay|ok|alright),? (?:so|let's|let me)|hmm+|we need to)\b|^嗯",
    re.IGNORECASE,
)
_OPENS_JSON = re.compile(r"(?:```(?:json)?\s*)?(?=\{)", re.IGNORECASE)


def finished_part(written: str, tools: Sequence[str], *, thinks_first: bool, is_subagent: bool) -> Result | None:
    """The answer up to its last whole sentence, without thinking, and short of anything that may not be prose."""
    _, closed, text = written.rpartition(_THINKING_ENDS)
    text, status = text.lstrip(), "success"
    if thinks_first and not closed:
        return None
    if is_subagent and (opening := _OPENS_JSON.match(text)):
        fields = _fields(text[opening.end() :])
        if fields.get("status") not in STATUSES or not isinstance(fields.get("message"), str):
            return None
        text, status = fields["message"], fields["status"]
    elif not closed and _READS_LIKE_THINKING.search(text):
        return None
    markup = _MARKUP.search(text)
    # A call that is written as text may begin with its tool's name alone.
    names = [place for name in tools if (place := text.find(name if "_" in name else f"{name}(")) >= 0]
    stop = min([markup.start() if markup else len(text), *names])
    end = max((end for end in sentence_ends(text) if end <= stop and not _is_only_a_name(text, end, tools)), default=0)
    return Result(status=status, message=encodable(text[:end])) if end else None


def thinks_untagged(written: str) -> bool:
    thinking, closed, _ = written.partition(_THINKING_ENDS)
    return bool(closed) and "<think>" not in thinking


def _is_only_a_name(text: str, end: int, tools: Sequence[str]) -> bool:
    """A line that is a tool's name, or has no word, may open a call whose arguments are on the next."""
    line = text[text.rfind("\n", 0, end) + 1 : end].strip()
    return line in tools or not any(map(str.isalnum, line))


def _fields(unfinished_json: str) -> dict[str, Any]:
    try:
        return dict(from_json(unfinished_json, allow_partial="trailing-strings"))
    except ValueError:
        return {}
