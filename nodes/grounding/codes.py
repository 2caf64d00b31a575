"""Codes with no digit, such as the booking reference `ZFAQXY`, told from words in capitals such as `STATUS`."""

import re
from collections.abc import Iterator

from retinue.nodes.grounding.figures import Figure

_CAPITALS = re.compile(r"(?<![\w@./-])[A-Z]{5,10}(?![\w@]|[-.]\w)", re.ASCII)
_NAMED = (
    r"(?:\b(?:id|code|number|no\.|reference|ref\.?|locator|pnr)|nummer|号码?|[编代]码)"
    r"(?: is| ist| lautet|[是为])?[\s:*`\"'(#]{0,6}"
)
_AFTER_CUE = re.compile(rf"(?:{_NAMED}|(?<![\w#])#)$", re.IGNORECASE)
_AFTER_THING = re.compile(
    r"(?:reservation|booking|order|ticket|confirmation|预订|订单)[\s:*`\"'(]{0,6}$", re.IGNORECASE
)
_TYPED = re.compile(
    rf"(?:{_NAMED}|(?:reservation|booking|order|ticket|it's)(?: is)?:? |^\s{{0,4}})(?=([a-z]{{5,10}})(?![a-z0-9_]))",
    re.IGNORECASE,
)
_ONSET = "(?:[bcfgps]l|[bcdfgpt]r|[cpstw]h|s[cpt]r?|s[kmnw]|s?qu|[sct]hr|sch|tw|wr|kn|[^aeiouq])?"
_CODA = "(?:[lnr]?(?:ch|th|[cdgkpst])|[lr][bfmnv]|m[bp]|ck|ct|ft|ff|ll|ght?|gn|pt|s[hkpst]|xt|w[ln]|[bflmnrvwxz])?s?"
_SOUND = re.compile(f"{_ONSET}[aeiouy]{{1,2}}{_CODA}")
_SOUNDS = re.compile(f"(?:{_SOUND.pattern}){{1,4}}")
_WORD_ENDING = re.compile(r"(?:ED|ING|ION|IVE|ID|LE|US|ER|AL|LY|NT|RY|OW|WN|LS|TE)$")
_INTERLEAVED = re.compile(r"(?=.*\d[a-z])(?=.*[a-z].*[a-z])[a-z\d]{5,10}")


def read_capitals(plain: str, *, is_id: bool = False) -> Iterator[Figure]:
    """Yield each word in capitals: as an `id` where it seems to be a code, and otherwise as `numbering`."""
    for match in _CAPITALS.finditer(plain):
        word, before = match[0], plain[max(0, match.start() - 32) : match.start()]
        is_code = (
            (is_id and word == plain)
            or not _SOUNDS.fullmatch(word.lower())
            or bool((_AFTER_CUE.search(before) or _AFTER_THING.search(before)) and not _WORD_ENDING.search(word))
        )
        kind = "id" if is_code else "numbering"
        yield Figure(word, kind, names=(word.lower(),), before=before, start=match.start(), end=match.end())  # type: ignore[arg-type]


def typed_codes(plain: str) -> Iterator[str]:
    """Yield what may be a code that a user typed in small letters."""
    for match in _TYPED.finditer(plain):
        word = match[1].lower()
        if not _SOUNDS.fullmatch(word) or (match[0].strip() and not plain[match.end(1) : match.end(1) + 2].strip(" .")):
            yield word


def is_presented(code: Figure) -> bool:
    """Return whether the words before it call it a reference, which an abbreviation such as `HSDPA` never is."""
    return bool(_AFTER_CUE.search(code.before) or _AFTER_THING.search(code.before))


def has_random_shape(name: str) -> bool:
    """Return whether an id mixes letters and digits freely, as `3RK2T9` does, so that another may have no digit."""
    return bool(_INTERLEAVED.fullmatch(name))
