"""How near a text is to each group of examples, by meaning and by spelling together."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from retinue.embedded.encoder import Encoder, Vectors
from retinue.embedded.vector_cache import example_vectors
from retinue.nodes.language import HAN

MEANING_SHARE = 0.6
NEAREST_WEIGHTS = (0.5, 0.3, 0.2)
_NUMBER = re.compile(r"#?[a-z_-]{0,16}\d[a-z\d_-]*", re.ASCII)
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]+", re.ASCII)
_RUN = re.compile(rf"{HAN.pattern}+|(?:(?!{HAN.pattern})[^\W_])+")


class Matcher:
    def __init__(self, encoder: Encoder, groups: Mapping[Hashable, Sequence[str]]) -> None:
        self._encoder = encoder
        texts: list[str] = []
        self._spans: dict[Hashable, slice] = {}
        for label, examples in groups.items():
            self._spans[label] = slice(len(texts), len(texts) + len(examples))
            texts += map(_plain, examples)
        self._vectors = example_vectors(encoder, texts)
        grams = [_grams(text) for text in texts]
        seen_in = Counter(gram for each in grams for gram in each)
        self._unseen_weight = math.log(1 + len(texts))
        self._rarity = {gram: math.log(1 + len(texts) / count) for gram, count in seen_in.items()}
        self._postings: dict[str, list[tuple[int, float]]] = {}
        for index, each in enumerate(grams):
            for gram, weight in self._weighted(each).items():
                self._postings.setdefault(gram, []).append((index, weight))
        self.scores = lru_cache(maxsize=256)(self._scores)

    def _scores(self, text: str) -> dict[Hashable, float]:
        """From 0 to 1 for each group: a weighted mean over its nearest examples."""
        text = _plain(text)
        spelling = np.zeros(len(self._vectors))
        for gram, weight in self._weighted(_grams(text)).items():
            for index, other in self._postings.get(gram, ()):
                spelling[index] += weight * other
        nearness = MEANING_SHARE * (self._vectors @ _vector(self._encoder, text)) + (1 - MEANING_SHARE) * spelling
        nearest = {label: np.sort(nearness[span])[::-1][: len(NEAREST_WEIGHTS)] for label, span in self._spans.items()}
        return {label: float(np.average(top, weights=NEAREST_WEIGHTS[: len(top)])) for label, top in nearest.items()}

    def _weighted(self, grams: set[str]) -> dict[str, float]:
        weights = {gram: self._rarity.get(gram, self._unseen_weight) for gram in grams}
        length = math.hypot(*weights.values())
        return {gram: weight / length for gram, weight in weights.items()}


def _plain(text: str) -> str:
    """Every number becomes the same one: which id a message names says nothing about what it asks."""
    text = _EMAIL.sub("a@b.com", text.lower().replace("’", "'"))
    return _NUMBER.sub("123", text).strip(" .!?,。！？，")


def _grams(text: str) -> set[str]:
    grams: set[str] = set()
    for run in _RUN.findall(text.replace("'", "")):
        padded, sizes = (run, (1, 2)) if HAN.match(run) else (f" {run} ", (3, 4))
        grams.update(padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1))
    return grams


@lru_cache(maxsize=1024)
def _vector(encoder: Encoder, text: str) -> Vectors:
    return np.asarray(encoder.encode([text])[0])
