"""Extract place names from a whole message, since the embedded model cannot pick one out.

A candidate is a run of words that are not stop words, weighted by its spelling and the words around it. There is no
list of cities: the geocoder decides whether a candidate exists.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby

from retinue.graphs.weather.keyless.wish_extraction import PHRASES
from retinue.graphs.weather.mentions import LIKELY, LONGEST_NAME, PLACE_TAG, SURE, Mention, Token, tokenize

MOST_NAMES = 3

# Parts of speech, as jieba tags them.
_NAME_TAGS, _GRAMMAR_TAGS = ("nr", "nrt", "nrfg", "nz"), ("r", "m", "mq", "t", "c", "p", "y")
_BEGINS_NAMES = {"nice", "hot", "cold", "warm", "sun", "spring", "winter", "fall", "park", "the", "high", "great"}
_ENDS_NAMES = {"city", "town", "beach", "park"}
_CHINESE_ENDINGS = "市县区镇城州国岛"
_PEOPLE_AND_CLOTHES = "人衣裤裙衫鞋靴袜帽服装"


def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


_WHEN = "(?:的|[今明后][天日晚早]|现在|当前|目前|最近|这边|那边|[这本下]?周.?)*"
_SURE_BEFORE = _pattern(r"\b(?:in|near|(?:what|how) about|(?:weather|forecast|temperature)(?: for| at| of)?)[ :]+$")
_SURE_AFTER = _pattern(rf"(?:'s)? (?:weather|forecast|temperature)\b| ?{_WHEN}(?:天气|气温|温度|多少度|几度)")
_LIKELY_BEFORE = _pattern(
    r"\b(?:(?:\w+ing|go|fly|trip|travel|off|switch|change|it|from \w+) to"
    r"|visit(?:ing)?|at|is|try|check|(?:same|pack) for) $"
    r"|(?:[在去到飞回]|换成|改成|前往) ?$"
)
_LIKELY_AFTER = _pattern(rf",? (?:today|tomorrow|tonight|now|instead)\b| ?{_WHEN}(?:[冷热呢]|会?下[雨雪])")
_PREPOSITION = _pattern(r"\b(?:for|to|around) $")
_NOT_A_PLACE_BEFORE = _pattern(
    r"\b(?:an?|my|some|more|less|too|very|something|not|instead of|than) $|(?:不是|不在|比)$"
)
_NOT_A_PLACE_AFTER = _pattern(r"[ -]style\b|[人式系范]|一?[点些]|风(?![大力速])")
_ASKS_AFRESH = _pattern(
    r"\b(?:weather|forecast|temperature|wear|pack|compare|rain\w*)\b|天气|气温|穿[什啥]|[冷热]吗|下雨"
)
_ORIGIN = _pattern(r"\bfrom $|从$")
_ONWARD = _pattern(" to |[去到飞回]")
_AROUND_A_BARE_NAME = _pattern(r"(?:\b(?:and|or|for|the|it's|please|ok|now|then)\b|[那呢吧是啊]|(?u:\W))*")
_LISTED = _pattern(r",? (?:and|or|vs\.?|versus) | ?(?:[和跟与或、]|还是) ?")


def mentions_in(text: str) -> list[Mention]:
    """The candidates with the highest weight, in the order of the text."""
    text = text.replace("’", "'")
    runs = [run for run in _runs(text) if 1 < run[-1].end - run[0].start <= LONGEST_NAME]
    weights = [_weight(text, run) for run in runs]
    listed = [at for at in range(1, len(runs)) if _LISTED.fullmatch(text[runs[at - 1][-1].end : runs[at][0].start])]
    for at in (*listed, *reversed(listed)):
        if min(weights[at - 1 : at + 1]) >= 0 and text[runs[at][0].start].islower() == runs[at - 1][0].text.islower():
            weights[at - 1] = weights[at] = max(weights[at - 1 : at + 1])
    best = max([0, *weights])
    found = [
        Mention(text[run[0].start : run[-1].end], tuple(word.text for word in run), weight)
        for run, weight in zip(runs, weights, strict=True)
        if weight == best
    ]
    return list(dict.fromkeys(found))[:MOST_NAMES]


def _weight(text: str, run: list[Token]) -> int:
    """How likely the candidate is to be a place. A negative weight rules it out."""
    before, after = text[: run[0].start], text[run[-1].end :]
    near = before[-30:]
    if _NOT_A_PLACE_BEFORE.search(near) or _NOT_A_PLACE_AFTER.match(after):
        return -1
    if any(word.tag == PLACE_TAG for word in run) or run[-1].text[-1] in "市县":
        spelling = SURE
    else:
        is_capitalised = run[0].text[0].isupper() and bool(re.search(r"[\w,] ?$", near))
        spelling = LIKELY if is_capitalised or any(word.tag in _NAME_TAGS for word in run) else 0
    if _ORIGIN.search(near):
        return -1 if _ONWARD.match(after) else spelling
    if _SURE_BEFORE.search(near) or _AROUND_A_BARE_NAME.fullmatch(f"{before} {after}"):
        return spelling + SURE + 1
    if _SURE_AFTER.match(after):
        return spelling + SURE
    is_cued = _LIKELY_BEFORE.search(near) or _LIKELY_AFTER.match(after) or (spelling and _PREPOSITION.search(near))
    return spelling + LIKELY if is_cued else spelling or LIKELY * bool(_ASKS_AFRESH.search(text))


def _runs(text: str) -> Iterator[list[Token]]:
    """The candidates: runs of adjacent words that are neither stop words nor part of a day or a style."""
    wished = {at for pattern in PHRASES for match in pattern.finditer(text) for at in range(*match.span())}
    run: list[Token] = []
    for word in tokenize(text):
        continues = bool(run) and _adjoins(text, run[-1], word)
        is_name = not _is_stop_word(word, wished) or (
            (continues and word.text.lower() in _ENDS_NAMES and text[run[-1].end] == " ")
            or (word.text.istitle() and word.text.lower() in _BEGINS_NAMES and _opens_a_name(text, word))
        )
        if run and not (is_name and continues):
            yield from _trimmed(run)
            run = []
        if is_name:
            run.append(word)
    yield from _trimmed(run)


def _adjoins(text: str, last: Token, word: Token) -> bool:
    between = text[last.end : word.start]
    if last.tag or word.tag:
        return bool(last.tag and word.tag) and not between
    if last.text[0].isupper() != word.text[0].isupper() and word.text.lower() not in _ENDS_NAMES:
        # "Rio de Janeiro" is one name, and "rainy London" is not.
        return between == " " and len(min(last.text, word.text, key=str.istitle)) <= 3
    return between in (" ", ", ", ",")


def _opens_a_name(text: str, word: Token) -> bool:
    """Whether a capitalised stop word such as "Nice" begins a name, and not merely a sentence."""
    return bool(re.search(r"\w $", text[: word.start]) or re.match(r" [A-Z][a-z]| weather|\W*$", text[word.end :]))


def _trimmed(run: list[Token]) -> Iterator[list[Token]]:
    """Chinese has no spaces, so a verb that is not a stop word would otherwise stick to the name beside it."""
    if run and run[0].tag and run[-1].text not in _CHINESE_ENDINGS and len(run) > 1:
        has_place = any(word.tag == PLACE_TAG and len(word.text) > 1 for word in run)

        def belongs(word: Token) -> bool:
            if has_place and word is run[0] and word.tag == "v":
                return False
            return len(word.text) == 1 or word.tag in (PLACE_TAG, *_NAME_TAGS) or (word.tag == "n" and not has_place)

        yield from (list(words) for kept, words in groupby(run, belongs) if kept)
    elif run:
        yield run


def _is_stop_word(word: Token, wished: set[int]) -> bool:
    inside_a_wish = wished.issuperset(range(word.start, word.end))
    if inside_a_wish or word.text.lower() in _stop_words():
        return True
    if not word.tag:
        return len(word.text) == 1
    if word.text[-1] in _PEOPLE_AND_CLOTHES:
        return True
    if word.tag == PLACE_TAG:
        return False
    rest = "".join(char for at, char in enumerate(word.text, word.start) if at not in wished)
    return (len(word.text) > 1 and word.tag in _GRAMMAR_TAGS) or _is_made_of_stop_words(rest)


def _is_made_of_stop_words(text: str) -> bool:
    return not text or any(
        text[:size] in _stop_words() and _is_made_of_stop_words(text[size:]) for size in range(1, min(len(text), 3) + 1)
    )


@cache
def _stop_words() -> frozenset[str]:
    return frozenset((files(__package__) / "stop_words.txt").read_text(encoding="utf-8").split())
