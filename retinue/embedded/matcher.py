"""How near a text is to each group of examples, by meaning and by spelling together."""

import difflib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from retinue.embedded.encoder import Encoder, Vectors, one_thread
from retinue.embedded.vector_cache import example_vectors
from retinue.nodes.text.language import EMAIL, HAN

MEANING_SHARE = 0.6
NEAREST_WEIGHTS = (0.5, 0.3, 0.2)
CONTRAST_WEIGHT = 0.7
RIDGE = 0.5
MOST_EXAMPLES_CONTRASTED = 4_000
MISSPELLING_LIKENESS = 0.86
CUE_SHARE = 0.035
CUE_CONTRAST = 3

_NUMBER = re.compile(r"#?(?:\b[a-z]{1,3}|\b[a-z_]{1,16}[_-])?\d[a-z\d_-]*", re.ASCII)
_RUN = re.compile(rf"{HAN.pattern}+|(?:(?!{HAN.pattern})[^\W_])+")
_LONG_WORD = re.compile(r"\b[a-z]{5,20}\b")


class Scores(NamedTuple):
    nearness: dict[Hashable, float]
    """From 0 to 1: a weighted mean over the group's nearest examples. It says whether a text belongs anywhere."""
    rank: dict[Hashable, float]
    """For the rival groups: nearness, plus what tells them apart. It says which of them a text belongs to."""


class Matcher:
    def __init__(
        self, encoder: Encoder, groups: Mapping[Hashable, Sequence[str]], rivals: Collection[Hashable]
    ) -> None:
        self._encoder, self._rivals = encoder, list(rivals)
        texts: list[str] = []
        self._spans: dict[Hashable, slice] = {}
        for label in dict.fromkeys([*rivals, *groups]):
            self._spans[label] = slice(len(texts), len(texts) + len(groups[label]))
            texts += map(_plain, groups[label])
        self._vectors = example_vectors(encoder, texts)
        self._words = {word for text in texts for word in re.findall(r"[a-z]+", text)}
        grams = [_grams(text) for text in texts]
        seen_in = Counter(gram for each in grams for gram in each)
        self._unseen_weight = math.log(1 + len(texts))
        self._rarity = {gram: math.log(1 + len(texts) / count) for gram, count in seen_in.items()}
        postings: dict[str, dict[int, float]] = {}
        for index, each in enumerate(grams):
            for gram, weight in self._weighted(each).items():
                postings.setdefault(gram, {})[index] = weight
        self._postings = {gram: (np.array([*at]), np.array([*at.values()])) for gram, at in postings.items()}
        self._contrast = self._fitted(grams)
        self._shares = {label: _shares_of(grams[self._spans[label]]) for label in self._rivals}
        encoder.tokenizer()  # The wait for it belongs to preparing, not to the first message's deadline.
        self.scores = lru_cache(maxsize=256)(self._scores)

    def cues(self, label: Hashable, against: Collection[Hashable]) -> set[str]:
        """The pieces of words that many of a group's examples have, and few of the others'."""
        return {
            gram
            for gram, share in self._shares[label].items()
            if share >= CUE_SHARE
            and CUE_CONTRAST * sum(self._shares[each].get(gram, 0) for each in against) <= share * len(against)
        }

    def grams_of(self, text: str) -> set[str]:
        return _grams(_LONG_WORD.sub(self._respelled, _plain(text)))

    def _scores(self, text: str) -> Scores:
        text = _LONG_WORD.sub(self._respelled, _plain(text))
        vector, spelling = _vector(self._encoder, text), self._spelling(_grams(text))
        with one_thread():
            meaning = self._vectors @ vector
            contrast = _kernel(meaning, spelling)[: len(self._contrast)] @ self._contrast
        near = MEANING_SHARE * meaning + (1 - MEANING_SHARE) * spelling
        tops = {label: np.sort(near[span])[::-1][: len(NEAREST_WEIGHTS)] for label, span in self._spans.items()}
        nearness = {label: float(np.average(top, weights=NEAREST_WEIGHTS[: len(top)])) for label, top in tops.items()}
        rank = {
            label: nearness[label] + CONTRAST_WEIGHT * each for label, each in zip(self._rivals, contrast, strict=True)
        }
        return Scores(nearness, rank)

    def _fitted(self, grams: list[set[str]]) -> Vectors:
        """Kernel ridge regression over the rivals' examples.

        Nearness alone is ruled by what the groups share, such as a noun that they all use. This learns where they
        differ. Its cost is cubic, so past a bound the nearest examples decide alone.
        """
        count = self._spans[self._rivals[-1]].stop
        if count > MOST_EXAMPLES_CONTRASTED:
            return np.zeros((0, len(self._rivals)), np.float32)
        belongs = np.zeros((count, len(self._rivals)), np.float32)
        for column, label in enumerate(self._rivals):
            belongs[self._spans[label], column] = 1
        spelling = np.stack([self._spelling(each)[:count] for each in grams[:count]])
        with one_thread():
            kernel = _kernel(self._vectors[:count] @ self._vectors[:count].T, spelling)
            return np.asarray(np.linalg.solve(kernel + RIDGE * np.eye(count, dtype=np.float32), belongs), np.float32)

    def _spelling(self, grams: set[str]) -> Vectors:
        likeness = np.zeros(len(self._vectors), np.float32)
        for gram, weight in self._weighted(grams).items():
            if gram in self._postings:
                indexes, weights = self._postings[gram]
                likeness[indexes] += weight * weights
        return likeness

    def _weighted(self, grams: set[str]) -> dict[str, float]:
        weights = {gram: self._rarity.get(gram, self._unseen_weight) for gram in grams}
        length = math.hypot(*weights.values())
        return {gram: weight / length for gram, weight in weights.items()}

    def _respelled(self, word: re.Match[str]) -> str:
        """A word that neither the examples nor the tokenizer know is taken for the examples' word that it nearly is."""
        if word[0] in self._words or self._encoder.is_one_token(word[0]):
            return word[0]
        return next(iter(difflib.get_close_matches(word[0], self._words, 1, MISSPELLING_LIKENESS)), word[0])


def _shares_of(grams: list[set[str]]) -> dict[str, float]:
    """Three letters say too little. Among many examples, so does what only one has."""
    counts = Counter(gram for each in grams for gram in each if len(gram) != 3)
    return {gram: count / len(grams) for gram, count in counts.items() if count > 1 or len(grams) < 20}


def _kernel(meaning: Vectors, spelling: Vectors) -> Vectors:
    """Cubed, because these vectors put any two short sentences fairly near each other."""
    return np.asarray(MEANING_SHARE * meaning * meaning * meaning + (1 - MEANING_SHARE) * spelling, np.float32)


def _plain(text: str) -> str:
    """Without numbers and emails: which one a message names says nothing about what it asks."""
    text = _NUMBER.sub(" ", EMAIL.sub("a@b.com", unicodedata.normalize("NFKC", text).lower().replace("’", "'")))
    return " ".join(text.split()).strip(" .!?,。！？，") or "123"


def _grams(text: str) -> set[str]:
    grams: set[str] = set()
    for run in _RUN.findall(text.replace("'", "")):
        padded, sizes = (run, (1, 2)) if HAN.match(run) else (f" {run} ", (3, 4))
        grams.update(padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1))
    return grams


@lru_cache(maxsize=1024)
def _vector(encoder: Encoder, text: str) -> Vectors:
    return np.asarray(encoder.encode([text])[0])
