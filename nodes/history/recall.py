"""The supervisor's way back to turns that have left the window."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from retinue.nodes.agents.agent import Agent
from retinue.nodes.calls.outcomes import returned
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.runtime.records import Event
from retinue.nodes.state import Outcome
from retinue.nodes.text.language import HAN, Language
from retinue.nodes.text.phrases import Phrase

TURNS_RETURNED = 6
STEM_LETTERS = 5
EXCERPT_CHARS = 600
NOTHING_FOUND = Phrase("Nothing earlier in this conversation matches that.", "之前的对话里没有找到相关内容。")
_SPEAKERS = {"user": Phrase("User: {text}", "用户：{text}"), "reply": Phrase("Assistant: {text}", "助手：{text}")}
_TERM = re.compile(rf"{HAN.pattern}+|(?:(?!{HAN.pattern})[^\W_])+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ing|ed|es|s|y|e)$")


class Recalled(NamedTuple):
    event: Event
    excerpt: str

    def line(self, language: Language) -> str:
        return _SPEAKERS[self.event.type].say(language, text=self.excerpt)


class _Match(NamedTuple):
    turn: str
    score: float
    alike: int
    from_either_end: int


async def recall(context: RunContext[Agent], query: str) -> Outcome:
    said = await context.use_store(context.records.events, context.thread, types=("user", "reply"))
    found = search(
        query, [event for event in said if event.turn != context.turn["id"] and "withheld" not in event.data]
    )
    language = context.turn["language"]
    text = "\n".join(each.line(language) for each in found) or NOTHING_FOUND.say(language)
    # A reply whose figures were never checked is only the model's claim, however old, and so no evidence.
    trusted = [each for each in found if each.event.type == "user" or each.event.data.get("checked")]
    return returned(text) | {"evidence": [figures_only(each.excerpt) for each in trusted]}


def search(query: str, events: Sequence[Event]) -> list[Recalled]:
    """The words of the turns that share the most with the query, rare terms counting most, oldest first."""
    said: dict[str, set[str]] = {}
    for event in events:
        said.setdefault(event.turn, set()).update(search_terms(event.message))
    wanted = frozenset(search_terms(query))
    counts = Counter(term for terms in said.values() for term in wanted & terms)
    weights = {term: math.log(1 + (len(said) - count + 0.5) / (count + 0.5)) for term, count in counts.items()}
    best = _best(said, wanted, weights)
    rarest_first = sorted(weights, key=weights.__getitem__, reverse=True)
    return [Recalled(event, _excerpt(event.message, rarest_first)) for event in events if event.turn in best]


def _best(said: dict[str, set[str]], wanted: frozenset[str], weights: dict[str, float]) -> set[str]:
    """Half of the places go by score alone. For the rest, turns that match alike share their score, so that hundreds
    of routine turns cannot hide the one that stands out."""
    alike: dict[frozenset[str], list[str]] = {}
    for turn, terms in said.items():
        if shared := wanted & terms:
            alike.setdefault(shared, []).append(turn)
    wording = {turn: frozenset(filter(str.isalpha, terms)) for turn, terms in said.items()}
    repeats = Counter(wording.values())
    matches = [
        _Match(turn, sum(weights[term] for term in shared), len(turns), min(place, len(turns) - 1 - place))
        for shared, turns in alike.items()
        for place, turn in enumerate(turns)
    ]
    # Among equals: unusual wording, then the first and the latest, since either may be the one that counts.
    matches.sort(key=lambda match: (-match.score, repeats[wording[match.turn]], match.from_either_end))
    half = TURNS_RETURNED // 2
    others = sorted(matches[half:], key=lambda match: -match.score / math.sqrt(match.alike))
    return {match.turn for match in matches[:half] + others[:half]}


def search_terms(text: str) -> set[str]:
    """Words without their endings, their stems, and Chinese, which has no spaces, as single characters and pairs."""
    terms: set[str] = set()
    for run in _TERM.findall(unicodedata.normalize("NFKC", text).casefold()):
        if HAN.match(run):
            terms.update(run, (run[start : start + 2] for start in range(len(run) - 1)))
        else:
            word = _ENDING.sub("", run)
            terms.update((word, word[:STEM_LETTERS] if word.isalpha() else word))
    return terms


def _excerpt(text: str, terms: Sequence[str]) -> str:
    if len(text) <= EXCERPT_CHARS:
        return text
    folded = text.lower()
    start = max(0, next((folded.index(term) for term in terms if term in folded), 0) - EXCERPT_CHARS // 3)
    return f"…{text[start : start + EXCERPT_CHARS]}…"
