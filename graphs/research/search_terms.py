"""The terms by which a question finds a text: stems, Chinese characters and their pairs, and synonyms."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from retinue.graphs.research.subjects import LETTERED
from retinue.graphs.research.vocabulary import cue
from retinue.nodes.text.language import HAN

TEXTS_KEPT = 32_768
SHORTEST_MISSPELT, LONG_WORD = 4, 8
_WORD = re.compile(rf"{HAN.pattern}+|\d+(?:[.,]\d+)*|[^\W_\u3400-\u9fff]+")


class Word(NamedTuple):
    text: str
    terms: tuple[str, ...]
    meanings: tuple[str, ...]
    """The terms that it shares with its synonyms."""

    @property
    def plain(self) -> str:
        """Its commonest synonym, for an encoder that knows no slang."""
        return " ".join(each.removeprefix("=") for each in self.meanings) or self.text

    @property
    def is_vague(self) -> bool:
        """Such as "order" or "how long", which questions on every subject have."""
        return bool(cue("vague").fullmatch(self.text))


@lru_cache(maxsize=TEXTS_KEPT)
def terms_in(text: str) -> Sequence[str]:
    text = _folded(text)
    own = [term for word in _telling(text) for term in _terms(word)]
    return (*own, *(meaning for found in _synonym().findall(text) for meaning in _meanings()[found]))


@lru_cache(maxsize=TEXTS_KEPT)
def words_in(question: str) -> Sequence[Word]:
    """Its telling words. A phrase that has synonyms counts as one."""
    words = []
    for number, part in enumerate(_synonym().split(_folded(question))):
        if number % 2:
            terms = [term for word in _telling(part) or [part] for term in _terms(word)]
            words.append(Word(part, tuple(terms), _meanings()[part]))
        else:
            words += [Word(word, _terms(word), ()) for run in _telling(part) for word in _segmented(run)]
    return tuple(dict.fromkeys(words))


def respelled(question: str, texts: Collection[str]) -> str:
    """With each unknown word replaced by a word of the texts, or a synonym, that is a slip of the finger away."""
    known = sorted({*re.findall("[a-z]+", _folded(" ".join([*texts, *_meanings()])))})
    stems = set(map(_stem, known))

    def corrected(match: re.Match[str]) -> str:
        word = match[0]
        if _stem(word) in stems or cue("grammar").fullmatch(word):
            return word
        # A slip seldom hits the first letter, and in a short word a changed letter makes another word.
        alike = [each for each in known if each[0] == word[0] and (len(word) > 5 or _one_holds_other(word, each))]
        near = process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=1 + (len(word) >= LONG_WORD))
        return near[0] if near else word

    return re.sub(rf"(?<![a-z])[a-z]{{{SHORTEST_MISSPELT},}}", corrected, _folded(question))


def is_chinese_name(word: str) -> bool:
    import rjieba  # Importing it loads its dictionary.

    return bool(HAN.match(word)) and any(tag in ("nr", "nrt", "nt", "nz", "x") for _, tag in rjieba.tag(word))


def _one_holds_other(typed: str, word: str) -> bool:
    return set(typed) <= set(word) and len(word) >= SHORTEST_MISSPELT


def _folded(text: str) -> str:
    # The letter of "Company A" would be lost as an article.
    text = LETTERED.sub(lambda name: f" company{name['after'] or name['before']} ", unicodedata.normalize("NFKC", text))
    return text.casefold().replace("’", "'")


def _telling(text: str) -> list[str]:
    return _WORD.findall(cue("grammar").sub(" ", re.sub(r"'s\b", "", text)))


def _segmented(run: str) -> list[str]:
    if not HAN.match(run):
        return [run]
    import rjieba  # Importing it loads its dictionary.

    return list(rjieba.cut(run))


def _terms(word: str) -> tuple[str, ...]:
    return (*word, *map("".join, pairwise(word))) if HAN.match(word) else (_stem(word),)


@lru_cache(maxsize=TEXTS_KEPT)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # A stemmer has state, so threads share none.


@cache
def _meanings() -> dict[str, tuple[str, ...]]:
    meanings: dict[str, tuple[str, ...]] = {}
    for line in (files(__package__) / "synonyms.txt").read_text(encoding="utf-8").splitlines():
        phrases = [] if line.startswith("#") else [each.replace("_", " ") for each in line.split()]
        meanings |= {each: (*meanings.get(each, ()), f"={phrases[0]}") for each in phrases}
    return meanings


@cache
def _synonym() -> re.Pattern[str]:
    phrases = sorted(map(re.escape, _meanings()), key=len, reverse=True)
    latin, han = ("|".join(each for each in phrases if each.isascii() is side) for side in (True, False))
    return re.compile(rf"((?<![a-z])(?:{latin})|{han})(?:(?<=[a-z])(?:s|e[sd]|d|ing)?(?![a-z])|(?<![a-z]))")
