"""The supervisor's way back to turns that have left the window."""

import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from retinue.nodes.language import HAN, Language
from retinue.nodes.phrases import Phrase
from retinue.nodes.records import Event
from retinue.nodes.signature import Signature
from retinue.nodes.tool import Tool

TURNS_RETURNED = 5
EXCERPT_CHARS = 600
NOTHING_FOUND = Phrase("Nothing earlier in this conversation matches that.", "之前的对话里没有找到相关内容。")
_SPEAKERS = {"user": Phrase("User: {text}", "用户：{text}"), "reply": Phrase("Assistant: {text}", "助手：{text}")}
_TERM = re.compile(rf"{HAN.pattern}+|(?:(?!{HAN.pattern})[^\W_])+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ing|ed|es|s|y|e)$")


class Query(BaseModel):
    query: str


class Recall(Tool):
    """Run by the engine itself, since it reads the transcript."""

    signature = Signature(
        "recall",
        "Use when the user refers to something from earlier in this conversation that you no longer see. "
        "It searches the older turns by their words, so use words that would have been said then.",
        Query,
        (
            "What did I tell you earlier about that?",
            "我之前说过的那个是什么？",
            "Do you remember what I said at the start?",
            "Remind me what I mentioned before",
            "你还记得我一开始说了什么吗？",
            "我前面提到过的内容是什么",
        ),
    )


RECALL = Recall(None)


class Recalled(NamedTuple):
    event: Event
    excerpt: str

    def line(self, language: Language) -> str:
        return _SPEAKERS[self.event.type].say(language, text=self.excerpt)


def search(query: str, events: Sequence[Event]) -> list[Recalled]:
    """The words of the turns that share the most with the query, rare terms counting most, oldest first."""
    wanted = _terms(query)
    turns: dict[str, list[Event]] = {}
    for event in events:
        turns.setdefault(event.turn, []).append(event)
    shared = {turn: wanted & _terms(" ".join(event.message for event in said)) for turn, said in turns.items()}
    counts = Counter(term for terms in shared.values() for term in terms)
    weights = {term: math.log(1 + len(turns) / count) for term, count in counts.items()}
    scores = {turn: sum(weights[term] for term in terms) for turn, terms in shared.items() if terms}
    best = set(heapq.nlargest(TURNS_RETURNED, scores, key=scores.__getitem__))
    rarest_first = sorted(weights, key=weights.__getitem__, reverse=True)
    return [Recalled(event, _excerpt(event.message, rarest_first)) for event in events if event.turn in best]


def _terms(text: str) -> set[str]:
    """Words without their endings, and Chinese, which has no spaces, as single characters and pairs."""
    terms: set[str] = set()
    for run in _TERM.findall(unicodedata.normalize("NFKC", text).casefold()):
        if HAN.match(run):
            terms.update(run, (run[start : start + 2] for start in range(len(run) - 1)))
        else:
            terms.add(_ENDING.sub("", run))
    return terms


def _excerpt(text: str, terms: Sequence[str]) -> str:
    if len(text) <= EXCERPT_CHARS:
        return text
    folded = text.lower()
    start = max(0, next((folded.index(term) for term in terms if term in folded), 0) - EXCERPT_CHARS // 3)
    return f"…{text[start : start + EXCERPT_CHARS]}…"
