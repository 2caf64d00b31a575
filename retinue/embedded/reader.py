"""What a text is about, among one agent's tools, their fields and small talk."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import Any

from retinue.embedded.encoder import Encoder
from retinue.embedded.fields import Field, Offer
from retinue.embedded.grammar import Clause, is_negated, refers_to_earlier_talk
from retinue.embedded.matcher import Matcher
from retinue.embedded.small_talk import FOLLOW_UPS, SMALL_TALK
from retinue.nodes.keyless.model import NO_TOOL
from retinue.nodes.spec.recall_tool import RECALL
from retinue.nodes.text.language import HAN

# The more examples a tool has, the nearer one of them lies to any text by chance.
SURE_WITH_ONE_EXAMPLE = 0.17
SURE_PER_DOUBLING = 0.025
SURE_BESIDE_OUT_OF_SCOPE = 0.3
SMALL_TALK_FLOOR = 0.5
FOLLOW_UP = "follow-up"
FOLLOW_UP_FLOOR = 0.3
CHOICE_FLOOR = 0.36
CHOICE_MARGIN = 0.04
FLAG_FLOOR = 0.5
TRANSLATION_FLOOR = 0.8
TRANSLATION_MARGIN = 0.08
CHARS_TRANSLATED = 40


class Reader:
    def __init__(self, encoder: Encoder, offers: Sequence[Offer]) -> None:
        self.offers = {offer.name: offer for offer in offers if offer.name != NO_TOOL}
        lookups = {field.found_by["tool"] for offer in offers for field in offer.fields if field.found_by}
        asked_for = [offer for offer in self.offers.values() if offer.examples or not offer.is_fallback]
        self.choices = [offer for offer in asked_for if offer.name not in lookups]
        """What a user can ask for, as against what only serves another tool."""
        self._encoder = encoder
        self._no_tool = [offer for offer in offers if offer.name == NO_TOOL]
        self.rivals = [*self.choices, *self._no_tool]
        groups: dict[Hashable, list[str]] = dict([*SMALL_TALK.items(), (FOLLOW_UP, FOLLOW_UPS)])
        for offer in offers:
            groups[offer] = [*offer.examples, *filter(None, [offer.gist])]
            if not offer.examples:
                groups[offer].append(offer.name.replace("_", " "))
            questions = [each for each in offer.examples if Clause(each).is_inquiry]
            if offer.writes == "always" and questions:
                groups[offer, "questions"] = questions
            groups |= {field: field.examples for field in offer.of_kind("clause")}
            for field in offer.of_kind("choice", "flag"):
                for value, said in field.sayings:
                    for saying in said:
                        groups.setdefault((field, value, field.kind == "flag" and is_negated(saying)), []).append(
                            saying
                        )
        self._matcher = Matcher(encoder, groups, [*SMALL_TALK, FOLLOW_UP, *self.rivals])
        self._scores = self._matcher.scores
        harmless = [*SMALL_TALK, *(each for each in self.rivals if each.writes == "never")]
        self._cues = {each: self._matcher.cues(each, harmless) for each in self.choices if each.writes != "never"}

    def nearness(self, text: str, to: Offer | Field | str) -> float:
        return self._scores(text).nearness[to]

    def nearness_to_questions(self, text: str, offer: Offer) -> float:
        """To those of a writing tool's examples that are questions."""
        return self._scores(text).nearness.get((offer, "questions"), 0.0)

    def has_cue(self, text: str, offer: Offer) -> bool:
        """Whether the text has a word that is typical of a writing tool's examples, and not only their meaning."""
        return len(self._cues[offer] & (grams := self._matcher.grams_of(text))) >= (
            2 if all(map(str.isascii, grams)) else 1
        )

    def rank(self, text: str, offer: Offer) -> float:
        return self._scores(text).rank[offer]

    def is_follow_up(self, text: str) -> bool:
        """As "sorry, I meant the other one", which asks for the last thing again."""
        nearness, rank = self._scores(text)
        return max(rank, key=rank.__getitem__) == FOLLOW_UP and nearness[FOLLOW_UP] >= FOLLOW_UP_FLOOR

    def nearest(self, *texts: str, among: Sequence[Offer] | None = None) -> Offer | None:
        """The offer that the texts lie nearest to, however far that is."""
        offers = self.choices if among is None else among
        # "Tell me a story" lies as near to recall's examples as "What did I tell you?" does. Only the form differs.
        if not any(map(refers_to_earlier_talk, texts)):
            offers = [offer for offer in offers if offer.description != RECALL.signature.description]
        return max(offers, key=lambda offer: sum(self._scores(text).rank[offer] for text in texts), default=None)

    def wanted(self, *texts: str) -> Offer | None:
        """The nearest offer, if one of the texts is near enough to it to act on."""
        # A bare number may be anything, but an id with letters or a # in it is meant for a tool.
        has_id = any(not str(found.value).isdigit() for offer in self.choices for found in offer.ids_in(texts[0]))
        offer = self.nearest(*texts, among=self.choices if has_id else self.rivals)
        return offer if offer in self.choices and offer and any(self._is_sure(text, offer) for text in texts) else None

    def is_out_of_scope(self, text: str) -> bool:
        offer = self.nearest(text, among=self.rivals)
        return offer is not None and offer in self._no_tool and self._is_sure(text, offer)

    def small_talk(self, text: str) -> str | None:
        nearness, rank = self._scores(text)
        kind = max(rank, key=rank.__getitem__)
        as_a_field = [near for label, near in nearness.items() if isinstance(label, Field) or _is_a_saying(label)]
        return str(kind) if kind in SMALL_TALK and nearness[kind] >= max([SMALL_TALK_FLOOR, *as_a_field]) else None

    def meaning(self, text: str, field: Field) -> tuple[Any, float] | None:
        """The value of a choice or a flag that the text says, and how near it is.

        Vectors barely tell "it came" from "it never came", so a flag is compared only with sayings of its own polarity.
        """
        polarity = field.kind == "flag" and is_negated(text)
        scores = self._scores(text).nearness
        ranked = [
            (value, scores[field, value, polarity]) for value, _ in field.sayings if (field, value, polarity) in scores
        ]
        ranked.sort(key=lambda each: -each[1])
        floor = FLAG_FLOOR if field.kind == "flag" else CHOICE_FLOOR
        if not ranked or ranked[0][1] < max([floor, *(score + CHOICE_MARGIN for _, score in ranked[1:])]):
            return None
        return ranked[0]

    def translated_choice(self, text: str, field: Field) -> Any:
        """The choice that a few characters of a Chinese text mean, where the schema names its values in English."""
        runs = re.findall(f"{HAN.pattern}+", text[:CHARS_TRANSLATED])
        spans = [run[at : at + size] for run in runs for size in (2, 3) for at in range(max(1, len(run) - size + 1))]
        if not spans or all(any(map(HAN.search, said)) for _, said in field.sayings):
            return None
        names = self._encoder.encode([said[0] for _, said in field.sayings])
        best = (self._encoder.encode(spans) @ names.T).max(axis=0)
        first, *others = sorted(best, reverse=True)
        is_clear = first >= max([TRANSLATION_FLOOR, *(each + TRANSLATION_MARGIN for each in others)])
        return field.sayings[int(best.argmax())][0] if is_clear else None

    def _is_sure(self, text: str, offer: Offer) -> bool:
        floor = SURE_WITH_ONE_EXAMPLE + SURE_PER_DOUBLING * math.log2(1 + len(offer.examples))
        if self._no_tool:
            floor = min(floor, SURE_BESIDE_OUT_OF_SCOPE)
        return self.nearness(text, offer) >= floor and not self.small_talk(text)


def _is_a_saying(label: Hashable) -> bool:
    """Of a choice or a flag, as "it has not come" is."""
    return isinstance(label, tuple) and isinstance(label[0], Field)
