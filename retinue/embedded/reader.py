"""What a text is about, among one agent's tools, their fields and small talk."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import Any

from retinue.embedded.encoder import Encoder
from retinue.embedded.fields import Field, Offer
from retinue.embedded.grammar import is_negated
from retinue.embedded.matcher import Matcher
from retinue.embedded.small_talk import SMALL_TALK
from retinue.nodes.bound_model import NO_TOOL

# The more examples a tool has, the nearer one of them lies to any text by chance.
SURE_WITH_ONE_EXAMPLE = 0.17
SURE_PER_DOUBLING = 0.025
SMALL_TALK_FLOOR = 0.5
CHOICE_FLOOR = 0.36
CHOICE_MARGIN = 0.04
FLAG_FLOOR = 0.5


class Reader:
    def __init__(self, encoder: Encoder, offers: Sequence[Offer]) -> None:
        self.offers = {offer.name: offer for offer in offers if offer.name != NO_TOOL}
        lookups = {field.found_by["tool"] for offer in offers for field in offer.fields if field.found_by}
        self.choices = [offer for offer in self.offers.values() if not offer.is_fallback and offer.name not in lookups]
        """What a user can ask for, as against what only serves another tool."""
        self._no_tool = [offer for offer in offers if offer.name == NO_TOOL]
        groups: dict[Hashable, list[str]] = dict(SMALL_TALK.items())
        for offer in offers:
            groups[offer] = [*offer.examples, *filter(None, [_gist(offer.description)])]
            if not offer.examples:
                groups[offer].append(offer.name.replace("_", " "))
            groups |= {field: field.examples for field in offer.of_kind("clause")}
            for field in offer.of_kind("choice", "flag"):
                for value, said in field.sayings:
                    for saying in said:
                        groups.setdefault((field, value, field.kind == "flag" and is_negated(saying)), []).append(
                            saying
                        )
        self._scores = Matcher(encoder, groups).scores

    def nearness(self, text: str, to: Offer | Field) -> float:
        return self._scores(text)[to]

    def nearest(self, *texts: str, among: Sequence[Offer] | None = None) -> Offer | None:
        """The offer that the texts lie nearest to, however far that is."""
        offers = self.choices if among is None else among
        return max(offers, key=lambda offer: sum(self.nearness(text, offer) for text in texts), default=None)

    def wanted(self, *texts: str) -> Offer | None:
        """The nearest offer, if one of the texts is near enough to it to act on."""
        offer = self.nearest(*texts, among=[*self.choices, *self._no_tool])
        return offer if offer in self.choices and offer and any(self._is_sure(text, offer) for text in texts) else None

    def is_out_of_scope(self, text: str) -> bool:
        offer = self.nearest(text, among=[*self.choices, *self._no_tool])
        return offer is not None and offer in self._no_tool and self._is_sure(text, offer)

    def small_talk(self, text: str) -> str | None:
        scores = self._scores(text)
        kind = max(SMALL_TALK, key=scores.__getitem__)
        rivals = [score for label, score in scores.items() if isinstance(label, Offer | Field)]
        return kind if scores[kind] >= max([SMALL_TALK_FLOOR, *rivals]) else None

    def meaning(self, text: str, field: Field) -> tuple[Any, float] | None:
        """The value of a choice or a flag that the text says, and how near it is.

        Vectors barely tell "it came" from "it never came", so a flag is compared only with sayings of its own polarity.
        """
        polarity = field.kind == "flag" and is_negated(text)
        scores = self._scores(text)
        ranked = [
            (value, scores[field, value, polarity]) for value, _ in field.sayings if (field, value, polarity) in scores
        ]
        ranked.sort(key=lambda each: -each[1])
        floor = FLAG_FLOOR if field.kind == "flag" else CHOICE_FLOOR
        if not ranked or ranked[0][1] < max([floor, *(score + CHOICE_MARGIN for _, score in ranked[1:])]):
            return None
        return ranked[0]

    def _is_sure(self, text: str, offer: Offer) -> bool:
        floor = SURE_WITH_ONE_EXAMPLE + SURE_PER_DOUBLING * math.log2(1 + len(offer.examples))
        return self.nearness(text, offer) >= floor and not self.small_talk(text)


def _gist(description: str) -> str:
    first_sentence = re.split(r"(?<=[.!?])\s|[。\n]", description.strip(), maxsplit=1)[0]
    return re.sub(
        r"^use (?:this |it )?(?:when|for|to|if) (?:the \w+ (?:asks|wants) (?:about |for |to )?)?",
        "",
        first_sentence,
        flags=re.I,
    )
